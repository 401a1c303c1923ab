"""The plugin, which only adds and removes the Processing provider, its libraries and texts."""

import sys

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QTranslator

from .algorithms import translation
from .algorithms.libraries import folders, notice
from .algorithms.provider import BareEarthProvider


class BareEarthPlugin:
    def __init__(self) -> None:
        self._provider: BareEarthProvider | None = None
        self._translator: QTranslator | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            folders.attach()
            self._translator = translation.install(QgsApplication.locale())
            self._provider = BareEarthProvider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            # Only now can the shipped models find their steps in the registry.
            self._provider.refreshAlgorithms()

    def initGui(self) -> None:
        self.initProcessing()
        notice.update()

    def unload(self) -> None:
        if self._provider is not None:
            notice.withdraw()
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = self._translator = None
            folders.detach()
            # QGIS overlooks some subpackages, which would hand old code to an upgraded plugin.
            for name in [name for name in sys.modules if name.startswith(f"{__package__}.")]:
                del sys.modules[name]
