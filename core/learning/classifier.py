"""A fitted learner of any kind, as plain arrays: from a table of features to logits."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logit

from .shapes import Layers, Sample
from .trees import Trees

Shape = Trees | Layers | Sample

# What a shape's score means. A correction is added to the logit in the table's last column.
Link = Literal["logit", "probability", "correction"]
SUREST = 0.001  # a vote that is unanimous is not infinitely sure


@dataclass(frozen=True)
class Classifier:
    learner: str
    shape: Shape
    link: Link
    columns: np.ndarray  # of the table, that the shape reads
    centre: np.ndarray  # float32, to standardise those columns
    spread: np.ndarray
    slope: float = 1.0  # the calibration, from the learner's logit to a true one
    offset: float = 0.0

    def inputs(self, table: np.ndarray) -> np.ndarray:
        return (table.take(self.columns, axis=1) - self.centre) / self.spread

    def scores(self, table: np.ndarray) -> np.ndarray:
        """What the library that fitted it would give."""
        scores = self.shape.scores(self.inputs(table))
        return scores + table[:, -1] if self.link == "correction" else scores

    def logits(self, table: np.ndarray) -> np.ndarray:
        """That each float32 row is ground."""
        scores = self.scores(table)
        if self.link == "probability":
            scores = logit(SUREST + (1 - 2 * SUREST) * np.clip(scores, 0, 1))
        return (self.slope * scores + self.offset).astype(np.float32)

    def fits(self, features: int) -> bool:
        columns = self.columns
        return (
            columns.dtype.kind == "i"
            and columns.shape == self.centre.shape == self.spread.shape == (len(columns),)
            and self.centre.dtype == self.spread.dtype == np.float32
            and bool(((columns >= 0) & (columns < features) & (self.spread > 0)).all())
            and self.shape.fits(len(columns))
        )
