"""Contours of a raster, traced piece by piece and joined into whole lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from ..progress import Progress
from ..survey.executor import Executor
from ..terrain.raster import Piece, RasterSource, part_of
from .generalising import SMOOTHING_ROUNDS, generalise, smooth_within
from .joining import Joiner
from .tracing import find_crossings, order_lines

PIECE = 256  # cells
INDEX_EVERY = 5
# A cell exactly at a level is moved off it by this share of the interval, so that no line
# runs through a cell centre, where several could meet.
OFF_LEVEL = 1e-6
WIDEST_SPECK, WIDEST_TRIFLE = 24, 1024  # cells
SHORTEST_STRETCH = 8  # cells; a shorter run over filled ground is not worth a dash


@dataclass(frozen=True)
class Contour:
    height: float
    is_index: bool
    cells: np.ndarray  # (n, 2) column and row
    xy: np.ndarray  # on the map, with high ground on the left; a ring ends where it starts
    encloses: int  # 1 for a ring round higher ground, -1 round lower ground, 0 for an open line
    unseen: np.ndarray  # (k, 2): from and to what share of its length it runs over filled ground

    @property
    def is_approximate(self) -> bool:
        return bool(np.diff(self.unseen).sum() > 0.5)


def window_round(cells: np.ndarray) -> Piece:
    (left, top), (right, bottom) = cells.min(axis=0).tolist(), np.ceil(cells.max(axis=0)).tolist()
    return slice(int(top), int(bottom) + 1), slice(int(left), int(right) + 1)


def _lines(
    steps: np.ndarray, seen: Piece, piece: Piece, tolerance: float, measured: np.ndarray | None
) -> list[tuple[int, np.ndarray]]:
    """Each line of a piece with its level, as rows of column, row and 1 over filled ground.

    `steps` are the heights of `seen` in intervals, and the tolerance is in intervals too.
    """
    (top, left), own = (span.start for span in piece), part_of(piece, seen)
    true = np.ascontiguousarray(steps[own])
    if not np.isfinite(true).any():
        return []
    smooth = smooth_within(steps, tolerance)[own] if tolerance else true
    level = np.rint(smooth)
    smooth = np.where((np.abs(smooth - level) < OFF_LEVEL), level + OFF_LEVEL, smooth)
    smooth[np.isnan(true)] = np.nan
    found = find_crossings(smooth, left, top)
    nodes, starts = order_lines(found.after)
    levels = found.level[nodes[starts[:-1]]].tolist()
    if tolerance:
        cells, starts = generalise(found, nodes, starts, smooth, true, (left, top), tolerance)
    else:
        cells = np.column_stack([found.x[nodes], found.y[nodes]])
    column, row = (np.rint(cells).astype(int) - [left, top]).T
    is_filled = np.zeros(len(cells)) if measured is None else measured[row, column] == 0
    rows = np.column_stack([cells, is_filled])
    return [
        (level, rows[a:b].copy()) for level, (a, b) in zip(levels, pairwise(starts), strict=True)
    ]


def _unseen(line: np.ndarray) -> np.ndarray:
    if not line[:, 2].any():
        return np.empty((0, 2))
    along = np.r_[0, np.hypot(*np.diff(line[:, :2], axis=0).T).cumsum()]
    halfway = np.r_[0, (along[:-1] + along[1:]) / 2, along[-1]]
    spans = halfway[np.flatnonzero(np.diff(np.r_[0, line[:, 2], 0]))].reshape(-1, 2)
    return spans[np.diff(spans)[:, 0] >= min(SHORTEST_STRETCH, along[-1] / 2)] / along[-1]


def _is_trifling(ring: Contour, source: RasterSource, tolerance: float) -> bool:
    """Whether all the ground in a ring is within the tolerance of its height."""
    rows, columns = window_round(ring.cells)
    width, middle = np.ptp(ring.cells, axis=0).max(), (rows.start + rows.stop) // 2
    if width > WIDEST_TRIFLE:
        return False
    # One row is enough to show that most large rings matter.
    for part in (slice(middle, middle + 1), rows)[int(width <= WIDEST_SPECK) :]:
        rise = ring.encloses * (source.read((part, columns)) - ring.height)
        if (rise >= tolerance).any():
            return False
    if width <= WIDEST_SPECK:
        return True
    row, column = np.nonzero(rise <= -tolerance)  # such as an island in a lake
    outline = shapely.Polygon(ring.cells - [columns.start, rows.start])
    shapely.prepare(outline)
    return not shapely.contains_xy(outline, column, row).any()


def trace_contours(
    source: RasterSource,
    interval: float,
    tolerance: float,
    executor: Executor,
    progress: Progress,
    mask: RasterSource | None = None,
) -> Iterator[Contour]:
    """No line strays from its height by over `tolerance`, and zero gives the exact contours.

    `mask` has the source's grid, and is zero where the ground was filled.
    """
    grid, joiner = source.grid, Joiner()
    _, x_across, x_down, _, y_across, y_down = grid.transform
    way = 1 if x_across * y_down > x_down * y_across else -1  # most rasters mirror the map

    def contour(level: int, line: np.ndarray, encloses: int = 0) -> Contour:
        line, height = line[::way], round(level * interval, 9)
        xy = np.column_stack(grid.to_map(line[:, 0], line[:, 1]))
        return Contour(height, level % INDEX_EVERY == 0, line[:, :2], xy, encloses, _unseen(line))

    def read(piece: Piece) -> tuple:
        seen = grid.widened(piece, SMOOTHING_ROUNDS)
        measured = mask.read(piece) if mask else None
        return source.read(seen) / interval, seen, piece, tolerance / interval, measured

    # Read on this thread, as GDAL needs.
    tasks, seam = map(read, grid.pieces(PIECE, source.holds, overlap=1)), 0
    for piece, lines in executor.map(lambda task: (task[2], _lines(*task)), tasks):
        if piece[0].start > seam:
            seam = piece[0].start
            yield from (contour(*ended) for ended in joiner.release(seam))
        for level, line in lines:
            progress.check()
            if (ring := joiner.add(level, line)) is not None:
                x, y = (ring[:, :2] - ring[0, :2]).T
                closed = contour(level, ring, 1 if x[:-1] @ y[1:] > y[:-1] @ x[1:] else -1)
                if not (tolerance and _is_trifling(closed, source, tolerance)):
                    yield closed
        progress.advance(grid.share_up_to(piece))
    yield from (contour(*ended) for ended in joiner.release(-1))
