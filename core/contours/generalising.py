"""Make contours smooth and light, while each stays within a tolerance in height.

The surface is smoothed, not the lines, so they cannot cross. Vertices are then dropped where the
chord stays near the line, within the tolerance and clear of other lines of its level. With a
tolerance under half an interval, lines of different levels keep to separate bands of the ground.
"""

import numpy as np

from ..kernels import kernel
from .tracing import Crossings

SMOOTHING_SHARE = 0.7  # of the tolerance; the rest is for the chords
STRAY = 0.22  # cells between a line and its chord
LONGEST_CHORD = 16.0  # cells
DEEPEST_BEND = 7  # halvings of a segment

Place = tuple[float, float]


def smooth_within(heights: np.ndarray, tolerance: float, rounds: int) -> np.ndarray:
    framed = np.pad(heights, 1, constant_values=np.nan)
    return _smoothed(framed, heights, tolerance, rounds)[1:-1, 1:-1]


@kernel
def _smoothed(now: np.ndarray, heights: np.ndarray, tolerance: float, rounds: int) -> np.ndarray:
    """Only opposite neighbours count, in pairs, so a slope stays straight up to nodata."""
    rows, columns = heights.shape
    new, leeway = now.copy(), SMOOTHING_SHARE * tolerance
    for _ in range(rounds):
        for row in range(rows):
            above, level, below = now[row], now[row + 1], now[row + 2]
            out, true = new[row + 1], heights[row]
            for c in range(columns):
                own = level[c + 1]
                across, along = level[c] + level[c + 2], above[c + 1] + below[c + 1]
                rising, falling = above[c] + below[c + 2], above[c + 2] + below[c]
                pull = 2 * (across - 2 * own) if across == across else 0.0
                pull += 2 * (along - 2 * own) if along == along else 0.0
                pull += rising - 2 * own if rising == rising else 0.0
                pull += falling - 2 * own if falling == falling else 0.0
                out[c + 1] = min(max(own + pull / 16, true[c] - leeway), true[c] + leeway)
        now, new = new, now
    return now


@kernel
def _twisted_plane(grid: np.ndarray, x: float, y: float) -> tuple[int, int, float, float, float]:
    """The column and row of the square round a place, its slopes along both, and its twist."""
    column, row = min(int(x), grid.shape[1] - 2), min(int(y), grid.shape[0] - 2)
    east, south = (
        grid[row, column + 1] - grid[row, column],
        grid[row + 1, column] - grid[row, column],
    )
    return column, row, east, south, grid[row + 1, column + 1] - grid[row, column + 1] - south


@kernel
def _stays_within(true: np.ndarray, level: int, a: Place, b: Place, tolerance: float) -> bool:
    """Along a chord the bilinear surface is a parabola in each square, so this is exact."""
    dx, dy, start = b[0] - a[0], b[1] - a[1], 0.0
    next_x = (np.floor(a[0]) + (dx > 0) - a[0]) / dx if dx else np.inf
    next_y = (np.floor(a[1]) + (dy > 0) - a[1]) / dy if dy else np.inf
    while start < 1:
        end = min(next_x, next_y, 1.0)
        if end - start > 1e-9:
            middle = (start + end) / 2
            column, row, east, south, twist = _twisted_plane(
                true, a[0] + middle * dx, a[1] + middle * dy
            )
            x, y = a[0] - column, a[1] - row
            offset = true[row, column] - level + east * x + south * y + twist * x * y
            slope, bend = (east + twist * y) * dx + (south + twist * x) * dy, twist * dx * dy
            apex = min(max(-slope / (2 * bend), start), end) if bend else start
            for t in (start, apex, end):
                if not abs(offset + t * (slope + t * bend)) <= tolerance:
                    return False
        if next_x <= end:
            next_x += 1 / abs(dx)
        if next_y <= end:
            next_y += 1 / abs(dy)
        start = max(start, end)
    return True


@kernel
def _beside(a: Place, b: Place, x: float, y: float) -> tuple[float, float]:
    """How far along a chord a place lies, from 0 to 1, and how many cells off it."""
    dx, dy, x, y = b[0] - a[0], b[1] - a[1], x - a[0], y - a[1]
    squared = dx * dx + dy * dy
    return (x * dx + y * dy) / squared, abs(x * dy - y * dx) / np.sqrt(squared)


@kernel
def _is_clear(
    found: Crossings, xy: np.ndarray, shape: tuple[int, int], marks: np.ndarray, a: int, b: int
) -> bool:
    """Whether no other node of the level is in the way. `marks` are as in `_keep`."""
    rows, columns = shape
    start, end, level = (xy[a, 0], xy[a, 1]), (xy[b, 0], xy[b, 1]), found.level[a]
    strides = int(max(abs(end[0] - start[0]), abs(end[1] - start[1]))) + 1
    for stride in range(strides + 1):
        x = int(start[0] + (end[0] - start[0]) * stride / strides)
        y = int(start[1] + (end[1] - start[1]) * stride / strides)
        for row in range(max(y - 1, 0), min(y + 3, rows)):
            at = 2 * row * columns
            for edge in range(at + 2 * max(x - 1, 0), at + 2 * min(x + 3, columns)):
                first = found.first[edge]
                if first == found.first[edge + 1]:
                    continue
                node = first + level - found.level[first]
                if first <= node < found.first[edge + 1] and marks[node] and node not in (a, b):
                    along, off = _beside(start, end, xy[node, 0], xy[node, 1])
                    # A bent segment may reach anywhere in its square.
                    if 0 <= along <= 1 and off <= STRAY + 1.5 * (marks[node] - 1):
                        return False
    return True


