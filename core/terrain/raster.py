"""Rasters as the engine sees them. Whoever runs it supplies the files behind them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

NODATA = -9999.0

Piece = tuple[slice, slice]  # rows, columns


@dataclass(frozen=True)
class RasterGrid:
    """Rows usually run from north to south."""

    rows: int
    columns: int
    transform: tuple[float, ...]  # GDAL's six numbers, from a cell's corner to the map
    wkt: str  # empty if unknown
    height_unit: str = ""

    def to_map(self, column: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whole numbers are the centres of cells."""
        x, x_across, x_down, y, y_across, y_down = self.transform
        column, row = column + 0.5, row + 0.5
        return x + x_across * column + x_down * row, y + y_across * column + y_down * row

    def pieces(self, side: int, overlap: int = 0) -> Iterator[Piece]:
        for row in range(0, self.rows - overlap, side):
            for column in range(0, self.columns - overlap, side):
                yield (
                    slice(row, min(row + side + overlap, self.rows)),
                    slice(column, min(column + side + overlap, self.columns)),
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

    def read(self, piece: Piece) -> np.ndarray:
        """float64, with NaN for nodata."""
