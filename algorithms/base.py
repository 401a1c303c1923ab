"""What every algorithm has in common: its texts, and how a run starts and ends."""

from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QIcon

from ..core.errors import BareEarthError, Cancelled
from ..core.outputs import staged_outputs
from ..core.progress import Progress
from .run import POINTS, Run, is_file


def tr(text: str) -> str:
    return QCoreApplication.translate("BareEarth", text)


LEARNING, PREPARING, CHECKING = "Train and assess", "Prepare clouds", "Check terrain"


class _FeedbackListener:
    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback = feedback

    def advance(self, fraction: float) -> None:
        self._feedback.setProgress(100 * fraction)

    def say(self, message: str) -> None:
        self._feedback.pushInfo(message)

    def show(self, status: str) -> None:
        self._feedback.setProgressText(status)

    def warn(self, message: str) -> None:
        self._feedback.pushWarning(message)

    def is_cancelled(self) -> bool:
        return self._feedback.isCanceled()


class Algorithm(QgsProcessingAlgorithm):
    NAME: ClassVar[str]
    TITLE: ClassVar[str]
    HELP: ClassVar[str]
    TAGS: ClassVar[str]
    GROUP: ClassVar[str] = ""  # the main job's algorithms stand first, in no group

    def name(self) -> str:
        return self.NAME

    def displayName(self) -> str:
        return tr(self.TITLE)

    def group(self) -> str:
        return tr(self.GROUP)

    def groupId(self) -> str:
        return self.GROUP.lower().replace(" ", "")

    def shortHelpString(self) -> str:
        return tr(self.HELP)

    def shortDescription(self) -> str:
        return self.shortHelpString().partition(". ")[0].rstrip(".") + "."

    def tags(self) -> list[str]:
        return tr(self.TAGS).split(",")

    def icon(self) -> QIcon:
        return self.provider().icon() if self.provider() else super().icon()

    def createInstance(self) -> "Algorithm":
        return type(self)()

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        """QGIS would refuse a file that it cannot open as a layer. We read those ourselves."""
        for definition in self.parameterDefinitions():
            value, is_ours = parameters.get(definition.name()), definition.type() == "pointcloud"
            if (is_ours or definition.name() == POINTS) and is_file(value):
                continue
            if not definition.checkValueIsAcceptable(value, context):
                message = tr(
                    'The value of "{}" ({}) is missing, out of range or cannot be opened: {}'
                )
                return False, message.format(definition.description(), definition.name(), value)
        return True, ""

    def execute(self, run: Run, progress: Progress) -> None:
        raise NotImplementedError

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        progress = Progress(_FeedbackListener(feedback))
        try:
            with staged_outputs() as outputs:
                run = Run(self, parameters, context, outputs, progress)
                self.execute(run, progress)
                progress.advance(1)
        except BareEarthError as error:
            raise QgsProcessingException(str(error)) from None
        except Cancelled:
            raise QgsProcessingException(tr("Cancelled. Nothing was written.")) from None
        except ModuleNotFoundError as error:
            message = tr(
                "Bare Earth needs the Python library {}, which this QGIS lacks. Install it "
                "as the plugin's README describes."
            )
            raise QgsProcessingException(message.format(error.name)) from None
        return run.results
