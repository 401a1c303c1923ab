"""Choose features as the paper does: by variance, then correlation, then importance."""

from collections.abc import Callable, Collection

import numpy as np

from .boosting import importances
from .choices import Selection

LEAST_VARIANCE = 1e-6
MOST_CORRELATION = 0.9
KEPT_IMPORTANCE = 0.95  # of the total, by the fewest features


def correlations(rows: np.ndarray) -> np.ndarray:
    """Pearson's, with zero for a column that is constant."""
    centred = rows - rows.mean(axis=0, dtype=np.float64)
    scaled = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
    return scaled.T @ scaled


def select_columns(
    rows: np.ndarray, is_ground: np.ndarray, steps: Collection[Selection], check: Callable[[], None]
) -> np.ndarray:
    """At least one column. Of a correlated pair, the one that says more about the ground stays."""
    kept = np.arange(rows.shape[1])
    if Selection.VARIANCE in steps:
        variance = rows.var(axis=0, dtype=np.float64)
        kept = kept[variance >= min(LEAST_VARIANCE, variance.max())]
    if Selection.CORRELATION in steps:
        alike = np.abs(correlations(np.column_stack([rows[:, kept], is_ground])))
        chosen: list[int] = []
        for column in np.argsort(-alike[-1, :-1], kind="stable"):
            if not (alike[column, chosen] > MOST_CORRELATION).any():
                chosen.append(column)
        kept = kept[sorted(chosen)]
    if Selection.IMPORTANCE in steps:
        shares = importances(rows[:, kept], is_ground, check)
        order = np.argsort(-shares, kind="stable")
        enough = np.searchsorted(np.cumsum(shares[order]), KEPT_IMPORTANCE) + 1
        kept = kept[np.sort(order[:enough])]
    return kept
