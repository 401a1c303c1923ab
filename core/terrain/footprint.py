"""The area that a survey covers, with its lakes and other holes."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..survey.survey import Survey
from ..survey.tiles import TILE

WIDEST_GAP = 40.0  # metres; a narrower river or missed strip is inside the survey
FINEST_CELL = 2  # metres
MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class Footprint:
    inside: np.ndarray  # in rows from south to north
    west: float
    south: float
    size: float  # of a cell, in metres

    def covers(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """(len(y), len(x)), for the grid of these places in metres."""
        return self.holds(x, y[:, None])

    def holds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.inside[self._cells(x, y)]

    def reaches_into(self, box: np.ndarray) -> bool:
        """Of west, south, east and north metres."""
        rows, columns = self._cells(box[::2], box[1::2])
        return bool(self.inside[rows[0] : rows[1] + 1, columns[0] : columns[1] + 1].any())

    def squares(self, side: float) -> np.ndarray:
        """The column and row of each that it reaches into, of a grid on the world's origin."""
        rows, columns = np.nonzero(self.inside)
        x, y = self.west + columns * self.size, self.south + rows * self.size
        found = x // side + 1j * (y // side)
        found = np.unique(found[np.r_[True, found[1:] != found[:-1]]])
        return np.column_stack([found.real, found.imag]).astype(int)

    def _cells(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = (
            np.clip((along - edge) // self.size, 0, count - 1).astype(np.intp)
            for along, edge, count in zip(
                (y, x), (self.south, self.west), self.inside.shape, strict=True
            )
        )
        return rows, columns


def _clear_of(cells: np.ndarray, reach: float) -> np.ndarray:
    return ~cells if reach < 1 else ndimage.distance_transform_edt(~cells) > reach


def find_footprint(survey: Survey, low: np.ndarray, high: np.ndarray) -> Footprint:
    """Between two corners in metres, which keep stray points from coarsening it."""
    first = (low // TILE).astype(int) - 1
    tiles = (high // TILE).astype(int) + 2 - first
    size = FINEST_CELL
    while tiles.prod() * (TILE / size) ** 2 > MOST_CELLS and size < TILE:
        size *= 2
    side, margin = TILE // size, int(WIDEST_GAP / size) + 1
    occupied = np.zeros(tiles[::-1] * side, bool)
    for tile in survey.runs:
        column, row = tile - first
        if 0 <= column < tiles[0] and 0 <= row < tiles[1]:
            cells = survey.occupied(tile).reshape(side, size, side, size).any(axis=(1, 3))
            occupied[row * side : (row + 1) * side, column * side : (column + 1) * side] = cells

    # Outside is where a disc as wide as the widest gap can roll to from the edge.
    roomy = _clear_of(np.pad(occupied, margin), WIDEST_GAP / 2 / size)
    regions, _ = ndimage.label(roomy)
    inside = _clear_of(regions == regions[0, 0], WIDEST_GAP / 2 / size)
    west, south = first * TILE - margin * size
    return Footprint(inside, west, south, size)
