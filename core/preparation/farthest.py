"""Farthest point sampling, by Open3D."""

from pathlib import Path

import numpy as np
import open3d

from ..cloud.reading import Cloud
from ..cloud.writing import check_copyable, write_selected
from ..kernels import kernel
from ..progress import Progress
from .whole_cloud import read_whole

# Open3D compares every point with every sample, in one call that stalls QGIS until it ends.
MOST_PAIRS = 4_000_000_000
LEAST_CHOICE = 3  # points to choose from, for each sample


@kernel
def _first_in_voxels(xyz: np.ndarray, size: float, most: int) -> np.ndarray:
    """The first point of each voxel. It gives up when it has more than `most`."""
    seen, firsts = {(0, 0, 0)}, [0]  # the first point is the origin
    for index in range(len(xyz)):
        x, y, z = xyz[index, 0] / size, xyz[index, 1] / size, xyz[index, 2] / size
        voxel = int(np.floor(x)), int(np.floor(y)), int(np.floor(z))
        if voxel not in seen:
            seen.add(voxel)
            firsts.append(index)
            if len(firsts) > most:
                break
    return np.array(firsts)


def _candidates(xyz: np.ndarray, most: int, progress: Progress) -> np.ndarray:
    if len(xyz) <= most:
        return np.arange(len(xyz))
    size = 0.01
    while len(firsts := _first_in_voxels(xyz, size, most)) > most:
        progress.check()
        size *= 1.15
    progress.say(f"Choosing among {len(firsts):,} points, one from each cube of {size:.2f} m.")
    return firsts


def sample_farthest(cloud: Cloud, count: int, output: Path, progress: Progress) -> int:
    """From the first point on. Gives the number kept: fewer, if the cloud has fewer places."""
    check_copyable(cloud)
    reading, sampling, writing = progress.split(1, 3, 1)
    whole = read_whole(cloud, reading)
    chosen = _candidates(whole.xyz, max(MOST_PAIRS // count, LEAST_CHOICE * count), sampling)
    if len(chosen) > count:
        points = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(whole.xyz[chosen]))
        # Open3D returns points, not their numbers. So each carries its number as its normal.
        points.normals = open3d.utility.Vector3dVector(np.outer(chosen, np.ones(3)))
        chosen = np.asarray(points.farthest_point_down_sample(count).normals)[:, 0].astype(int)
    is_kept = np.zeros(cloud.count, bool)
    is_kept[np.flatnonzero(~whole.is_withheld)[chosen]] = True
    write_selected(cloud, is_kept, output, writing)
    return int(is_kept.sum())
