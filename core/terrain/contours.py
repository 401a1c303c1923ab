"""Contours of a raster, traced piece by piece and joined into whole lines."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from contourpy import contour_generator

from ..errors import BareEarthError
from ..progress import Progress
from .raster import Piece, RasterSource
from .round_numbers import round_step

PIECE = 256  # cells; a level is traced only in the pieces that it passes through
USUAL_LEVELS = 40  # at most, by default
MOST_LEVELS = 20_000
INDEX_EVERY = 5
# A cell exactly at a level is moved off it by this share of the interval, so that no line
# runs through a cell centre, where several could meet.
OFF_LEVEL = 1e-6


@dataclass(frozen=True)
class Contour:
    height: float
    is_index: bool
    xy: np.ndarray  # (n, 2) on the map; a ring ends where it starts


def choose_interval(source: RasterSource, wanted: float | None, progress: Progress) -> float:
    """The wanted interval if it is workable, or else a round one that suits the relief."""
    samples, low, high = [], np.inf, -np.inf
    thinning = source.grid.rows * source.grid.columns // 1_000_000 * 2 + 1
    for piece in source.grid.pieces(4 * PIECE):
        heights = source.read(piece)
        heights = heights[np.isfinite(heights)]
        if len(heights):
            samples.append(heights[::thinning].copy())
            low, high = min(low, heights.min()), max(high, heights.max())
        progress.advance(source.grid.share_up_to(piece))
    if not samples:
        raise BareEarthError(f"{source.name} has no heights, only nodata. Choose another raster.")
    relief = np.ptp(np.percentile(np.concatenate(samples), [1, 99]))
    interval = wanted or round_step(relief / USUAL_LEVELS)
    if (high - low) / interval > MOST_LEVELS:
        raise BareEarthError(
            f"The heights of {source.name} run from {low:g} to {high:g}, which at an interval of "
            f"{interval:g} is over the limit of {MOST_LEVELS:,} levels. Choose a wider interval, "
            "or if one of those heights means nodata, set it as the raster's nodata value."
        )
    return interval


Tip = tuple[int, float, float]  # level, column, row


class _Joiner:
    """Joins lines end to start. All have high ground on one side, so none needs turning."""

    def __init__(self) -> None:
        self._by_start: dict[Tip, deque[np.ndarray]] = {}
        self._by_end: dict[Tip, deque[np.ndarray]] = {}

    @staticmethod
    def _tips(level: int, parts: deque[np.ndarray]) -> tuple[Tip, Tip]:
        first, last = parts[0][0].tolist(), parts[-1][-1].tolist()
        return (level, first[0], first[1]), (level, last[0], last[1])

    def add(self, level: int, line: np.ndarray) -> np.ndarray | None:
        """The ring that this line closes, if it does."""
        parts = deque([line])
        start, end = self._tips(level, parts)
        if before := self._by_end.pop(start, None):
            del self._by_start[self._tips(level, before)[0]]
            before.append(line[1:])
            parts = before
        if after := self._by_start.pop(end, None):
            del self._by_end[self._tips(level, after)[1]]
            after[0] = after[0][1:]
            if len(after) > len(parts):
                after.extendleft(reversed(parts))
                parts = after
            else:
                parts.extend(after)
        start, end = self._tips(level, parts)
        if start == end:
            return np.concatenate(parts)
        self._by_start[start] = self._by_end[end] = parts
        return None

    def release(self, but_on_row: float) -> Iterator[tuple[int, np.ndarray]]:
        """The open lines that can grow no more, having no tip on the row where tracing goes on."""
        for start, parts in list(self._by_start.items()):
            end = self._tips(start[0], parts)[1]
            if but_on_row not in (start[2], end[2]):
                del self._by_start[start], self._by_end[end]
                yield start[0], np.concatenate(parts)


def _trace(steps: np.ndarray, piece: Piece) -> Iterator[tuple[int, np.ndarray]]:
    """Each line of a piece whose heights are in intervals, as (column, row) in the whole raster."""
    known = steps[np.isfinite(steps)]
    if not len(known):
        return
    level = np.rint(steps)
    steps = np.where(np.abs(steps - level) < OFF_LEVEL, level + OFF_LEVEL, steps)
    tracer = contour_generator(z=steps, corner_mask=True, line_type="Separate")
    origin = np.array([piece[1].start, piece[0].start])
    for number in range(int(np.ceil(known.min())), int(known.max() + 1) + 1):
        for line in tracer.lines(number):
            yield number, line + origin


def trace_contours(source: RasterSource, interval: float, progress: Progress) -> Iterator[Contour]:
    grid, joiner = source.grid, _Joiner()

    def contour(level: int, line: np.ndarray) -> Contour:
        xy = np.column_stack(grid.to_map(line[:, 0], line[:, 1]))
        return Contour(round(level * interval, 9), level % INDEX_EVERY == 0, xy)

    for piece in grid.pieces(PIECE, overlap=1):
        for level, line in _trace(source.read(piece) / interval, piece):
            progress.check()
            # Two pieces reach a shared point by different sums. Rounding makes them agree.
            line[[0, -1]] = np.round(line[[0, -1]], 9)
            if (ring := joiner.add(level, line)) is not None:
                yield contour(level, ring)
        rows, columns = piece
        if columns.stop == grid.columns:
            seam = rows.stop - 1 if rows.stop < grid.rows else -1
            yield from (contour(*ended) for ended in joiner.release(seam))
        progress.advance(grid.share_up_to(piece))
