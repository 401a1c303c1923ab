"""The PCA of each cluster, gathered from its points in any number of batches."""

from dataclasses import dataclass

import numpy as np

FLAT = 1e-6  # a singular value below this share of the first is rounding


@dataclass(frozen=True)
class Axes:
    """For k clusters in d columns, the SVD U·S·Vᵀ of each cluster's centred points."""

    counts: np.ndarray  # (k,)
    means: np.ndarray  # (k, d)
    singular: np.ndarray  # (k, d), largest first
    directions: np.ndarray  # (k, d, d): Vᵀ, with a row of zeros for an axis that has no length


class Moments:
    def __init__(self, clusters: int, origin: np.ndarray) -> None:
        """`origin` is any place among the points: sums of small numbers keep their precision."""
        self._origin = origin
        self._sums = np.zeros((clusters, len(origin) + 1, len(origin) + 1))

    def add(self, rows: np.ndarray, member_of: np.ndarray) -> None:
        """Rows with a negative cluster are in none."""
        rows, member_of = rows[member_of >= 0], member_of[member_of >= 0]
        columns = [np.ones(len(rows)), *(rows - self._origin).T]
        for i, j in zip(*np.tril_indices(len(columns)), strict=True):
            self._sums[:, i, j] += np.bincount(member_of, columns[i] * columns[j], len(self._sums))

    def axes(self, up: int) -> Axes:
        """An axis could point either way. It is made to rise in the column `up`, or if it is
        level there, in the column where it moves most."""
        counts = self._sums[:, 0, 0]
        means = self._sums[:, 1:, 0] / np.maximum(counts, 1)[:, None]
        scatter = self._sums[:, 1:, 1:] - counts[:, None, None] * means[:, :, None] * means[:, None]
        values, vectors = np.linalg.eigh(scatter)  # reads the lower triangle
        singular, directions = (
            np.sqrt(np.maximum(values[:, ::-1], 0)),
            vectors.swapaxes(1, 2)[:, ::-1],
        )
        rank = np.arange(singular.shape[1])
        singular *= (singular > FLAT * np.maximum(singular[:, :1], 1)) & (
            rank < counts[:, None] - 1
        )
        longest = np.take_along_axis(directions, np.abs(directions).argmax(axis=2)[..., None], 2)
        lead = np.where(np.abs(directions[..., up]) > FLAT, directions[..., up], longest[..., 0])
        directions = directions * (np.sign(lead) * (singular > 0))[..., None]
        return Axes(counts.astype(int), means + self._origin, singular, directions)
