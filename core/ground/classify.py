"""Classify a whole survey, block by block."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..cloud.classes import GROUND, HIGH_NOISE, LOW_NOISE
from ..errors import BareEarthError
from ..features.lowest import Window, cell_size_for
from ..learning.architecture import STRIDE
from ..learning.model import Model
from ..progress import Progress
from ..survey.blocks import Block, Box, plan_blocks
from ..survey.executor import Executor
from ..survey.survey import Survey
from .cell_stage import find_surface
from .point_stage import PointJudge

BLOCK_CELLS = 640
BUFFER_CELLS = 80


@dataclass(frozen=True)
class ClassCounts:
    points: int
    ground: int
    noise: int  # newly found
    kept: int  # withheld, or in a class that is not ours to change


def window_over(box: Box, cell_size: float) -> Window:
    """Widened to the network's stride, so that its coarse levels lie on a fixed grid too."""
    step = STRIDE * cell_size
    column, row = (int(edge // step) * STRIDE for edge in box[:2])
    east, north = (-int(-edge // step) * STRIDE for edge in box[2:])
    return Window(cell_size, column, row, east - column, north - row)


def classify_survey(
    survey: Survey, model: Model, executor: Executor, progress: Progress, *, afresh: bool = False
) -> ClassCounts:
    """Decide the points of classes 0, 1 and 2, or all of them if `afresh`."""
    cell_size = cell_size_for(survey.coverage())
    progress.say(f"Finding the ground, with cells of {cell_size:g} m.")

    def classify_block(block: Block) -> np.ndarray:
        """Counts of the classes given, with those left alone under 0."""

        def source() -> Iterator[np.ndarray]:
            for run in survey.runs_in(block.seen):
                progress.check()
                yield survey.read(run)

        window = window_over(block.box, cell_size)
        surface = find_surface(window, source, model.network, progress.check)
        judge = PointJudge(window, source, surface, model)
        counts = np.zeros(256, np.int64)
        for run in survey.runs_in(block.own):
            progress.check()
            points = survey.read(run)
            classes, is_ours = judge.classes(points), (points["label"] <= GROUND) | afresh
            survey.classes.write(run.start, np.where(is_ours, classes, points["label"]))
            counts += np.bincount(classes * is_ours, minlength=len(counts))
        return counts

    blocks = plan_blocks(survey, int(BLOCK_CELLS * cell_size), int(BUFFER_CELLS * cell_size))
    blocks.sort(key=lambda block: -len(block.own))  # so that no thread is left with a big one
    total, done = np.zeros(256, np.int64), 0
    for block, counts in zip(blocks, executor.map(classify_block, blocks), strict=True):
        total, done = total + counts, done + len(block.own)
        progress.advance(done / len(survey.runs))

    everything = survey.cloud.count
    noise, kept = int(total[LOW_NOISE] + total[HIGH_NOISE]), everything - int(total[1:].sum())
    if not total[GROUND]:
        remedy = (
            f"{kept:,} points keep another class. To decide them too, turn on "
            " Reclassify all points."
            if kept and not afresh
            else "Check that it is an aerial survey, and that its units are right."
        )
        raise BareEarthError(f"No ground was found in {survey.cloud.path}. {remedy}")
    return ClassCounts(everything, int(total[GROUND]), noise, kept)
