"""What the network is told about each cell. Nothing depends on absolute place or height."""

import numpy as np

from ..cloud.points import EARLY_ECHO, LAST_ECHO
from ..kernels import fast_kernel
from . import planes, surfaces
from .lowest import fill_gaps
from .morphology import openings, smooth

CELL_FEATURES = 40
BRIDGED_GAP = 2.0  # cells; surfaces connect across empty cells this near to a point
SMOOTH_JOINS = (0.08, 0.12), (0.2, 0.45)  # two kinds of smooth: a step in metres, plus a gradient


@fast_kernel
def squash(metres: np.ndarray) -> None:
    """In place, like asinh but faster: centimetres stay visible beside tens of metres."""
    flat = metres.reshape(-1)
    for index in range(len(flat)):
        size = min(abs(flat[index]), np.float32(100)) * np.float32(20) + np.float32(1)
        flat[index] = np.copysign(np.sqrt(np.sqrt(size)) - np.float32(1), flat[index])


def cell_features(cells: np.ndarray, cell_size: float, out: np.ndarray | None = None) -> np.ndarray:
    """(CELL_FEATURES, rows, columns), from a grid of `lowest.CELL` with at least one point."""
    rows, columns = cells.shape
    occupied = np.isfinite(cells["z"])
    filled = fill_gaps(cells, occupied)
    east, north, z = filled
    z -= z[rows // 2, columns // 2]  # small numbers keep their millimetres in sums
    features = np.empty((CELL_FEATURES, rows, columns), np.float32) if out is None else out
    slots = iter(features)

    def add(values: np.ndarray | float) -> None:
        next(slots)[:] = values

    def add_height(metres: np.ndarray) -> None:
        squash(metres := np.ascontiguousarray(metres, np.float32))
        add(metres)

    padded = np.pad(z, 1, mode="edge")
    for up, right in np.ndindex(3, 3):
        if (up, right) != (1, 1):
            add_height(z - padded[up : up + rows, right : right + columns])
    for reach in (1, 2):
        fitted = planes.fit_planes(filled, occupied.astype(np.float32), reach, 0.0)
        add_height(planes.height_above(fitted, filled) * occupied)
        add_height(fitted[planes.ROUGHNESS])
    add_height(np.sqrt(fitted[planes.EAST_SLOPE] ** 2 + fitted[planes.NORTH_SLOPE] ** 2))

    opened = list(openings(z, (1, 2, 4, 8, 16, 32)))
    for each in opened:
        add_height(z - each)
    for closed in openings(-z, (1, 3, 8)):
        add_height(z + closed)
    # On a hillside an opening cuts little. Level the hillside first, and it works again.
    for trend, reaches in ((smooth(opened[1], 4), (2,)), (smooth(opened[3], 13), (3, 9))):
        level = z - trend
        for each in openings(level, reaches):
            add_height(level - each)
    low = np.where(occupied, cells["z"], 0)
    add_height(np.where(occupied, cells["top"] - low, 0))
    add_height(np.where(np.isfinite(cells["next"]), cells["next"] - low, 0))

    distance = np.sqrt(east**2 + north**2)
    add(occupied)
    add(np.minimum(distance, 8) / 4 * ~occupied)
    add(np.clip(east, -1.5, 1.5))
    add(np.clip(north, -1.5, 1.5))
    add(occupied & (cells["echo"] == LAST_ECHO))
    add(occupied & (cells["echo"] == EARLY_ECHO))
    add(np.log2(cell_size))

    near = distance < BRIDGED_GAP
    for three, (step, slope) in zip(np.split(features[34:], 2), SMOOTH_JOINS, strict=True):
        surfaces.describe(surfaces.connect(filled, near, step, slope * cell_size), z, near, three)
    return features
