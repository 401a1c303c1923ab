"""Stages one and two: the lowest point of each cell, and whether it is ground."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from ..features import ground_surface
from ..features.cells import cell_features
from ..features.lowest import Window, add_points, clear, empty_cells, fill_gaps
from ..kernels import kernel
from ..learning.architecture import HEIGHT, IS_GROUND, IS_NOISE, NEXT_IS_GROUND, TOP_IS_GROUND
from ..learning.network import run_network
from .surface_check import island_doubt

PointSource = Callable[[], Iterable[np.ndarray]]

NOISE_CLEARANCE = 0.3  # metres over a false point before the next one counts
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


def find_surface(
    window: Window,
    source: PointSource,
    weights: Mapping[str, np.ndarray],
    check: Callable[[], None] = lambda: None,
) -> np.ndarray:
    """A grid of `ground_surface.SURFACE`. `source` gives the points anew at each call."""
    cells = empty_cells(window)
    _collect(cells, window, source)
    occupied = np.isfinite(cells["z"])
    outputs = run_network(weights, cell_features(cells, window.size), check)
    ranks = outputs[[IS_GROUND, NEXT_IS_GROUND, TOP_IS_GROUND]]
    logits = np.where(occupied, ranks, np.float32(NOT_GROUND))
    check()
    logits -= island_doubt(cells, logits[0] > 0, window.size)
    is_noise = occupied & (outputs[IS_NOISE] > np.maximum(logits[0], -1))
    if is_noise.any() and (logits[0, ~is_noise] > 0).any():
        _look_over_noise(cells, logits[0], is_noise, window, source)
        logits[1:, is_noise] = np.minimum(logits[0, is_noise], 0)  # its verdicts were on others
    check()
    surface = ground_surface.lay_out(cells, logits, outputs[HEIGHT] * ~is_noise)
    for points in source():
        ground_surface.add_layer(surface, points, window.placement)
    return surface
