"""Turn a learner's logits into true probabilities, and find the threshold that maximises F1."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

THRESHOLDS = np.arange(1, 100) / 100


def calibrate(logits: np.ndarray, is_ground: np.ndarray) -> tuple[float, float]:
    """Platt's slope and offset. His softened targets keep them finite where no point is wrong."""
    ground, rest = is_ground.sum(), (~is_ground).sum()
    target = np.where(is_ground, (ground + 1) / (ground + 2), 1 / (rest + 2))
    scale = max(float(logits.std()), 1e-6)
    x = logits.astype(np.float64) / scale

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = line[0] * x + line[1]
        miss = expit(fitted) - target
        slopes = np.array([np.mean(miss * x), np.mean(miss)])
        return float(np.mean(np.logaddexp(0, fitted) - target * fitted)), slopes

    slope, offset = minimize(loss, [1.0, 0.0], jac=True, method="BFGS").x
    return float(slope / scale), float(offset)


def best_f1_threshold(chances: np.ndarray, is_ground: np.ndarray) -> float:
    """Ground is the positive class, and `is_ground` may be probabilities.

    Of equally good thresholds, it gives the one nearest to a half.
    """
    order = np.argsort(chances)
    below = np.searchsorted(chances[order], THRESHOLDS)
    found = len(chances) - below
    hits = is_ground.sum() - np.r_[0, np.cumsum(is_ground[order], dtype=np.float64)][below]
    f1 = 2 * hits / (found + is_ground.sum())
    best = THRESHOLDS[f1 == f1.max()]
    return float(best[np.argmin(np.abs(best - 0.5))])
