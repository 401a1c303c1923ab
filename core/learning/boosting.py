"""Fit XGBoost, with an eye on Cancel."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xgboost

# The paper's settings, which are XGBoost's own defaults.
PAPER = {"rounds": 100, "max_depth": 6, "eta": 0.3, "lambda": 1}


class _Checking(xgboost.callback.TrainingCallback):
    def __init__(self, check: Callable[[], None]) -> None:
        super().__init__()
        self._check = check

    def after_iteration(self, *_: Any) -> bool:
        self._check()
        return False


def boost(
    rows: np.ndarray,
    target: np.ndarray,
    settings: Mapping[str, Any],
    check: Callable[[], None] = lambda: None,
    *,
    weight: np.ndarray | None = None,
    start: np.ndarray | None = None,
) -> xgboost.Booster:
    """Trees whose sum, added to the logits `start`, estimates `target`, which is from 0 to 1."""
    # One thread: fits run side by side on ours, and give the same trees on any machine.
    given: dict[str, Any] = {
        "weight": weight,
        "base_margin": start,
        "max_bin": settings.get("max_bin"),
    }
    data = xgboost.QuantileDMatrix(rows, target, nthread=1, **given)
    parameters = {"objective": "binary:logistic", "base_score": 0.5, "nthread": 1, **settings}
    rounds = parameters.pop("rounds")
    return xgboost.train(parameters, data, rounds, callbacks=[_Checking(check)])


def importances(rows: np.ndarray, is_ground: np.ndarray, check: Callable[[], None]) -> np.ndarray:
    """Each column's share of the total gain, with the paper's settings."""
    gains = boost(rows, is_ground, PAPER, check).get_score(importance_type="total_gain")
    shares = np.array([gains.get(f"f{column}", 0.0) for column in range(rows.shape[1])])
    return shares / (shares.sum() or 1)
