"""Where the ground was not seen, on a working grid whose cells suit the ground's density."""

from dataclasses import dataclass

import numpy as np

from ..features.lowest import Window
from ..features.morphology import extreme
from ..kernels import kernel
from .ground_index import GroundIndex, ground_in_parts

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


@kernel
def _mark(cells: np.ndarray, xyz: np.ndarray, placement: tuple[float, int, int]) -> None:
    size, first_column, first_row = placement
    for index in range(len(xyz)):
        x, y = xyz[index, 0] / size - first_column, xyz[index, 1] / size - first_row
        if 0 <= x < cells.shape[1] and 0 <= y < cells.shape[0]:
            cells[int(y), int(x)] = True


def find_gaps(ground: GroundIndex, window: Window) -> Gaps:
    has_ground = np.zeros(window.shape, bool)
    for xyz in ground_in_parts(ground, np.array(window.box)):
        _mark(has_ground, xyz, window.placement)
    closed = extreme(np.minimum, extreme(np.maximum, has_ground, GAP_REACH), GAP_REACH)
    return Gaps(window, has_ground, ~closed)
