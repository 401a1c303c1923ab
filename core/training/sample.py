"""The points that a training run learns from and is measured on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..cloud.draws import draw_for
from ..ground.marks import UNKNOWN, Marks
from ..progress import Progress
from ..survey.survey import Survey
from ..survey.tiles import Run
from .labels import LABEL_OF_CLASS

MOST_LABELLED = 200_000
MOST_UNLABELLED = 60_000  # they hold the model to what it did before

PICK = np.dtype(
    [
        ("site", np.int32),
        ("at", np.int64),  # in the survey's scratch files
        ("xy", np.float64, 2),
        ("label", np.int8),
    ]
)


@dataclass(frozen=True)
class Site:
    survey: Survey
    marks: Marks | None = None  # with none, the cloud's classes are the labels
    is_test: bool = False  # never trained on

    def labels(self, points: np.ndarray) -> np.ndarray:
        if self.marks:
            return self.marks.at(points["x"], points["y"])
        return LABEL_OF_CLASS[points["label"]]


def draw_sample(sites: Sequence[Site], seed: int, progress: Progress) -> np.ndarray:
    """An array of PICK, in order of site and place. Every labelled point has the same chance."""
    runs = [(number, run) for number, site in enumerate(sites) for run in site.survey.all_runs()]
    runs.sort(key=lambda each: (each[0], each[1].start))
    counts = np.zeros(2)  # labelled, and not
    for done, (number, run) in enumerate(runs):
        progress.advance(done / len(runs) / 2)
        labels = sites[number].labels(sites[number].survey.read(run))
        counts += np.bincount(labels == UNKNOWN, minlength=2)
    labelled, unlabelled = np.array([MOST_LABELLED, MOST_UNLABELLED]) / np.maximum(counts, 1)

    parts = []
    for done, (number, run) in enumerate(runs):
        progress.advance(0.5 + done / len(runs) / 2)
        site = sites[number]
        points = site.survey.read(run)
        labels = site.labels(points)
        chance = np.where(labels != UNKNOWN, labelled, unlabelled if site.marks else 0)
        chosen = np.flatnonzero(draw_for(points, seed) < chance)
        picks = np.empty(len(chosen), PICK)
        picks["site"], picks["at"], picks["label"] = number, run.start + chosen, labels[chosen]
        picks["xy"] = np.column_stack([points["x"][chosen], points["y"][chosen]])
        parts.append(picks)
    return np.concatenate(parts)


class SitePicks:
    """Finds the picks of one site."""

    def __init__(self, picks: np.ndarray, site: int) -> None:
        self.rows = slice(*np.searchsorted(picks["site"], [site, site + 1]).tolist())
        self._at = np.ascontiguousarray(picks["at"][self.rows])

    def within(self, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """Their rows in the sample, and their places in the run."""
        own = np.arange(*np.searchsorted(self._at, [run.start, run.start + run.count]))
        return self.rows.start + own, self._at[own] - run.start

    def points(self, survey: Survey, runs: Sequence[Run]) -> tuple[np.ndarray, np.ndarray]:
        """Their rows in the sample, and the points."""
        found = [(*self.within(run), run) for run in runs]
        points = [survey.read(run).take(places) for _, places, run in found]
        return np.concatenate([rows for rows, _, _ in found]), np.concatenate(points)
