"""The engine's view of a point, whatever file it came from."""

import numpy as np

from ..kernels import kernel
from .classes import HIGH_NOISE, LOW_NOISE, UNCLASSIFIED

POINT = np.dtype(
    [
        ("x", np.float64),  # metres
        ("y", np.float64),
        ("z", np.float32),  # exact to half a millimetre up to 8,000 m
        ("index", np.uint32),  # where it was before the last sorting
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


@kernel
def _echo(number: int, count: int) -> int:
    if number == 0 or count <= 1:
        return ONLY_ECHO
    return EARLY_ECHO if number < count else LAST_ECHO


@kernel
def _green(red: int, green: int, blue: int) -> int:
    """A share reads the same in 8-bit and 16-bit colour, and black is no colour."""
    return 1 + int(254 * green / (red + green + blue)) if red + green + blue else 0


@kernel
def _describe(points: np.ndarray, returns: np.ndarray, colour: np.ndarray) -> None:
    for index in range(len(points)):
        points[index].echo = _echo(returns[0, index], returns[1, index])
        points[index].green = _green(colour[0, index], colour[1, index], colour[2, index])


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
    points, nothing = np.zeros(len(x), POINT), np.zeros((3, len(x)), np.int64)
    points["x"], points["y"], points["z"], points["label"] = x, y, z, label
    points["index"] = np.arange(len(x), dtype=np.uint32)
    _describe(
        points,
        *(
            nothing if each is None else np.array(each, np.int64, order="C")
            for each in (returns, colour)
        ),
    )
    return points


@kernel
def _word(raw: np.ndarray, index: int, at: int) -> int:
    return raw[index, np.uint64(at)] + 256 * np.int64(raw[index, np.uint64(at + 1)])


@kernel
def decode_records(
    raw: np.ndarray,
    scaling: np.ndarray,
    metres: tuple[float, float],
    is_modern: bool,
    red_at: int,
    keep_noise: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The usable points of (n, size) bytes of LAS records, and the (2, 3) bounds of them all.

    `scaling` is the scales and the offsets, `metres` is the horizontal and vertical unit, and
    `red_at` is zero if there is no colour.
    """
    points, count = np.empty(len(raw), POINT), 0
    west = south = bottom = np.inf
    east = north = top = -np.inf
    for index in range(len(raw)):
        x = np.int32(_word(raw, index, 0) | _word(raw, index, 2) << 16) * scaling[0, 0]
        y = np.int32(_word(raw, index, 4) | _word(raw, index, 6) << 16) * scaling[0, 1]
        z = np.int32(_word(raw, index, 8) | _word(raw, index, 10) << 16) * scaling[0, 2]
        x, y, z = x + scaling[1, 0], y + scaling[1, 1], z + scaling[1, 2]
        west, south, bottom = min(x, west), min(y, south), min(z, bottom)
        east, north, top = max(x, east), max(y, north), max(z, top)
        returns, flags = raw[index, 14], raw[index, 15]
        if is_modern:
            echo, label, withheld = _echo(returns & 15, returns >> 4), raw[index, 16], flags & 4
        else:
            echo, label, withheld = _echo(returns & 7, returns >> 3 & 7), flags & 31, flags & 128
        if withheld or (not keep_noise and np.int64(label) in (LOW_NOISE, HIGH_NOISE)):
            continue
        point, count = points[count], count + 1
        # In whole millionths, a place reads the same from tiles with different offsets.
        point.x, point.y = np.rint(x * 1e6) / 1e6 * metres[0], np.rint(y * 1e6) / 1e6 * metres[0]
        point.z, point.index = np.rint(z * 1e6) / 1e6 * metres[1], index
        point.echo, point.label, point.green = echo, label, 0
        if red_at:
            red, green = _word(raw, index, red_at), _word(raw, index, red_at + 2)
            point.green = _green(red, green, _word(raw, index, red_at + 4))
    return points[:count], np.array([[west, south, bottom], [east, north, top]])
