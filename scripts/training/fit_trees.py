"""Train the point stage on what the finished network makes of fresh examples."""

from collections.abc import Mapping

import numpy as np
import xgboost

from ...core.features.surface_points import point_features
from ...core.ground.cell_stage import find_surface, judge_cells
from ...core.learning.model import in_doubt
from ...core.learning.trees import Trees
from .examples import Example, is_ground, window_of

ROWS_PER_EXAMPLE = 2500
SCREEN = {"max_depth": 4, "eta": 0.7, "rounds": 8}
REFINE = {"max_depth": 6, "eta": 0.2, "rounds": 70}


def training_rows(example: Example, network: Mapping[str, np.ndarray]) -> np.ndarray:
    """A sample of the points near the ground: their features, then their label and weight."""
    window, cloud = window_of(example), example.cloud
    points = cloud.points()
    surface = find_surface(judge_cells(window, lambda: [points], network))
    rng = np.random.default_rng(len(points))
    sample = points.take(rng.permutation(len(points))[: 8 * ROWS_PER_EXAMPLE])
    chosen, features = point_features(surface, sample, window.placement)
    index = sample["index"][chosen]
    ground, weight = is_ground(cloud.label[index]), example.weights(index)
    return np.column_stack([features, ground, weight]).astype(np.float32)[:ROWS_PER_EXAMPLE]


def _boost(rows: np.ndarray, start: np.ndarray, settings: dict) -> Trees:
    data = xgboost.QuantileDMatrix(rows[:, :-2], rows[:, -2], weight=rows[:, -1], base_margin=start)
    parameters = {
        "objective": "binary:logistic",
        "max_depth": settings["max_depth"],
        "eta": settings["eta"],
        # Firm leaves: a few odd points must not make a rule that lets treetops through.
        "min_child_weight": 50,
        "lambda": 20,
    }
    booster = xgboost.train(parameters, data, settings["rounds"])
    return Trees.from_xgboost(booster, settings["max_depth"])


def fit_trees(rows: np.ndarray) -> tuple[Trees, Trees]:
    """The screening trees, and those that refine what they leave in doubt."""
    screen = _boost(rows, np.zeros(len(rows)), SCREEN)
    margins = screen.scores(rows[:, :-2])
    doubted = in_doubt(margins)
    return screen, _boost(rows[doubted], margins[doubted], REFINE)
