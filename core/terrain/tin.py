"""Heights of the ground's Delaunay triangulation, without building it.

Only the triangle over each cell centre is needed. Of all triangles of ground points that contain
a place, the Delaunay one is lowest once the points are lifted onto a paraboloid. That is a linear
program, solved here by the simplex method: start with any triangle that contains the place, and
swap in a point from its circumcircle until there is none. The search runs over the whole survey's
index, so it needs no buffer and is exact across a lake of any width.

A vertex is (x, y, z, lift), with x and y measured from the place.
"""

import numpy as np

from ..kernels import kernel
from ..survey.tiles import TILE
from .ground_index import GroundIndex, count_within, ground_within
from .walk import REACH, walk_grid

Place = tuple[float, float]
Ground = tuple  # a GroundIndex as the kernels take it
Vertex = tuple[float, float, float, float]
Triangle = tuple[Vertex, Vertex, Vertex]  # anticlockwise
Circle = tuple[float, float, float]  # its centre, and its squared radius less the centre's square

# Points on a grid lie four to a circle. Lifting each by a trifle that depends only on its place
# settles such ties the same way from every cell, block and order of points.
TIE_BREAK = 1e-8  # square metres
# The search is made this far off the place, so that it never lies exactly on an edge.
NUDGE = 1e-7  # metres
MOST_WALKED = 20  # points to a cell; among more, searching for each cell is faster
BUCKET_POINTS = 1.05  # for the walk, so that the points round a cell mostly fill its lanes once
MOST_NEIGHBOURS = 20_000
MOST_ROUNDS = 50  # rounding could make two equally good triangles take turns


@kernel
def _tie_break(x: float, y: float) -> float:
    mixed = np.uint64(np.int64(x * 4096 + 0.37)) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= np.uint64(np.int64(y * 4096 + 0.37)) + (mixed >> np.uint64(29))
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x94D049BB133111EB)
    return TIE_BREAK / 2**24 * np.int64(mixed >> np.uint64(40))


@kernel
def _vertex(x: float, y: float, z: float, place: Place) -> Vertex:
    east, north = x - place[0], y - place[1]
    return east, north, z, east * east + north * north + _tie_break(x, y)


@kernel
def _areas(triangle: Triangle, x: float, y: float) -> tuple[float, float, float]:
    """Twice the area that a point spans with the edge opposite each vertex."""
    a, b, c = triangle
    ax, ay, bx, by, cx, cy = a[0] - x, a[1] - y, b[0] - x, b[1] - y, c[0] - x, c[1] - y
    return bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx


@kernel
def _circle(triangle: Triangle) -> Circle:
    a, b, c = triangle
    bx, by, cx, cy = b[0] - a[0], b[1] - a[1], c[0] - a[0], c[1] - a[1]
    half = 0.5 / (bx * cy - by * cx)
    x = ((b[3] - a[3]) * cy - (c[3] - a[3]) * by) * half
    y = ((c[3] - a[3]) * bx - (b[3] - a[3]) * cx) * half
    # From the nearest vertex, where rounding is least.
    near = a if a[3] < b[3] else b
    near = near if near[3] < c[3] else c
    return x, y, near[3] - 2 * (x * near[0] + y * near[1])


@kernel
def _swap_in(triangle: Triangle, new: Vertex) -> Triangle:
    """Replace the vertex that leaves the place inside."""
    a, b, c = triangle
    side_a, side_b = new[0] * a[1] - new[1] * a[0], new[0] * b[1] - new[1] * b[0]
    side_c = new[0] * c[1] - new[1] * c[0]
    if side_b >= 0 > side_c:
        return new, b, c
    if side_c >= 0 > side_a:
        return a, new, c
    return (a, b, new) if side_a >= 0 > side_b else triangle


