"""bareearth:classifyground"""

from typing import Any

from ..core.progress import Progress
from . import parameters
from .base import Algorithm
from .run import DENSITY, GROUND_POINTS, GROUND_SHARE, OUTPUT, POINTS, Run
from .toolbox import STEPS


class ClassifyGround(Algorithm):
    NAME = "classifyground"
    TITLE = "Classify ground"
    GROUP = STEPS
    TAGS = "lidar,las,laz,point cloud,ground,filter,noise,classification"
    HELP = (
        "Finds the ground in a point cloud, with nothing to tune. Each point becomes ground (2), "
        "not ground (1) or noise (7, 18). Bridge decks are not ground; a water surface usually "
        "is. High noise is isolated points over 25 m above the ground.\n"
        "The output differs from the input in its classes only. Points that already have a class "
        "other than 0, 1 or 2 keep it, and so do withheld points. Points that are withheld or "
        "already noise are not used at all.\n"
        "The model is trained for surveys from the air: LiDAR and photogrammetry. It is not "
        "trained for terrestrial, mobile or indoor scans."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in (
            *parameters.cloud_input(),
            parameters.whole_folder(),
            *parameters.classifying(),
            *parameters.resources(with_cluster=True),
            parameters.cloud_output(OUTPUT),
        ):
            self.addParameter(parameter)
        for name in (POINTS, GROUND_POINTS, GROUND_SHARE, DENSITY):
            self.addOutput(parameters.figure(name))

    def execute(self, run: Run, progress: Progress) -> None:
        from .cloud_job import CloudJob

        job = CloudJob(run, classifies=True, grids=False)
        job.write_cloud(OUTPUT)
        job.finish(progress)
