"""Fit one learner on one part of a sample."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ..ground.marks import NO, UNKNOWN, YES
from ..learning.boosting import boost
from ..learning.calibration import best_f1_threshold, calibrate
from ..learning.choices import Learner
from ..learning.classifier import Classifier
from ..learning.learners import METHODS, Task
from ..learning.selection import select_columns
from ..learning.shapes import Layers
from ..learning.splits import TUNING_SHARE, stratified_places, stratified_sample
from ..learning.trees import Trees
from .recipe import Recipe
from .tables import Table

FROM_CLASSES = {"rounds": 60, "max_depth": 5, "eta": 0.2, "lambda": 400, "min_child_weight": 10}
FROM_MARKS = {"rounds": 20, "max_depth": 4, "eta": 0.3, "lambda": 100, "min_child_weight": 1}
STEADY = {"max_delta_step": 2}  # a sure mistake would otherwise leap
SELECTION_ROWS = 30_000
LEAST_TO_TUNE = 10  # points of each class


class OneClassError(Exception):
    """There is nothing to tell apart."""


@dataclass(frozen=True)
class Fit:
    classifier: Classifier
    threshold: float
    rows: int  # that the learner saw
    seconds: float

    def chances(self, table: Table, which: np.ndarray, check: Callable[[], None]) -> np.ndarray:
        chances = np.zeros(len(which), np.float32)
        for start in range(0, len(which), 10_000):
            check()
            batch = start + np.flatnonzero(table.judged[which[start : start + 10_000]])
            chances[batch] = expit(self.classifier.logits(table.rows[which[batch]]))
        return chances


def _unchanged(learner: Learner, table: Table) -> Classifier:
    one, zero = np.ones(1, np.float32), np.zeros(1, np.float32)
    last = np.array([table.rows.shape[1] - 1])
    return Classifier(learner.value, Layers((one[None],), (zero,)), "logit", last, zero, one)


@dataclass(frozen=True)
class Fitter:
    recipe: Recipe
    labels: np.ndarray
    groups: np.ndarray  # points that stay together in any split
    check: Callable[[], None]

    def corrects(self, learner: Learner) -> bool:
        """Whether it goes on from the starting model's logits, rather than from nothing."""
        return learner is Learner.XGBOOST and self.recipe.features is None

    def fit(self, learner: Learner, table: Table, part: np.ndarray) -> Fit:
        began, recipe = time.perf_counter(), self.recipe
        rng = np.random.default_rng(recipe.seed)
        if self.corrects(learner) and (self.labels == UNKNOWN).any():
            # Marks show only what was wrong, so they say nothing of probabilities elsewhere.
            rows = np.flatnonzero(part & table.judged)
            classifier = self._correction(table, rows, np.arange(table.rows.shape[1]), FROM_MARKS)
            return Fit(classifier, 0.5, len(rows), time.perf_counter() - began)

        rows, tuning = self._set_aside(np.flatnonzero(part & (self.labels != UNKNOWN)), table, rng)
        is_ground = self.labels[rows] == YES
        if is_ground.any() and not is_ground.all():
            most = METHODS[learner].most_rows
            rows = rows[stratified_sample(is_ground, most, rng, balanced=recipe.balanced)]
        elif not self.corrects(learner):
            if recipe.features or not np.isin([NO, YES], self.labels[part]).all():
                raise OneClassError
            # The cell stage has left only one class near the surface, so its verdict stands.
            return Fit(_unchanged(learner, table), 0.5, 0, time.perf_counter() - began)
        few = rng.permutation(rows)[:SELECTION_ROWS]
        columns = select_columns(
            table.rows[few], self.labels[few] == YES, recipe.selection, self.check
        )
        if self.corrects(learner):
            classifier = self._correction(table, rows, columns, FROM_CLASSES)
        else:
            classifier = self._afresh(learner, table, rows, columns)

        threshold = 0.5
        if len(tuning):
            logits, is_ground = classifier.logits(table.rows[tuning]), self.labels[tuning] == YES
            slope, offset = calibrate(logits, is_ground)
            if self.corrects(learner):
                # It is nearly calibrated already, and a few blocks are a noisy guide. So it moves
                # halfway, and maximises the F1 that its own probabilities expect.
                slope, offset = (slope + 1) / 2, offset / 2
                is_ground = expit(slope * logits + offset)
            classifier = replace(classifier, slope=slope, offset=offset)
            threshold = best_f1_threshold(expit(slope * logits + offset), is_ground)
        return Fit(classifier, threshold, len(rows), time.perf_counter() - began)

    def _set_aside(
        self, rows: np.ndarray, table: Table, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows to fit on, and those to calibrate on, if both then have both classes."""
        rows = rows[table.judged[rows]]
        if not len(rows):
            raise OneClassError
        labels = self.labels[rows]
        aside = stratified_places(self.groups[rows], labels == YES, rng) < TUNING_SHARE
        counts = [
            (side & (labels == label)).sum() for side in (aside, ~aside) for label in (NO, YES)
        ]
        aside &= self.recipe.tuned and min(counts) >= LEAST_TO_TUNE
        return rows[~aside], rows[aside]

    def _correction(
        self, table: Table, rows: np.ndarray, columns: np.ndarray, settings: dict
    ) -> Classifier:
        if not len(rows):
            raise OneClassError
        inputs, labels = table.rows[rows], self.labels[rows]
        start = inputs[:, -1]
        target = np.where(labels == UNKNOWN, expit(start), labels)
        booster = boost(inputs[:, columns], target, settings | STEADY, self.check, start=start)
        trees = Trees.from_xgboost(booster, settings["max_depth"])
        centre, spread = np.zeros(len(columns), np.float32), np.ones(len(columns), np.float32)
        return Classifier(Learner.XGBOOST.value, trees, "correction", columns, centre, spread)

    def _afresh(
        self, learner: Learner, table: Table, rows: np.ndarray, columns: np.ndarray
    ) -> Classifier:
        method, inputs = METHODS[learner], table.rows[rows].take(columns, axis=1)
        centre = (inputs.mean(axis=0, dtype=np.float64) * method.standardised).astype(np.float32)
        deviation = inputs.std(axis=0, dtype=np.float64).astype(np.float32)
        spread = np.where(method.standardised & (deviation > 1e-9), deviation, np.float32(1))
        recipe, is_ground = self.recipe, self.labels[rows] == YES
        task = Task((inputs - centre) / spread, is_ground, recipe.seed, recipe.penalty, self.check)
        return Classifier(learner.value, method.fit(task)[0], method.link, columns, centre, spread)
