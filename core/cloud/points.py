"""The engine's view of a point, whatever file it came from."""

import numpy as np

from .classes import UNCLASSIFIED

POINT = np.dtype(
    [
        ("x", np.float64),  # metres
        ("y", np.float64),
        ("z", np.float32),  # exact to half a millimetre up to 8,000 m
        ("index", np.uint32),  # place in the chunk that it was read in
        ("echo", np.uint8),
        ("green", np.uint8),  # green's share of the colour, 1 to 255; 0 without colour
        ("label", np.uint8),  # LAS class
    ]
)

# What the papers' features need besides. The main job does without it.
DETAIL = np.dtype([("z", np.float64), ("colour", np.uint16, 3), ("intensity", np.uint16)])

# A cloud that records no returns reads as all ONLY_ECHO.
ONLY_ECHO, LAST_ECHO, EARLY_ECHO = 0, 1, 2


def xyz_of(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points["x"], points["y"], points["z"]])


def make_points(
    x: np.ndarray,
    y: np.ndarray,
    z: np.ndarray,
    *,
    label: np.ndarray | int = UNCLASSIFIED,
    returns: tuple[np.ndarray, np.ndarray] | None = None,
    colour: tuple[np.ndarray, ...] | None = None,
) -> np.ndarray:
    """An array of POINT. `returns` is (return number, number of returns); `colour` is (R, G, B)."""
    points = np.zeros(len(x), POINT)
    points["x"], points["y"], points["z"], points["label"] = x, y, z, label
    points["index"] = np.arange(len(x), dtype=np.uint32)
    if returns is not None:
        number, count = returns
        one_of_many = (number > 0) & (count > 1)
        points["echo"] = one_of_many.view(np.uint8) + (one_of_many & (number < count))
    if colour is not None:
        red, green, blue = (band.astype(np.float32) for band in colour)
        total = red + green + blue
        # A share reads the same in 8-bit and 16-bit colour, and black is no colour.
        points["green"] = (total > 0) + 254 * green / np.maximum(total, 1)
    return points
