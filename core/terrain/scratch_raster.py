"""A raster in a working file, where empty space takes no room."""

from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np

from ..survey.scratch import ScratchArray
from .raster import Piece, RasterGrid, part_of

SIDE = 256  # cells


def _shared(a: Piece, b: Piece) -> Piece:
    rows, columns = (
        slice(max(p.start, q.start), min(p.stop, q.stop)) for p, q in zip(a, b, strict=True)
    )
    return rows, columns


class ScratchRaster:
    """A sink, and then a source. A written piece is made of whole squares of SIDE."""

    def __init__(self, name: str, grid: RasterGrid, folder: Path) -> None:
        self.name, self.grid = name, grid
        self._cells, self._count = ScratchArray(folder / "raster", np.float32), 0
        # One more than each square's place in the file, or zero.
        self._places = np.zeros((-(-grid.rows // SIDE), -(-grid.columns // SIDE)), np.int32)
        self._square = lru_cache(16)(self._read_square)

    def _read_square(self, place: int) -> np.ndarray:
        return self._cells.read((place - 1) * SIDE**2, SIDE**2).reshape(SIDE, SIDE)

    @staticmethod
    def _reach(piece: Piece) -> list[range]:
        return [range(span.start // SIDE, -(-span.stop // SIDE)) for span in piece]

    def _squares(self, piece: Piece) -> list[tuple[tuple[int, int], Piece, Piece]]:
        """Each that a piece reaches into, with the place of what they share in it and the piece."""
        found = []
        for row, column in product(*self._reach(piece)):
            square = slice(row * SIDE, (row + 1) * SIDE), slice(column * SIDE, (column + 1) * SIDE)
            both = _shared(square, piece)
            found.append(((row, column), part_of(both, square), part_of(both, piece)))
        return found

    def write(self, piece: Piece, heights: np.ndarray) -> None:
        for at, in_square, in_piece in self._squares(piece):
            square = np.full((SIDE, SIDE), np.nan, np.float32)
            square[in_square] = heights[in_piece]
            self._cells.write(self._count * SIDE**2, square.ravel())
            self._places[at] = self._count = self._count + 1

    def holds(self, piece: Piece) -> bool:
        rows, columns = self._reach(piece)
        return bool(self._places[rows.start : rows.stop, columns.start : columns.stop].any())

    def read(self, piece: Piece) -> np.ndarray:
        heights = np.empty([span.stop - span.start for span in piece])
        for at, in_square, in_piece in self._squares(piece):
            place = int(self._places[at])
            heights[in_piece] = self._square(place)[in_square] if place else np.nan
        return heights