@kernel
def _search_tile(
    triangle: Triangle,
    place: Place,
    tile: np.void,
    xyz: np.ndarray,
    starts: np.ndarray,
) -> Triangle:
    """Swap in the tile's points that are in the circle, nearest first so that it shrinks fast."""
    cx, cy, rest = _circle(triangle)
    size, columns, rows = tile["size"], tile["columns"], tile["rows"]
    west, south, per_metre = tile["west"] - place[0], tile["south"] - place[1], 1 / size
    home_row = int(min(max(-south * per_metre, 0), rows - 1))
    home_column = int(min(max(-west * per_metre, 0), columns - 1))
    next_rows, step = (home_row, home_row - 1), -1
    while next_rows[0] < rows or next_rows[1] >= 0:
        step = 1 if next_rows[1] < 0 or (step == -1 and next_rows[0] < rows) else -1
        row = next_rows[0] if step == 1 else next_rows[1]
        y = min(max(cy, south + row * size), south + (row + 1) * size)
        chord = cx * cx * (1 + 1e-14) + rest + y * (2 * cy - y) + 1e-6
        # The circle holds the place, so beyond a row that it misses, it misses them all.
        onward = row + step if chord > 0 else (rows if step == 1 else -1)
        next_rows = (onward, next_rows[1]) if step == 1 else (next_rows[0], onward)
        if chord <= 0:
            continue
        chord = np.sqrt(chord)
        first = int(min(max((cx - chord - west) * per_metre, 0), columns))
        last = int(min(max((cx + chord - west) * per_metre + 1, 0), columns))
        bucket = tile["first_bucket"] + row * columns
        begin, end = starts[bucket + first], starts[bucket + last]
        middle = min(max(starts[bucket + home_column], begin), end)
        right, left, way = middle, middle - 1, -1
        while right < end or left >= begin:
            way = 1 if left < begin or (way == -1 and right < end) else -1
            at = np.uint64(tile["first_point"] + (right if way == 1 else left))
            right, left = right + (way == 1), left - (way == -1)
            x, y = xyz[at, 0] - place[0], xyz[at, 1] - place[1]
            limit = rest + 2 * (cx * x + cy * y)
            if x * x + y * y < limit:
                a, b, c = triangle
                if (x, y) == (a[0], a[1]) or (x, y) == (b[0], b[1]) or (x, y) == (c[0], c[1]):
                    continue
                new = _vertex(xyz[at, 0], xyz[at, 1], xyz[at, 2], place)
                if new[3] < limit:
                    triangle = _swap_in(triangle, new)
                    cx, cy, rest = _circle(triangle)
            elif (
                way * (x - cx) > size
                and (x * way - size - cx * way) ** 2 > cx * cx + cy * cy + rest + 1e-3
            ):
                # The circle has shrunk away from the rest of this side.
                right, left = (end, left) if way == 1 else (right, begin - 1)
    return triangle


@kernel
def _delaunay_triangle(
    triangle: Triangle,
    place: Place,
    corner: tuple[int, int],
    directory: np.ndarray,
    tiles: np.ndarray,
    xyz: np.ndarray,
    starts: np.ndarray,
) -> Triangle:
    x, y = place[0] / TILE - corner[0], place[1] / TILE - corner[1]
    rows, columns = directory.shape
    home_row, home_column = min(max(int(y), 0), rows - 1), min(max(int(x), 0), columns - 1)
    for _ in range(MOST_ROUNDS):
        before = triangle
        ring, last_ring = 0, 0
        while ring <= last_ring:
            for row in range(max(home_row - ring, 0), min(home_row + ring + 1, rows)):
                stride = 1 if abs(row - home_row) == ring else 2 * ring
                column = home_column - ring
                while column <= home_column + ring:
                    if 0 <= column < columns and directory[row, column]:
                        cx, cy, rest = _circle(triangle)
                        east = min(max(cx, (column - x) * TILE), (column + 1 - x) * TILE)
                        north = min(max(cy, (row - y) * TILE), (row + 1 - y) * TILE)
                        if east * (east - 2 * cx) + north * (north - 2 * cy) < rest + 1e-3:
                            tile = tiles[directory[row, column] - 1]
                            triangle = _search_tile(triangle, place, tile, xyz, starts)
                    column += stride
            cx, cy, rest = _circle(triangle)
            radius = np.sqrt(cx * cx + cy * cy + rest) + 1e-3
            across = max(
                x + (cx + radius) / TILE - home_column, home_column + 1 - x - (cx - radius) / TILE
            )
            along = max(
                y + (cy + radius) / TILE - home_row, home_row + 1 - y - (cy - radius) / TILE
            )
            ring, last_ring = ring + 1, int(min(max(across, along), max(rows, columns)))
        if triangle == before:
            break
    return triangle


@kernel
def _hull_triangle(hull: np.ndarray, place: Place) -> Triangle:
    """The triangle of the fan from the hull's first corner that points at the place."""
    x, y = place[0] - hull[0, 0], place[1] - hull[0, 1]
    low, high = 1, len(hull) - 1
    while high - low > 1:
        middle = (low + high) // 2
        is_left = (hull[middle, 0] - hull[0, 0]) * y > (hull[middle, 1] - hull[0, 1]) * x
        low, high = (middle, high) if is_left else (low, middle)
    return (
        _vertex(hull[0, 0], hull[0, 1], hull[0, 2], place),
        _vertex(hull[low, 0], hull[low, 1], hull[low, 2], place),
        _vertex(hull[high, 0], hull[high, 1], hull[high, 2], place),
    )


