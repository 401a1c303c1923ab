"""Polygons by which a user says what is ground, and a point stage that obeys them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..features import surfaces
from ..features.lowest import fill_gaps
from ..features.morphology import extreme
from ..learning.model import StagedModel
from .cell_stage import Verdicts
from .point_stage import PointJudge

if TYPE_CHECKING:
    from ..survey.places import Places

UNKNOWN, NO, YES = -1, 0, 1
SURE = 6.0  # the logit that a mark gives a cell
OFF_SURFACE = 0.5  # metres
LEAST_SURFACE = 5  # cells
RIM = 2  # cells
CLIPPED_ROOF = 2.0  # metres
HOPELESS = -3.0  # a logit


def cell_places(verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray]:
    """x and y of the lowest point of each occupied cell."""
    window, (row, column) = verdicts.window, np.nonzero(verdicts.occupied)
    cells = verdicts.cells[row, column]
    x, y = column + window.column + 0.5 + cells["east"], row + window.row + 0.5 + cells["north"]
    return x * window.size, y * window.size


class Marks:
    """Polygons, each saying that the lowest surface in it is ground, or is not."""

    def __init__(self, name: str, places: "Places", is_ground: Sequence[bool]) -> None:
        self.name, self._places = name, places
        self._labels = np.array([*is_ground, UNKNOWN], np.int8)  # the last is for places outside

    def __repr__(self) -> str:
        return f"Marks({self._places!r}, {self._labels.tolist()})"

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
    # An outline often clips a roof. That stands over its neighbours, and only along the rim.
    is_rim = extreme(np.maximum, verdicts.occupied & ~marked, RIM)
    is_high = z - extreme(np.minimum, np.where(is_false, closed, z), RIM + 1) > CLIPPED_ROOF
    seeds &= ~(is_rim & is_high) | (verdicts.logits[0] > HOPELESS)
    return np.isin(surface, surface[seeds]) & (is_wide | (verdicts.logits[0] > HOPELESS))


class MarkedJudge(PointJudge):
    """A ground mark speaks of the lowest surface. Which points lie on it is for the point stage
    to say, once the marked cells have been forced."""

    def __init__(self, verdicts: Verdicts, model: StagedModel, marks: Marks) -> None:
        self._marks, self.cell_labels = marks, marks.of_cells(verdicts)
        labels, logit = self.cell_labels, verdicts.logits[0][verdicts.occupied]
        forced = np.where(labels == YES, np.maximum(logit, SURE), logit)
        forced = np.where(labels == NO, np.minimum(logit, -SURE), forced)
        super().__init__(verdicts.shifted(forced - logit), model)
        self._ground_z = np.full(verdicts.window.shape, np.nan, np.float32)
        lowest = verdicts.cells["z"][verdicts.occupied]
        self._ground_z[verdicts.occupied] = np.where(labels == YES, lowest, np.nan)

    def probabilities(self, points: np.ndarray) -> np.ndarray:
        chances, x, y = super().probabilities(points), points["x"], points["y"]
        row, column, _ = self._window.cells_of(x, y)
        chances[points["z"] == self._ground_z[row, column]] = 1
        chances[self._marks.at(x, y) == NO] = 0
        return chances
