"""Where the ground was not seen, on a working grid whose cells suit the ground's density."""

from dataclasses import dataclass

import numpy as np

from ..features.lowest import Window
from ..features.morphology import extreme
from .ground_index import GroundIndex, ground_near

GAP_REACH = 2  # cells; a gap holds an empty square that reaches this far from its centre


def working_size(spacing: float) -> float:
    """1, 2, 4... metres, so that about half the cells or more have a point where ground is seen."""
    return 2.0 ** max(np.ceil(np.log2(spacing / 1.4)), 0)


def window_round(x: np.ndarray, y: np.ndarray, size: float, margin: int) -> Window:
    (west, east), (south, north) = ((int(a.min() // size), int(a.max() // size)) for a in (x, y))
    wider = 2 * margin + 1
    return Window(size, west - margin, south - margin, east - west + wider, north - south + wider)


@dataclass(frozen=True)
class Gaps:
    window: Window
    has_ground: np.ndarray
    is_gap: np.ndarray  # right from twice GAP_REACH inside the window's edge


def find_gaps(ground: GroundIndex, window: Window) -> Gaps:
    has_ground = np.zeros(window.shape, bool)
    for xyz in ground_near(ground, window.box):
        row, column, _ = window.cells_of(xyz[:, 0], xyz[:, 1])
        has_ground[row, column] = True
    closed = extreme(np.minimum, extreme(np.maximum, has_ground, GAP_REACH), GAP_REACH)
    return Gaps(window, has_ground, ~closed)
