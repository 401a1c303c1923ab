"""The TIN's heights on a grid, wherever the ground points lie close together.

From one cell centre to the next, it steps from a Delaunay triangle to its neighbour, whose third
corner is found in one pass over the few points nearby. A triangle counts only if its circle lies
within the square that those points came from. The other cells are left to `tin`.

A vertex is (x, y, z, tie), where the tie is its `tie_breaks`.
"""

import numpy as np

from ..kernels import kernel

Vertex = tuple[float, float, float, float]

REACH = 2  # buckets that are seen on each side of a place's own
LANES = 32  # points that are looked at in one go; more than are needed do no harm
MOST_POINTS = 1024  # round a place, since a point's number shares a word with its rank
MOST_STEPS = 12
NONE = np.iinfo(np.int64).max
LEAST_AREA = 1e-9  # square metres, twice over; a thinner triangle is a line


@kernel
def _ranked(value: float, number: int) -> int:
    """As an integer that sorts like `value`, so that one vectorised minimum finds both."""
    bits = np.float64(value).view(np.int64)
    return int((bits ^ (bits >> 63 & NONE)) & -MOST_POINTS | np.int64(number))


@kernel
def _vertex(strip: np.ndarray, first: np.uint64, rank: int) -> Vertex:
    at = first + np.uint64(rank & MOST_POINTS - 1)
    return strip[0, at], strip[1, at], strip[2, at], strip[3, at]


@kernel
def _nearest(strip: np.ndarray, first: np.uint64, count: np.uint64, x: float, y: float) -> Vertex:
    """Other than one at the very place."""
    best = NONE
    for number in range(count):
        squared = (strip[0, first + number] - x) ** 2 + (strip[1, first + number] - y) ** 2
        best = min(best, _ranked(squared if squared > 0 else np.inf, number))
    return _vertex(strip, first, best)


@kernel
def _left_of(strip: np.ndarray, first: np.uint64, count: np.uint64, a: Vertex, b: Vertex) -> int:
    """The rank of the point that a circle through an edge meets first as it swells leftward."""
    dx, dy, best = b[0] - a[0], b[1] - a[1], NONE
    stretch = 1 + (b[3] - a[3]) / (dx * dx + dy * dy)
    for number in range(count):
        x, y = strip[0, first + number] - a[0], strip[1, first + number] - a[1]
        lift, area = x * x + y * y + (strip[3, first + number] - a[3]), dx * y - dy * x
        rank = _ranked((lift - stretch * (dx * x + dy * y)) / area, number)
        best = min(best, rank if area > LEAST_AREA else NONE)
    return best


@kernel
def _area(a: Vertex, b: Vertex, x: float, y: float) -> float:
    return (a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x)


@kernel
def _is_within(a: Vertex, b: Vertex, c: Vertex, x: float, y: float, half: float) -> bool:
    """Whether a triangle's circle lies in the square round a place."""
    bx, by, cx, cy = b[0] - a[0], b[1] - a[1], c[0] - a[0], c[1] - a[1]
    share = 0.5 / (bx * cy - by * cx)
    east = ((bx * bx + by * by) * cy - (cx * cx + cy * cy) * by) * share
    north = ((cx * cx + cy * cy) * bx - (bx * bx + by * by) * cx) * share
    room = half - max(abs(a[0] + east - x), abs(a[1] + north - y)) - 1e-4
    return room > 0 and room * room > east * east + north * north


@kernel
def _by_bucket(points: np.ndarray, size: float, rows: int, columns: int) -> tuple[np.ndarray, ...]:
    starts, buckets = np.zeros(rows * columns + 2, np.int32), np.empty(points.shape[1], np.int32)
    for index in range(len(buckets)):
        buckets[index] = int(points[1, index] / size) * columns + int(points[0, index] / size)
        starts[buckets[index] + 2] += 1
    for bucket in range(2, len(starts)):
        starts[bucket] += starts[bucket - 1]
    order = np.empty(len(buckets), np.int32)
    for index in range(len(buckets)):
        order[starts[buckets[index] + 1]] = index
        starts[buckets[index] + 1] += 1
    return order, starts


