"""Clusters of a sample of a cloud's points, which every other point then joins."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..cloud.draws import draw_for
from ..errors import BareEarthError
from ..progress import Progress
from ..survey.survey import Survey
from ..survey.tiles import Run
from .local_features import require_colour
from .names import (
    CLUSTER_COLUMNS,
    CLUSTER_METHODS,
    DBSCAN_MIN_POINTS,
    LARGEST_SAMPLE,
    MOST_CLUSTERS,
    USUAL_CLUSTERS,
    USUAL_SAMPLE,
)

NO_CLUSTER = -1
LLOYD_ROUNDS = 30
MOST_PAIRS = 100_000_000  # DBSCAN holds every pair of neighbours in memory


@dataclass(frozen=True)
class Clustering:
    columns: tuple[str, ...] = CLUSTER_COLUMNS[:3]
    method: str = CLUSTER_METHODS[0]
    clusters: int = USUAL_CLUSTERS  # for k-means
    distance: float = 0.0  # DBSCAN's epsilon; zero takes it from the points
    min_points: int = DBSCAN_MIN_POINTS
    standardised: bool = True
    sample: int = USUAL_SAMPLE  # points that are clustered
    seed: int = 0

    def __post_init__(self) -> None:
        is_known = (
            set() < set(self.columns) <= set(CLUSTER_COLUMNS) and self.method in CLUSTER_METHODS
        )
        is_bounded = 0 < self.clusters <= MOST_CLUSTERS and 0 < self.sample <= LARGEST_SAMPLE
        if not (
            is_known and is_bounded and self.min_points > 0 and min(self.distance, self.seed) >= 0
        ):
            raise ValueError("the clustering is unknown")

    def read(self, survey: Survey, run: Run) -> np.ndarray:
        points, details = survey.read(run), survey.read_details(run)
        values = points["x"], points["y"], details["z"], *details["colour"].T, details["intensity"]
        chosen = [values[CLUSTER_COLUMNS.index(name)] for name in self.columns]
        return np.column_stack(chosen).astype(np.float64)


@dataclass(frozen=True)
class Clusters:
    clustering: Clustering
    centre: np.ndarray  # to standardise the columns
    spread: np.ndarray
    rows: np.ndarray  # the sample, standardised
    member_of: np.ndarray  # its clusters, numbered from zero without gaps, or NO_CLUSTER
    anchors: KDTree  # the k-means centres, or DBSCAN's core points
    anchor_cluster: np.ndarray
    reach: float  # from an anchor

    @property
    def count(self) -> int:
        return int(self.member_of.max()) + 1

    def assign(self, survey: Survey, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """The run's standardised rows, and the cluster of each."""
        rows = (self.clustering.read(survey, run) - self.centre) / self.spread
        nearest = self.anchors.query(rows, distance_upper_bound=self.reach)[1]
        return rows, np.append(self.anchor_cluster, NO_CLUSTER)[nearest]


def _sample(survey: Survey, clustering: Clustering, progress: Progress) -> np.ndarray:
    share, drawn, rows = (1.1 * clustering.sample + 100) / survey.count(), [], []
    for run in survey.all_runs():
        progress.check()
        draws = draw_for(survey.read(run), clustering.seed)
        drawn.append(draws[draws < share])
        rows.append(clustering.read(survey, run)[draws < share])
    return np.concatenate(rows)[np.argsort(np.concatenate(drawn))[: clustering.sample]]


def _k_means(rows: np.ndarray, count: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cluster, and the centres. The rows are in random order, so the first start."""
    from scipy.cluster.vq import kmeans2

    centres = rows[:count].copy()
    for done in range(LLOYD_ROUNDS):
        progress.advance(done / LLOYD_ROUNDS)
        with warnings.catch_warnings(action="ignore"):  # of an empty cluster, which is dropped
            centres = kmeans2(rows, centres, iter=1, minit="matrix", check_finite=False)[0]
    used, member_of = np.unique(KDTree(centres).query(rows)[1], return_inverse=True)
    return member_of, centres[used]


def _dbscan(
    rows: np.ndarray, clustering: Clustering, survey: Survey
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each row's cluster, the core rows' places, and the distance used."""
    from sklearn.cluster import DBSCAN

    tree, probes = KDTree(rows), rows[:2000]
    spacing = tree.query(probes, [min(clustering.min_points, len(rows))])[0]
    distance = clustering.distance or max(float(np.quantile(spacing, 0.9)), 1e-9)
    if (
        tree.query_ball_point(probes[:200], distance, return_length=True).mean() * len(rows)
        > MOST_PAIRS
    ):
        raise BareEarthError(
            f"At a distance of {distance:g}, too many points of {survey.cloud.path} are "
            "neighbours for DBSCAN. Choose a smaller distance, or k-means."
        )
    found = DBSCAN(distance, min_samples=clustering.min_points).fit(rows)
    if not len(found.core_sample_indices_):
        raise BareEarthError(
            f"At a distance of {distance:g}, DBSCAN finds no cluster in {survey.cloud.path}. "
            "Choose a larger distance, or fewer points to a cluster."
        )
    return found.labels_, found.core_sample_indices_, distance


def find_clusters(survey: Survey, clustering: Clustering, progress: Progress) -> Clusters:
    if {"Red", "Green", "Blue"} & set(clustering.columns):
        require_colour(survey, "clustering by colour")
    rows = _sample(survey, clustering, progress)
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    spread = np.where(clustering.standardised & (spread > 1e-9), spread, 1)
    rows = (rows - centre) / spread
    if clustering.method == "DBSCAN":
        member_of, cores, distance = _dbscan(rows, clustering, survey)
        anchors, anchor_cluster, reach = rows[cores], member_of[cores], distance * (1 + 1e-12)
    else:
        member_of, anchors = _k_means(rows, clustering.clusters, progress)
        anchor_cluster, reach = np.arange(len(anchors)), np.inf
    return Clusters(
        clustering, centre, spread, rows, member_of, KDTree(anchors), anchor_cluster, reach
    )
