"""How far off each cell of the terrain may be, and why.

The terrain is made twice more: with the doubtful points let in, and with them left out. Trees
that were fitted on known errors read how the three differ, and how much ground there is nearby.
"""

from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.special import expit

from ..cloud.classes import GROUND, HIGH_NOISE, LOW_NOISE, UNCLASSIFIED
from ..errors import BareEarthError
from ..features.lowest import Window
from ..features.morphology import extreme, smooth
from ..learning.model_file import load_part
from ..learning.trees import Trees
from ..progress import Progress
from ..survey.executor import Executor
from ..survey.journal import Arrays
from ..survey.scratch import ScratchArray
from ..survey.tiles import tiles_over
from ..survey.workspace import Step, Workspace
from ..terrain.dtm import DtmPlan
from ..terrain.gaps import find_gaps
from ..terrain.ground_index import GroundIndex, index_ground

SHIPPED_ERRORS = Path(__file__).parents[2] / "resources" / "expected_error.zip"
DOUBTFUL = 0.07, 0.93  # probabilities
WRONG = 0.5  # metres
SIDE, MARGIN = 256, 16  # cells of a block
LEAST_ERROR = 0.01  # metres; added before logarithms are taken

Block = tuple[int, ...]  # column and row
ASSESSED = np.dtype([("error", np.float16), ("risk", np.float16), ("reason", np.uint8)])


class Reason(IntEnum):
    OBJECT, MISSED, PIT, UNSEEN, NO_POINTS = range(5)


@dataclass(frozen=True)
class ErrorModel:
    bound: Trees  # the logarithm of the error that 19 cells in 20 stay within
    risk: Trees  # the logit that a cell is WRONG
    scale: float  # from that bound to the expected error, as measured on sites that were held out


def _nearest(values: np.ndarray, is_missing: np.ndarray) -> np.ndarray:
    """With each missing cell given the value of the nearest other."""
    places = ndimage.distance_transform_edt(is_missing, return_distances=False, return_indices=True)
    return values[tuple(places)]


