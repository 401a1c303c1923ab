"""bareearth:clusterpoints"""

from typing import Any

from qgis.core import Qgis, QgsGeometry, QgsLineString, QgsProcessingParameterFeatureSink

from ..core.progress import Progress
from . import parameters, styles
from .base import Algorithm
from .clustering import cluster_parameters, clustering_of
from .run import OUTPUT, Run, required
from .toolbox import PREPARING
from .translation import tr
from .vector_output import VectorOutput

COLUMNS = {"CLUSTER": int, "AXIS": int, "POINTS": int, "SD_M": float, "SHARE": float}
STYLE = styles.categorised("AXIS", {1: "#000000", 2: "#555555", 3: "#ffffff"})


class ClusterPoints(Algorithm):
    NAME = "clusterpoints"
    TITLE = "Cluster points"
    GROUP = PREPARING
    TAGS = "cluster,k-means,dbscan,pca,principal axes,segment,point cloud"
    HELP = (
        "Groups a cloud's points by k-means or DBSCAN. Each point gets its cluster's number in "
        "the dimension ClusterID, where 0 is no cluster.\n"
        "Each cluster's principal axes can be saved as 3D lines, as in Zhao's method."
    )
    OUTPUT_AXES, CLUSTERS_FOUND = "OUTPUT_AXES", "CLUSTERS_FOUND"

    def initAlgorithm(self, configuration: Any = None) -> None:
        lines = Qgis.ProcessingSourceType.VectorLine
        for parameter in (
            *parameters.cloud_input(),
            *cluster_parameters(advanced=False),
            parameters.seed(),
            *parameters.resources(),
            parameters.points_output(
                OUTPUT, "Clustered points", "The same points, with ClusterID."
            ),
            parameters.explained(
                QgsProcessingParameterFeatureSink(
                    self.OUTPUT_AXES, tr("Principal axes"), lines, None, True
                ),
                "Up to three for each cluster, one standard deviation either side of its mean.",
            ),
        ):
            self.addParameter(parameter)
        self.addOutput(parameters.figure(self.CLUSTERS_FOUND, "Number of clusters found"))

    def execute(self, run: Run, progress: Progress) -> None:
        from ..core.preparation.cluster_export import export_clusters

        cloud, clustering = run.input_cloud(), clustering_of(run)
        output = required(run.output_cloud(OUTPUT, cloud, styles.PLAIN))
        lines = VectorOutput(run, self.OUTPUT_AXES, STYLE)
        with run.workspace() as work:
            count, axes = export_clusters(cloud, clustering, output, work, progress)
        run.style(run.results[OUTPUT], styles.ramped("ClusterID", 0, count))
        if lines.is_wanted:
            rows = (
                (
                    QgsGeometry(QgsLineString(*axis.ends.T.tolist())),
                    (axis.cluster, axis.rank, axis.points, axis.deviation, axis.share),
                )
                for axis in axes
            )
            lines.write(Qgis.WkbType.LineStringZ, cloud.units.wkt, COLUMNS, rows)
        progress.say(f"Found {count:,} clusters.")
        run.results[self.CLUSTERS_FOUND] = count
