"""bareearth:terrainfromcloud"""

from typing import Any

from qgis.core import Qgis, QgsProcessingParameterFeatureSink

from ..core.progress import Progress
from . import parameters, terrain_parameters
from .base import Algorithm
from .run import DENSITY, GROUND_POINTS, GROUND_SHARE, INTERVAL, PLACES, POINTS, RESOLUTION, Run
from .translation import tr


class TerrainFromCloud(Algorithm):
    NAME = "terrainfromcloud"
    TITLE = "Terrain from point cloud"
    TAGS = "lidar,las,laz,point cloud,ground,dtm,dem,contour,bare earth"
    HELP = (
        "Turns a raw point cloud into classified points, a terrain model and contours. Choose a "
        "point cloud and press Run: there is nothing to tune.\n"
        "It gives the same results as Classify ground, Create terrain model and Create contours "
        "in a row, but reads the cloud only once. Any output may be skipped.\n"
        "It also lists the places to review. Mark those that are wrong, and run Correct terrain "
        "from marks."
    )
    OUTPUT_CLOUD, OUTPUT_DTM, OUTPUT_CONTOURS = "OUTPUT_CLOUD", "OUTPUT_DTM", "OUTPUT_CONTOURS"
    OUTPUT_REVIEW = "OUTPUT_REVIEW"

    def initAlgorithm(self, configuration: Any = None) -> None:
        polygons = Qgis.ProcessingSourceType.VectorPolygon
        review = QgsProcessingParameterFeatureSink(
            self.OUTPUT_REVIEW, tr("Places to review"), polygons, None, True
        )
        for parameter in (
            *parameters.cloud_input(),
            parameters.whole_folder(),
            parameters.resolution(),
            parameters.interval(),
            *parameters.classifying(),
            *terrain_parameters.settings(),
            parameters.smoothing(),
            *parameters.resources(with_cluster=True),
            parameters.cloud_output(self.OUTPUT_CLOUD, optional=True),
            parameters.dtm_output(self.OUTPUT_DTM, optional=True),
            parameters.contour_output(self.OUTPUT_CONTOURS, optional=True),
            parameters.explained(
                review,
                "Where the terrain is most likely wrong, the worst first. Mark each as ground or "
                "not ground, and give the layer to Correct terrain from marks. It also holds the "
                "corrections that were given, so that the next round keeps them.",
            ),
            *terrain_parameters.outputs(with_error=True),
            *parameters.contour_companions(),
        ):
            self.addParameter(parameter)
        for name in (POINTS, GROUND_POINTS, GROUND_SHARE, DENSITY, RESOLUTION, INTERVAL):
            self.addOutput(parameters.figure(name))
        self.addOutput(parameters.figure(PLACES, "Number of places to review"))

    def execute(self, run: Run, progress: Progress) -> None:
        from .cloud_job import CloudJob
        from .contour_layer import ContourLayer

        job = CloudJob(run, classifies=True, grids=True)
        job.write_cloud(self.OUTPUT_CLOUD)
        job.write_terrain(self.OUTPUT_DTM)
        job.write_review(self.OUTPUT_REVIEW)
        contours = ContourLayer(run, self.OUTPUT_CONTOURS)
        job.finish(progress, contours.write if contours.is_wanted else None)
