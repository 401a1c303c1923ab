"""The plugin, which only adds and removes the Processing provider."""

from qgis.core import QgsApplication

from .algorithms.provider import BareEarthProvider


class BareEarthPlugin:
    def __init__(self) -> None:
        self._provider: BareEarthProvider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = BareEarthProvider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None
