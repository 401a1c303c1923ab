"""Breaklines and water, as changes to the ground points.

A line becomes a row of points so close together, with so little beside them, that every Delaunay
triangulation has it as edges. A shoreline is such a line with no points inside.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..cloud.units import Units
from ..errors import BareEarthError
from ..survey.places import OUTSIDE, Places
from .ground_index import GroundIndex
from .tin import tin_heights

SPACING = 0.2  # metres
FARTHEST_OFF = 15.0  # metres between a line and the ground, in the median, for its Z to be heights
SHORE_PERCENTILE = 5  # water lies at the low end of its bank
MOST_LENGTH = 10_000_000  # metres


def along_lines(lines: np.ndarray, spacing: float) -> np.ndarray:
    """(n, 3): the lines' vertices, and points between them at most `spacing` apart."""
    xyz, line = shapely.get_coordinates(lines, include_z=True, return_index=True)
    step = np.diff(xyz, axis=0, append=xyz[-1:]) * (np.diff(line, append=-1) == 0)[:, None]
    parts = np.maximum(np.ceil(np.hypot(*step.T[:2]) / spacing), 1).astype(int)
    own = np.repeat(np.arange(len(xyz)), parts)
    share = (np.arange(len(own)) - (parts.cumsum() - parts)[own]) / parts[own]
    return xyz[own] + step[own] * share[:, None]


@dataclass(frozen=True)
class GroundEdits:
    added: np.ndarray  # (n, 3) metres
    water: Places
    near: KDTree

    def keeps(self, xyz: np.ndarray) -> np.ndarray:
        is_clear = np.isinf(self.near.query(xyz[:, :2], distance_upper_bound=SPACING)[0])
        return is_clear & (self.water.at(xyz[:, 0], xyz[:, 1]) == OUTSIDE)


@dataclass(frozen=True)
class Constraints:
    """As WKB on the cloud's map, with any Z in the unit of its heights."""

    lines_name: str = ""
    breaklines: Sequence[bytes] = ()
    water: Sequence[bytes] = ()

    def edits(self, ground: GroundIndex, units: Units) -> GroundEdits:
        scale = 1 / units.from_metres(np.ones(3))
        box = shapely.box(*ground.corners.ravel())

        def within_survey(wkbs: Sequence[bytes], dimensions: int) -> np.ndarray:
            drawn = shapely.force_3d(shapely.from_wkb(list(wkbs)), 0)
            drawn = shapely.make_valid(
                shapely.transform(drawn, lambda xyz: xyz * scale, include_z=True)
            )
            parts = shapely.get_parts(shapely.get_parts(shapely.intersection(drawn, box)))
            return parts[(shapely.get_dimensions(parts) == dimensions) & ~shapely.is_empty(parts)]

        lines, lakes = within_survey(self.breaklines, 1), within_survey(self.water, 2)
        if shapely.length(lines).sum() + shapely.length(lakes).sum() > MOST_LENGTH:
            raise BareEarthError(
                f"The breaklines and shores are over {MOST_LENGTH // 1000:,} km long. "
                "Clip the cloud, and make the terrain in parts."
            )
        water, points = Places(shapely.to_wkb(lakes), 1), along_lines(lines, SPACING)
        if _median_off(points, ground) > FARTHEST_OFF:
            raise BareEarthError(
                f"The Z values of {self.lines_name} lie far from the ground. Breaklines must be "
                f"3D lines with heights in the cloud's unit ({units.vertical.name})."
            )
        dry = points[water.at(points[:, 0], points[:, 1]) == OUTSIDE]
        added = np.vstack([dry, *(_shore(lake, ground) for lake in lakes)])
        return GroundEdits(added, water, KDTree(added[:, :2]))


def _ground_under(points: np.ndarray, ground: GroundIndex) -> np.ndarray:
    return tin_heights(ground, points[:, 0].copy(), points[:, 1].copy())


def _median_off(points: np.ndarray, ground: GroundIndex) -> float:
    off = np.abs(points[:, 2] - _ground_under(points, ground))
    return float(np.nanmedian(off)) if np.isfinite(off).any() else 0.0


def _shore(lake: shapely.Polygon, ground: GroundIndex) -> np.ndarray:
    """At its own Z, which lets a river slope, or else level with the low end of its bank."""
    points = along_lines(shapely.get_rings(lake), SPACING)
    if points[:, 2].any() and _median_off(points, ground) <= FARTHEST_OFF:
        return points
    bank = _ground_under(points, ground)
    if not np.isfinite(bank).any():
        return points[:0]
    points[:, 2] = np.nanpercentile(bank, SHORE_PERCENTILE)
    return points
