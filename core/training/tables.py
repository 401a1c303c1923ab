"""The features of a sample's points, from passes over its surveys."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from ..cloud.draws import draw
from ..features.cluster_features import ClusterFeatures
from ..features.local_features import LocalFeatures
from ..features.surface_points import FEATURE_COUNT, point_features
from ..ground.cell_blocks import CellBlocks
from ..ground.cell_stage import Verdicts, find_surface
from ..ground.marks import UNKNOWN, YES, MarkedJudge, cell_places
from ..ground.point_stage import PointJudge
from ..learning.model import StagedModel, with_logits
from ..learning.trees import Trees
from ..progress import Progress
from ..survey.blocks import Block
from ..survey.executor import Executor
from ..survey.tiles import TILE, Run
from .cell_lesson import MOST_CELLS, REHEARSED_SCENES, CellRows, rehearsal
from .labels import LABEL_OF_CLASS
from .sample import Site, SitePicks


@dataclass(frozen=True)
class Table:
    rows: np.ndarray  # float32, one for each pick
    judged: np.ndarray  # the others lie too far from the surface to be ground
    cell_trees: Trees | None = None  # that the rows were measured with


@dataclass(frozen=True)
class FirstLook:
    before: np.ndarray  # each pick's probability by the starting model
    labels: np.ndarray  # with those under ground marks settled
    cells: CellRows


class SampleReader:
    def __init__(
        self, sites: Sequence[Site], picks: np.ndarray, start: StagedModel, executor: Executor
    ) -> None:
        self.sites, self.picks, self.start, self.executor = sites, picks, start, executor
        self._own = [SitePicks(picks, number) for number in range(len(sites))]
        self._plans = [CellBlocks(site.survey) for site in sites]
        self._blocks = [(n, block) for n, plan in enumerate(self._plans) for block in plan.blocks]

    def _judge(self, number: int, block: Block, progress: Progress) -> Verdicts:
        survey = self.sites[number].survey

        def read(run: Run) -> np.ndarray:
            points = survey.read(run)
            points["index"] = points["label"]  # so each cell records its lowest point's class
            return points

        return self._plans[number].judge(
            block, self.start.network, progress, with_table=True, read=read
        )

    def _picked(self, number: int, block: Block) -> tuple[np.ndarray, np.ndarray]:
        survey = self.sites[number].survey
        return self._own[number].points(survey, survey.runs_in(block.own))

    def first_look(self, seed: int, progress: Progress) -> FirstLook:
        before, labels = np.zeros(len(self.picks), np.float32), self.picks["label"].copy()
        plans, start = self._plans, self.start
        # Cells are sampled as the points were: marked ones apart, or they might be missed.
        cells = sum(plan.survey.area() * plan.survey.coverage() for plan in plans)
        marked_cells = max(
            len(np.unique(np.floor(self.picks["xy"][labels != UNKNOWN]) @ [1, 1j])), 1
        )

        def look(task: tuple[int, Block]) -> CellRows | None:
            (rows, points), marks = self._picked(*task), self.sites[task[0]].marks
            if not len(rows):
                return None
            verdicts = self._judge(*task, progress).corrected(start.cell_trees)
            before[rows] = PointJudge(verdicts, start).probabilities(points)
            if marks:
                judge = MarkedJudge(verdicts, start, marks)
                cell_labels = judge.cell_labels
                is_ground = judge.probabilities(points) >= start.threshold
                labels[rows] = np.where(labels[rows] == YES, is_ground, labels[rows])
            else:
                cell_labels = LABEL_OF_CLASS[verdicts.cells["index"][verdicts.occupied]]

            x, y = cell_places(verdicts)
            is_own = np.isin(
                np.floor(x / TILE) + 1j * np.floor(y / TILE), np.dot(task[1].own, [1, 1j])
            )
            is_marked = bool(marks) & (cell_labels != UNKNOWN)
            share = np.where(is_marked, MOST_CELLS / marked_cells, MOST_CELLS / cells)
            chosen = np.flatnonzero(is_own & (draw(x, y, x * 0, seed) < share))
            nearest = KDTree(self.picks["xy"][rows]).query(np.column_stack([x, y])[chosen])[1]
            return CellRows.of(verdicts, chosen, cell_labels[chosen], rows[nearest])

        looking, rehearsing = progress.split(3, 1)
        parts = list(self.executor.map_with(looking, look, self._blocks))
        rehearse = partial(rehearsal, start, plans[0].cell_size)
        parts += self.executor.map_with(rehearsing, rehearse, range(REHEARSED_SCENES))
        return FirstLook(before, labels, CellRows.joined([part for part in parts if part]))

    def staged_tables(self, cell_trees: Sequence[Trees], progress: Progress) -> list[Table]:
        """Our point features after each set of new cell trees, and then the logit so far."""
        count, start = len(self.picks), self.start
        tables = [
            Table(np.zeros((count, FEATURE_COUNT + 1), np.float32), np.zeros(count, bool), trees)
            for trees in cell_trees
        ]

        def measure(task: tuple[int, Block]) -> None:
            rows, points = self._picked(*task)
            if not len(rows):
                return
            verdicts = self._judge(*task, progress)
            for table, trees in zip(tables, cell_trees, strict=True):
                surface = find_surface(verdicts.corrected([*start.cell_trees, trees]))
                chosen, features = point_features(surface, points, verdicts.window.placement)
                logits = start.logits(features)
                table.rows[rows[chosen]] = with_logits(features, logits, start.threshold)
                table.judged[rows[chosen]] = True

        list(self.executor.map_with(progress, measure, self._blocks))
        return tables

    def paper_table(self, features: LocalFeatures | ClusterFeatures, progress: Progress) -> Table:
        rows = np.zeros((len(self.picks), len(features.names)), np.float32)
        steps = progress.split(*(site.survey.count() for site in self.sites))
        for site, own, step in zip(self.sites, self._own, steps, strict=True):
            for run, table in features.tables(site.survey, self.executor, step):
                picked, places = own.within(run)
                rows[picked] = table[places]
        return Table(rows, np.ones(len(rows), bool))
