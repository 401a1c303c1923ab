"""What a user's trees are told about each cell: the network's view, and its smooth surface's."""

import numpy as np

from . import surfaces
from .cells import CELL_FEATURES, SMOOTH_JOINS
from .lowest import fill_gaps
from .morphology import smooth

NETWORK_LAYERS = 22  # the network's outputs and inner features, and the surface check's doubt
CELL_TABLE_WIDTH = CELL_FEATURES + NETWORK_LAYERS + 2 + 3 * len(SMOOTH_JOINS)


def cell_table(
    cells: np.ndarray, cell_size: float, logit: np.ndarray, layers: list[np.ndarray]
) -> np.ndarray:
    """A float32 row for each occupied cell. `layers` are the CELL_FEATURES and NETWORK_LAYERS."""
    occupied = np.isfinite(cells["z"])
    at, filled = np.flatnonzero(occupied), fill_gaps(cells, occupied)
    columns = [layer.ravel()[at] for layer in layers]
    presence = occupied.astype(np.float32)
    for reach in (1, 4):
        columns.append(
            smooth(logit * presence, reach)[occupied] / smooth(presence, reach)[occupied]
        )
    # What is the same all over a surface lets one mark on it overrule the whole of it.
    own, height = logit[occupied], filled[2] - fill_gaps(cells, occupied & (logit > 0))[2]
    for step, slope in SMOOTH_JOINS:
        surface = surfaces.connect(filled, occupied, step, slope * cell_size)[occupied]
        size = np.bincount(surface)[surface]
        columns.append(np.minimum(size, surfaces.LARGEST_SURFACE))
        for values in (own, np.clip(height[occupied], -30, 30)):
            columns.append(np.bincount(surface, values)[surface] / size)
    table = np.empty((len(at), CELL_TABLE_WIDTH), np.float32)
    for start in range(0, len(at), 4096):  # a few rows at a time stay in the cache
        table[start : start + 4096] = np.array([each[start : start + 4096] for each in columns]).T
    return table
