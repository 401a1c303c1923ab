"""bareearth:createdtm"""

from typing import Any

from ..core.progress import Progress
from . import parameters, terrain_parameters
from .base import Algorithm
from .run import DENSITY, OUTPUT, RESOLUTION, Run
from .toolbox import STEPS


class CreateDtm(Algorithm):
    NAME = "createdtm"
    TITLE = "Create terrain model"
    GROUP = STEPS
    TAGS = "dtm,dem,tin,raster,elevation,point cloud,interpolate"
    HELP = (
        "Makes a terrain model (DTM) from the ground points of a classified cloud. "
        "Each cell holds the height at its centre of the triangles between the ground points.\n"
        "Ground that is hidden by roofs or lakes is filled. Outside the survey, cells are nodata.\n"
        "Under Advanced are breaklines, water, a smoother surface and a learned gap filler."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in (
            *parameters.cloud_input("Classified point cloud"),
            parameters.whole_folder(),
            parameters.resolution(),
            *terrain_parameters.settings(),
            *parameters.resources(with_cluster=True),
            parameters.dtm_output(OUTPUT),
            *terrain_parameters.outputs(with_error=False),
        ):
            self.addParameter(parameter)
        self.addOutput(parameters.figure(RESOLUTION))
        self.addOutput(parameters.figure(DENSITY))

    def execute(self, run: Run, progress: Progress) -> None:
        from .cloud_job import CloudJob

        job = CloudJob(run, classifies=False, grids=True)
        job.write_terrain(OUTPUT)
        job.finish(progress)
