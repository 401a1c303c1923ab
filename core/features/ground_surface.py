"""The ground that the cell stage found, laid out for judging points against it."""

import numpy as np
from scipy.special import expit

from . import planes
from .lowest import fill_gaps
from .morphology import extreme

PARTS = 3  # a cell is split this many ways on each side, to see finer ground in dense clouds
PLANE = [("z", np.float32), ("east", np.float32), ("north", np.float32), ("rough", np.float32)]

# One record for each cell, since a point reads nearly all of it.
SURFACE = np.dtype(
    [
        ("bottom", np.float32),  # points from here to the ceiling may be ground
        ("ceiling", np.float32),
        ("noise_top", np.float32),  # what lies under this and is not ground is false
        ("low", np.float32),  # the cell's lowest, second lowest and highest points
        ("next", np.float32),
        ("top", np.float32),
        ("logit", np.float32),  # that each of those is ground
        ("next_logit", np.float32),
        ("top_logit", np.float32),
        ("chance", np.float32),  # the first as a probability; negative in an empty cell
        ("guess", np.float32),  # the network's estimate of the lowest point's height above ground
        ("east", np.float32),  # the cell's ground point, or else the nearest one
        ("north", np.float32),
        ("z", np.float32),
        ("least", np.float32),  # the lowest and highest of those in three by three cells
        ("most", np.float32),
        ("support", np.float32),  # how much ground there is nearby
        *((f"close_{name}", kind) for name, kind in PLANE),  # through the ground point
        *((f"around_{name}", kind) for name, kind in PLANE),  # through its neighbours only
        *((f"wide_{name}", kind) for name, kind in PLANE),
        ("near", np.float32),  # of the points near the close plane: count, summed heights, and
        ("near_sum", np.float32),  # how many are a little higher, as plants would be
        ("over", np.float32),
        ("parts", np.float32, (PARTS * PARTS,)),  # least height above the plane in each part
    ]
)

REACH_DOWN, REACH_UP = 1.0, 0.7  # metres beyond the neighbouring ground
NEAR, OVER = 0.25, 1.5  # metres above the close plane
WORTH_A_LOOK = -2.0  # a point with this logit is judged wherever it lies


def lay_out(cells: np.ndarray, logits: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """A grid of SURFACE from one of `lowest.CELL`. Points are still to be added.

    `logits` is (3, rows, columns), for each cell's lowest, second lowest and highest points.
    """
    logit = logits[0]
    occupied = np.isfinite(cells["z"])
    is_ground = occupied & (logit > 0)
    chance = np.where(occupied, expit(logit), np.float32(-1))
    filled = fill_gaps(cells, is_ground)
    least, most = extreme(np.minimum, filled[2], 1), extreme(np.maximum, filled[2], 1)
    weight = is_ground * chance
    close, around, wide = (
        planes.fit_planes(filled, weight, reach, own)
        for reach, own in ((1, 2.0), (2, 0.0), (3, 0.0))
    )
    tilt = np.minimum(np.abs(close[planes.EAST_SLOPE]) + np.abs(close[planes.NORTH_SLOPE]), 3) / 2
    bottom, ceiling = least - REACH_DOWN - tilt, most + REACH_UP + tilt
    ranked = [np.ascontiguousarray(cells[rank]) for rank in ("z", "next", "top")]
    for z, own in zip(ranked, logits, strict=True):
        likely = np.where((own > WORTH_A_LOOK) & np.isfinite(z), z, np.float32(np.nan))
        bottom, ceiling = np.fmin(bottom, likely), np.fmax(ceiling, likely + np.float32(NEAR))
    if is_ground.sum() < 3:  # a stray point is no surface
        bottom[:], ceiling[:] = -np.inf, -np.inf
    noise_top = np.where(np.isfinite(cells["floor"]), np.maximum(cells["floor"], bottom), -np.inf)
    layers = [bottom, ceiling, noise_top, *ranked, *logits, chance, guess, *filled]
    layers += [least, most, around[planes.SUPPORT], *close[:4], *around[:4], *wide[:4]]

    columns = np.zeros((*cells.shape, SURFACE.itemsize // 4), np.float32)
    for row in range(0, len(cells), 8):  # a few rows at a time stay in the cache
        for index, layer in enumerate(layers):
            columns[row : row + 8, :, index] = layer[row : row + 8]
        columns[row : row + 8, :, -PARTS * PARTS :] = OVER
    return columns.view(SURFACE)[..., 0]
