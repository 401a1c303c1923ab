"""What Train model and Compare models share: their labels and settings, and the study of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterPointCloudLayer,
)

from ..core.errors import BareEarthError
from ..core.features import names
from ..core.learning.choices import USUAL_FOLDS, USUAL_PENALTY, FeatureSet, Selection, Split
from ..core.progress import Progress
from . import parameters
from .clustering import cluster_parameters, clustering_of
from .parameters import MARK_FIELD, MARKS, choice, explained, flag, number
from .run import MODEL, RADIUS, SEED, Run
from .translation import tr

if TYPE_CHECKING:
    from ..core.features.cluster_features import ClusterFeatures
    from ..core.features.local_features import LocalFeatures
    from ..core.training.recipe import Recipe
    from ..core.training.study import Study

MORE_INPUTS, TEST = "MORE_INPUTS", "TEST"
FEATURES, SPLIT, FOLDS, SELECTION = "FEATURES", "SPLIT", "FOLDS", "SELECTION"
BALANCE, TUNE, PENALTY = "BALANCE", "TUNE", "PENALTY"


def study_parameters(*, advanced: bool) -> list[QgsProcessingParameterDefinition]:
    """Without `advanced`, the features and the split are shown at once."""
    clouds = Qgis.ProcessingSourceType.PointCloud
    return [
        explained(
            QgsProcessingParameterMultipleLayers(
                MORE_INPUTS, tr("More classified clouds"), clouds, optional=True
            ),
            "Further clouds to learn from, with their ground in class 2.",
            advanced=True,
        ),
        choice(
            FEATURES,
            "Features",
            [each.value for each in FeatureSet],
            "Ours build on the starting model, which sees 100 m around. The others are the two "
            "papers', and learn from nothing.",
            advanced=advanced,
        ),
        choice(
            SPLIT,
            "Points to hold out",
            [each.value for each in Split],
            "Blocks show how a model does on new ground. The other two put neighbours on both "
            "sides, which flatters it.",
            advanced=advanced,
        ),
        number(
            FOLDS,
            "Folds",
            USUAL_FOLDS,
            (2, 20),
            "How many times a learner is fitted and then judged on what was held out.",
            advanced=True,
        ),
        explained(
            QgsProcessingParameterPointCloudLayer(TEST, tr("Test cloud"), optional=True),
            "A classified cloud to measure on, in place of the folds. Nothing is learned from it.",
            advanced=True,
        ),
        parameters.model(
            "Starting model",
            "The .bem file to build on and to measure against. Leave it empty for the shipped one.",
        ),
        choice(
            SELECTION,
            "Select features by",
            [each.value for each in Selection],
            "Drops features that hardly vary, then one of each pair that correlates above 0.9, "
            "then those outside 95% of XGBoost's gain.",
            None,
            advanced=True,
        ),
        flag(
            BALANCE,
            "Balance the classes",
            False,
            "Learns from as many ground points as others.",
            advanced=True,
        ),
        flag(
            TUNE,
            "Calibrate, and move the threshold to maximise F1",
            True,
            "Sets a fifth of the training points aside to do so. Off, the threshold is 0.5.",
            advanced=True,
        ),
        parameters.radius(advanced=True),
        number(
            PENALTY,
            "Penalty λ (linear SVM)",
            USUAL_PENALTY,
            (1e-9, 1000.0),
            "The box constraint is 1 / (2Nλ) for N points. A larger λ gives a softer margin.",
            advanced=True,
        ),
        *cluster_parameters(advanced=True),
        parameters.seed(),
        *parameters.resources(),
    ]


def _features(run: Run) -> "LocalFeatures | ClusterFeatures | None":
    from ..core.features.cluster_features import ClusterFeatures
    from ..core.features.local_features import LocalFeatures

    chosen = run.choice(FEATURES, FeatureSet)
    if chosen in (FeatureSet.PAPER, FeatureSet.LOCAL):
        wanted = names.PAPER if chosen is FeatureSet.PAPER else names.LOCAL
        return LocalFeatures(wanted, run.number(RADIUS))
    if chosen in (FeatureSet.SCORES, FeatureSet.LOADINGS):
        return ClusterFeatures(clustering_of(run), chosen.name.lower())
    return None


def _recipe(run: Run) -> "Recipe":
    from ..core.learning.model import StagedModel
    from ..core.learning.model_file import load_model
    from ..core.training.recipe import Recipe

    start = load_model(path := run.input_file(MODEL))
    if not isinstance(start, StagedModel):
        raise BareEarthError(
            f"{path} uses a paper's features, so nothing can be built on it. Leave the starting "
            "model empty, or choose one that was trained with Bare Earth's own features."
        )
    return Recipe(
        start,
        _features(run),
        run.choice(SPLIT, Split),
        run.whole(FOLDS),
        run.choices(SELECTION, Selection),
        run.flag(BALANCE),
        run.flag(TUNE),
        run.number(PENALTY),
        run.whole(SEED),
    )


class StudyInputs:
    """Made before any output is named, so that none can replace an input."""

    def __init__(self, run: Run) -> None:
        from .drawn import Drawn

        self._run, self.recipe, cloud = run, _recipe(run), run.input_cloud()
        marks = None
        if run.is_given(MARKS):
            drawn = Drawn(run, MARKS, cloud.units.wkt)
            marks = drawn.marks(drawn.marked(run.text(MARK_FIELD)), cloud.units)
        self._sources = [
            (cloud, marks, False),
            *((each, None, False) for each in run.input_clouds(MORE_INPUTS)),
            *((each, None, True) for each in run.input_clouds(TEST)),
        ]

    @contextmanager
    def study(self, progress: Progress) -> Iterator["Study"]:
        from ..core.survey.loading import load_survey
        from ..core.survey.survey import Keep
        from ..core.training.sample import Site
        from ..core.training.study import Study

        reading, studying = progress.split(1, 8)
        steps = reading.split(*(cloud.count for cloud, _, _ in self._sources))
        details = self.recipe.features is not None
        with self._run.workspace() as work:
            # Labelled noise is kept: it will be among the points that the model has to judge.
            sites = [
                Site(
                    load_survey(cloud, work, step, Keep(noise=not marks, details=details)),
                    marks,
                    test,
                )
                for (cloud, marks, test), step in zip(self._sources, steps, strict=True)
            ]
            yield Study(sites, self.recipe, work.executor, studying)
