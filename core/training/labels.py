"""What a user says is ground: by the classes of a cloud, or by polygons on the map."""

from collections.abc import Sequence

import numpy as np

from ..cloud.classes import GROUND, KEY_POINT, OVERLAP, WATER
from ..features import surfaces
from ..features.lowest import fill_gaps
from ..features.morphology import extreme
from ..ground.cell_stage import Verdicts
from ..survey.places import OUTSIDE, Places

UNKNOWN, NO, YES = -1, 0, 1

# Water is ground to some producers only, and overlap points have no true class.
LABEL_OF_CLASS = np.full(256, NO, np.int8)
LABEL_OF_CLASS[[GROUND, KEY_POINT]], LABEL_OF_CLASS[[WATER, OVERLAP]] = YES, UNKNOWN

OFF_SURFACE = 0.5  # metres
LEAST_SURFACE = 5  # cells
HOPELESS = -3.0  # a logit


def cell_places(verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray]:
    """x and y of the lowest point of each occupied cell."""
    window, (row, column) = verdicts.window, np.nonzero(verdicts.occupied)
    cells = verdicts.cells[row, column]
    x, y = column + window.column + 0.5 + cells["east"], row + window.row + 0.5 + cells["north"]
    return x * window.size, y * window.size


class Marks:
    """Polygons, each saying that the lowest surface in it is ground, or is not."""

    def __init__(self, name: str, places: Places, is_ground: Sequence[bool]) -> None:
        self.name, self._places = name, places
        self._labels = np.zeros(len(is_ground) + 1, np.int8)
        self._labels[:-1], self._labels[OUTSIDE] = is_ground, UNKNOWN

    def at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self._labels[self._places.at(x, y)]

    def of_cells(self, verdicts: Verdicts) -> np.ndarray:
        """For each occupied cell. A treetop or a stray echo is not the lowest surface, so in a
        ground polygon it stays UNKNOWN."""
        occupied = verdicts.occupied
        labels = np.full(occupied.shape, UNKNOWN, np.int8)
        labels[occupied] = self.at(*cell_places(verdicts))
        marked = labels == YES
        if marked.any():
            labels[marked & ~_on_lowest_surface(verdicts, marked)] = UNKNOWN
        return labels[occupied]


def _on_lowest_surface(verdicts: Verdicts, marked: np.ndarray) -> np.ndarray:
    filled = fill_gaps(verdicts.cells, marked)  # so what lies outside the polygon has no say
    z = filled[2]
    closed = extreme(np.minimum, extreme(np.maximum, z, 1), 1)
    is_false = (verdicts.noise > 0) & (closed - z > OFF_SURFACE)
    opened = extreme(np.maximum, extreme(np.minimum, np.where(is_false, closed, z), 2), 2)
    usable = marked & ~is_false
    seeds = usable & ((z - opened < OFF_SURFACE) | (verdicts.logits[0] > 0))
    # An opening shaves a ridge, but its crest can be walked to from its flanks.
    surface = surfaces.connect(filled, usable, 0.2, 0.6 * verdicts.window.size)
    # Under a closed canopy even the opening is treetops. They make no surface of any size.
    is_wide = np.bincount(surface.ravel())[surface] >= min(LEAST_SURFACE, marked.sum() // 2)
    return np.isin(surface, surface[seeds]) & (is_wide | (verdicts.logits[0] > HOPELESS))
