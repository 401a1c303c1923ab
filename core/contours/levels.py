"""The heights that contours are drawn at, and how closely they keep to them."""

from collections.abc import Sequence

import numpy as np

from ..errors import BareEarthError
from ..progress import Progress
from ..terrain.raster import RasterSource
from ..terrain.round_numbers import round_step

USUAL_LEVELS = 40  # at most, by default
MOST_LEVELS = 20_000
MOST_VERTICES = 30_000_000  # to a million cells
PROBED = 8  # one row and column in this many is enough to foresee the vertices
USUAL_NODATA = -9999, -32767, -32768, -99999, 32767, 65535
USUAL_TOLERANCE, WIDEST_TOLERANCE = 0.25, 0.45  # of the interval; from a half, lines could meet


def choose_interval(source: RasterSource, wanted: float | None, progress: Progress) -> float:
    """The wanted interval if it is workable, or else a round one that suits the relief."""
    samples, low, high, climb = [], np.inf, -np.inf, 0.0
    pieces = list(source.grid.pieces(512, source.holds))
    thinning = len(pieces) // 4 * 2 + 1
    for piece in pieces:
        cells = source.read(piece)
        if not np.isnan(least := np.fmin.reduce(cells, axis=None)):
            low, high = min(low, least), max(high, np.fmax.reduce(cells, axis=None))
            lines = cells[::PROBED], cells[:, ::PROBED].T
            climb = max(climb, PROBED * sum(np.nansum(np.abs(np.diff(each))) for each in lines))
            samples.append(np.empty(0) if wanted else cells[~np.isnan(cells)][::thinning].copy())
        progress.advance(source.grid.share_up_to(piece))
    if not samples:
        raise BareEarthError(f"{source.name} has no heights, only nodata. Choose another raster.")
    if marker := next((each for each in (low, high) if each in USUAL_NODATA or abs(each) > 1e7), 0):
        raise BareEarthError(
            f"{source.name} has the height {marker:g}, which must mean nodata. Set it as the "
            "raster's nodata value, under Layer Properties, Transparency."
        )
    interval = wanted or round_step(
        np.ptp(np.percentile(np.concatenate(samples), [1, 99])) / USUAL_LEVELS
    )
    if (high - low) / interval > MOST_LEVELS:
        raise BareEarthError(
            f"The heights of {source.name} run from {low:g} to {high:g}, which at an interval of "
            f"{interval:g} is over the limit of {MOST_LEVELS:,} levels. Choose a wider interval, "
            "or if one of those heights means nodata, set it as the raster's nodata value."
        )
    if 4 * climb / interval > MOST_VERTICES:
        raise BareEarthError(
            f"At an interval of {interval:g}, the contours of {source.name} would have over "
            f"{MOST_VERTICES:,} vertices to a million cells. Choose a wider interval."
        )
    return interval


def interval_of(heights: Sequence[float]) -> float | None:
    """Of a set of contour lines, if they are at whole multiples of one."""
    levels = np.unique(np.round(heights, 6))
    if len(levels) < 2:
        return None
    interval = float(np.round(np.median(np.diff(levels)), 6))
    is_regular = np.abs(levels / interval - np.rint(levels / interval)) < 0.01
    return interval if is_regular.mean() > 0.8 else None


def choose_tolerance(interval: float, wanted: float | None) -> float:
    if wanted is None:
        return USUAL_TOLERANCE * interval
    return min(wanted, WIDEST_TOLERANCE * interval)


def choose_spacing(
    source: RasterSource, interval: float | None, tolerance: float | None, progress: Progress
) -> tuple[float, float]:
    """The interval, and how far a line may stray in height. None asks for the usual."""
    interval = choose_interval(source, interval, progress)
    tolerance = choose_tolerance(interval, tolerance)
    progress.say(
        f"Tracing contours at an interval of {interval:g}, within {tolerance:g} of the terrain."
    )
    return interval, tolerance
