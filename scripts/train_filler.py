"""Train the gap filler on holes cut in labelled and simulated ground."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPRegressor

from ..core.cloud.classes import GROUND
from ..core.features.lowest import Window
from ..core.learning.model_file import save_part
from ..core.learning.shapes import Layers
from ..core.outputs import staged_outputs
from ..core.progress import Progress
from ..core.simulation.cloud import LabelledCloud
from ..core.survey.executor import open_executor
from ..core.terrain.dtm import plan_dtm
from ..core.terrain.gap_filler import SHIPPED_FILLER, describe_gaps
from ..core.terrain.gaps import find_gaps, window_round
from ..core.terrain.settings import TerrainSettings
from .training import examples
from .training.holes import in_holes
from .training.real_sites import clouds_in, load_site
from .training.surveys import survey_of

ROWS_PER_EXAMPLE = 800
EPOCHS = 30


def _terrain(cloud: LabelledCloud, window: Window | None) -> tuple[Window, np.ndarray, np.ndarray]:
    """The TIN and its gaps."""
    with survey_of(cloud) as (survey, work):
        plan = plan_dtm(survey, TerrainSettings(), work.executor, Progress())
        x, y, _ = plan.ground.hull.T
        window = window or window_round(x, y, plan.working_size, 0)
        return window, plan.tin(window), find_gaps(plan.ground, window).is_gap


def training_rows(cloud: LabelledCloud, seed: int) -> np.ndarray | None:
    """Features, then the TIN's error over the spread, then the spread."""
    rng, ground = np.random.default_rng(seed), cloud.select(cloud.label == GROUND)
    kept = ground.select(~in_holes(ground.xyz[:, :2], rng)) if len(ground) > 500 else ground
    if len(kept) <= 500:
        return None
    window, truth, was_gap = _terrain(ground, None)
    _, heights, is_gap = _terrain(kept, window)
    cells = rng.permutation(np.argwhere(is_gap & ~was_gap & np.isfinite(heights + truth)))
    cells = cells[:ROWS_PER_EXAMPLE]
    table, spreads = describe_gaps(heights, is_gap, cells)
    off = (truth - heights)[tuple(cells.T)]
    return np.column_stack([table, off / np.maximum(spreads, 1e-9), spreads])[spreads > 0]


def fit(rows: np.ndarray) -> Layers:
    # Metres count, but a few cliffs must not drown the gentle ground that most buildings stand on.
    weights = np.minimum(rows[:, -1], 0.5)
    inputs, targets = rows[:, :-2].astype(np.float32), np.clip(rows[:, -2], -4, 4)
    network = MLPRegressor(
        hidden_layer_sizes=(48, 24), alpha=0.05, batch_size=512, max_iter=EPOCHS, random_state=0
    )
    network.fit(inputs, targets, sample_weight=weights / weights.mean())
    return Layers(tuple(network.coefs_), tuple(network.intercepts_))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, help="a folder of clouds with ground in class 2")
    parser.add_argument("--examples", type=int, default=600, help="a third of them simulated")
    arguments = parser.parse_args()
    sites = [load_site(path) for path in clouds_in(arguments.labelled)]

    def rows(seed: int) -> np.ndarray | None:
        example = examples.real(sites, seed, 8) if seed % 3 else examples.simulated(seed, 8)
        return training_rows(example.cloud, seed)

    with open_executor() as executor:
        tables = [
            each for each in executor.map(rows, range(arguments.examples)) if each is not None
        ]
    with staged_outputs() as outputs:
        save_part(fit(np.concatenate(tables)), outputs.stage(SHIPPED_FILLER))


if __name__ == "__main__":
    main()
