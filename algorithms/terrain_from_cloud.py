"""bareearth:terrainfromcloud"""

import tempfile
from pathlib import Path
from typing import Any

from ..core.progress import Progress
from . import parameters
from .base import Algorithm
from .run import GROUND_POINTS, INTERVAL, POINTS, RESOLUTION, Run


class TerrainFromCloud(Algorithm):
    NAME = "terrainfromcloud"
    TITLE = "Terrain from point cloud"
    TAGS = "lidar,las,laz,point cloud,ground,dtm,dem,contour,bare earth"
    HELP = (
        "Turns a raw point cloud into classified points, a terrain model and contours. Choose a "
        "LAS or LAZ file and press Run: there is nothing to tune.\n"
        "It gives the same results as Classify ground, Create terrain model and Create contours "
        "in a row, but reads the cloud only once. Any of the three outputs may be skipped."
    )
    OUTPUT_CLOUD, OUTPUT_DTM, OUTPUT_CONTOURS = "OUTPUT_CLOUD", "OUTPUT_DTM", "OUTPUT_CONTOURS"

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.addParameter(parameters.cloud_input())
        self.addParameter(parameters.resolution())
        self.addParameter(parameters.interval())
        self.addParameter(parameters.model())
        self.addParameter(parameters.reclassify())
        self.addParameter(parameters.cloud_output(self.OUTPUT_CLOUD, optional=True))
        self.addParameter(parameters.dtm_output(self.OUTPUT_DTM, optional=True))
        self.addParameter(parameters.contour_output(self.OUTPUT_CONTOURS, optional=True))
        for name in (POINTS, GROUND_POINTS, RESOLUTION, INTERVAL):
            self.addOutput(parameters.figure(name))

    def execute(self, run: Run, progress: Progress) -> None:
        from .cloud_job import CloudJob
        from .contour_layer import ContourLayer
        from .rasters import open_raster

        job = CloudJob(run)
        job.classify(self.OUTPUT_CLOUD)
        dtm = run.output_raster(self.OUTPUT_DTM)
        contours = ContourLayer(run, self.OUTPUT_CONTOURS)
        if not contours.is_wanted:
            job.make_dtm(dtm)
            job.finish(progress)
            return
        gridding, tracing = progress.split(7, 1)
        with tempfile.TemporaryDirectory(dir=run.scratch_folder()) as spare:
            dtm = dtm or Path(spare) / "dtm.tif"
            job.make_dtm(dtm)
            job.finish(gridding)
            with open_raster(str(dtm)) as source:
                contours.write(source, tracing)
