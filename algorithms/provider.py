"""The Bare Earth entry in the Processing Toolbox."""

from pathlib import Path

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .classify_ground import ClassifyGround
from .create_contours import CreateContours
from .create_dtm import CreateDtm
from .create_sample import CreateSample
from .terrain_from_cloud import TerrainFromCloud

ICON = Path(__file__).parents[1] / "resources" / "icon.svg"


class BareEarthProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "bareearth"

    def name(self) -> str:
        return "Bare Earth"

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def svgIconPath(self) -> str:
        return str(ICON)

    def loadAlgorithms(self) -> None:
        for algorithm in (
            TerrainFromCloud,
            ClassifyGround,
            CreateDtm,
            CreateContours,
            CreateSample,
        ):
            self.addAlgorithm(algorithm())

    def supportedOutputPointCloudLayerExtensions(self) -> list[str]:
        return ["laz", "las"]

    def defaultPointCloudFileExtension(self) -> str:
        return "laz"

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]
