"""Sort points into square tiles on a grid fixed to the world's origin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..kernels import kernel

TILE = 128  # metres

Tile = tuple[int, int]  # column, row


@dataclass(frozen=True)
class Run:
    """Points of one tile that lie together in a survey's scratch file."""

    start: int
    count: int


def tiles_over(box: Sequence[float]) -> Iterator[Tile]:
    """Those that a box of west, south, east and north metres reaches into."""
    west, south, east, north = (int(edge // TILE) for edge in box)
    return product(range(west, east + 1), range(south, north + 1))


@kernel
def _keys(points: np.ndarray) -> np.ndarray:
    keys = np.empty(len(points), np.int64)
    for index in range(len(points)):
        column, row = int(np.floor(points[index].x / TILE)), int(np.floor(points[index].y / TILE))
        keys[index] = (row << 32) + column + (1 << 31)
    return keys


@kernel
def _group(
    points: np.ndarray, keys: np.ndarray, distinct: np.ndarray, out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort into `out`. Gives where each tile ends, and its occupied square metres."""
    ends = np.zeros(len(distinct) + 1, np.int64)
    occupied = np.zeros((len(distinct), TILE, TILE // 8), np.uint8)
    tiles = np.empty(len(points), np.int32)
    tile = 0
    for index in range(len(points)):
        if distinct[tile] != keys[index]:
            tile, high = 0, len(distinct)
            while high - tile > 1:
                middle = (tile + high) // 2
                tile, high = (middle, high) if distinct[middle] <= keys[index] else (tile, middle)
        tiles[index] = tile
        ends[tile + 1] += 1
        x, y = int(np.floor(points[index].x)) % TILE, int(np.floor(points[index].y)) % TILE
        occupied[tile, y, x // 8] |= 128 >> x % 8
    for tile in range(len(distinct)):
        ends[tile + 1] += ends[tile]
    for index in range(len(points)):
        out[ends[tiles[index]]] = points[index]
        ends[tiles[index]] += 1
    return ends[:-1], occupied


def sort_into_tiles(
    points: np.ndarray, start: int
) -> tuple[np.ndarray, list[tuple[Tile, Run, np.ndarray]]]:
    """The points grouped by tile, and for each tile its run, counted from `start`, and its
    occupied square metres as packed bits."""
    if not len(points):
        return points, []
    keys = _keys(points)
    distinct = np.unique(keys[np.r_[True, keys[1:] != keys[:-1]]])
    grouped = np.empty_like(points)
    ends, occupied = _group(points, keys, distinct, grouped)
    starts = [0, *ends.tolist()]
    return grouped, [
        ((key % 2**32 - 2**31, key >> 32), Run(start + first, last - first), bits.copy())
        for key, first, last, bits in zip(
            distinct.tolist(), starts, starts[1:], occupied, strict=False
        )
    ]
