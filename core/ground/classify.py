"""Classify a whole survey, block by block."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..cloud.classes import GROUND, HIGH_NOISE, LOW_NOISE, UNCLASSIFIED
from ..errors import BareEarthError
from ..learning.model import Model, PaperModel, StagedModel
from ..progress import Progress
from ..survey.blocks import Block
from ..survey.executor import Executor
from ..survey.journal import Arrays
from ..survey.survey import Survey
from ..survey.tiles import Run
from ..survey.workspace import Step, Workspace
from .cell_blocks import CellBlocks
from .marks import MarkedJudge, Marks
from .point_stage import PointJudge

FEW_POINTS = 100
PAPER_BATCH = 10_000  # points between looks at Cancel, since some learners are slow

# Given a run's old classes, keeps its new ones and its probabilities, and counts the classes.
Store = Callable[[Run, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class ClassCounts:
    points: int
    ground: int
    noise: int  # newly found
    kept: int  # withheld, or in a class that is not ours to change


def _in_stages(
    survey: Survey,
    model: StagedModel,
    marks: Marks | None,
    store: Store,
    work: Workspace,
    progress: Progress,
) -> Iterator[np.ndarray]:
    plan, executor = CellBlocks(survey), work.executor
    progress.say(f"Finding the ground, with cells of {plan.cell_size:g} m.")

    def classify_block(block: Block) -> Arrays:
        verdicts = plan.judge(block, model.network, progress, with_table=bool(model.lessons))
        verdicts = verdicts.corrected(model.cell_trees)
        judge = MarkedJudge(verdicts, model, marks) if marks else PointJudge(verdicts, model)
        del verdicts

        def classify_run(run: Run) -> np.ndarray:
            progress.check()
            points = survey.read(run)
            return store(run, points["label"], *judge.classes(points))

        # A dense site is few blocks, and most of its work is here.
        return {"counts": np.sum(executor.shared(classify_run, survey.runs_in(block.own)), axis=0)}

    results = work.run(Step("Finding the ground", "blocks"), classify_block, plan.blocks, progress)
    return (result["counts"] for result in results)


def _as_published(
    survey: Survey, model: PaperModel, store: Store, executor: Executor, progress: Progress
) -> Iterator[np.ndarray]:
    progress.say(f"Finding the ground with {model.classifier.learner}.")

    def classify_run(task: tuple[Run, np.ndarray]) -> np.ndarray:
        run, table = task
        chances = np.empty(run.count, np.float32)
        for start in range(0, run.count, PAPER_BATCH):
            progress.check()
            batch = slice(start, start + PAPER_BATCH)
            chances[batch] = model.probabilities(table[batch])
        classes = np.where(chances >= model.threshold, np.uint8(GROUND), np.uint8(UNCLASSIFIED))
        return store(run, survey.read(run)["label"], classes, chances)

    return executor.map(classify_run, model.features.tables(survey, executor, progress))


def classify_survey(
    survey: Survey,
    model: Model,
    work: Workspace,
    progress: Progress,
    *,
    afresh: bool = False,
    marks: Marks | None = None,
) -> ClassCounts:
    """Decide the points of classes 0, 1 and 2, or all of them if `afresh`.

    A paper's model needs the survey's details.
    """
    survey.classes = survey.new_values("classes", np.uint8)

    def store(run: Run, old: np.ndarray, new: np.ndarray, chances: np.ndarray) -> np.ndarray:
        is_ours = (old <= GROUND) | afresh
        survey.classes.write(run, np.where(is_ours, new, old))
        survey.chances.write(run, (255 * chances * is_ours + 0.5).astype(np.uint8))
        return np.bincount(new * is_ours, minlength=256)  # those left alone count under 0

    if isinstance(model, StagedModel):
        counts = _in_stages(survey, model, marks, store, work, progress)
    elif marks:
        raise BareEarthError(
            f"The corrections in {marks.name} need a model with Bare Earth's own features. "
            "Choose such a model, or none."
        )
    else:
        counts = _as_published(survey, model, store, work.executor, progress)
    total = sum(counts, np.zeros(256, np.int64))

    everything = survey.cloud.count
    noise, kept = int(total[LOW_NOISE] + total[HIGH_NOISE]), everything - int(total[1:].sum())
    if not total[GROUND]:
        remedy = (
            f"{kept:,} points keep another class. To decide them too, turn on "
            "Reclassify all points."
            if kept and not afresh
            else f"It has only {survey.count()} usable points, and a surface needs more."
            if survey.count() < FEW_POINTS
            else "Check that it is an aerial survey, and that its units and the model are right."
        )
        raise BareEarthError(f"No ground was found in {survey.cloud.path}. {remedy}")
    return ClassCounts(everything, int(total[GROUND]), noise, kept)
