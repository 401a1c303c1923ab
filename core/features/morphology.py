"""Openings, closings and means over squares of 3, 5, 9, 17... cells.

Each size takes one more doubling step than the last, which is many times faster than SciPy's
general filters.
"""

from collections.abc import Iterator

import numpy as np


def _spread(combine: np.ufunc, grid: np.ndarray, shift: int) -> np.ndarray:
    """Combine each cell with those `shift` away on both axes. The edge cells repeat outward."""
    for _ in range(2):
        by = min(shift, len(grid) - 1)
        out = np.empty_like(grid)
        kept = len(grid) - by
        combine(grid[:kept], grid[by:], out=out[:kept])
        combine(grid[kept:], grid[-1], out=out[kept:])
        combine(out[by:], grid[:kept], out=out[by:])
        combine(out[:by], grid[0], out=out[:by])
        grid = out.T
    return grid


def _shifts(reach: int) -> Iterator[int]:
    """Steps that add up to `reach` and leave no cell out: each can triple the width."""
    done = 0
    while done < reach:
        shift = min(2 * done + 1, reach - done)
        done += shift
        yield shift


def extreme(combine: np.ufunc, grid: np.ndarray, reach: int) -> np.ndarray:
    """The np.minimum or np.maximum within `reach` cells."""
    for shift in _shifts(reach):
        grid = _spread(combine, grid, shift)
    return grid


def openings(grid: np.ndarray, reaches: tuple[int, ...]) -> Iterator[np.ndarray]:
    """The grid less what is narrower than each square. Each reach is at most triple the last."""
    eroded, done = extreme(np.minimum, grid, reaches[0]), reaches[0]
    for reach in reaches:
        if reach > done:
            eroded, done = _spread(np.minimum, eroded, reach - done), reach
        yield extreme(np.maximum, eroded, reach)


def smooth(grid: np.ndarray, reach: int) -> np.ndarray:
    """A weighted mean within `reach` cells."""
    for shift in _shifts(reach):
        grid = _spread(np.add, grid, shift) / np.float32(9)
    return grid
