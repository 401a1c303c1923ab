"""The plugin, which only adds and removes the Processing provider and its libraries."""

import sys

from qgis.core import QgsApplication

from .algorithms.libraries import folders, notice
from .algorithms.provider import BareEarthProvider


class BareEarthPlugin:
    def __init__(self) -> None:
        self._provider: BareEarthProvider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            folders.attach()
            self._provider = BareEarthProvider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        notice.update()

    def unload(self) -> None:
        if self._provider is not None:
            notice.withdraw()
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None
            folders.detach()
            # QGIS overlooks some subpackages, which would hand old code to an upgraded plugin.
            for name in [name for name in sys.modules if name.startswith(f"{__package__}.")]:
                del sys.modules[name]
