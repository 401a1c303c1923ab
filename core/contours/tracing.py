"""Marching squares for all levels at once.

Heights are in intervals, so the levels are the whole numbers. Places are (column, row). Lines
follow the bilinear surface through a saddle, which contourpy's do not. Only so can a line be kept
within a stated height of that surface.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import kernel

END = -1


class Crossings(NamedTuple):
    """Where the levels cross the edges between cell centres: the nodes of the lines.

    Edge 2 * (row * columns + column) runs along its row, and the next one down its column.
    """

    first: np.ndarray  # by edge: its first node; and then the number of nodes
    x: np.ndarray
    y: np.ndarray
    level: np.ndarray
    after: np.ndarray  # the next node, with high ground on the left; or END


@kernel
def _crossings(steps: np.ndarray, left: int, top: int) -> tuple[np.ndarray, ...]:
    rows, columns = steps.shape
    first = np.zeros(2 * rows * columns + 1, np.int64)
    for row in range(rows):
        for column in range(columns):
            for down in range(2):
                edge, count = 2 * (row * columns + column) + down, 0
                if row + down < rows and column + 1 - down < columns:
                    a, b = steps[row, column], steps[row + down, column + 1 - down]
                    if np.isfinite(a + b):
                        count = int(abs(np.floor(a) - np.floor(b)))
                first[edge + 1] = first[edge] + count
    x, y, level = np.empty(first[-1]), np.empty(first[-1]), np.empty(first[-1], np.int64)
    for edge in range(len(first) - 1):
        for node in range(first[edge], first[edge + 1]):
            row, column, down = edge // 2 // columns, edge // 2 % columns, edge % 2
            a, b = steps[row, column], steps[row + down, column + 1 - down]
            level[node] = np.floor(min(a, b)) + 1 + node - first[edge]
            share = (level[node] - a) / (b - a)
            # In the whole raster's places, so that two pieces agree to the last bit.
            x[node], y[node] = left + column + share * (1 - down), top + row + share * down
    return first, x, y, level


@kernel
def _link(steps: np.ndarray, first: np.ndarray, level: np.ndarray) -> np.ndarray:
    rows, columns = steps.shape
    after = np.full(len(level), END, np.int64)
    for row in range(rows - 1):
        for column in range(columns - 1):
            at = 2 * (row * columns + column)
            edges = at, at + 3, at + 2 * columns, at + 1  # edge k leads from corner k to the next
            a, b = steps[row, column], steps[row, column + 1]
            c, d = steps[row + 1, column + 1], steps[row + 1, column]
            if not np.isfinite(a + b + c + d):
                continue
            corners = a, b, c, d
            for side in range(4):
                if corners[side] < corners[(side + 1) % 4]:
                    continue
                for node in range(first[edges[side]], first[edges[side] + 1]):
                    height = level[node]
                    beyond, before = corners[(side + 2) % 4], corners[(side + 3) % 4]
                    turn = 1 if beyond > height else (2 if before > height else 3)
                    if turn == 1 and before < height:  # a saddle
                        cross = (a - height) * (c - height) - (b - height) * (d - height)
                        turn = 1 if cross * (a + c - b - d) >= 0 else 3
                    onward = first[edges[(side + turn) % 4]]
                    after[node] = onward + height - level[onward]
    return after


def find_crossings(steps: np.ndarray, left: int, top: int) -> Crossings:
    """Of a piece whose first cell is at `left`, `top`. No height may be exactly at a level."""
    first, x, y, level = _crossings(steps, left, top)
    return Crossings(first, x, y, level, _link(steps, first, level))


@kernel
def order_lines(after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes line by line, and where each line starts. A ring repeats its first node."""
    is_start, is_done = after != END, after == END
    for node in after:
        if node != END:
            is_start[node] = False
    nodes, starts, count = np.empty(2 * len(after), np.int64), [0], 0
    for rings in (False, True):
        for start in range(len(after)):
            if not is_done[start] and (rings or is_start[start]):
                node = start
                while not is_done[node]:
                    nodes[count], is_done[node] = node, True
                    node, count = after[node], count + 1
                nodes[count], count = node, count + 1
                starts.append(count)
    return nodes[:count], np.array(starts)
