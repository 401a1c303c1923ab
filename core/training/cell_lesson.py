"""Learning at the cell stage: trees that correct the network's logits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import expit

from ..features.lowest import Window
from ..ground.cell_stage import Verdicts, judge_cells
from ..ground.marks import UNKNOWN
from ..learning.boosting import boost
from ..learning.model import StagedModel
from ..learning.trees import Trees
from ..simulation.scene import simulate

FROM_CLASSES = {"rounds": 30, "max_depth": 5, "eta": 0.2, "lambda": 800, "min_child_weight": 5}
FROM_MARKS = {"rounds": 50, "max_depth": 5, "eta": 0.3, "lambda": 10, "min_child_weight": 0}
STEADY = {"max_delta_step": 2, "max_bin": 64}  # a sure mistake would otherwise leap
MARK_WEIGHT = 3.0  # beside a cell that nobody marked
MOST_CELLS = 60_000  # labelled, and as many again that are not

REHEARSED_SCENES = 12
REHEARSED_CELLS = 1500  # of each


@dataclass(frozen=True)
class CellRows:
    table: np.ndarray
    logit: np.ndarray  # before this lesson
    label: np.ndarray
    pick: np.ndarray  # the nearest point of the sample, whose fold it shares; -1 for every fold

    @staticmethod
    def joined(parts: Sequence["CellRows"]) -> "CellRows":
        names = [field.name for field in fields(CellRows)]
        return CellRows(*(np.concatenate([getattr(part, n) for part in parts]) for n in names))

    @staticmethod
    def of(verdicts: Verdicts, rows: np.ndarray, label: np.ndarray, pick: np.ndarray) -> "CellRows":
        logit = verdicts.logits[0][verdicts.occupied]
        return CellRows(verdicts.table[rows], logit[rows], label, pick)


def rehearsal(start: StagedModel, cell_size: float, seed: int) -> CellRows:
    """Cells of a simulated landscape, where the model is to go on answering as it does."""
    window = Window(cell_size, 0, 0, 128, 128)
    density = (0.9, 3.0)[seed % 2] / cell_size**2
    points = simulate(seed, 128 * cell_size, density, gaps=False, coloured=False).cloud.points()
    verdicts = judge_cells(window, lambda: [points], start.network, with_table=True)
    rows = np.random.default_rng(seed).permutation(len(verdicts.table))[:REHEARSED_CELLS]
    unknown = np.full(len(rows), UNKNOWN)
    return CellRows.of(verdicts.corrected(start.cell_trees), rows, unknown, np.full(len(rows), -1))


def fit_cell_trees(
    cells: CellRows, part: np.ndarray, from_marks: bool, check: Callable[[], None]
) -> Trees:
    """From the cells of a `part` of the sample. Unlabelled cells keep their own probabilities."""
    used = np.append(part, True)[cells.pick]
    label, logit = cells.label[used], cells.logit[used]
    target = np.where(label == UNKNOWN, expit(logit), label)
    weight = np.where(from_marks & (label != UNKNOWN), MARK_WEIGHT, 1)
    settings = (FROM_MARKS if from_marks else FROM_CLASSES) | STEADY
    booster = boost(cells.table[used], target, settings, check, weight=weight, start=logit)
    return Trees.from_xgboost(booster, int(settings["max_depth"]))
