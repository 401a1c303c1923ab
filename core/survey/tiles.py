"""Sort points into square tiles on a grid fixed to the world's origin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..kernels import kernel

TILE = 128  # metres

Tile = tuple[int, int]  # column, row


@dataclass(frozen=True, slots=True)
class Run:
    """Points of one tile that lie together in a survey."""

    start: int
    count: int


def by_run(values: np.ndarray, runs: Sequence[Run]) -> list[np.ndarray]:
    """The values of these runs, which lie end to end, as a view for each."""
    return np.split(values, np.cumsum([run.count for run in runs[:-1]], dtype=int))


def tiles_over(box: Sequence[float]) -> Iterator[Tile]:
    """Those that a box of west, south, east and north metres reaches into."""
    west, south, east, north = (int(edge // TILE) for edge in box)
    return product(range(west, east + 1), range(south, north + 1))


def tile_of(key: int) -> Tile:
    return key % 2**32 - 2**31, key >> 32


@kernel
def _stretches(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tile's key for each stretch of points that stay in one, and where each stretch ends."""
    keys, ends, count = np.empty(len(points), np.int64), np.empty(len(points), np.int32), 0
    for index in range(len(points)):
        column, row = int(np.floor(points[index].x / TILE)), int(np.floor(points[index].y / TILE))
        key = (row << 32) + column + (1 << 31)
        count += count == 0 or key != keys[count - 1]
        keys[count - 1], ends[count - 1] = key, index + 1
    return keys[:count], ends[:count]


@kernel
def _counting_sort(
    points: np.ndarray, tiles: np.ndarray, ends: np.ndarray, count: int, out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    places, order = np.zeros(count + 1, np.int64), np.empty(len(points), np.uint32)
    for stretch in range(len(tiles)):
        places[tiles[stretch] + 1] += ends[stretch] - (ends[stretch - 1] if stretch else 0)
    for tile in range(count):
        places[tile + 1] += places[tile]
    for stretch in range(len(tiles)):
        first, place = ends[stretch - 1] if stretch else 0, places[tiles[stretch]]
        for index in range(first, ends[stretch]):
            out[place], order[place], place = points[index], index, place + 1
        places[tiles[stretch]] = place
    return order, places[:-1]


def sort_by_tile(points: np.ndarray) -> tuple[np.ndarray, ...]:
    """The points grouped by tile, where each came from, and the tiles' keys and sizes."""
    keys, ends = _stretches(points)
    distinct, grouped = np.unique(keys), np.empty_like(points)
    order, tile_ends = _counting_sort(
        points, distinct.searchsorted(keys), ends, len(distinct), grouped
    )
    return grouped, order, distinct, np.diff(tile_ends, prepend=0)


def tile_sizes(grouped: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys and sizes of the tiles in points that `sort_by_tile` gave."""
    keys, ends = _stretches(grouped)
    return keys, np.diff(ends, prepend=0)


@kernel
def occupied_bits(points: np.ndarray) -> np.ndarray:
    """Which square metres of one tile hold a point, as packed bits in rows from south to north."""
    bits = np.zeros((TILE, TILE // 8), np.uint8)
    for index in range(len(points)):
        x, y = int(np.floor(points[index].x)) & TILE - 1, int(np.floor(points[index].y)) & TILE - 1
        bits[y, x >> 3] |= 128 >> (x & 7)
    return bits
