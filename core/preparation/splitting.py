"""Split a cloud into a part to train on and a part to test on."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import laspy
import numpy as np

from ..cloud.destination import each_file
from ..cloud.draws import draw
from ..cloud.reading import Cloud
from ..cloud.writing import open_copy
from ..errors import BareEarthError
from ..progress import Progress

if TYPE_CHECKING:
    from ..survey.places import Places

# Which of a chunk's points are for testing.
Rule = Callable[[laspy.ScaleAwarePointRecord], np.ndarray]

QUANTILE_POINTS = 1_000_000


def coordinate_with_share_above(cloud: Cloud, axis: str, share: float, progress: Progress) -> float:
    step = cloud.count // QUANTILE_POINTS + 1
    parts = [np.array(chunk[axis][::step]) for _, chunk in cloud.numbered_chunks(progress)]
    return float(np.quantile(np.concatenate(parts), 1 - share))


def by_coordinate(axis: str, value: float) -> Rule:
    """`value` is in the file's own coordinates."""
    return lambda records: np.asarray(records[axis]) > value


def by_polygons(cloud: Cloud, places: "Places") -> Rule:
    return lambda records: places.at(*cloud.in_metres(records)[:2]) >= 0


def at_random(cloud: Cloud, share: float, seed: int) -> Rule:
    def rule(records: laspy.ScaleAwarePointRecord) -> np.ndarray:
        x, y, z = cloud.in_metres(records)
        return draw(x, y, z, seed) < share

    return rule


def by_blocks(cloud: Cloud, size: float, share: float, seed: int, progress: Progress) -> Rule:
    """Blocks of `size` metres, drawn until they hold as near to `share` of the points as may be."""

    def block_draws(records: laspy.ScaleAwarePointRecord) -> np.ndarray:
        x, y, z = cloud.in_metres(records)
        return draw(np.floor(x / size), np.floor(y / size), z * 0, seed)

    parts = [
        np.unique(block_draws(chunk), return_counts=True)
        for _, chunk in cloud.numbered_chunks(progress)
    ]
    draws, own = np.unique(np.concatenate([part[0] for part in parts]), return_inverse=True)
    running = np.bincount(own, np.concatenate([part[1] for part in parts])).cumsum() / cloud.count
    last = draws[np.argmin(np.abs(running[: max(len(draws) - 1, 1)] - share))]
    return lambda records: block_draws(records) <= last


def split_cloud(
    cloud: Cloud, is_test: Rule, training: Path, testing: Path, progress: Progress
) -> int:
    """Gives the number of test points."""
    cloud.refuse(cloud.damage)
    tested = done = 0
    both = zip(each_file(cloud, training), each_file(cloud, testing), strict=True)
    for (file, first), (_, second) in both:
        with open_copy(file, first) as write_training, open_copy(file, second) as write_testing:
            for records in file.chunks():
                progress.advance(done / cloud.count)
                chosen = is_test(records)
                write_training(records.array[~chosen])
                write_testing(records.array[chosen])
                tested, done = tested + int(chosen.sum()), done + len(chosen)
    if tested in (0, cloud.count):
        raise BareEarthError(
            f"Every point of {cloud.path} falls in the {'test' if tested else 'training'} part. "
            "Choose a coordinate or polygons within the cloud, or smaller blocks."
        )
    return tested
