"""Polygons that a user drew, in the engine's metres."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..digests import digest

OUTSIDE = -1


class Places:
    def __init__(self, wkbs: Sequence[bytes], metres_per_unit: float) -> None:
        """The polygons are on the cloud's map."""
        drawn = shapely.transform(shapely.from_wkb(list(wkbs)), lambda xy: xy * metres_per_unit)
        self._polygons = shapely.make_valid(drawn)
        self._tree, self._areas = shapely.STRtree(self._polygons), shapely.area(self._polygons)

    def __repr__(self) -> str:
        return f"Places({digest(shapely.to_wkb(self._polygons).tolist())})"

    def reach_into(self, box: Sequence[float]) -> bool:
        """Or might: only their own boxes are compared with it."""
        return bool(len(self._tree.query(shapely.box(*box))))

    def corners(self) -> np.ndarray:
        """The least and greatest x and y."""
        return shapely.total_bounds(self._polygons).reshape(2, 2)

    def at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The number of the smallest polygon round each point, or OUTSIDE."""
        found = np.full(len(x), OUTSIDE, np.int32)
        if not len(x):
            return found
        near = self._tree.query(shapely.box(x.min(), y.min(), x.max(), y.max()))
        for number in near[np.lexsort((near, -self._areas[near]))]:
            west, south, east, north = self._polygons[number].bounds
            boxed = np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
            # A copy, because testing prepares a geometry, and threads must not share that.
            polygon = shapely.from_wkb(self._polygons[number].wkb)
            shapely.prepare(polygon)
            found[boxed[shapely.intersects_xy(polygon, x[boxed], y[boxed])]] = number
        return found
