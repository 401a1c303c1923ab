"""bareearth:removeoutliers"""

from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterDefinition

from ..core.progress import Progress
from . import parameters
from .fewer_points import FewerPoints
from .run import Run

if TYPE_CHECKING:
    from ..core.cloud.reading import Cloud


class RemoveOutliers(FewerPoints):
    NAME = "removeoutliers"
    TITLE = "Remove outliers"
    TAGS = "statistical,outlier,noise,clean,open3d,point cloud"
    HELP = (
        "Drops the points that lie unusually far from their neighbours. A point goes if its mean "
        "distance to them exceeds the cloud's mean by some standard deviations.\n"
        "This is the first step of Zhao's method, and needs Open3D. Classify ground finds noise "
        "by itself, and needs no such step."
    )
    NEIGHBOURS, DEVIATIONS = "NEIGHBOURS", "DEVIATIONS"

    def settings(self) -> list[QgsProcessingParameterDefinition]:
        return [
            parameters.number(
                self.NEIGHBOURS,
                "Neighbours",
                20,
                (2, 1000),
                "As in Open3D, the point itself counts as one.",
            ),
            parameters.number(
                self.DEVIATIONS,
                "Standard deviations",
                2.0,
                (0.01, 100.0),
                "Fewer drops more points.",
            ),
        ]

    def keep(self, run: Run, cloud: "Cloud", output: Path, progress: Progress) -> int:
        from ..core.preparation.outliers import remove_outliers

        neighbours, deviations = run.whole(self.NEIGHBOURS), run.number(self.DEVIATIONS)
        return remove_outliers(cloud, neighbours, deviations, output, progress)
