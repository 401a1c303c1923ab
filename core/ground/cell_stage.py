"""Stages one and two: the lowest point of each cell, and whether it is ground."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from ..features import ground_surface
from ..features.cell_table import cell_table
from ..features.cells import CELL_FEATURES, cell_features
from ..features.lowest import Window, add_points, clear, empty_cells, fill_gaps
from ..features.surface_points import add_layer
from ..kernels import kernel
from ..learning.architecture import HEIGHT, IS_GROUND, IS_NOISE, NEXT_IS_GROUND, TOP_IS_GROUND
from ..learning.network import run_network
from ..learning.trees import Trees
from .surface_check import island_doubt

PointSource = Callable[[], Iterable[np.ndarray]]

NOISE_CLEARANCE = 0.3  # metres over a false point before the next one counts
SAME_SURFACE = 0.5  # metres of height to a metre of cell
NOT_GROUND = -4.0  # a logit


def _collect(cells: np.ndarray, window: Window, source: PointSource) -> None:
    for points in source():
        add_points(cells, points, window.placement)


@kernel
def _inherit(logit: np.ndarray, z: np.ndarray, waiting: np.ndarray, step: float) -> None:
    """Spread the ground into the `waiting` (row, column) cells, where it goes on without a step."""
    for _ in range(16):
        gained = np.full(len(waiting), np.float32(NOT_GROUND))
        for index in range(len(waiting)):
            row, column = waiting[index]
            for r in range(max(row - 1, 0), min(row + 2, z.shape[0])):
                for c in range(max(column - 1, 0), min(column + 2, z.shape[1])):
                    if abs(z[r, c] - z[row, column]) < step:
                        gained[index] = max(gained[index], logit[r, c])
        for index in range(len(waiting)):
            logit[waiting[index, 0], waiting[index, 1]] = gained[index]


def _look_over_noise(
    cells: np.ndarray, logit: np.ndarray, is_noise: np.ndarray, window: Window, source: PointSource
) -> None:
    """Where the lowest point is false, try the first one at about the level of the ground."""
    level = fill_gaps(cells, (logit > 0) & ~is_noise)[2][is_noise]
    false = cells["z"][is_noise]
    depth = level - false
    leeway = np.minimum(depth / 2, 2 + depth / 10)  # the ground may slope down over the noise
    clear(cells, is_noise, np.maximum(false + NOISE_CLEARANCE, level - leeway))
    _collect(cells, window, source)
    logit[is_noise] = NOT_GROUND
    _inherit(logit, np.ascontiguousarray(cells["z"]), np.argwhere(is_noise), 0.5 * window.size)


@dataclass(frozen=True)
class Verdicts:
    """On the cells of a window. `source` gives its points anew at each call."""

    window: Window
    source: PointSource
    cells: np.ndarray
    logits: np.ndarray  # (3, rows, columns): that the lowest, next and top points are ground
    noise: np.ndarray  # the logit that the lowest is false
    guess: np.ndarray  # its squashed height above the ground
    doubt: np.ndarray  # what the surface check took off the logits
    table: np.ndarray  # `cell_table`, if it was asked for

    @property
    def occupied(self) -> np.ndarray:
        return np.isfinite(self.cells["z"])

    def shifted(self, change: np.ndarray) -> "Verdicts":
        """With `change` added to the logits of the occupied cells."""
        shift = np.zeros_like(self.noise)
        shift[self.occupied] = change
        logits, gain = self.logits + shift, np.maximum(shift, 0)
        for rank, field in ((1, "next"), (2, "top")):  # a tree over new ground is still a tree
            is_aloft = self.cells[field] > self.cells["z"] + SAME_SURFACE * self.window.size
            logits[rank] -= gain * is_aloft
        # What has become ground is no longer above the ground.
        guess = self.guess * np.minimum(expit(-logits[0]) / (expit(-self.logits[0]) + 1e-9), 1)
        return replace(self, logits=logits, noise=self.noise - gain, guess=guess)

    def corrected(self, trees: Sequence[Trees]) -> "Verdicts":
        """By a user's trees. Their new ground gets the surface check too."""
        if not trees:
            return self
        changed = self.shifted(np.sum([each.scores(self.table) for each in trees], axis=0))
        doubt = island_doubt(self.cells, changed.logits[0] + self.doubt > 0, self.window.size)
        return replace(changed, logits=changed.logits - np.maximum(doubt - self.doubt, 0))


def judge_cells(
    window: Window,
    source: PointSource,
    weights: Mapping[str, np.ndarray],
    check: Callable[[], None] = lambda: None,
    *,
    with_table: bool = False,
) -> Verdicts:
    cells = empty_cells(window)
    _collect(cells, window, source)
    fill = partial(cell_features, cells, window.size)
    outputs, inner = run_network(weights, (CELL_FEATURES, *window.shape), fill, check)
    ranks = outputs[[IS_GROUND, NEXT_IS_GROUND, TOP_IS_GROUND]]
    logits = np.where(np.isfinite(cells["z"]), ranks, np.float32(NOT_GROUND))
    check()
    doubt = island_doubt(cells, logits[0] > 0, window.size)
    logits -= doubt
    table = np.empty(0)
    if with_table:
        # Made again, since keeping them while the network runs would cost the main job memory.
        layers = [*cell_features(cells, window.size), *outputs, *inner, doubt]
        table = cell_table(cells, window.size, logits[0], layers)
    check()
    return Verdicts(window, source, cells, logits, outputs[IS_NOISE], outputs[HEIGHT], doubt, table)


def find_surface(verdicts: Verdicts) -> np.ndarray:
    """A grid of `ground_surface.SURFACE`."""
    window, source = verdicts.window, verdicts.source
    cells, logits = verdicts.cells, verdicts.logits
    is_noise = verdicts.occupied & (verdicts.noise > np.maximum(logits[0], -1))
    if is_noise.any() and (logits[0, ~is_noise] > 0).any():
        cells, logits = cells.copy(), logits.copy()
        _look_over_noise(cells, logits[0], is_noise, window, source)
        logits[1:, is_noise] = np.minimum(logits[0, is_noise], 0)  # its verdicts were on others
    surface = ground_surface.lay_out(cells, logits, verdicts.guess * ~is_noise)
    for points in source():
        add_layer(surface, points, window.placement)
    return surface
