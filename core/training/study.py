"""A sample with its folds and features, on which any learner can be tried and trained."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from ..errors import BareEarthError
from ..features.cluster_features import ClusterFeatures
from ..features.local_features import LocalFeatures
from ..features.surface_points import POINT_FEATURES
from ..ground.marks import UNKNOWN, YES
from ..learning.choices import Learner, Split
from ..learning.model import Lesson, Model, PaperModel
from ..learning.splits import held_out_parts, spatial_blocks
from ..progress import Progress
from ..quality.confusion import Confusion
from ..survey.executor import Executor
from .cell_lesson import fit_cell_trees
from .fitting import Fit, Fitter, OneClassError
from .recipe import Recipe
from .sample import Site, draw_sample
from .tables import SampleReader, Table

LEAST_LABELLED = 20


@dataclass(frozen=True)
class Judged:
    """Some picks, as one model sees them."""

    rows: np.ndarray
    is_ground: np.ndarray
    chances: np.ndarray
    found: np.ndarray

    @property
    def confusion(self) -> Confusion:
        return Confusion.of(self.is_ground, self.found)

    @staticmethod
    def pooled(parts: Sequence["Judged"]) -> "Judged":
        return Judged(
            *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
        )


@dataclass(frozen=True)
class Trial:
    """One learner, fitted once for each fold and judged on what that fold held out."""

    learner: Learner
    fits: list[Fit]
    folds: list[Judged]

    @property
    def held_out(self) -> Judged:
        return Judged.pooled(self.folds)


class Study:
    def __init__(
        self, sites: Sequence[Site], recipe: Recipe, executor: Executor, progress: Progress
    ) -> None:
        self.sites, self.executor = sites, executor
        drawing, looking, learning, measuring = progress.split(1, 3, 4, 4)
        self.picks = draw_sample(sites, recipe.seed, drawing)
        self.from_marks = any(site.marks for site in sites)
        self._check_labels(self.picks["label"], both=not self.from_marks)
        self.recipe = recipe = replace(recipe, features=self._suited(recipe, progress))

        reader = SampleReader(sites, self.picks, recipe.start, executor)
        look = reader.first_look(recipe.seed, looking)
        self.labels, self._before = look.labels, look.before
        self._groups, self._tests, self._parts = self._divide()
        labelled = int((self.labels != UNKNOWN).sum())
        progress.say(
            f"Learning from {labelled:,} labelled points. Features: {recipe.describe_features()}."
        )

        if recipe.features:
            self.tables = [reader.paper_table(recipe.features, measuring)] * len(self._parts)
            return
        cell_trees = executor.map_with(
            learning,
            lambda part: fit_cell_trees(look.cells, part, self.from_marks, progress.check),
            self._parts,
        )
        self.tables = reader.staged_tables(list(cell_trees), measuring)

    @property
    def names(self) -> tuple[str, ...]:
        features = self.recipe.features
        return features.names if features else (*POINT_FEATURES, "starting model's logit")

    @property
    def source(self) -> str:
        sites = [site for site in self.sites if not site.is_test]
        return ", ".join(
            f"{site.marks.name} on {site.survey.cloud.path.name}"
            if site.marks
            else site.survey.cloud.path.name
            for site in sites
        )

    @property
    def held_out_as(self) -> str:
        tests = [site.survey.cloud.path.name for site in self.sites if site.is_test]
        return ", ".join(tests) or f"{self.recipe.split.value}, {len(self._tests)} folds"

    def _check_labels(self, labels: np.ndarray, both: bool) -> None:
        is_test = np.array([site.is_test for site in self.sites])[self.picks["site"]]
        known = labels[(labels != UNKNOWN) & ~is_test]
        if len(known) < LEAST_LABELLED:
            raise BareEarthError(
                f"Only {len(known)} points are labelled by {self.source}, and at least "
                f"{LEAST_LABELLED} are needed. "
                + (
                    "Check that the polygons lie on the cloud, and check their coordinate system."
                    if self.from_marks
                    else "Use a larger classified cloud."
                )
            )
        if both and len(np.unique(known)) < 2:
            raise self._one_class()

    def _one_class(self) -> BareEarthError:
        return BareEarthError(
            f"The labels of {self.source} are of one class, at least in a part that is trained "
            "on, so there is nothing to tell apart. Give both ground (class 2) and other points "
            "in several places, or mark an unclassified cloud with polygons and keep the default "
            "learner and features."
        )

    def _suited(self, recipe: Recipe, progress: Progress) -> LocalFeatures | ClusterFeatures | None:
        features, surveys = recipe.features, [site.survey for site in self.sites]
        if isinstance(features, ClusterFeatures):
            # Loadings grow with a cluster's points, so every cloud must give a sample of one size.
            size = min(features.clustering.sample, *(survey.count() for survey in surveys))
            return replace(features, clustering=replace(features.clustering, sample=size))
        if features and not all(survey.brightest for survey in surveys):
            progress.say("Not every cloud has colour, so the colour features are left out.")
            return features.without_colour()
        return features

    def _divide(self) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
        """Each pick's group, each fold's held-out picks, and each fold's and the final part."""
        recipe, count = self.recipe, len(self.picks)
        known, groups = self.labels != UNKNOWN, np.arange(count)
        if recipe.split is Split.BLOCKS:
            for number in np.unique(self.picks["site"][known]):
                own = known & (self.picks["site"] == number)
                groups[own] = (int(number) + 1) * count + spatial_blocks(self.picks["xy"][own])
        is_test = np.array([site.is_test for site in self.sites])[self.picks["site"]]
        if is_test.any():
            return groups, [is_test], [~is_test]
        split = recipe.split
        if len(np.unique(groups[known])) < 2 * recipe.folds:  # one small mark has no blocks
            groups, split = np.arange(count), Split.K_FOLD if split is Split.BLOCKS else split
            self.recipe = replace(recipe, split=split)
        tests = []
        for held in held_out_parts(
            groups[known], self.labels[known] == YES, split, recipe.folds, recipe.seed
        ):
            tests.append(np.zeros(count, bool))
            tests[-1][known] = held
        return groups, tests, [*(~test for test in tests), np.ones(count, bool)]

    def _fit(self, learner: Learner, part: int, progress: Progress) -> Fit:
        fitter = Fitter(self.recipe, self.labels, self._groups, progress.check)
        try:
            return fitter.fit(learner, self.tables[part], self._parts[part])
        except OneClassError:
            raise self._one_class() from None

    def judge(self, fit: Fit, table: Table, which: np.ndarray, progress: Progress) -> Judged:
        rows = np.flatnonzero(which)
        chances = fit.chances(table, rows, progress.check)
        return Judged(rows, self.labels[rows] == YES, chances, chances >= fit.threshold)

    def before(self, rows: np.ndarray) -> Judged:
        chances = self._before[rows]
        return Judged(
            rows, self.labels[rows] == YES, chances, chances >= self.recipe.start.threshold
        )

    def trials(self, learners: Sequence[Learner], progress: Progress) -> list[Trial]:
        def attempt(task: tuple[Learner, int]) -> tuple[Fit, Judged]:
            learner, fold = task
            fit = self._fit(learner, fold, progress)
            return fit, self.judge(fit, self.tables[fold], self._tests[fold], progress)

        folds = range(len(self._tests))
        tasks = [(learner, fold) for learner in learners for fold in folds]
        results, trials = self.executor.map_with(progress, attempt, tasks), []
        for learner in learners:
            fits, judged = zip(*(next(results) for _ in folds), strict=True)
            trials.append(Trial(learner, list(fits), list(judged)))
            error = trials[-1].held_out.confusion.total_error
            progress.say(f"{learner.value}: {error:.2f}% wrong when held out.")
        return trials

    def trained(self, trial: Trial, progress: Progress) -> tuple[Model, Judged]:
        """The learner fitted on all but a test cloud, and its view of those same points."""
        recipe, table, part = self.recipe, self.tables[-1], self._parts[-1]
        is_tested_apart = len(self._parts) == len(self._tests)
        fit = trial.fits[0] if is_tested_apart else self._fit(trial.learner, -1, progress)
        held_out = trial.held_out
        notes = {
            "trained_on": self.source,
            "learner": trial.learner.value,
            "features": recipe.describe_features(),
            "seed": recipe.seed,
            "held_out_as": self.held_out_as,
            "held_out_before": asdict(self.before(held_out.rows).confusion),
            "held_out_after": asdict(held_out.confusion),
        }
        seen = self.judge(fit, table, part, progress)
        if recipe.features:
            return PaperModel(recipe.features, fit.classifier, fit.threshold, notes), seen
        start, lessons = recipe.start, recipe.start.lessons
        if table.cell_trees:
            lessons += (Lesson(table.cell_trees, fit.classifier, fit.threshold),)
        all_notes = start.notes | {"lessons": [*start.notes.get("lessons", []), notes]}
        return replace(start, lessons=lessons, notes=all_notes), seen
