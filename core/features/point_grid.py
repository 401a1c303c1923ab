"""Points sorted into rows of square cells, so that any stretch of a row is one slice."""

from typing import NamedTuple

import numpy as np

from ..kernels import kernel

MOST_CELLS_PER_POINT = 8


class PointGrid(NamedTuple):
    x: np.ndarray  # metres from the grid's corner
    y: np.ndarray
    z: np.ndarray
    source: np.ndarray  # each point's place before sorting
    starts: np.ndarray  # of each cell, row by row, and then the end
    size: float
    rows: int
    columns: int


@kernel
def _sort(cell: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(cells + 2, np.int32)
    for index in range(len(cell)):
        starts[cell[index] + 2] += 1
    for index in range(2, cells + 2):
        starts[index] += starts[index - 1]
    source = np.empty(len(cell), np.int32)
    for index in range(len(cell)):
        source[starts[cell[index] + 1]] = index
        starts[cell[index] + 1] += 1
    return source, starts[:-1]


def grid_points(x: np.ndarray, y: np.ndarray, z: np.ndarray, size: float) -> PointGrid:
    """Cells are `size` metres, or larger where most of them would be empty."""
    x, y = x - x.min(), y - y.min()
    width, height, most = x.max(), y.max(), MOST_CELLS_PER_POINT * len(x) + 10_000
    size = float(max(size, np.sqrt(width * height / most), max(width, height) / most))
    rows, columns = int(height / size) + 1, int(width / size) + 1
    cell = (y / size).astype(np.int32) * columns + (x / size).astype(np.int32)
    source, starts = _sort(cell, rows * columns)
    return PointGrid(x[source], y[source], z[source], source, starts, size, rows, columns)
