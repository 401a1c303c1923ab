"""Finished contour lines, measured many at a time, since a rough terrain has a great many."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..terrain.raster import Piece, RasterGrid

INDEX_EVERY = 5
SHORTEST_STRETCH = 8  # cells; a shorter run over filled ground is not worth a dash
ALL_SEEN = np.empty((0, 2))


class Contour(NamedTuple):
    height: float
    is_index: bool
    cells: np.ndarray  # (n, 2) column and row
    xyz: np.ndarray  # on the map, with high ground on the left; a ring ends where it starts
    encloses: int = 0  # 1 for a ring round higher ground, -1 round lower ground, 0 for an open line
    # (k, 2): from and to what share of its length it runs over filled ground
    unseen: np.ndarray = ALL_SEEN

    @property
    def xy(self) -> np.ndarray:
        return self.xyz[:, :2]

    @property
    def is_approximate(self) -> bool:
        return bool(np.diff(self.unseen).sum() > 0.5)

    @property
    def window(self) -> Piece:
        low, high = self.cells.min(axis=0).astype(int), np.ceil(self.cells.max(axis=0)).astype(int)
        return slice(int(low[1]), int(high[1]) + 1), slice(int(low[0]), int(high[0]) + 1)


class Traced(NamedTuple):
    """Lines end to end, in a raster's own places."""

    levels: np.ndarray  # of each line, in intervals
    vertices: np.ndarray  # (n, 3): column, row, and 1 over filled ground
    starts: np.ndarray  # of each line, and then the end

    @classmethod
    def of(cls, lines: Sequence[tuple[int, np.ndarray]]) -> "Traced":
        vertices = np.concatenate([np.empty((0, 3)), *(line for _, line in lines)])
        starts = np.cumsum([0, *(len(line) for _, line in lines)])
        return cls(np.array([level for level, _ in lines], int), vertices, starts)

    def are_rings(self) -> np.ndarray:
        return (self.vertices[self.starts[:-1], :2] == self.vertices[self.starts[1:] - 1, :2]).all(
            1
        )

    def only(self, chosen: np.ndarray) -> "Traced":
        sizes = np.diff(self.starts)
        vertices = self.vertices.compress(np.repeat(chosen, sizes), axis=0)
        return Traced(self.levels[chosen], vertices, np.r_[0, sizes[chosen].cumsum()])

    def each(self) -> list[tuple[int, np.ndarray]]:
        """As copies, so that one which waits to be joined does not hold on to all."""
        spans = zip(self.levels.tolist(), pairwise(self.starts.tolist()), strict=True)
        return [(level, self.vertices[start:end].copy()) for level, (start, end) in spans]


def _unseen(line: np.ndarray) -> np.ndarray:
    along = np.r_[0, np.hypot(*np.diff(line[:, :2], axis=0).T).cumsum()]
    halfway = np.r_[0, (along[:-1] + along[1:]) / 2, along[-1]]
    spans = halfway[np.flatnonzero(np.diff(np.r_[0, line[:, 2], 0]))].reshape(-1, 2)
    return spans[np.diff(spans)[:, 0] >= min(SHORTEST_STRETCH, along[-1] / 2)] / along[-1]


def contours_of(traced: Traced, grid: RasterGrid, interval: float) -> list[Contour]:
    if not len(traced.levels):
        return []
    _, x_across, x_down, _, y_across, y_down = grid.transform
    way = 1 if x_across * y_down > x_down * y_across else -1  # most rasters mirror the map
    levels, vertices, starts = traced
    firsts, sizes = starts[:-1], np.diff(starts)
    # From each line's own first vertex, so the step from one line to the next adds no area.
    x, y = (axis - np.repeat(axis[firsts], sizes) for axis in vertices.T[:2])
    areas = np.add.reduceat(x[:-1] * y[1:] - y[:-1] * x[1:], firsts)
    encloses = np.where(areas > 0, 1, -1) * traced.are_rings()
    is_filled = np.add.reduceat(vertices[:, 2], firsts) > 0
    heights = np.round(levels * interval, 9)
    xyz = np.column_stack([*grid.to_map(*vertices.T[:2]), np.repeat(heights, sizes)])
    vertices, xyz = vertices[::way], np.ascontiguousarray(xyz[::way])
    facts = heights, levels % INDEX_EVERY == 0, encloses, is_filled
    ends = (starts if way == 1 else len(xyz) - starts[::-1]).tolist()
    return [
        Contour(
            height,
            is_index,
            vertices[start:end, :2],
            xyz[start:end],
            inside,
            _unseen(vertices[start:end]) if has_unseen else ALL_SEEN,
        )
        for (start, end), height, is_index, inside, has_unseen in zip(
            pairwise(ends), *(each[::way].tolist() for each in facts), strict=True
        )
    ]
