"""bareearth:thincloud"""

from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterDefinition

from ..core.progress import Progress
from . import parameters
from .fewer_points import FewerPoints
from .run import Run

if TYPE_CHECKING:
    from ..core.cloud.reading import Cloud


class ThinCloud(FewerPoints):
    NAME = "thincloud"
    TITLE = "Thin cloud"
    TAGS = "thin,decimate,sample,density,first returns,point cloud"
    HELP = (
        "Keeps one point, drawn at random, in each square of a grid. By default it prepares a "
        "cloud as Özen and Çilengiroğlu did: first returns, at one point to a square metre."
    )
    DENSITY, FIRST_RETURNS = "DENSITY", "FIRST_RETURNS"

    def settings(self) -> list[QgsProcessingParameterDefinition]:
        return [
            parameters.number(
                self.DENSITY,
                "Points per square metre",
                1.0,
                (0.0001, 10_000.0),
                "The most to keep. Empty squares stay empty.",
            ),
            parameters.flag(
                self.FIRST_RETURNS,
                "First returns only",
                True,
                "Turn this off to keep the ground under trees.",
            ),
        ]

    def keep(self, run: Run, cloud: "Cloud", output: Path, progress: Progress) -> int:
        from ..core.preparation.thinning import thin_cloud

        density, first_only = run.number(self.DENSITY), run.flag(self.FIRST_RETURNS)
        return thin_cloud(cloud, density, first_only, output, progress)
