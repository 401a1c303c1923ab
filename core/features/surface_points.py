"""Where points lie beside the ground surface: what the point stage is told about each."""

from typing import Any

import numpy as np

from ..kernels import fast_kernel
from .ground_surface import NEAR, OVER, PARTS, REACH_DOWN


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


# Points go through their neighbouring cells side by side, so that the compiler vectorises them.
# It is always this many, so that no point's last bits depend on its place in the row.
LANES = 64
_OWN = "east", "north", "z", "slope_east", "slope_north"
_SUMS = "weighted", "weights", "chances", "chance_weights", "near", "near_sum", "over"
_LEAST = "best", "nearest", "above_nearest"
ABREAST = np.dtype(
    [(name, np.int64, (LANES,)) for name in ("row", "column")]
    + [
        (name, np.float32, (LANES,))
        for name in (*_OWN, *(f"other_{each}" for each in (*_OWN, "chance")), *_SUMS, *_LEAST)
    ]
)


@fast_kernel
def _fetch_neighbour(surface: np.ndarray, lanes: Any, count: int, up: int, right: int) -> None:
    for i in range(count):
        row, column = np.uint64(lanes.row[i] + up), np.uint64(lanes.column[i] + right)
        if row >= np.uint64(surface.shape[0]) or column >= np.uint64(surface.shape[1]):
            lanes.other_east[i], lanes.other_z[i], lanes.other_chance[i] = 1e9, -1e6, -1
            lanes.other_north[i] = lanes.other_slope_east[i] = lanes.other_slope_north[i] = 0
            continue
        other = surface[row, column]
        lanes.other_east[i], lanes.other_north[i] = other.east, other.north
        lanes.other_slope_east[i], lanes.other_slope_north[i] = other.close_east, other.close_north
        lanes.other_z[i], lanes.other_chance[i] = other.z, other.chance
        lanes.near[i] += other.near
        lanes.near_sum[i] += other.near_sum
        lanes.over[i] += other.over


@fast_kernel
def _weigh_neighbour(lanes: Any, up: np.float32, right: np.float32) -> None:
    for i in range(LANES):
        x, y, chance = lanes.east[i] - right, lanes.north[i] - up, lanes.other_chance[i]
        closeness = max(np.float32(3) - x * x - y * y, np.float32(0.1)) * np.float32(chance >= 0)
        lanes.chances[i] += closeness * chance
        lanes.chance_weights[i] += closeness
        x, y, z = x - lanes.other_east[i], y - lanes.other_north[i], lanes.z[i] - lanes.other_z[i]
        apart = x * x + y * y
        closeness = np.float32(1) / ((apart + np.float32(0.05)) * (apart + np.float32(0.05)))
        lanes.weighted[i] += closeness * (z - lanes.slope_east[i] * x - lanes.slope_north[i] * y)
        lanes.weights[i] += closeness
        off = z - lanes.other_slope_east[i] * x - lanes.other_slope_north[i] * y
        best, nearest, above = lanes.best[i], lanes.nearest[i], lanes.above_nearest[i]
        is_other = apart > np.float32(1e-8)  # than the point itself
        is_nearer = is_other & (apart < nearest)
        lanes.best[i] = off if is_other & (abs(off) < abs(best)) else best
        lanes.nearest[i] = apart if is_nearer else nearest
        lanes.above_nearest[i] = z if is_nearer else above


@fast_kernel
def _describe(out: np.ndarray, point: Any, cell: Any, lanes: Any, i: int, size: float) -> None:
    z, east, north = point.z, np.float64(lanes.east[i]), np.float64(lanes.north[i])
    up = z - (cell.close_z + cell.close_east * east + cell.close_north * north)
    layer, part = lanes.near_sum[i] / max(lanes.near[i], 1), cell.parts[_part(east, north)]
    out[0], out[1], out[2] = cell.logit, min(max(z - cell.low, -9), 9), up
    out[3] = z - (cell.around_z + cell.around_east * east + cell.around_north * north)
    out[4] = z - (cell.wide_z + cell.wide_east * east + cell.wide_north * north)
    out[5], out[6], out[7] = cell.close_rough, cell.around_rough, cell.wide_rough
    out[8] = np.sqrt(cell.wide_east**2 + cell.wide_north**2) / size
    out[9], out[10], out[11] = cell.support, z - cell.most, z - cell.least
    out[12], out[13] = lanes.weighted[i] / lanes.weights[i], lanes.best[i]
    out[14], out[15] = lanes.above_nearest[i], np.sqrt(lanes.nearest[i]) * size
    out[16] = lanes.chances[i] / max(lanes.chance_weights[i], 0.1)
    out[17], out[18] = max(cell.top - cell.low, 0), cell.guess
    out[19], out[20] = layer, up - layer
    out[21] = lanes.over[i] / max(lanes.near[i] + lanes.over[i], 1)
    out[22], out[23] = up - part, part
    out[24], out[25], out[26] = point.echo, point.green, size
    rank_logit = cell.next_logit if (z <= cell.next) | (z < cell.top) else cell.top_logit
    out[27] = cell.logit if z <= cell.low else rank_logit
    out[28], out[29], out[30] = cell.next_logit, cell.top_logit, max(cell.top - z, 0)
    filled = 0
    for each in range(PARTS * PARTS):
        filled += cell.parts[each] < OVER
    out[31] = filled


@fast_kernel
def point_features(
    surface: np.ndarray, points: np.ndarray, placement: tuple[float, int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the points that may be ground, and a row of POINT_FEATURES for each."""
    chosen, count = np.empty(len(points), np.intp), 0
    for index in range(len(points)):
        row, column, _, _ = _locate(points[index], placement)
        if 0 <= row < surface.shape[0] and 0 <= column < surface.shape[1]:
            cell, z, chosen[count] = surface[row, column], points[index].z, index
            count += (cell.bottom <= z) & (z <= cell.ceiling)

    table, held = np.empty((count, FEATURE_COUNT), np.float32), np.zeros(1, ABREAST)
    for start in range(0, count, LANES):
        lanes, own = held[0], chosen[start : min(start + LANES, count)]
        for i in range(len(own)):
            row, column, lanes.east[i], lanes.north[i] = _locate(points[own[i]], placement)
            lanes.row[i], lanes.column[i], lanes.z[i] = row, column, points[own[i]].z
            cell = surface[row, column]
            lanes.slope_east[i], lanes.slope_north[i] = cell.close_east, cell.close_north
        for i in range(LANES):
            lanes.weighted[i] = lanes.weights[i] = lanes.chances[i] = lanes.chance_weights[i] = 0
            lanes.near[i] = lanes.near_sum[i] = lanes.over[i] = 0
            lanes.best[i] = lanes.nearest[i] = lanes.above_nearest[i] = 1e3
        for up in range(-1, 2):
            for right in range(-1, 2):
                _fetch_neighbour(surface, lanes, len(own), up, right)
                _weigh_neighbour(lanes, np.float32(up), np.float32(right))
        for i in range(len(own)):
            cell = surface[lanes.row[i], lanes.column[i]]
            _describe(table[start + i], points[own[i]], cell, lanes, i, placement[0])
    return chosen[:count], table