@kernel
def _triangle_at(x: float, y: float, ground: Ground) -> tuple[Place, Triangle, bool]:
    """The nudged place, the triangle over it, and whether there is one."""
    hull, inward, corner, directory, tiles, xyz, starts = ground
    # Towards the middle, so that a place on the hull stays inside it.
    east, north = inward[0] - x, inward[1] - y
    far = np.hypot(east, north) + 1e-9
    place = x + NUDGE * (east / far + 0.011), y + NUDGE * (north / far + 0.029)
    triangle = _hull_triangle(hull, place)
    if min(_areas(triangle, 0.0, 0.0)) < 0:
        return place, triangle, False
    return place, _delaunay_triangle(triangle, place, corner, directory, tiles, xyz, starts), True


@kernel
def _linear(triangle: Triangle, x: float, y: float) -> float:
    a, b, c = _areas(triangle, x, y)
    return (a * triangle[0][2] + b * triangle[1][2] + c * triangle[2][2]) / (a + b + c)


@kernel
def _heights(xs: np.ndarray, ys: np.ndarray, ground: Ground) -> np.ndarray:
    out = np.full(len(xs), np.nan)
    for index in range(len(xs)):
        place, triangle, found = _triangle_at(xs[index], ys[index], ground)
        if found:
            out[index] = _linear(triangle, xs[index] - place[0], ys[index] - place[1])
    return out


@kernel
def _row_span(triangle: Triangle, y: float) -> tuple[float, float]:
    """From where to where a row crosses it."""
    west, east, (a, b, c) = np.inf, -np.inf, triangle
    for p, q in ((a, b), (b, c), (c, a)):
        if (p[1] < y) != (q[1] < y):
            x = p[0] + (q[0] - p[0]) * (y - p[1]) / (q[1] - p[1])
            west, east = min(west, x), max(east, x)
    return west, east


