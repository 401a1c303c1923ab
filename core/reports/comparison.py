"""Learners side by side: a report, and its figures as a table."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import kruskal

from ..ground.marks import UNKNOWN, YES
from ..learning.boosting import importances
from ..learning.choices import Learner
from ..learning.learners import METHODS, Task
from ..learning.selection import correlations
from ..learning.trees import Trees
from ..progress import Progress
from ..quality.confusion import area_under_roc
from ..training.overlay import Overlay
from ..training.study import Study, Trial
from . import learning_charts as charts
from .page import write_page
from .training import settings_of

EXPLAINED_ROWS = 60_000


@dataclass(frozen=True)
class Entry:
    trial: Trial
    measures: dict[str, tuple[float, float]]  # the mean and standard deviation over the folds
    dtm_rmse: float
    contours: Figure

    @property
    def name(self) -> str:
        return self.trial.learner.value

    @property
    def error(self) -> float:
        return self.measures["Total error"][0]

    @property
    def rows(self) -> int:
        return max(fit.rows for fit in self.trial.fits)


def _spread(values: Sequence[float]) -> tuple[float, float]:
    """A fold of one class has no value for some measures."""
    known = [value for value in values if not np.isnan(value)]
    mean = float(np.mean(known)) if known else np.nan
    return mean, float(np.std(known, ddof=1)) if len(known) > 1 else np.nan


def _entry(trial: Trial, overlay: Overlay) -> Entry:
    folds = [
        fold.confusion.measures()
        | {"AUC": area_under_roc(fold.is_ground, fold.chances), "Seconds to fit": fit.seconds}
        for fit, fold in zip(trial.fits, trial.folds, strict=True)
    ]
    measures = {name: _spread([fold[name] for fold in folds]) for name in folds[0]}
    heights, rmse = overlay.terrain(trial)
    return Entry(trial, measures, rmse, charts.contour_overlay(overlay, heights))


class Comparison:
    def __init__(self, study: Study, trials: Sequence[Trial], progress: Progress) -> None:
        self._study, self._overlay = study, Overlay(study, progress.held())
        entries = []
        for trial in trials:
            entries.append(_entry(trial, self._overlay))
            progress.advance(len(entries) / len(trials))
        self.entries = sorted(entries, key=lambda entry: entry.error)
        self._errors = {
            entry.name: [fold.confusion.total_error for fold in entry.trial.folds]
            for entry in self.entries
        }

    def kruskal_wallis(self) -> tuple[float, float]:
        """H and p, over the accuracies of the folds. NaN where there is nothing to rank."""
        accuracies = 100 - np.array(list(self._errors.values()))
        if min(accuracies.shape) < 2 or not np.ptp(accuracies):
            return np.nan, np.nan
        result = kruskal(*accuracies)
        return float(result.statistic), float(result.pvalue)

    def write_table(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            heads = [head for name in self.entries[0].measures for head in (name, f"{name} SD")]
            table.writerow(["Learner", *heads, "DTM RMSE (m)", "Points fitted"])
            for entry in self.entries:
                values = *np.ravel(list(entry.measures.values())), entry.dtm_rmse
                cells = ["" if np.isnan(value) else f"{value:.4f}" for value in values]
                table.writerow([entry.name, *cells, entry.rows])

    def _feature_charts(self, progress: Progress) -> dict[str, Figure]:
        study, table = self._study, self._study.tables[-1]
        usable = np.flatnonzero(table.judged & (study.labels != UNKNOWN))
        usable = np.random.default_rng(study.recipe.seed).permutation(usable)[:EXPLAINED_ROWS]
        rows, is_ground, names = table.rows[usable], study.labels[usable] == YES, study.names
        tree = METHODS[Learner.TREE].fit(Task(rows, is_ground, study.recipe.seed))[1]
        return {
            "correlations": charts.correlation_matrix(names, correlations(rows)),
            "importances": charts.importance_bars(
                names, importances(rows, is_ground, progress.check)
            ),
            "tree": charts.tree_diagram(Trees.from_scikit([tree]), names, rows, is_ground),
        }

    def write_report(self, path: Path, progress: Progress) -> None:
        study, best = self._study, self.entries[0].trial
        write_page(
            "comparison.html",
            path,
            progress,
            settings=settings_of(study, best),
            entries=self.entries,
            start=study.before(best.held_out.rows).confusion,
            test=self.kruskal_wallis(),
            overlay=self._overlay,
            is_staged=study.recipe.features is None,
            folds=charts.fold_errors(self._errors),
            roc=charts.roc_curves({entry.name: entry.trial.held_out for entry in self.entries}),
            **self._feature_charts(progress),
        )
