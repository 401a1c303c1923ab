"""A cloud's coordinates all in memory, as Open3D needs them."""

from dataclasses import dataclass

import numpy as np

from ..cloud.reading import Cloud
from ..errors import BareEarthError
from ..progress import Progress

MOST_POINTS = 200_000_000


@dataclass(frozen=True)
class WholeCloud:
    xyz: np.ndarray  # of the points that are not withheld, in metres from the first
    is_withheld: np.ndarray  # for every point of the file


def read_whole(cloud: Cloud, progress: Progress) -> WholeCloud:
    if cloud.count > MOST_POINTS:
        raise BareEarthError(
            f"{cloud.path} has {cloud.count:,} points, over this algorithm's limit of "
            f"{MOST_POINTS:,}. Use Thin cloud or Split cloud first."
        )
    xyz, is_withheld, count = np.empty((cloud.count, 3)), np.empty(cloud.count, bool), 0
    for start, records in cloud.numbered_chunks(progress):
        withheld = is_withheld[start : start + len(records)] = np.asarray(records.withheld) != 0
        part = np.column_stack(cloud.in_metres(records))[~withheld]
        xyz[count : count + len(part)], count = part, count + len(part)
    if not count:
        raise BareEarthError(f"Every point of {cloud.path} is withheld. Choose another cloud.")
    xyz = xyz[:count]
    xyz -= xyz[0].copy()
    return WholeCloud(xyz, is_withheld)
