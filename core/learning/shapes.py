"""Layers of weights and samples: with trees, the shapes that every learner is kept in."""

from dataclasses import dataclass

import numpy as np

from ..kernels import kernel

BATCH = 1024  # rows that are compared with a whole sample at once


@dataclass(frozen=True)
class Layers:
    """Linear maps with a rectifier between them. A linear learner has just one."""

    weights: tuple[np.ndarray, ...]  # each (inputs, outputs); the last has one output
    biases: tuple[np.ndarray, ...]
    squares: bool = False  # the rows' squares are inputs too, as naive Bayes needs

    def scores(self, rows: np.ndarray) -> np.ndarray:
        x = rows.astype(np.float64)
        x = np.hstack([x, x * x]) if self.squares else x
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = np.maximum(x @ weight + bias, 0)
        return (x @ self.weights[-1] + self.biases[-1])[:, 0]

    def fits(self, features: int) -> bool:
        widths = [features * (1 + self.squares), *(len(bias) for bias in self.biases)]
        shapes = [(*w.shape, *b.shape) for w, b in zip(self.weights, self.biases, strict=True)]
        expected = list(zip(widths, widths[1:], widths[1:], strict=False))
        return bool(shapes) and shapes == expected and widths[-1] == 1


@dataclass(frozen=True)
class Sample:
    """Training rows that vote: the nearest few alike, or else all through a Gaussian kernel."""

    rows: np.ndarray  # (n, features)
    votes: np.ndarray  # (n,)
    nearest: int = 0
    gamma: float = 0.0
    bias: float = 0.0

    def scores(self, rows: np.ndarray) -> np.ndarray:
        sample, scores = self.rows.astype(np.float64), np.empty(len(rows))
        lengths, across = (sample**2).sum(axis=1), np.ascontiguousarray(-2 * sample.T)
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH].astype(np.float64)
            apart = batch @ across
            apart += lengths
            if self.nearest:
                found = self.votes[_least(apart, self.nearest)].mean(axis=1)
            else:
                apart += (batch**2).sum(axis=1)[:, None]
                apart *= -self.gamma
                found = np.exp(apart, out=apart) @ self.votes + self.bias
            scores[start : start + BATCH] = found
        return scores

    def fits(self, features: int) -> bool:
        count = len(self.votes)
        is_table = (self.rows.shape, self.votes.shape) == ((count, features), (count,))
        return is_table and 0 <= self.nearest <= count > 0 and self.gamma >= 0


@kernel
def _least(values: np.ndarray, count: int) -> np.ndarray:
    """The places of each row's `count` least values."""
    places, least = np.zeros((len(values), count), np.intp), np.empty(count)
    for row in range(len(values)):
        least[:] = np.inf
        for place in range(values.shape[1]):
            value, rank = values[row, place], count - 1
            if value < least[rank]:
                while rank and value < least[rank - 1]:
                    least[rank], places[row, rank] = least[rank - 1], places[row, rank - 1]
                    rank -= 1
                least[rank], places[row, rank] = value, place
    return places
