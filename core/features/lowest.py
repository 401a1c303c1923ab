"""The lowest point of each cell of a grid that is fixed to the world's origin."""

from dataclasses import dataclass

import numpy as np

from ..kernels import kernel

CELL = np.dtype(
    [
        ("z", np.float32),  # of the lowest point; infinite in an empty cell
        ("east", np.float32),  # its place, in cells from the centre
        ("north", np.float32),
        ("next", np.float32),  # the next height above it
        ("top", np.float32),
        ("floor", np.float32),  # points at or under this height are passed over
        ("index", np.uint32),  # of the lowest point
        ("echo", np.uint8),
    ],
    align=True,
)

# The cell sizes in metres that the model knows, each with the least share of 1 m cells that
# must hold a point for it to be chosen.
CELL_LADDER = ((1.0, 0.36), (2.0, 0.0))


def cell_size_for(coverage: float) -> float:
    return next(size for size, least in CELL_LADDER if coverage >= least)


@dataclass(frozen=True)
class Window:
    """A rectangle of cells. Rows run from south to north."""

    size: float  # of a cell, in metres
    column: int
    row: int
    columns: int
    rows: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def placement(self) -> tuple[float, int, int]:
        return self.size, self.column, self.row

    @property
    def box(self) -> tuple[float, float, float, float]:
        """West, south, east and north, in metres."""
        west, south = self.column * self.size, self.row * self.size
        return west, south, west + self.columns * self.size, south + self.rows * self.size

    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """The x of each column and the y of each row."""
        x, y = self.column + np.arange(self.columns), self.row + np.arange(self.rows)
        return (x + 0.5) * self.size, (y + 0.5) * self.size

    def _places(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        row, column = (np.floor(axis / self.size).astype(np.intp) for axis in (y, x))
        return row - self.row, column - self.column

    def cells_of(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row and column of each place that is inside, and which those are."""
        row, column = self._places(x, y)
        inside = (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)
        return row[inside], column[inside], inside

    def at_grid(self, values: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """(len(y), len(x)): the cells' values at a grid of places inside."""
        return values[np.ix_(*self._places(x, y))]


def empty_cells(window: Window) -> np.ndarray:
    cells = np.zeros(window.shape, CELL)
    clear(cells, np.ones(window.shape, bool), np.float32(-np.inf))
    return cells


def clear(cells: np.ndarray, which: np.ndarray, floor: np.ndarray | np.float32) -> None:
    """Empty some cells, which from now on take only points above `floor`."""
    cells["floor"][which] = floor
    for field, value in (("z", np.inf), ("next", np.inf), ("top", -np.inf)):
        cells[field][which] = value


@kernel
def add_points(cells: np.ndarray, points: np.ndarray, placement: tuple[float, int, int]) -> None:
    """Order and repetition of the points make no difference, so a point may be added again."""
    size, first_column, first_row = placement
    for index in range(len(points)):
        point = points[index]
        x, y = point.x / size - first_column, point.y / size - first_row
        if not (0 <= x < cells.shape[1] and 0 <= y < cells.shape[0]):
            continue
        cell = cells[int(y), int(x)]
        if point.z <= cell.floor:
            continue
        cell.top = max(cell.top, point.z)
        if point.z > cell.z:
            cell.next = min(cell.next, point.z)
            continue
        east, north = np.float32(x - int(x) - 0.5), np.float32(y - int(y) - 0.5)
        if point.z < cell.z:
            cell.next = cell.z
        elif (east, north, point.echo) >= (cell.east, cell.north, cell.echo):
            continue
        cell.z, cell.east, cell.north = point.z, east, north
        cell.index, cell.echo = point.index, point.echo


@kernel
def fill_gaps(cells: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(3, rows, columns): east, north and height of each cell's point, or else the nearest one.

    East and north are in cells from the cell's own centre. Only the `known` cells count.
    """
    rows, columns = cells.shape
    filled = np.zeros((3, rows, columns), np.float32)
    east, north, z = filled[0], filled[1], filled[2]
    for row in range(rows):
        for column in range(columns):
            cell = cells[row, column]
            if known[row, column]:
                east[row, column], north[row, column], z[row, column] = (
                    cell.east,
                    cell.north,
                    cell.z,
                )
            else:
                east[row, column] = 1e6
    for way in (1, -1):
        for row in range(0 if way == 1 else rows - 1, rows if way == 1 else -1, way):
            for side in (way, -way):
                first, last = (0, columns) if side == 1 else (columns - 1, -1)
                for column in range(first, last, side):
                    if known[row, column]:
                        continue
                    best = east[row, column] ** 2 + north[row, column] ** 2
                    for up, right in ((0, -side), (-way, 0), (-way, side)):
                        r, c = row + up, column + right
                        if 0 <= r < rows and 0 <= c < columns:
                            e, n = east[r, c] + right, north[r, c] + up
                            if e * e + n * n < best:
                                best = e * e + n * n
                                east[row, column], north[row, column] = e, n
                                z[row, column] = z[r, c]
    return filled
