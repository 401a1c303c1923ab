"""The usual measures of a set of height errors."""

from dataclasses import dataclass

import numpy as np

NORMAL_MAD = 1.4826  # scales the median absolute deviation to a standard deviation


@dataclass(frozen=True)
class Errors:
    count: int
    bias: float
    deviation: float
    rmse: float
    median: float
    nmad: float
    p95: float  # of their sizes
    least: float
    most: float

    @classmethod
    def of(cls, errors: np.ndarray) -> "Errors":
        if not len(errors):
            return cls(0, *[np.nan] * 8)
        errors = errors.astype(np.float64)
        median = np.median(errors)
        figures = (
            *(errors.mean(), errors.std(ddof=1) if len(errors) > 1 else np.nan),
            *(np.sqrt(np.mean(errors**2)), median, NORMAL_MAD * np.median(np.abs(errors - median))),
            *(np.percentile(np.abs(errors), 95), errors.min(), errors.max()),
        )
        return cls(len(errors), *map(float, figures))
