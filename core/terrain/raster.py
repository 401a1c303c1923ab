"""Rasters as the engine sees them. Whoever runs it supplies the files behind them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

NODATA = -9999.0

Piece = tuple[slice, slice]  # rows, columns


def part_of(piece: Piece, seen: Piece) -> Piece:
    """Where a piece lies in an array of the larger piece `seen`."""
    rows, columns = (
        slice(a.start - b.start, a.stop - b.start) for a, b in zip(piece, seen, strict=True)
    )
    return rows, columns


def ends_of(piece: Piece) -> tuple[np.ndarray, np.ndarray]:
    """The column and row of its first and last cells."""
    rows, columns = (np.array([span.start, span.stop - 1]) for span in piece)
    return columns, rows


@dataclass(frozen=True)
class RasterGrid:
    """Rows usually run from north to south."""

    rows: int
    columns: int
    transform: tuple[float, ...]  # GDAL's six numbers, from a cell's corner to the map
    wkt: str  # empty if unknown
    height_unit: str = ""
    history: tuple[tuple[str, str], ...] = ()  # what it was made from, and with which settings

    @property
    def is_turned(self) -> bool:
        return bool(self.transform[2] or self.transform[4])

    def to_map(self, column: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whole numbers are the centres of cells."""
        x, x_across, x_down, y, y_across, y_down = self.transform
        column, row = column + 0.5, row + 0.5
        return x + x_across * column + x_down * row, y + y_across * column + y_down * row

    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of all four."""
        column, row = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
        return self.to_map(column * self.columns - 0.5, row * self.rows - 0.5)

    def pieces(
        self, side: int, holds: Callable[[Piece], bool], overlap: int = 0
    ) -> Iterator[Piece]:
        """Row by row. A stretch that `holds` nothing is passed over at once, however long."""

        def within(rows: slice, lefts: range) -> Iterator[Piece]:
            stretch = rows, slice(lefts[0], min(lefts[-1] + side + overlap, self.columns))
            if holds(stretch):
                if len(lefts) == 1:
                    yield stretch
                else:
                    yield from within(rows, lefts[: len(lefts) // 2])
                    yield from within(rows, lefts[len(lefts) // 2 :])

        if lefts := range(0, self.columns - overlap, side):
            for top in range(0, self.rows - overlap, side):
                yield from within(slice(top, min(top + side + overlap, self.rows)), lefts)

    def has_cells_of(self, other: "RasterGrid") -> bool:
        is_in_place = np.allclose(self.transform, other.transform, rtol=1e-12)
        return is_in_place and (self.rows, self.columns) == (other.rows, other.columns)

    def to_cells(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The reverse of `to_map`."""
        west, x_across, x_down, north, y_across, y_down = self.transform
        x, y, area = x - west, y - north, x_across * y_down - x_down * y_across
        return (x * y_down - y * x_down) / area - 0.5, (y * x_across - x * y_across) / area - 0.5

    def centres(self, piece: Piece) -> tuple[np.ndarray, np.ndarray]:
        """x and y of each cell of a piece, which may reach beyond the grid."""
        row, column = np.mgrid[piece]
        return self.to_map(column, row)

    def widened(self, piece: Piece, cells: int) -> Piece:
        rows, columns = piece
        return (
            slice(max(rows.start - cells, 0), min(rows.stop + cells, self.rows)),
            slice(max(columns.start - cells, 0), min(columns.stop + cells, self.columns)),
        )

    def share_up_to(self, piece: Piece) -> float:
        """Of the grid that is done when `pieces` has got this far."""
        rows, columns = piece
        return (rows.start + (rows.stop - rows.start - 1) * columns.stop / self.columns) / self.rows


class RasterSink(Protocol):
    def write(self, piece: Piece, heights: np.ndarray) -> None:
        """NaN is nodata, as is whatever is never written."""


class RasterSource(Protocol):
    @property
    def grid(self) -> RasterGrid: ...

    @property
    def name(self) -> str: ...

    def holds(self, piece: Piece) -> bool:
        """Whether it may have a height. The answer is quick."""

    def read(self, piece: Piece) -> np.ndarray:
        """A new float64 array, with NaN for nodata and no infinity."""
