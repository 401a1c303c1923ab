"""bareearth:createsample"""

from typing import Any

from qgis.core import (
    QgsProcessingParameterPointCloudDestination,
    QgsProcessingParameterRasterDestination,
)

from ..core.progress import Progress
from ..core.simulation.usual import USUAL_DENSITY, USUAL_SIZE
from .base import Algorithm
from .parameters import explained, figure, number
from .run import OUTPUT, POINTS, Run
from .translation import tr


class CreateSample(Algorithm):
    NAME = "createsample"
    TITLE = "Create sample survey"
    TAGS = "sample,example,demo,synthetic,simulate,lidar,point cloud"
    HELP = (
        "Simulates a LiDAR survey of a hillside village, to try Bare Earth on. The place is "
        "made up, so its true classes and terrain are known, and can be saved to compare with."
    )
    SIZE, DENSITY, SEED = "SIZE", "DENSITY", "SEED"
    OUTPUT_REFERENCE, OUTPUT_DTM = "OUTPUT_REFERENCE", "OUTPUT_DTM"

    def initAlgorithm(self, configuration: Any = None) -> None:
        for name, title, default, bounds, text in (
            (self.SIZE, "Size in metres", USUAL_SIZE, (50, 500), "The side of the square."),
            (
                self.DENSITY,
                "Pulses per square metre",
                USUAL_DENSITY,
                (0.1, 10),
                "In trees, one gives several points.",
            ),
            (self.SEED, "Seed", 1, (0, 1_000_000), "Each seed gives another landscape."),
        ):
            self.addParameter(number(name, title, default, bounds, text))
        cloud, raster = (
            QgsProcessingParameterPointCloudDestination,
            QgsProcessingParameterRasterDestination,
        )
        self.addParameter(explained(cloud(OUTPUT, tr("Sample survey")), "The unclassified points."))
        for kind, name, title, text in (
            (
                cloud,
                self.OUTPUT_REFERENCE,
                "True classes",
                "The same points, with their true classes.",
            ),
            (
                raster,
                self.OUTPUT_DTM,
                "True terrain",
                "The ground that was surveyed, as a GeoTIFF.",
            ),
        ):
            self.addParameter(explained(kind(name, tr(title), None, True, False), text))
        self.addOutput(figure(POINTS))

    def execute(self, run: Run, progress: Progress) -> None:
        from ..core.simulation import sample
        from .rasters import create_geotiff

        raw, reference = (
            run.output_cloud(OUTPUT, None),
            run.output_cloud(self.OUTPUT_REFERENCE, None),
        )
        dtm = run.output_raster(self.OUTPUT_DTM)
        simulating, *writing = progress.split(4, 1, 1)
        seed, size, density = (run.number(name) for name in (self.SEED, self.SIZE, self.DENSITY))
        scene = sample.sample_scene(int(seed), size, density, simulating)
        run.results[POINTS] = len(scene.cloud)
        for path, labelled, step in zip((raw, reference), (False, True), writing, strict=True):
            if path:
                sample.write_cloud(scene.cloud, path, labelled=labelled)
            step.advance(1)
        if dtm:
            grid, heights = sample.true_terrain(scene)
            with create_geotiff(dtm, grid) as sink:
                sink.write((slice(0, grid.rows), slice(0, grid.columns)), heights)
