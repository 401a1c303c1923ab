"""bareearth:computefeatures"""

from typing import Any

from ..core.features.names import HEIGHT_ABOVE_GROUND, LOCAL
from ..core.progress import Progress
from . import parameters, styles
from .base import Algorithm
from .run import OUTPUT, OUTPUT_TABLE, POINTS, RADIUS, Run, required
from .toolbox import PREPARING

NAMES = (*LOCAL, HEIGHT_ABOVE_GROUND)


class ComputeFeatures(Algorithm):
    NAME = "computefeatures"
    TITLE = "Compute features"
    GROUP = PREPARING
    TAGS = "eigenvalue,covariance,verticality,planarity,height above ground,point cloud,lidar"
    HELP = (
        "Describes each point by its neighbours and its colour. The features become extra "
        "dimensions of the cloud, which QGIS can colour by.\n"
        "By default they are the five of Özen and Çilengiroğlu: DeltaH, Verticality, "
        "ThirdEigenvalue, and RedRatio and GreenRatio if the cloud has colour. Lengths are in "
        "metres, whatever the cloud's unit."
    )
    FEATURES = "FEATURES"

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in (
            *parameters.cloud_input(),
            parameters.choice(
                self.FEATURES,
                "Features",
                NAMES,
                "Choose none for the paper's five. HeightAboveGround uses class 2, or the shipped "
                "model if the cloud has no ground points.",
                None,
            ),
            parameters.radius(),
            *parameters.resources(),
            parameters.points_output(
                OUTPUT,
                "Points with features",
                "The same points, with a dimension for each feature.",
            ),
            parameters.file_output(
                OUTPUT_TABLE,
                "Table of features",
                parameters.CSV_FILES,
                "A row for each point: its coordinates, class and features.",
                optional=True,
                made=False,
            ),
        ):
            self.addParameter(parameter)
        self.addOutput(parameters.figure(POINTS))

    def execute(self, run: Run, progress: Progress) -> None:
        from ..core.preparation.feature_export import export_features

        cloud, names = run.input_cloud(), run.choices(self.FEATURES, NAMES)
        output = required(run.output_cloud(OUTPUT, cloud, styles.PLAIN))
        table = run.output_file(OUTPUT_TABLE)
        with run.workspace() as work:
            export_features(cloud, names, run.number(RADIUS), output, table, work, progress)
        run.results[POINTS] = cloud.count
