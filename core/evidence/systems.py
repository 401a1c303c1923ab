"""Carry places and heights from one coordinate system to another."""

from dataclasses import dataclass

import numpy as np
from pyproj import CRS, Transformer
from pyproj.crs import CompoundCRS
from pyproj.exceptions import ProjError

from ..cloud.own_thread import on_own_thread
from ..cloud.units import FOOT, METRE, US_FOOT, Unit, in_unit, unbound, unit_of
from ..errors import BareEarthError
from ..terrain.raster import RasterGrid

UNIT_NAMES = {
    **dict.fromkeys(("m", "metre", "meter", "metres", "meters"), METRE),
    **dict.fromkeys(("ft", "foot", "feet", "international foot"), FOOT),
    **dict.fromkeys(("us survey foot", "us-ft", "ftus", "foot_us", "us survey feet"), US_FOOT),
    **dict.fromkeys(("cm", "centimetre", "centimeter"), Unit("centimetre", 0.01)),
}


@dataclass(frozen=True)
class System:
    """Each part is WKT, and is empty if it is not stated."""

    name: str = "not stated"
    plan: str = ""
    whole: str = ""  # with heights in metres, if their datum is stated
    datum: str = ""  # the name of that datum
    height_unit: Unit = METRE


@on_own_thread
def system_of(wkt: str, height_unit: str = "") -> System:
    """Heights are in the unit named, or the vertical system's, or else the horizontal one."""
    named = UNIT_NAMES.get(height_unit.strip().lower())
    if not wkt:
        return System(height_unit=named or METRE)
    crs = CRS(wkt)
    plan = crs.sub_crs_list[0] if crs.is_compound else crs.to_2d()
    unit, whole, datum = METRE if plan.is_geographic else unit_of(plan), "", ""
    if crs.is_compound:
        vertical = unbound(crs.sub_crs_list[-1])
        unit, datum = unit_of(vertical), vertical.datum.name if vertical.datum else ""
        whole = CompoundCRS(crs.name, [plan, in_unit(vertical, METRE)]).to_wkt()
        datum = "" if datum.lower().startswith("unknown") else datum
    elif len(crs.axis_info) == 3:
        unit, whole, datum = unit_of(crs, 2), plan.to_3d().to_wkt(), "the ellipsoid"
    return System(crs.name, plan.to_wkt(), whole, datum, named or unit)


@on_own_thread
def cell_metres(grid: RasterGrid) -> tuple[float, float]:
    """The true width and height of the middle cell, also in degrees or Web Mercator."""
    _, x_across, x_down, _, y_across, y_down = grid.transform
    sides = np.hypot([x_across, x_down], [y_across, y_down])
    if grid.wkt:
        plan = CRS(system_of(grid.wkt).plan)
        sides *= unit_of(plan).metres
        if plan.geodetic_crs and (ellipsoid := plan.get_geod()):
            x, y = grid.to_map(
                grid.columns / 2 + np.array([0, 1, 0]), grid.rows / 2 + np.array([0, 0, 1])
            )
            lon, lat = Transformer.from_crs(plan, plan.geodetic_crs, always_xy=True).transform(x, y)
            true = ellipsoid.inv(lon[[0, 0]], lat[[0, 0]], lon[1:], lat[1:])[2]
            # A survey's own projection is as good as true, and its volumes are expected in it.
            sides = (
                true if np.isfinite(true).all() and abs(true[0] / sides[0] - 1) > 0.01 else sides
            )
    return float(sides[0]), float(sides[1])


@on_own_thread
def _differ(first: str, second: str) -> bool:
    return not CRS(first).equals(second, ignore_axis_order=True)


class Carrier:
    """From a source's system to a target's. Where either is not stated, they are taken as one."""

    def __init__(self, source: System, target: System, names: tuple[str, str]) -> None:
        self._source, self._target, self._names = source, target, names
        self.changes_datum = bool(source.datum and target.datum and source.datum != target.datum)
        self.is_moved = bool(source.plan and target.plan and _differ(source.plan, target.plan))

    @on_own_thread
    def places(
        self, x: np.ndarray, y: np.ndarray, *, back: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        if not self.is_moved:
            return x, y
        start, end = (self._source.plan, self._target.plan)[:: -1 if back else 1]
        try:
            moved = Transformer.from_crs(start, end, always_xy=True).transform(x, y)
        except ProjError as error:
            raise BareEarthError(
                f"The coordinate system of {self._names[0]} cannot be related to that of "
                f"{self._names[1]}. Reproject one of them first."
            ) from error
        x, y = (np.where(np.isfinite(axis), axis, np.nan) for axis in moved)
        return x, y

    @on_own_thread
    def heights(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """At the source's places, from its unit and datum to the target's."""
        source, target = self._source, self._target
        metres, known = z * source.height_unit.metres, np.isfinite(x + y + z)
        if self.changes_datum and known.any():
            try:
                # A ballpark transformation would leave the heights as they are, without a word.
                shift = Transformer.from_crs(
                    source.whole, target.whole, always_xy=True, allow_ballpark=False
                )
                metres[known] = shift.transform(x[known], y[known], metres[known], errcheck=True)[2]
            except ProjError as error:
                raise BareEarthError(
                    f"The heights of {self._names[0]} are above {source.datum}, and those of "
                    f"{self._names[1]} above {target.datum}. The geoid grid that relates them is "
                    "missing. Install it (see Settings, Options, Transformations), or convert one "
                    "of them first."
                ) from error
        return metres / target.height_unit.metres

    def note(self) -> str:
        source, target = self._source, self._target
        if self.changes_datum:
            return f"Heights were transformed from {source.datum} to {target.datum}."
        if source.datum and target.datum:
            return f"Both are above {source.datum}."
        return "Not stated on both sides, and taken to be the same."
