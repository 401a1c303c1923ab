"""Train the trees that expect the terrain's error, for the shipped model.

They learn from scenes that the model has not seen. Their scale is then set on the labelled clouds
that its training held out.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from ..core.cloud.classes import GROUND, WATER
from ..core.errors import BareEarthError
from ..core.ground.classify import classify_survey
from ..core.learning.boosting import boost
from ..core.learning.model import Model
from ..core.learning.model_file import load_model, save_part
from ..core.learning.trees import Trees
from ..core.outputs import staged_outputs
from ..core.progress import Progress
from ..core.quality.assessment import REACH
from ..core.quality.uncertainty import LEAST_ERROR, SHIPPED_ERRORS, WRONG, ErrorModel, Evidence
from ..core.survey.executor import open_executor
from ..core.terrain.dtm import plan_dtm
from ..core.terrain.gaps import find_gaps
from ..core.terrain.ground_index import index_ground
from ..core.terrain.settings import TerrainSettings
from .training import examples
from .training.real_sites import clouds_in, load_site
from .training.surveys import survey_of

FRESH_SEEDS = 2_000_000
ROWS_PER_EXAMPLE = 2000
COVERED = 0.95  # of the cells, by twice their expected error
COVERED_IN_CUTS = 0.90  # cuts are thinned, bent and spoiled, so real surveys do better
TREES = {"rounds": 80, "max_depth": 6, "eta": 0.2, "min_child_weight": 30, "lambda": 10}
BOUND = TREES | {
    "objective": "reg:quantileerror",
    "quantile_alpha": COVERED,
    "min_child_weight": 300,
}


def training_rows(
    make: Callable[[int], examples.Example], model: Model, seed: int
) -> np.ndarray | None:
    """Some cells' features, and then their error; NaN where no true ground is near to judge by."""
    example, progress, parts = make(seed), Progress(), []
    if not examples.is_usable(example):
        return None
    with survey_of(example.cloud) as (survey, work):
        executor = work.executor
        try:
            true_ground = index_ground(survey, survey.classes, executor, progress, (GROUND, WATER))
            classify_survey(survey, model, work, progress, afresh=True)
            plan = plan_dtm(survey, TerrainSettings(), executor, progress)
        except BareEarthError:  # a cut may have no ground
            return None
        evidence = Evidence(plan, executor, progress)
        for block in evidence.blocks:
            (heights, table, _), window = evidence.describe(block), evidence.window(block)
            distance = ndimage.distance_transform_edt(~find_gaps(true_ground, window).has_ground)
            off = np.where(
                distance * window.size <= REACH, heights - plan.tin(window, true_ground), np.nan
            )
            rows = np.column_stack([table, np.abs(off[np.isfinite(heights)])])
            parts += [rows.astype(np.float32)] * bool(len(table))
    return (
        np.random.default_rng(seed).permutation(np.concatenate(parts))[:ROWS_PER_EXAMPLE]
        if parts
        else None
    )


def fit(rows: np.ndarray, held_out: np.ndarray) -> ErrorModel:
    # Deep under a roof a user has nothing to correct, so such a cell counts as no risk.
    known, held_out = (each[np.isfinite(each[:, -1])] for each in (rows, held_out))
    bound, risk = (
        Trees.from_xgboost(
            boost(each[:, :-1], target, settings, start=np.zeros(len(each))),
            int(TREES["max_depth"]),
        )
        for each, target, settings in (
            (known, np.log(known[:, -1] + LEAST_ERROR), BOUND),
            (rows, rows[:, -1] > WRONG, TREES),
        )
    )
    ratios = held_out[:, -1] / np.exp(bound.scores(held_out[:, :-1]))
    return ErrorModel(bound, risk, float(np.quantile(ratios, COVERED_IN_CUTS) / 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, help="the folder that the model was trained on")
    parser.add_argument("--examples", type=int, default=500, help="a fifth are cuts of the clouds")
    arguments, model = parser.parse_args(), load_model()
    paths = clouds_in(arguments.labelled)
    seen, unseen = (
        [load_site(path) for path in paths if (path.name in model.notes["trained_on"]) == was_seen]
        for was_seen in (True, False)
    )
    if not unseen:
        parser.error("the model was trained on every cloud; train it with --hold-out")

    def table(make: Callable[[int], examples.Example], count: int) -> np.ndarray:
        with open_executor() as executor:
            seeds = range(FRESH_SEEDS, FRESH_SEEDS + count)
            parts = executor.map(partial(training_rows, make, model), seeds)
            return np.concatenate([part for part in parts if part is not None])

    fifth = arguments.examples // 5
    rows = np.vstack(
        [table(examples.simulated, 4 * fifth), table(partial(examples.real, seen), fifth)]
    )
    with staged_outputs() as outputs:
        held_out = table(partial(examples.real, unseen), fifth)
        save_part(fit(rows, held_out), outputs.stage(SHIPPED_ERRORS))


if __name__ == "__main__":
    main()
