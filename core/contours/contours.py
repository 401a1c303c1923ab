"""Contours of a raster, traced piece by piece and joined into whole lines."""

from collections.abc import Iterator

import numpy as np

from ..progress import Progress
from ..survey.executor import Executor
from ..terrain.raster import Piece, RasterSource, part_of
from .joining import Joiner
from .lines import Contour, Traced, contours_of
from .tracing import find_crossings, order_lines

PIECE = 256  # cells
SMOOTHING_ROUNDS = 12  # each reaches one cell farther
# A cell exactly at a level is moved off it by this share of the interval, so that no line
# runs through a cell centre, where several could meet.
OFF_LEVEL = 1e-6
WIDEST_SPECK, WIDEST_TRIFLE = 24, 1024  # cells


def _lines(
    steps: np.ndarray, seen: Piece, piece: Piece, tolerance: float, measured: np.ndarray | None
) -> Traced:
    """`steps` are the heights of `seen` in intervals, and the tolerance is in intervals too."""
    (top, left), own = (span.start for span in piece), part_of(piece, seen)
    true = smooth = np.ascontiguousarray(steps[own])
    if np.isnan(true).all():
        return Traced.of([])
    if tolerance:
        from . import generalising  # exact contours do without numba

        smooth = generalising.smooth_within(steps, tolerance, SMOOTHING_ROUNDS)[own].copy()
        smooth[np.isnan(true)] = np.nan
    level = np.rint(smooth)
    is_level = np.abs(smooth - level) < OFF_LEVEL
    smooth[is_level] = level[is_level] + OFF_LEVEL
    found = find_crossings(smooth, left, top)
    nodes, starts = order_lines(found.after)
    levels = found.level[nodes[starts[:-1]]]
    if tolerance:
        corner = left, top
        cells, starts = generalising.generalise(
            found, nodes, starts, smooth, true, corner, tolerance
        )
        x, y = cells.T
    else:
        x, y = found.x[nodes], found.y[nodes]
    is_filled = np.zeros(len(x))
    if measured is not None:
        is_filled = measured[np.rint(y).astype(int) - top, np.rint(x).astype(int) - left] == 0
    return Traced(levels, np.column_stack([x, y, is_filled]), starts)


def _is_trifling(ring: Contour, source: RasterSource, tolerance: float) -> bool:
    """Whether all the ground in a ring is within the tolerance of its height."""
    import shapely

    rows, columns = ring.window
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

    def read(piece: Piece) -> tuple:
        seen = grid.widened(piece, SMOOTHING_ROUNDS if tolerance else 0)
        measured = mask.read(piece) if mask else None
        return source.read(seen) / interval, seen, piece, tolerance / interval, measured

    def trace(task: tuple) -> tuple[Piece, list[Contour], list[tuple[int, np.ndarray]]]:
        is_ring = (traced := _lines(*task)).are_rings()
        rings = contours_of(traced.only(is_ring), grid, interval)
        return task[2], rings, traced.only(~is_ring).each()

    def finished(lines: list[tuple[int, np.ndarray]]) -> list[Contour]:
        return contours_of(Traced.of(lines), grid, interval)

    # Read on this thread, as GDAL needs.
    tasks, seam = map(read, grid.pieces(PIECE, source.holds, overlap=1)), 0
    for piece, rings, parts in executor.map(trace, tasks):
        if piece[0].start > seam:
            seam = piece[0].start
            yield from finished(list(joiner.release(seam)))
        joined = ((level, joiner.add(level, part)) for level, part in parts)
        for ring in rings + finished([(level, ring) for level, ring in joined if ring is not None]):
            progress.check()
            if not (tolerance and _is_trifling(ring, source, tolerance)):
                yield ring
        progress.advance(grid.share_up_to(piece))
    yield from finished(list(joiner.release(-1)))
