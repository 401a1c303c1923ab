"""The Bare Earth entry in the Processing Toolbox."""

from qgis.core import QgsMapLayer, QgsProcessingProvider, QgsProject
from qgis.PyQt.QtCore import pyqtSlot
from qgis.PyQt.QtGui import QIcon

from . import shown_clouds
from .assess_classification import AssessClassification
from .check_points import CheckPoints
from .classify_ground import ClassifyGround
from .cluster_points import ClusterPoints
from .compare_models import CompareModels
from .compare_terrain import CompareTerrain
from .compute_features import ComputeFeatures
from .create_contours import CreateContours
from .create_dtm import CreateDtm
from .create_sample import CreateSample
from .farthest_point_sample import FarthestPointSample
from .install_dependencies import InstallDependencies
from .remove_outliers import RemoveOutliers
from .shipped_models import MODELS, ShippedModel
from .split_cloud import SplitCloud
from .terrain_from_cloud import TerrainFromCloud
from .thin_cloud import ThinCloud
from .toolbox import TOP, icon_of
from .train_model import TrainModel

ALGORITHMS = (
    *(TerrainFromCloud, ClassifyGround, CreateDtm, CreateContours, CreateSample),
    *(CompareTerrain, CheckPoints),
    *(TrainModel, CompareModels, AssessClassification),
    *(ComputeFeatures, ThinCloud, RemoveOutliers, FarthestPointSample, SplitCloud, ClusterPoints),
    InstallDependencies,
)


class BareEarthProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "bareearth"

    def name(self) -> str:
        return "Bare Earth"

    def icon(self) -> QIcon:
        return icon_of(TOP)

    def svgIconPath(self) -> str:
        return str(TOP.icon_file)

    def load(self) -> bool:
        for layer in QgsProject.instance().mapLayers().values():
            shown_clouds.note(layer)
        QgsProject.instance().layerWasAdded.connect(self._note)
        return True

    @pyqtSlot("QgsMapLayer*")
    def _note(self, layer: QgsMapLayer) -> None:
        """Qt disconnects a slot of our own. Doing that in unload() crashes QGIS 3.40 at exit."""
        shown_clouds.note(layer)

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
        for name in MODELS:
            self.addAlgorithm(ShippedModel(name))

    def supportedOutputPointCloudLayerExtensions(self) -> list[str]:
        return ["laz", "las", "vpc"]

    def defaultPointCloudFileExtension(self) -> str:
        return "laz"

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]
