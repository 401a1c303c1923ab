"""Smooth connected surfaces: what can be walked to without a step."""

import numpy as np

from ..kernels import kernel

LARGEST_SURFACE = 20_000  # cells; beyond this the size says nothing more


@kernel
def _root(parent: np.ndarray, cell: int) -> int:
    while parent[cell] != cell:
        parent[cell] = parent[parent[cell]]
        cell = parent[cell]
    return cell


@kernel
def connect(filled: np.ndarray, usable: np.ndarray, step: float, slope: float) -> np.ndarray:
    """A number for each cell's surface. `filled` comes from `fill_gaps`.

    Usable neighbours join where they differ by less than `step` metres, plus `slope` metres for
    each cell between their points.
    """
    rows, columns = usable.shape
    east, north, z = filled[0], filled[1], filled[2]
    parent = np.arange(rows * columns).astype(np.int32)
    for row in range(rows):
        for column in range(columns):
            if not usable[row, column]:
                continue
            for up, right in ((0, -1), (-1, 0)):
                r, c = row + up, column + right
                if r < 0 or c < 0 or not usable[r, c]:
                    continue
                excess = abs(z[r, c] - z[row, column]) - step
                x, y = east[r, c] + right - east[row, column], north[r, c] + up - north[row, column]
                if excess < 0 or excess * excess < slope * slope * (x * x + y * y):
                    a, b = _root(parent, row * columns + column), _root(parent, r * columns + c)
                    parent[max(a, b)] = min(a, b)
    for cell in range(rows * columns):
        parent[cell] = parent[parent[cell]]
    return parent.reshape(rows, columns)


@kernel
def describe(surface: np.ndarray, z: np.ndarray, usable: np.ndarray, out: np.ndarray) -> None:
    """Into `out`, for each cell's surface: its size, and how much of its rim drops and rises."""
    rows, columns = surface.shape
    totals = np.zeros((rows * columns, 4), np.float32)  # cells, rim, drops, rises
    for row in range(rows):
        for column in range(columns):
            if not usable[row, column]:
                continue
            own = surface[row, column]
            totals[own, 0] += 1
            for r, c in ((row, column - 1), (row - 1, column)):
                if r >= 0 and c >= 0 and usable[r, c] and surface[r, c] != own:
                    rise = z[r, c] - z[row, column]
                    upper, lower = (surface[r, c], own) if rise > 0 else (own, surface[r, c])
                    totals[upper, 1] += 1
                    totals[lower, 1] += 1
                    totals[upper, 2] += min(abs(rise) / 2, 1)
                    totals[lower, 3] += min(abs(rise) / 2, 1)
    for own in range(len(totals)):
        if totals[own, 0]:
            totals[own, 0] = np.log(min(totals[own, 0], LARGEST_SURFACE)) / 4
            totals[own, 2] = 2 * np.sqrt(totals[own, 2] / (totals[own, 1] + 1))
            totals[own, 3] = 2 * np.sqrt(totals[own, 3] / (totals[own, 1] + 1))
    for row in range(rows):
        for column in range(columns):
            own = surface[row, column]
            out[0, row, column] = totals[own, 0]
            out[1, row, column] = totals[own, 2]
            out[2, row, column] = totals[own, 3]
