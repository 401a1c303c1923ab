"""The two kinds of ground model: ours in three stages, and the papers' in one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from ..features.cluster_features import ClusterFeatures
from ..features.local_features import LocalFeatures
from .classifier import Classifier
from .trees import Trees

# A point whose logit lies outside this range after the first few trees needs no more of them.
IN_DOUBT = (-4.0, 3.0)


def in_doubt(margins: np.ndarray) -> np.ndarray:
    return (margins > IN_DOUBT[0]) & (margins < IN_DOUBT[1])


@dataclass(frozen=True)
class Lesson:
    """What one of a user's training runs adds to a staged model."""

    cells: Trees  # their sum is added to each cell's logits
    points: Classifier  # reads a point's features and then its logit so far
    threshold: float


@dataclass(frozen=True)
class StagedModel:
    network: dict[str, np.ndarray]
    screen: Trees  # judges every point near the ground
    refine: Trees  # adds its verdict on those still in doubt
    first_threshold: float  # the probability from which a point is ground, before any lesson
    notes: dict[str, Any]  # what it was trained on, and its measured errors
    lessons: tuple[Lesson, ...] = ()

    @property
    def threshold(self) -> float:
        return self.lessons[-1].threshold if self.lessons else self.first_threshold

    @property
    def cell_trees(self) -> tuple[Trees, ...]:
        return tuple(lesson.cells for lesson in self.lessons)

    def logits(self, features: np.ndarray) -> np.ndarray:
        """That each row of POINT_FEATURES is ground."""
        logits, threshold = self.screen.scores(features), self.first_threshold
        doubted = np.flatnonzero(in_doubt(logits))
        logits[doubted] += self.refine.scores(features[doubted])
        for lesson in self.lessons:
            logits = lesson.points.logits(with_logits(features, logits, threshold))
            threshold = lesson.threshold
        return logits

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return expit(self.logits(features))


def with_logits(features: np.ndarray, logits: np.ndarray, threshold: float) -> np.ndarray:
    """The table that a lesson reads. Its last column is positive where the answer was ground."""
    return np.column_stack([features, logits - np.float32(logit(threshold))])


@dataclass(frozen=True)
class PaperModel:
    features: LocalFeatures | ClusterFeatures
    classifier: Classifier
    threshold: float
    notes: dict[str, Any]

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return expit(self.classifier.logits(features))


Model = StagedModel | PaperModel
