"""The surface check: doubt small islands of ground that stand far off the ground round them.

A balcony or a clump of noise has few cells, but in a TIN it pulls the terrain for tens of metres.
"""

import numpy as np

from ..features.lowest import fill_gaps
from ..features.surfaces import connect
from ..kernels import kernel

STEP, SLOPE = 0.25, 0.25  # ground that differs by less, in metres plus gradient, is one piece
ISLAND_AREA = 100.0  # square metres, where the doubt is halved
OFF_FROM, OFF_FULLY = 1.0, 3.0  # metres above or below the surroundings
MOST_DOUBT = 3.0  # a logit: the network can still insist on a rock pillar
TALLEST_RIM = 4.0  # metres; one high wall does not speak for a whole rim


@kernel
def _stand_off(piece: np.ndarray, z: np.ndarray) -> np.ndarray:
    """By piece, its mean height over its neighbours. A ledge in a cliff comes out near zero."""
    rows, columns = piece.shape
    rim, height = np.zeros(rows * columns, np.float32), np.zeros(rows * columns, np.float32)
    for row in range(rows):
        for column in range(columns):
            own = piece[row, column]
            for r, c in ((row, column - 1), (row - 1, column)):
                if r >= 0 and c >= 0 and piece[r, c] != own:
                    rise = min(max(z[r, c] - z[row, column], -TALLEST_RIM), TALLEST_RIM)
                    rim[own] += 1
                    rim[piece[r, c]] += 1
                    height[own] -= rise
                    height[piece[r, c]] += rise
    for own in range(len(rim)):
        height[own] /= max(rim[own], 1)
    return height


def island_doubt(cells: np.ndarray, is_ground: np.ndarray, cell_size: float) -> np.ndarray:
    """What to take off each cell's logits."""
    # With the gaps filled, ground is compared with the next ground however far away that is.
    filled = fill_gaps(cells, is_ground)
    piece = connect(filled, np.ones_like(is_ground), STEP, SLOPE * cell_size)
    own = piece[is_ground]
    area = np.bincount(own)[own] * cell_size**2
    off = (np.abs(_stand_off(piece, filled[2])[own]) - OFF_FROM) / (OFF_FULLY - OFF_FROM)
    doubt = np.zeros(cells.shape, np.float32)
    doubt[is_ground] = MOST_DOUBT * np.clip(off, 0, 1) / (1 + (area / ISLAND_AREA) ** 2)
    return doubt