class Evidence:
    """What is known about the cells of a classified survey that kept its probabilities."""

    def __init__(self, plan: DtmPlan, executor: Executor, progress: Progress) -> None:
        self.plan, self.size = plan, min(plan.working_size, 2.0)
        self._lenient, self._strict = (
            self._ground_from(least, executor, step)
            for least, step in zip(DOUBTFUL, progress.split(1, 1), strict=True)
        )
        low, high = plan.ground.corners // (SIDE * self.size)
        squares = plan.footprint.squares(SIDE * self.size)
        self.blocks = [
            tuple(each.tolist()) for each in squares if (low <= each).all() and (each <= high).all()
        ]

    def window(self, block: Block, margin: int = 0) -> Window:
        side = SIDE + 2 * margin
        return Window(self.size, block[0] * SIDE - margin, block[1] * SIDE - margin, side, side)

    def _ground_from(self, least: float, executor: Executor, progress: Progress) -> GroundIndex:
        plan, survey = self.plan, self.plan.survey
        classes = survey.new_values(f"from-{round(100 * least)}", np.uint8)
        for run in survey.all_runs():
            kinds = survey.classes.read(run)
            kinds[kinds == GROUND] = UNCLASSIFIED
            is_ground = survey.chances.read(run) >= 255 * least
            classes.write(run, np.where(is_ground, np.uint8(GROUND), kinds))
        try:
            return index_ground(
                survey, classes, executor, progress, plan.settings.classes, plan.edits
            )
        except BareEarthError:  # too few points are so sure
            return plan.ground

    def _points(self, window: Window, terrain: np.ndarray) -> list[np.ndarray]:
        """By cell: the lowest and highest point over the terrain, and the doubt above and below."""
        survey, cells = self.plan.survey, terrain.size
        low, high = np.full(cells, 9.0), np.full(cells, -9.0)
        above, below = np.zeros(cells), np.zeros(cells)
        for run in survey.runs_in(tiles_over(window.box)):
            points, kinds = survey.read(run), survey.classes.read(run)
            row, column, inside = window.cells_of(points["x"], points["y"])
            x, y = (points[axis][inside] / window.size - 0.5 for axis in "xy")
            ground = ndimage.map_coordinates(
                terrain, [y - window.row, x - window.column], order=1, mode="nearest"
            )
            up, cell = np.clip(points["z"][inside] - ground, -9, 9), row * window.columns + column
            chance = survey.chances.read(run)[inside] / 255
            is_real = ~np.isin(kinds[inside], (LOW_NOISE, HIGH_NOISE))
            np.minimum.at(low, cell[is_real], up[is_real])
            np.maximum.at(high, cell[is_real], up[is_real])
            is_ground = kinds[inside] == GROUND
            np.maximum.at(above, cell, chance * (np.abs(up) > WRONG / 2) * ~is_ground)
            np.maximum.at(below, cell, (1 - chance) * is_ground)
        return [each.reshape(terrain.shape) for each in (low, high, above, below)]

    def describe(self, block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The block's heights, a float32 row for each cell that has one, and its Reason."""
        plan, window = self.plan, self.window(block, MARGIN)
        heights, gaps = plan.tin(window), find_gaps(plan.ground, window)
        own, is_off = (slice(MARGIN, -MARGIN),) * 2, np.isnan(heights)
        used = ~is_off[own]
        if not used.any():
            return heights[own], np.empty((0, 0), np.float32), np.empty(0)
        lenient, strict = (
            np.nan_to_num(plan.tin(window, each) - heights)
            for each in (self._lenient, self._strict)
        )
        terrain = _nearest(heights, is_off)
        low, high, rejected, accepted = self._points(window, terrain)
        distance = np.minimum(ndimage.distance_transform_edt(~gaps.has_ground), MARGIN) * self.size
        bumps = [terrain - smooth(terrain, reach) for reach in (1, 4)]
        layers = [
            lenient,
            strict,
            *bumps,
            low,
            high,
            distance,
            gaps.is_gap,
            np.full_like(low, self.size),
        ]
        for values in (np.abs(lenient), np.abs(strict), rejected, accepted, np.abs(bumps[0])):
            layers += [smooth(values, 1), smooth(values, 8), extreme(np.maximum, values, 2)]
        layers += [
            extreme(np.maximum, terrain, r) - extreme(np.minimum, terrain, r) for r in (1, 3, 8)
        ]
        layers += [
            smooth(each * 1.0, r) for each in (gaps.has_ground, low < 9, is_off) for r in (1, 6)
        ]
        layers += [extreme(np.minimum, low, 2), extreme(np.maximum, distance, 3)]
        # Leaving doubtful points out lowers the terrain at an object, and raises it at a pit.
        causes = np.stack([-strict, np.abs(lenient), strict, 0.03 * distance])
        table = np.column_stack([layer[own][used].astype(np.float32) for layer in layers])
        reasons = np.where(
            extreme(np.maximum, high > -9, 3), causes.argmax(axis=0), Reason.NO_POINTS
        )
        return heights[own], table, reasons[own][used]


class Uncertainty:
    """The evidence judged, and kept on disk block by block."""

    def __init__(self, plan: DtmPlan, work: Workspace, progress: Progress) -> None:
        indexing, judging = progress.split(1, 4)
        evidence = Evidence(plan, work.executor, indexing)
        model = load_part(SHIPPED_ERRORS, ErrorModel)
        self.size, self.window = evidence.size, evidence.window
        self.blocks = {block: number for number, block in enumerate(evidence.blocks)}
        self._cells = ScratchArray(plan.survey.folder / "uncertainty", ASSESSED)

        def judge(block: Block) -> Arrays:
            progress.check()
            heights, table, reasons = evidence.describe(block)
            cells, used = np.zeros(heights.shape, ASSESSED), np.isfinite(heights)
            cells["error"] = np.nan
            if used.any():
                cells["error"][used] = model.scale * np.exp(model.bound.scores(table))
                cells["risk"][used], cells["reason"][used] = (
                    expit(model.risk.scores(table)),
                    reasons,
                )
                # The rim of the terrain model can lie in a cell whose centre is off it.
                cells["error"] = _nearest(cells["error"], ~used)
            cells["risk"][~(used & plan.covers(*evidence.window(block).centres()))] = np.nan
            return {"cells": cells.ravel()}

        step = Step("Looking for errors", "blocks", plan.settings)
        for number, result in enumerate(work.run(step, judge, evidence.blocks, judging)):
            self._cells.write(number * SIDE**2, result["cells"])

    def read(self, block: Block) -> np.ndarray:
        """ASSESSED. The risk is NaN off the terrain model."""
        return self._cells.read(self.blocks[block] * SIDE**2, SIDE**2).reshape(SIDE, SIDE)

    def errors(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Metres, for the grid of these places in metres."""
        errors = np.full((len(y), len(x)), np.nan, np.float32)
        across, along = (np.floor(axis / self.size).astype(int) // SIDE for axis in (x, y))
        for block in product(np.unique(across).tolist(), np.unique(along).tolist()):
            if block in self.blocks:
                columns, rows = across == block[0], along == block[1]
                found = self.window(block).at_grid(self.read(block)["error"], x[columns], y[rows])
                errors[np.ix_(rows, columns)] = found
        return errors
