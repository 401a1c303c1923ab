"""The measures of a classification. Ground is the positive class, and all are in percent."""

from dataclasses import astuple, dataclass

import numpy as np


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else float("nan")


@dataclass(frozen=True)
class Confusion:
    ground_found: int = 0
    ground_rejected: int = 0
    other_accepted: int = 0
    other_rejected: int = 0

    @classmethod
    def of(cls, is_ground: np.ndarray, found: np.ndarray) -> "Confusion":
        return cls(*np.bincount(2 * ~is_ground + ~found, minlength=4).tolist())

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(*np.add(astuple(self), astuple(other)).tolist())

    @property
    def count(self) -> int:
        return sum(astuple(self))

    @property
    def wrong(self) -> int:
        return self.ground_rejected + self.other_accepted

    @property
    def total_error(self) -> float:
        return _percent(self.wrong, self.count)

    @property
    def type1(self) -> float:
        return _percent(self.ground_rejected, self.ground_found + self.ground_rejected)

    @property
    def type2(self) -> float:
        return _percent(self.other_accepted, self.other_accepted + self.other_rejected)

    @property
    def kappa(self) -> float:
        a, b, c, d = astuple(self)
        return _percent(2 * (a * d - b * c), (a + b) * (b + d) + (a + c) * (c + d))

    def measures(self) -> dict[str, float]:
        """NaN where a measure has no points to go by."""
        found, rejected = self.ground_found, self.other_rejected
        return {
            "Total error": self.total_error,
            "Type I error": self.type1,
            "Type II error": self.type2,
            "Accuracy": 100 - self.total_error,
            "Sensitivity": 100 - self.type1,
            "Specificity": 100 - self.type2,
            "Precision": _percent(found, found + self.other_accepted),
            "F1": _percent(2 * found, 2 * found + self.wrong),
            "F1 of non-ground": _percent(2 * rejected, 2 * rejected + self.wrong),
            "Kappa": self.kappa,
        }


def roc_curve(is_ground: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares of the other points and of the ground that pass each threshold."""
    rank = np.unique(-chances, return_inverse=True)[1]
    other, ground = (np.r_[0, np.bincount(rank, each).cumsum()] for each in (~is_ground, is_ground))
    return other / (other[-1] or np.nan), ground / (ground[-1] or np.nan)


def area_under_roc(is_ground: np.ndarray, chances: np.ndarray) -> float:
    other, ground = roc_curve(is_ground, chances)
    return float(50 * np.diff(other) @ (ground[1:] + ground[:-1]))
