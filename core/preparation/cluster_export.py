"""A cloud with each point's cluster, and each cluster's principal axes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..cloud.reading import Cloud
from ..cloud.writing import check_copyable
from ..features.clusters import Clustering, find_clusters
from ..features.principal_axes import Moments
from ..progress import Progress
from ..survey.file_order import FileOrder
from ..survey.loading import load_survey
from ..survey.survey import Keep
from ..survey.tiles import Run
from ..survey.workspace import Workspace

CLUSTER_ID = np.dtype([("ClusterID", np.uint32)])  # from 1; 0 is in no cluster


@dataclass(frozen=True)
class Axis:
    cluster: int
    rank: int  # 1 is the longest
    points: int
    deviation: float  # metres
    share: float  # of the cluster's variance
    ends: np.ndarray  # (2, 3) on the map, one deviation either side of the cluster's mean


def export_clusters(
    cloud: Cloud, clustering: Clustering, output: Path, work: Workspace, progress: Progress
) -> tuple[int, list[Axis]]:
    """Gives the number of clusters, and their axes in space, whatever columns were clustered."""
    check_copyable(cloud)
    reading, finding, assigning, writing = progress.split(1, 2, 2, 1)
    survey = load_survey(cloud, work, reading, Keep(details=True).to_write(output, adding=True))
    clusters, space = find_clusters(survey, clustering, finding), Clustering(("X", "Y", "Z"))
    numbers, runs = survey.new_values("clusters", CLUSTER_ID), survey.all_runs()

    def assign(run: Run) -> tuple[np.ndarray, np.ndarray]:
        member_of = clusters.assign(survey, run)[1]
        numbers.write(run, (member_of + 1).astype(np.uint32))
        return space.read(survey, run), member_of

    moments = Moments(clusters.count, space.read(survey, runs[0])[0])
    for xyz, member_of in work.executor.map_with(assigning, assign, runs):
        moments.add(xyz, member_of)
    order = FileOrder(survey, [numbers], work, writing.held())
    for file, target, step in order.files(output, writing):
        order.write(file, order.chunks(file, step), CLUSTER_ID, target)

    found, units, axes = moments.axes(up=2), cloud.units, []
    for cluster, rank in np.argwhere(found.singular > 0).tolist():
        points, singular = int(found.counts[cluster]), found.singular[cluster]
        deviation = float(singular[rank] / np.sqrt(points))
        ends = found.means[cluster] + np.outer(
            [-deviation, deviation], found.directions[cluster, rank]
        )
        share = float(singular[rank] ** 2 / (singular**2).sum())
        axes.append(Axis(cluster + 1, rank + 1, points, deviation, share, units.from_metres(ends)))
    return clusters.count, axes