@kernel
def _paint(
    xs: np.ndarray,
    ys: np.ndarray,
    longest: float,
    waiting: np.ndarray,
    out: np.ndarray,
    ground: Ground,
) -> None:
    """Each triangle that is found settles all its cells, so a wide one is searched for once."""
    per_metre = (len(xs) - 1) / (xs[-1] - xs[0]) if len(xs) > 1 else 1.0
    for first in range(len(ys)):
        for column in range(len(xs)):
            if not waiting[first, column]:
                continue
            place, triangle, found = _triangle_at(xs[column], ys[first], ground)
            a, b, c = triangle
            side = max(
                (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2,
                (b[0] - c[0]) ** 2 + (b[1] - c[1]) ** 2,
                (c[0] - a[0]) ** 2 + (c[1] - a[1]) ** 2,
            )
            for row in range(first, len(ys) if found else first):
                y = ys[row] - place[1]
                west, east = _row_span(triangle, y)
                west, east = (
                    (west + place[0] - xs[0]) * per_metre,
                    (east + place[0] - xs[0]) * per_metre,
                )
                if row == first:  # its own cell may lie a nudge outside
                    west, east = column, max(west, east, column) if np.isfinite(west) else column
                elif np.isinf(west):
                    break
                west, east = max(min(west, east), 0), min(max(west, east), len(xs) - 1)
                for cell in range(int(np.ceil(west)), int(np.floor(east)) + 1):
                    if waiting[row, cell] and side <= longest * longest:
                        out[row, cell] = _linear(triangle, xs[cell] - place[0], y)
                    waiting[row, cell] = False


@kernel
def _for_walking(xyz: np.ndarray, west: float, south: float) -> np.ndarray:
    points = np.empty((4, len(xyz)))
    for index in range(len(xyz)):
        x, y = xyz[index, 0], xyz[index, 1]
        points[0, index], points[1, index] = x - west, y - south
        points[2, index], points[3, index] = xyz[index, 2], _tie_break(x, y)
    return points


@kernel
def _far_corner(a: Vertex, b: Vertex, place: Place, known: dict, ground: Ground) -> Vertex:
    """Of the triangle to the right of an edge; NaN at the hull. `known` keeps the answers."""
    x, y = (a[0] + b[0]) / 2 + place[0], (a[1] + b[1]) / 2 + place[1]
    key = int(x * 1e5 + 0.37), int(y * 1e5 + 0.37), (a[0], a[1]) < (b[0], b[1])
    if key not in known:
        known[key] = np.nan, np.nan, np.nan
        step = 20 * NUDGE / np.hypot(b[0] - a[0], b[1] - a[1])
        beyond, triangle, found = _triangle_at(
            x + step * (b[1] - a[1]), y + step * (a[0] - b[0]), ground
        )
        east, north, shared, other = beyond[0] - place[0], beyond[1] - place[1], 0, triangle[0]
        for vertex in triangle:
            to_a = abs(vertex[0] + east - a[0]) + abs(vertex[1] + north - a[1])
            to_b = abs(vertex[0] + east - b[0]) + abs(vertex[1] + north - b[1])
            shared, other = (shared + 1, other) if min(to_a, to_b) < NUDGE else (shared, vertex)
        if found and shared == 2:
            known[key] = other[0] + beyond[0], other[1] + beyond[1], other[2]
    x, y, z = known[key]
    return (x, y, z, z) if np.isnan(z) else _vertex(x, y, z, place)


@kernel
def _natural(xs: np.ndarray, ys: np.ndarray, ground: Ground) -> np.ndarray:
    """Sibson's weights are the areas that a place would take from its neighbours' Voronoi cells.

    They are summed side by side, over the triangles whose circles hold the place.
    """
    out, known = np.full(len(xs), np.nan), {(0, 0, False): (np.nan, np.nan, np.nan)}
    for index in range(len(xs)):
        place, triangle, found = _triangle_at(xs[index], ys[index], ground)
        if not found:
            continue
        (a, b, c), (cx, cy, _) = triangle, _circle(triangle)
        edges, total, weights = [(a, b, cx, cy), (b, c, cx, cy), (c, a, cx, cy)], 0.0, 0.0
        for _ in range(MOST_NEIGHBOURS):
            if len(edges) == 0:
                break
            a, b, cx, cy = edges.pop()
            c = _far_corner(a, b, place, known, ground)
            x, y, rest = _circle((b, a, c))
            if rest > 0:  # the side between two such triangles' centres
                edges.append((a, c, x, y))
                edges.append((c, b, x, y))
                of_b = cx * y - cy * x
                of_a = -of_b
            else:  # two sides, by way of a corner of the place's own cell
                x, y, _ = _circle(((0.0, 0.0, 0.0, 0.0), a, b))
                of_a = (a[0] / 2 - cx) * y - (a[1] / 2 - cy) * x
                of_b = (cx - b[0] / 2) * y - (cy - b[1] / 2) * x
            total, weights = total + of_a * a[2] + of_b * b[2], weights + of_a + of_b
        # On the hull or on a point the areas have no bound, and the surface is the TIN's.
        is_sound = len(edges) == 0 and 1e-9 < weights < 1e9
        out[index] = total / weights if is_sound else _linear(triangle, 0.0, 0.0)
    return out


def _ground(index: GroundIndex) -> Ground:
    inward = tuple(index.hull[:, :2].mean(axis=0))
    return index.hull, inward, index.corner, index.directory, index.tiles, *index.mapped()


def tin_heights(index: GroundIndex, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """At any places in metres. NaN outside the hull."""
    return _heights(x, y, _ground(index))


def tin_grid(
    index: GroundIndex, x: np.ndarray, y: np.ndarray, wanted: np.ndarray, longest: float = np.inf
) -> np.ndarray:
    """In the `wanted` cells of an even grid. Also NaN in triangles with a side over `longest`."""
    heights, waiting = np.full(wanted.shape, np.nan), wanted.copy()
    box = np.array([x.min(), y.min(), x.max(), y.max()])
    count = count_within(index, box)
    if 2 < count < MOST_WALKED * wanted.sum() and min(wanted.shape) > 1:
        size = np.sqrt(BUCKET_POINTS * np.prod(box[2:] - box[:2]) / count)
        west, south, east, north = around = box + (REACH + 1) * size * np.array([-1, -1, 1, 1])
        points = _for_walking(ground_within(index, around), west, south)
        sides = east - west, north - south
        walk_grid(points, size, sides, x - west, y - south, float(longest), waiting, heights)
    _paint(x, y, float(longest), waiting, heights, _ground(index))
    return heights


def natural_heights(index: GroundIndex, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Sibson's natural neighbour surface, which is smooth between the points."""
    return _natural(x, y, _ground(index))
