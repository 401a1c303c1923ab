"""bareearth:createdtm"""

from typing import Any

from ..core.progress import Progress
from . import parameters
from .base import Algorithm
from .run import OUTPUT, RESOLUTION, Run


class CreateDtm(Algorithm):
    NAME = "createdtm"
    TITLE = "Create terrain model"
    TAGS = "dtm,dem,tin,raster,elevation,point cloud,interpolate"
    HELP = (
        "Makes a terrain model (DTM) from the ground points, class 2, of a classified cloud. "
        "Each cell holds the height at its centre of the triangles between the ground points.\n"
        "Ground that is hidden by roofs or lakes is filled. Outside the survey, cells are nodata."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.addParameter(parameters.cloud_input("Classified point cloud"))
        self.addParameter(parameters.resolution())
        self.addParameter(parameters.dtm_output(OUTPUT))
        self.addOutput(parameters.figure(RESOLUTION))

    def execute(self, run: Run, progress: Progress) -> None:
        from .cloud_job import CloudJob

        job = CloudJob(run)
        job.make_dtm(run.output_raster(OUTPUT))
        job.finish(progress)
