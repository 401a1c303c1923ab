"""A raster's heights at any places."""

import numpy as np

from ..terrain.raster import RasterSource

WINDOW = 1024  # cells that are read at once, each way
ON_CENTRE = 1e-6  # cells


def sample(source: RasterSource, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Bilinear between cell centres; NaN where one that counts is nodata or off the raster."""
    grid, heights = source.grid, np.full(len(x), np.nan)
    column, row = (
        np.where(np.abs(at - np.rint(at)) < ON_CENTRE, np.rint(at), at)
        for at in grid.to_cells(x, y)
    )
    on = np.flatnonzero(
        (column >= 0) & (column <= grid.columns - 1) & (row >= 0) & (row <= grid.rows - 1)
    )
    window = row[on] // WINDOW * grid.columns + column[on] // WINDOW
    order = np.argsort(window, kind="stable")
    for own in np.split(on[order], np.flatnonzero(np.diff(window[order])) + 1) if len(on) else ():
        r, c = row[own], column[own]
        top, left = int(r.min()), int(c.min())
        values = source.read(
            (slice(top, int(np.ceil(r.max())) + 1), slice(left, int(np.ceil(c.max())) + 1))
        )
        (up, down), (west, east) = (
            (np.floor(at).astype(int) - first, np.ceil(at).astype(int) - first)
            for at, first in ((r, top), (c, left))
        )
        upper, lower = (
            values[at, west] * (1 - c % 1) + values[at, east] * (c % 1) for at in (up, down)
        )
        heights[own] = upper * (1 - r % 1) + lower * (r % 1)
    return heights
