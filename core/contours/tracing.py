"""Marching squares for all levels at once.

Heights are in intervals, so the levels are the whole numbers. Places are (column, row). Lines
follow the bilinear surface through a saddle, which contourpy's do not. Only so can a line be kept
within a stated height of that surface.

This is plain numpy, since loading numba would take longer than tracing most rasters.
"""

from typing import NamedTuple

import numpy as np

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


def _counts(steps: np.ndarray) -> np.ndarray:
    """How many levels cross each edge."""
    band, counts = np.floor(steps), np.zeros((*steps.shape, 2), np.int32)
    for down, rise in enumerate((band[:, 1:] - band[:, :-1], band[1:] - band[:-1])):
        counts[: rise.shape[0], : rise.shape[1], down] = np.fmax(np.abs(rise), 0)
    return counts.ravel()


def _link(
    steps: np.ndarray, first: np.ndarray, level: np.ndarray, cell: np.ndarray, side: np.ndarray
) -> np.ndarray:
    """Each node enters the square of a `cell`, by the `side` from its corner of that number."""
    (rows, columns), heights = steps.shape, steps.ravel()
    after = np.full(len(level), END)
    node = np.flatnonzero((cell >= 0) & (cell < (rows - 1) * columns) & ((cell + 1) % columns > 0))
    cell, side, height = cell[node], side[node], level[node]
    corners = np.tile([0, 1, columns + 1, columns], 2)
    high, low, beyond, before = (heights[cell + corners[k:][side]] - height for k in range(4))
    is_cut_off = (before < 0) & (high * beyond < low * before)  # by a saddle
    turn = np.where(beyond > 0, 1 + 2 * is_cut_off, 2 + (before < 0))
    onward = first[2 * cell + np.tile([0, 3, 2 * columns, 1], 2)[side + turn]]
    onward = onward + height - level.take(onward, mode="clip")
    after[node] = np.where(np.isnan(beyond + before), END, onward)
    return after


def find_crossings(steps: np.ndarray, left: int, top: int) -> Crossings:
    """Of a piece whose first cell is at `left`, `top`. No height may be exactly at a level."""
    counts, columns, heights = _counts(steps), steps.shape[1], steps.ravel()
    first, crossed = np.zeros(len(counts) + 1, np.int32), np.flatnonzero(counts > 0)
    np.cumsum(counts, out=first[1:])
    edge = np.repeat(crossed, counts[crossed])
    cell, down = edge >> 1, edge & 1
    a, b = heights[cell], heights[cell + 1 + (columns - 1) * down]
    level = np.floor(np.minimum(a, b)).astype(np.int64) + 1 + np.arange(len(edge)) - first[edge]
    share, (row, column) = (level - a) / (b - a), np.divmod(cell, columns)
    # In the whole raster's places, so that two pieces agree to the last bit.
    x, y = left + column + share * (1 - down), top + row + share * down
    side = np.where(a > b, down, 2 + down)
    entered = cell - np.array([0, 1, columns, 0])[side]
    return Crossings(first, x, y, level, _link(steps, first, level, entered, side))


def order_lines(after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes line by line, and where each line starts. A ring repeats its first node."""
    own = np.arange(count := len(after))
    back = np.append(own, END)
    back[after] = own
    back, stride = back[:count], 1
    # The upper half names the best first node seen so far, and the lower says how far back it is.
    # Each round looks twice as far. An open line's own start beats any other node.
    place = (own + count * (back != own)) << 32
    while ((farther := place[back] + stride) < place).any():
        place, back, stride = np.minimum(place, farther), back[back], 2 * stride
    head = (place >> 32) % max(count, 1)
    sizes = np.bincount(head, minlength=count)
    heads = np.flatnonzero(sizes > 1)
    is_ring = place[heads] >> 32 >= count
    starts = np.r_[0, (sizes[heads] + is_ring).cumsum()]
    # A node that is linked to none goes to a spare place at the end.
    nodes, start_of = np.empty(starts[-1] + 1, np.int64), np.full(count, starts[-1])
    start_of[heads] = starts[:-1]
    nodes[start_of[head] + (place & 2**32 - 1)] = own
    nodes[starts[1:][is_ring] - 1] = heads[is_ring]
    return nodes[:-1], starts