@kernel
def _fill_strip(
    strip: np.ndarray,
    ends: np.ndarray,
    points: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    row: int,
) -> None:
    """With the rows of buckets round one, from west to east, so that any square is one slice."""
    columns, count = len(ends) - 1, np.uint64(0)
    for column in range(columns):
        for bucket in range((row - REACH) * columns + column, (row + REACH + 1) * columns, columns):
            for at in range(np.uint64(starts[bucket]), np.uint64(starts[bucket + 1])):
                for field in range(4):
                    strip[field, count] = points[field, np.uint32(order[at])]
                count += np.uint64(1)
        ends[column + 1] = count
    for spare in range(np.int64(count), np.int64(count) + LANES):
        for field in range(4):
            strip[field, spare] = strip[field, 0]


@kernel
def walk_grid(
    points: np.ndarray,
    size: float,
    box: tuple[float, float],
    xs: np.ndarray,
    ys: np.ndarray,
    longest: float,
    waiting: np.ndarray,
    out: np.ndarray,
) -> None:
    """Sets `out` and clears `waiting` for the cells that it settles.

    `points` is (4, n): all the vertices in a `box` of that width and height from the origin, which
    reaches REACH + 1 buckets of `size` beyond the grid.
    """
    rows, columns = int(box[1] / size) + 1, int(box[0] / size) + 1
    order, starts = _by_bucket(points, size, rows, columns)
    strip, ends = np.empty((4, points.shape[1] + LANES)), np.zeros(columns + 1, np.uint64)
    a = b = c = (0.0, 0.0, 0.0, 0.0)
    strip_row, per_metre = -1, 1 / size
    for row in range(len(ys)):
        y, is_found = ys[row], False
        for cell in range(len(xs)):
            if not waiting[row, cell]:
                is_found = False
                continue
            x = xs[cell]
            if not (is_found and min(_area(a, b, x, y), _area(b, c, x, y), _area(c, a, x, y)) >= 0):
                if strip_row != int(y * per_metre):
                    strip_row = int(y * per_metre)
                    _fill_strip(strip, ends, points, order, starts, strip_row)
                column = int(x * per_metre)
                first = ends[column - REACH]
                held = np.int64(ends[column + REACH + 1] - first)
                if not 3 <= held <= MOST_POINTS:
                    is_found = False
                    continue
                count = np.uint64(held + LANES - 1 & -LANES)
                if not is_found or abs(x - xs[cell - 1]) > 2 * size:
                    a = _nearest(strip, first, count, x, y)  # nearest neighbours share an edge
                    b = _nearest(strip, first, count, a[0], a[1])
                elif _area(a, b, x, y) >= 0:
                    a, b = (b, c) if _area(b, c, x, y) < 0 else (c, a)
                a, b = (a, b) if _area(a, b, x, y) >= 0 else (b, a)
                is_found = False
                for _ in range(MOST_STEPS):
                    rank = _left_of(strip, first, count, a, b)
                    if rank == NONE:
                        break
                    c = _vertex(strip, first, rank)
                    if _area(b, c, x, y) < 0:
                        a = c
                    elif _area(c, a, x, y) < 0:
                        b = c
                    else:
                        middle = (column + 0.5) * size, (strip_row + 0.5) * size
                        is_found = _is_within(a, b, c, *middle, (REACH + 0.5) * size)
                        break
                if not is_found:
                    continue
            waiting[row, cell] = False
            side = max(
                (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2,
                (b[0] - c[0]) ** 2 + (b[1] - c[1]) ** 2,
                (c[0] - a[0]) ** 2 + (c[1] - a[1]) ** 2,
            )
            if side <= longest * longest:
                of_a, of_b, of_c = _area(b, c, x, y), _area(c, a, x, y), _area(a, b, x, y)
                out[row, cell] = (of_a * a[2] + of_b * b[2] + of_c * c[2]) / (of_a + of_b + of_c)
