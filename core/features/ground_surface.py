"""The ground that the cell stage found, laid out for judging points against it."""

import numpy as np
from scipy.special import expit

from ..kernels import fast_kernel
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


@fast_kernel
def _locate(point: np.void, placement: tuple[float, int, int]) -> tuple[int, int, float, float]:
    """Row, column, and cells east and north of that cell's centre."""
    size, first_column, first_row = placement
    x, y = point["x"] / size - first_column, point["y"] / size - first_row
    row, column = int(np.floor(y)), int(np.floor(x))
    return row, column, x - column - 0.5, y - row - 0.5


@fast_kernel
def _part(east: float, north: float) -> int:
    return min(int((north + 0.5) * PARTS), PARTS - 1) * PARTS + min(
        int((east + 0.5) * PARTS), PARTS - 1
    )


@fast_kernel
def add_layer(surface: np.ndarray, points: np.ndarray, placement: tuple[float, int, int]) -> None:
    """Note how thick the layer of points on the ground is."""
    for index in range(len(points)):
        row, column, east, north = _locate(points[index], placement)
        if 0 <= row < surface.shape[0] and 0 <= column < surface.shape[1]:
            cell = surface[row, column]
            up = points[index].z - (
                cell.close_z + cell.close_east * east + cell.close_north * north
            )
            if -REACH_DOWN < up < OVER:
                part = _part(east, north)
                cell.parts[part] = min(cell.parts[part], up)
                if up < NEAR:
                    cell.near += 1
                    # Whole 1/256 m add up exactly, in any order of the points.
                    cell.near_sum += np.rint(up * 256) / 256
                else:
                    cell.over += 1


POINT_FEATURES = (
    "cell logit",
    "above the cell's lowest point",
    "above the close plane",
    "above the neighbours' plane",
    "above the wide plane",
    "close roughness",
    "neighbours' roughness",
    "wide roughness",
    "slope",
    "ground nearby",
    "above the highest ground nearby",
    "above the lowest ground nearby",
    "above the interpolated ground",
    "above the best-fitting neighbour's plane",
    "above the nearest ground point",
    "distance to the nearest ground point",
    "neighbours' probability",
    "height range of the cell",
    "network's height",
    "thickness of the ground layer",
    "above the ground layer",
    "share of points over the ground layer",
    "above the lowest point of its part",
    "height of its part's lowest point",
    "echo",
    "green",
    "cell size",
    "logit of the point's rank in its cell",
    "logit of the second lowest point",
    "logit of the highest point",
    "below the cell's highest point",
    "parts of the cell with a point",
)
FEATURE_COUNT = len(POINT_FEATURES)


@fast_kernel
def point_features(
    surface: np.ndarray, points: np.ndarray, placement: tuple[float, int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the points that may be ground, and a row of POINT_FEATURES for each."""
    rows, columns = surface.shape
    chosen = np.empty(len(points), np.intp)
    table = np.empty((len(points), FEATURE_COUNT), np.float32)
    size, count = placement[0], 0
    for index in range(len(points)):
        point = points[index]
        row, column, east, north = _locate(point, placement)
        if not (0 <= row < rows and 0 <= column < columns):
            continue
        cell, z = surface[row, column], point.z
        if not cell.bottom <= z <= cell.ceiling:
            continue

        weighted = weights = chances = chance_weights = near = near_sum = over = 0.0
        best = above_nearest = nearest = 1e3
        for r in range(max(row - 1, 0), min(row + 2, rows)):
            for c in range(max(column - 1, 0), min(column + 2, columns)):
                other = surface[r, c]
                x, y = east + column - c, north + row - r
                near, near_sum, over = (
                    near + other.near,
                    near_sum + other.near_sum,
                    over + other.over,
                )
                if other.chance >= 0:
                    closeness = max(3 - x * x - y * y, 0.1)
                    chances += closeness * other.chance
                    chance_weights += closeness
                x, y = x - other.east, y - other.north
                apart = x * x + y * y
                off = z - other.z - other.close_east * x - other.close_north * y
                closeness = 1 / (apart + 0.05) ** 2
                weighted += closeness * (z - other.z - cell.close_east * x - cell.close_north * y)
                weights += closeness
                if apart > 1e-8:  # not the point itself
                    best = off if abs(off) < abs(best) else best
                    if apart < nearest:
                        nearest, above_nearest = apart, z - other.z

        up = z - (cell.close_z + cell.close_east * east + cell.close_north * north)
        layer, part = near_sum / max(near, 1), cell.parts[_part(east, north)]
        out = table[count]
        out[0], out[1], out[2] = cell.logit, min(max(z - cell.low, -9), 9), up
        out[3] = z - (cell.around_z + cell.around_east * east + cell.around_north * north)
        out[4] = z - (cell.wide_z + cell.wide_east * east + cell.wide_north * north)
        out[5], out[6], out[7] = cell.close_rough, cell.around_rough, cell.wide_rough
        out[8] = np.sqrt(cell.wide_east**2 + cell.wide_north**2) / size
        out[9], out[10], out[11] = cell.support, z - cell.most, z - cell.least
        out[12], out[13], out[14] = weighted / weights, best, above_nearest
        out[15], out[16] = np.sqrt(nearest) * size, chances / max(chance_weights, 0.1)
        out[17], out[18] = max(cell.top - cell.low, 0), cell.guess
        out[19], out[20], out[21] = layer, up - layer, over / max(near + over, 1)
        out[22], out[23] = up - part, part
        out[24], out[25], out[26] = point.echo, point.green, size
        rank_logit = cell.next_logit if z <= cell.next or z < cell.top else cell.top_logit
        out[27] = cell.logit if z <= cell.low else rank_logit
        out[28], out[29], out[30] = cell.next_logit, cell.top_logit, max(cell.top - z, 0)
        out[31] = 0
        for each in range(PARTS * PARTS):
            out[31] += cell.parts[each] < OVER
        chosen[count] = index
        count += 1
    return chosen[:count], table[:count]