@kernel
def _farthest_straight(xy: np.ndarray, line: np.ndarray, start: int, last: int) -> int:
    """The last place on the line up to which it stays near its chord from `start`."""
    a = xy[line[start], 0], xy[line[start], 1]
    for end in range(start + 2, last + 1):
        b = xy[line[end], 0], xy[line[end], 1]
        if (b[0] - a[0]) ** 2 + (b[1] - a[1]) ** 2 > LONGEST_CHORD**2:
            return end - 1
        for node in line[start + 1 : end]:
            along, off = _beside(a, b, xy[node, 0], xy[node, 1])
            if not (0 <= along <= 1 and off <= STRAY):
                return end - 1
    return last


@kernel
def _keep(
    found: Crossings,
    xy: np.ndarray,
    true: np.ndarray,
    nodes: np.ndarray,
    starts: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """For each node: 0 if it is dropped, 2 if the segment after it must be bent, or else 1."""
    marks, (rows, columns) = np.ones(len(xy), np.uint8), true.shape
    for a in range(len(xy)):
        b = found.after[a]
        if b >= 0:
            ends = (xy[a, 0], xy[a, 1]), (xy[b, 0], xy[b, 1])
            marks[a] += not _stays_within(true, found.level[a], *ends, tolerance)
    before = marks.copy()
    for number in range(len(starts) - 1):
        line, start = nodes[starts[number] : starts[number + 1]], 0
        most = max(len(line) // 4, 1) if line[0] == line[-1] else len(line)  # a ring keeps its area
        while start < len(line) - 1:
            a, end = (
                line[start],
                _farthest_straight(xy, line, start, min(start + most, len(line) - 1)),
            )
            while end > start + 1:
                b = line[end]
                p, q = (xy[a, 0], xy[a, 1]), (xy[b, 0], xy[b, 1])
                on_rim = (p[0] == q[0] and p[0] in (0, columns - 1)) or (
                    p[1] == q[1] and p[1] in (0, rows - 1)
                )  # where the next piece could lay the same chord
                if not on_rim and _stays_within(true, found.level[a], p, q, tolerance):
                    for node in line[start + 1 : end]:
                        marks[node] = 0
                    if _is_clear(found, xy, (rows, columns), marks, a, b):
                        marks[a] = 1
                        break
                    for node in line[start + 1 : end]:
                        marks[node] = before[node]
                end -= 1 + (end - start) // 5
            start = end
    return marks


@kernel
def _bend(
    smooth: np.ndarray, true: np.ndarray, level: int, a: Place, b: Place, tolerance: float
) -> list[Place]:
    """The places between two nodes of one square that keep the line within the tolerance."""
    column, row, east, south, twist = _twisted_plane(smooth, (a[0] + b[0]) / 2, (a[1] + b[1]) / 2)
    rise, places, waiting = level - smooth[row, column], [a], [(b, 0)]
    while waiting:
        (end, depth), start = waiting.pop(), places[-1]
        if depth == DEEPEST_BEND or _stays_within(true, level, start, end, tolerance):
            places.append(end)
            continue
        x, y = (start[0] + end[0]) / 2 - column, (start[1] + end[1]) / 2 - row
        # Just short of the curve, since two curves of a level can meet at a saddle.
        if abs(end[0] - start[0]) > abs(end[1] - start[1]):
            y += 0.9999 * ((rise - east * x) / (south + twist * x) - y)
        else:
            x += 0.9999 * ((rise - south * y) / (east + twist * y) - x)
        if not (0 <= x <= 1 and 0 <= y <= 1):
            places.append(end)
            continue
        waiting.append((end, depth + 1))
        waiting.append(((column + x, row + y), depth + 1))
    return places[1:-1]


@kernel
def generalise(
    found: Crossings,
    nodes: np.ndarray,
    starts: np.ndarray,
    smooth: np.ndarray,
    true: np.ndarray,
    corner: tuple[int, int],
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The lines of `order_lines` as (column, row), and where each starts."""
    xy = np.column_stack((found.x - corner[0], found.y - corner[1]))
    marks = _keep(found, xy, true, nodes, starts, tolerance)
    places, new_starts = [(0.0, 0.0)][:0], np.zeros_like(starts)
    for number in range(len(starts) - 1):
        for at in range(starts[number], starts[number + 1]):
            a = nodes[at]
            if marks[a]:
                places.append((found.x[a], found.y[a]))
            if marks[a] == 2 and at + 1 < starts[number + 1]:
                b = nodes[at + 1]
                ends = (xy[a, 0], xy[a, 1]), (xy[b, 0], xy[b, 1])
                for x, y in _bend(smooth, true, found.level[a], *ends, tolerance):
                    places.append((x + corner[0], y + corner[1]))
        new_starts[number + 1] = len(places)
    out = np.empty((len(places), 2))
    for at, (x, y) in enumerate(places):
        out[at, 0], out[at, 1] = x, y
    return out, new_starts
