"""The parameters of clustering, which Cluster points and the training algorithms share."""

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterDefinition

from ..core.errors import BareEarthError
from ..core.features import names
from .parameters import choice, flag, number
from .run import SEED, Run

if TYPE_CHECKING:
    from ..core.features.clusters import Clustering

METHOD, COLUMNS, CLUSTERS = "CLUSTER_METHOD", "COLUMNS", "CLUSTERS"
DISTANCE, MIN_POINTS, STANDARDISE = "DISTANCE", "MIN_POINTS", "STANDARDISE"
SAMPLE = "CLUSTER_SAMPLE"


def cluster_parameters(*, advanced: bool) -> list[QgsProcessingParameterDefinition]:
    return [
        choice(
            METHOD,
            "Clustering method",
            names.CLUSTER_METHODS,
            "K-means makes a given number of clusters. DBSCAN joins points that lie close "
            "together, and leaves lone points in none.",
            advanced=advanced,
        ),
        choice(
            COLUMNS,
            "Columns to cluster",
            names.CLUSTER_COLUMNS,
            "Points are alike if they are near each other in these.",
            [0, 1, 2],
            advanced=advanced,
        ),
        number(
            CLUSTERS,
            "Number of clusters (k-means)",
            names.USUAL_CLUSTERS,
            (1, names.MOST_CLUSTERS),
            "A cluster that ends up empty is dropped.",
            advanced=advanced,
        ),
        number(
            DISTANCE,
            "Joining distance (DBSCAN)",
            None,
            (0.0001, 100_000.0),
            "In standard deviations if the columns are standardised, or else in metres. Leave it "
            "unset for a distance at which nine points in ten have enough neighbours.",
            advanced=advanced,
        ),
        number(
            MIN_POINTS,
            "Neighbours of a core point (DBSCAN)",
            names.DBSCAN_MIN_POINTS,
            (1, 1000),
            "A cluster grows from points that have this many within the distance, themselves "
            "included.",
            advanced=True,
        ),
        flag(
            STANDARDISE,
            "Standardise the columns",
            True,
            "Scales each column to a standard deviation of 1, so that all count alike.",
            advanced=True,
        ),
        number(
            SAMPLE,
            "Points to cluster",
            names.USUAL_SAMPLE,
            (10, names.LARGEST_SAMPLE),
            "A random sample of this size is clustered. Every other point joins the nearest "
            "cluster.",
            advanced=True,
        ),
    ]


def clustering_of(run: Run) -> "Clustering":
    from ..core.features.clusters import Clustering

    if not (columns := run.choices(COLUMNS, names.CLUSTER_COLUMNS)):
        raise BareEarthError("No column is chosen to cluster by. Choose at least one.")
    return Clustering(
        columns,
        run.choice(METHOD, names.CLUSTER_METHODS),
        run.whole(CLUSTERS),
        run.number(DISTANCE),
        run.whole(MIN_POINTS),
        run.flag(STANDARDISE),
        run.whole(SAMPLE),
        run.whole(SEED),
    )
