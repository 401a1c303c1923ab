"""The highest cell of each summit and the lowest of each hollow that a contour goes round."""

from dataclasses import dataclass

import numpy as np
import shapely

from ..terrain.raster import RasterSource
from .lines import Contour

BATCH = 1000
NARROWEST, WIDEST = 16, 512  # cells across a ring; a narrower one is a boulder or a pit


@dataclass(frozen=True)
class Spot:
    x: float
    y: float
    height: float
    kind: str  # summit or hollow


def _spot_inside(ring: Contour, source: RasterSource, least: float) -> Spot | None:
    rows, columns = window = ring.window
    heights, outline = (
        source.read(window),
        shapely.Polygon(ring.cells - [columns.start, rows.start]),
    )
    shapely.prepare(outline)
    rise = ring.encloses * (heights - ring.height)
    row, column = np.nonzero(rise >= least)
    order = np.argsort(-rise[row, column], kind="stable")
    for start in range(0, len(order), BATCH):  # the first inside is usually among the very first
        batch = order[start : start + BATCH]
        if (is_inside := shapely.contains_xy(outline, column[batch], row[batch])).any():
            at = batch[is_inside.argmax()]
            x, y = source.grid.to_map(column[at] + columns.start, row[at] + rows.start)
            return Spot(
                float(x),
                float(y),
                float(heights[row[at], column[at]]),
                "summit" if ring.encloses > 0 else "hollow",
            )
    return None


class SpotHeights:
    """The rings round one summit all lead to the same cell, which is kept once."""

    def __init__(self, source: RasterSource, interval: float) -> None:
        self._source, self._least = source, interval / 2  # less relief is only a ripple
        self.found: dict[Spot, None] = {}

    def look_inside(self, line: Contour) -> None:
        is_hill = line.encloses and NARROWEST <= np.ptp(line.cells, axis=0).max() <= WIDEST
        if is_hill and (spot := _spot_inside(line, self._source, self._least)):
            self.found[spot] = None
