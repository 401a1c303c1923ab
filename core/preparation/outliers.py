"""Statistical outlier removal.

It is Open3D's rule on Open3D's neighbour search. Open3D's own one-call filter cannot be cancelled,
and drops every group of more than k duplicates.
"""

from pathlib import Path

import numpy as np
import open3d

from ..cloud.reading import Cloud
from ..cloud.writing import check_copyable, write_selected
from ..progress import Progress
from .whole_cloud import read_whole

PAIRS_AT_ONCE = 1_000_000


def mean_distances(xyz: np.ndarray, neighbours: int, progress: Progress) -> np.ndarray:
    """To each point's nearest `neighbours`, of which it is itself the first."""
    points, neighbours = open3d.core.Tensor.from_numpy(xyz), min(neighbours, len(xyz))
    search = open3d.core.nns.NearestNeighborSearch(points)
    search.knn_index()
    distances, step = np.empty(len(xyz)), PAIRS_AT_ONCE // neighbours
    for start in range(0, len(xyz), step):
        progress.advance(start / len(xyz))
        squared = search.knn_search(points[start : start + step], neighbours)[1].numpy()
        distances[start : start + step] = np.sqrt(squared).mean(axis=1)
    return distances


def remove_outliers(
    cloud: Cloud, neighbours: int, deviations: float, output: Path, progress: Progress
) -> int:
    """Gives the number of points kept. Withheld points take no part, and are kept."""
    check_copyable(cloud)
    reading, searching, writing = progress.split(1, 6, 2)
    whole = read_whole(cloud, reading)
    distances = mean_distances(whole.xyz, neighbours, searching)
    spread = distances.std(ddof=1) if len(distances) > 1 else 0
    is_kept = whole.is_withheld.copy()
    is_kept[~whole.is_withheld] = distances <= distances.mean() + deviations * spread + 1e-9
    write_selected(cloud, is_kept, output, writing)
    return int(is_kept.sum())
