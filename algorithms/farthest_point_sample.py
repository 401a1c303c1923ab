"""bareearth:farthestpointsample"""

from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterDefinition

from ..core.progress import Progress
from . import parameters
from .fewer_points import FewerPoints
from .run import Run

if TYPE_CHECKING:
    from ..core.cloud.reading import Cloud


class FarthestPointSample(FewerPoints):
    NAME = "farthestpointsample"
    TITLE = "Farthest point sample"
    TAGS = "sample,thin,decimate,fps,open3d,point cloud"
    HELP = (
        "Keeps a given number of points, spread evenly in space. From the first point on, each "
        "next one is the farthest from all those kept so far.\n"
        "This is the second step of Zhao's method, and needs Open3D. A large cloud is first "
        "reduced to one point in each small cube, and the log says so."
    )
    COUNT = "COUNT"

    def settings(self) -> list[QgsProcessingParameterDefinition]:
        text = "For more than the most that this allows, use Thin cloud."
        return [parameters.number(self.COUNT, "Points to keep", 10_000, (1, 50_000), text)]

    def keep(self, run: Run, cloud: "Cloud", output: Path, progress: Progress) -> int:
        from ..core.preparation.farthest import sample_farthest

        return sample_farthest(cloud, run.whole(self.COUNT), output, progress)
