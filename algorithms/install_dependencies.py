"""bareearth:installdependencies"""

import sys
from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFolder,
    QgsProcessingOutputString,
    QgsProcessingParameterFile,
)
from qgis.PyQt.QtCore import QThread
from qgis.PyQt.QtWidgets import QMessageBox

from ..core.errors import BareEarthError
from ..core.progress import Progress
from .base import INSTALLER, Algorithm
from .libraries import folders, notice
from .libraries.sets import MAIN, ON_REQUEST, LibrarySet
from .parameters import explained, flag
from .run import Run
from .translation import tr


def _can_show_windows() -> bool:
    return bool(utils.iface) and QThread.currentThread() == QgsApplication.instance().thread()


class InstallDependencies(Algorithm):
    NAME = "installdependencies"
    TITLE = INSTALLER
    TAGS = "install,dependencies,libraries,python,pip,setup,offline,wheels"
    HELP = (
        "Installs the Python libraries that Bare Earth needs and this QGIS lacks. Those for the "
        "main job are always included; tick any others that you want. They go into your "
        "QGIS profile, and nothing of QGIS's own is replaced. If it fails or is cancelled, QGIS "
        "stays as it was."
    )
    NEEDS_LIBRARIES = False
    WHEELS, DOWNLOAD_ONLY, INSTALLED, FOLDER = "WHEELS", "DOWNLOAD_ONLY", "INSTALLED", "FOLDER"

    def initAlgorithm(self, configuration: Any = None) -> None:
        for name, text in (
            ("OPTIONAL", "For training, reports, drawings for CAD and the oldest LAZ files."),
            ("OPEN3D", "For outlier removal and farthest point sampling. It takes 400 MB or more."),
            ("DASK", "For sharing a survey among several machines."),
        ):
            self.addParameter(flag(name, ON_REQUEST[name].title, False, text))
        wheels = QgsProcessingParameterFile(
            self.WHEELS,
            tr("Folder of wheels, for a machine that is offline"),
            Qgis.ProcessingFileParameterBehavior.Folder,
            optional=True,
        )
        text = "The libraries are taken from this folder, and the network is not used."
        self.addParameter(explained(wheels, text, advanced=True))
        title = "Fill that folder, and install nothing"
        text = "Do this on a machine that is online, with the same system and version of QGIS."
        self.addParameter(flag(self.DOWNLOAD_ONLY, title, False, text, advanced=True))
        self.addOutput(QgsProcessingOutputString(self.INSTALLED, tr("Libraries installed")))
        self.addOutput(QgsProcessingOutputFolder(self.FOLDER, tr("Folder of the libraries")))

    def _sets(self, parameters: dict[str, Any], context: QgsProcessingContext) -> list[LibrarySet]:
        asked = (name for name in ON_REQUEST if self.parameterAsBoolean(parameters, name, context))
        return [MAIN, *(ON_REQUEST[name] for name in asked)]

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        """Where nobody can be asked, as in qgis_process, running the algorithm is the consent."""
        only_downloads = self.parameterAsBoolean(parameters, self.DOWNLOAD_ONLY, context)
        if only_downloads or not _can_show_windows():
            return True
        missing = [name for each in self._sets(parameters, context) for name in each.missing()]
        question = tr(
            "Install {libraries} from {source}?\n\nThey go into your QGIS profile, with the "
            "libraries that they need in turn. Nothing of QGIS's own is replaced."
        ).format(
            libraries=", ".join(missing) or tr("any missing libraries"),
            source=self.parameterAsFile(parameters, self.WHEELS, context)
            or tr("the Python Package Index"),
        )
        window = QgsApplication.activeWindow() or utils.iface.mainWindow()
        if QMessageBox.question(window, "Bare Earth", question) != QMessageBox.StandardButton.Yes:
            raise QgsProcessingException(tr("Nothing was installed."))
        return True

    def execute(self, run: Run, progress: Progress) -> None:
        from .libraries.installing import install, save_wheels

        sets = self._sets(run.parameters, run.context)
        wheels = Path(run.text(self.WHEELS)).absolute() if run.text(self.WHEELS) else None
        if run.flag(self.DOWNLOAD_ONLY):
            if not wheels:
                raise BareEarthError(tr("There is no folder to fill. Choose a folder of wheels."))
            save_wheels(sets, wheels, progress)
            progress.say(tr("Copy {} to the machine that is offline.").format(wheels))
            run.results |= {self.INSTALLED: "", self.FOLDER: str(wheels)}
            return
        if wheels and not any(wheels.glob("*.whl")):
            message = tr("{} holds no wheels. Fill it on a machine that is online.")
            raise BareEarthError(message.format(wheels))
        added = install(sets, wheels, progress)
        listed = ", ".join(f"{name} {version}" for name, version in sorted(added.items()))
        progress.say(
            tr("Installed {}. Bare Earth is ready.").format(listed)
            if added
            else tr("Nothing was missing. Bare Earth is ready.")
        )
        if "laspy" in sys.modules and added.keys() & {"lazrs", "laszip"}:
            # laspy looks for its compressors once, when it is imported.
            progress.warn(tr("If a LAZ file is refused for want of a library, restart QGIS."))
        run.results |= {self.INSTALLED: listed, self.FOLDER: str(folders.home())}

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        if _can_show_windows():
            notice.update()
        return {}
