"""Stage three: a class for every point, from the ground surface round it."""

import numpy as np

from ..cloud.classes import GROUND, HIGH_NOISE, LOW_NOISE, UNCLASSIFIED
from ..features import isolation
from ..features.surface_points import point_features
from ..kernels import kernel
from ..learning.model import StagedModel
from .cell_stage import Verdicts, find_surface

ALOFT = 25.0  # metres above the ground, from where an isolated point is noise
BATCH = 50_000  # points whose features are held at once


@kernel
def _far_from_ground(
    surface: np.ndarray, points: np.ndarray, placement: tuple[float, int, int]
) -> np.ndarray:
    """LOW_NOISE, HIGH_NOISE for what is high enough to be suspect, or else UNCLASSIFIED."""
    size, first_column, first_row = placement
    classes = np.empty(len(points), np.uint8)
    for index in range(len(points)):
        point = points[index]
        cell = surface[int(point.y / size - first_row), int(point.x / size - first_column)]
        if point.z <= cell.noise_top:
            classes[index] = LOW_NOISE
        else:
            classes[index] = HIGH_NOISE if point.z > cell.most + ALOFT else UNCLASSIFIED
    return classes


class PointJudge:
    """Classifies any points that lie in a window whose cells have been judged."""

    def __init__(self, verdicts: Verdicts, model: StagedModel) -> None:
        self._window, self._source, self._model = verdicts.window, verdicts.source, model
        self._surface = find_surface(verdicts)
        self._voxels: np.ndarray | None = None

    def probabilities(self, points: np.ndarray) -> np.ndarray:
        """That each point is ground."""
        chances = np.zeros(len(points), np.float32)
        for start in range(0, len(points), BATCH):
            batch = points[start : start + BATCH]
            chosen, features = point_features(self._surface, batch, self._window.placement)
            chances[start + chosen] = self._model.probabilities(features)
        return chances

    def classes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With each point's probability of being ground."""
        classes = _far_from_ground(self._surface, points, self._window.placement)
        suspects = np.flatnonzero(classes == HIGH_NOISE)
        if len(suspects):
            classes[suspects[~self._is_isolated(points.take(suspects))]] = UNCLASSIFIED
        chances = self.probabilities(points)
        classes[chances >= self._model.threshold] = GROUND
        return classes, chances

    def _is_isolated(self, points: np.ndarray) -> np.ndarray:
        if self._voxels is None:  # many blocks have nothing so high
            voxels = isolation.empty_voxels(self._window)
            for others in self._source():
                isolation.add_voxels(voxels, others, self._window.placement)
            self._voxels = voxels  # only now, since threads share a judge
        return isolation.is_isolated(self._voxels, points, self._window.placement)
