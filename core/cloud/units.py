"""A cloud's coordinate system, and the way from its numbers to metres."""

from dataclasses import dataclass
from pathlib import Path

import laspy
import numpy as np
from pyproj import CRS, Transformer
from pyproj.crs import CompoundCRS
from pyproj.database import get_units_map
from pyproj.exceptions import CRSError

from ..errors import BareEarthError
from .own_thread import on_own_thread

# GeoTIFF keys that laspy does not read.
HORIZONTAL_UNIT_KEY, VERTICAL_CRS_KEY, VERTICAL_UNIT_KEY = 3076, 4096, 4099


@dataclass(frozen=True)
class Unit:
    name: str
    metres: float

    def matches(self, other: "Unit") -> bool:
        return abs(self.metres / other.metres - 1) < 1e-8


METRE, FOOT, US_FOOT = Unit("metre", 1.0), Unit("foot", 0.3048), Unit("US survey foot", 1200 / 3937)
HIGHEST_GROUND = 9000  # metres


@dataclass(frozen=True)
class Assumed:
    """What the user says of a cloud."""

    wkt: str = ""  # outranks the file's own system
    layer_wkt: str = ""  # serves a file that states none
    unit: Unit | None = None  # serves a cloud with no system at all


@dataclass(frozen=True)
class Units:
    """The map that results are drawn on: the cloud's own, or UTM for a cloud in degrees."""

    wkt: str  # empty if unknown
    horizontal: Unit = METRE
    vertical: Unit = METRE
    from_degrees: Transformer | None = None

    def to_metres(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, ...]:
        if self.from_degrees:
            x, y = on_own_thread(self.from_degrees.transform)(x, y)
        return x * self.horizontal.metres, y * self.horizontal.metres, z * self.vertical.metres

    def from_metres(self, xyz: np.ndarray) -> np.ndarray:
        """Rows of x, y and z, on the map."""
        return xyz / [self.horizontal.metres, self.horizontal.metres, self.vertical.metres]

    @on_own_thread
    def own_wkt(self) -> str:
        """Of the cloud's own numbers."""
        degrees = self.from_degrees and self.from_degrees.source_crs
        return degrees.to_wkt() if degrees else self.wkt

    @on_own_thread
    def plan_wkt(self) -> str:
        """Without any vertical system."""
        return self.wkt and CRS(self.wkt).to_2d().to_wkt()

    @on_own_thread
    def describe(self) -> str:
        if not self.wkt:
            return f"No coordinate system is stated. Assumed unit: {self.horizontal.name}."
        projected = ", projected from degrees" if self.from_degrees else ""
        return (
            f"Coordinate system: {CRS(self.wkt).name}{projected}. "
            f"Horizontal unit: {self.horizontal.name}. Vertical unit: {self.vertical.name}."
        )


@on_own_thread
def as_wkt(system: str) -> str:
    """From any spelling that PROJ knows."""
    try:
        return system and CRS(system).to_wkt()
    except CRSError as error:
        raise BareEarthError(
            f"{system[:80]} is no known coordinate system. Give one such as EPSG:25832."
        ) from error


def _geotiff_keys(header: laspy.LasHeader) -> dict[int, int]:
    if header.global_encoding.wkt:  # then any keys are leftovers
        return {}
    directories = header.vlrs.get("GeoKeyDirectoryVlr")
    keys = [key for directory in directories for key in directory.geo_keys]
    return {key.id: key.value_offset for key in keys if key.tiff_tag_location == 0}


def _unit_with_code(code: int | None) -> Unit | None:
    units = get_units_map("EPSG", "linear").values() if code else ()
    return next(
        (Unit(unit.name, unit.conv_factor) for unit in units if unit.code == str(code)), None
    )


def unit_of(crs: CRS, axis: int = 0) -> Unit:
    return Unit(crs.axis_info[axis].unit_name, crs.axis_info[axis].unit_conversion_factor)


def in_unit(crs: CRS, unit: Unit) -> CRS:
    """The same system with its axes in another unit, as a GeoTIFF unit key can demand."""
    if unit.matches(unit_of(crs)):
        return crs
    definition = crs.to_json_dict()
    definition.pop("id", None)
    definition["name"] += f" ({unit.name})"
    for axis in definition["coordinate_system"]["axis"]:
        axis["unit"] = {"type": "LinearUnit", "name": unit.name, "conversion_factor": unit.metres}
    return CRS.from_json_dict(definition)


def unbound(crs: CRS) -> CRS:
    return crs.source_crs if crs.is_bound and crs.source_crs else crs


def _stated_crs(header: laspy.LasHeader) -> CRS | None:
    try:
        crs = header.parse_crs()
    except CRSError:
        return None
    # For a user-defined projection laspy may return its geographic base, which is not the map.
    is_projected = _geotiff_keys(header).get(1024) == 1
    return None if crs and crs.is_geographic and is_projected else crs


@on_own_thread
def states_crs(header: laspy.LasHeader) -> bool:
    crs = _stated_crs(header)
    return bool(crs and (crs.is_compound or not crs.is_vertical))


def crs_records(header: laspy.LasHeader) -> tuple[bytes, ...]:
    """All that a file says of its system and units."""
    records = [*header.vlrs, *(header.evlrs or ())]
    stated = (each.record_data_bytes() for each in records if each.user_id == "LASF_Projection")
    return bytes(header.global_encoding.wkt), *map(bytes, stated)


@on_own_thread
def differ(a: Units, b: Units) -> bool:
    """One system has many spellings, and a vertical one that is not stated differs from none."""
    if not (a.horizontal.matches(b.horizontal) and a.vertical.matches(b.vertical)):
        return True
    systems = [CRS(wkt) for wkt in (a.own_wkt(), b.own_wkt()) if wkt]
    parts = [map(unbound, crs.sub_crs_list or [crs]) for crs in systems]
    return len(parts) == 2 and not all(
        ours.equals(theirs, ignore_axis_order=True) or (ours.to_epsg() or 0) == theirs.to_epsg()
        for ours, theirs in zip(*parts, strict=False)
    )


def _vertical_crs(crs: CRS | None, keys: dict[int, int]) -> CRS | None:
    if crs and crs.is_compound:
        return unbound(crs.sub_crs_list[-1])
    try:
        vertical = CRS.from_epsg(keys[VERTICAL_CRS_KEY])
    except (KeyError, CRSError):
        return None
    return vertical if vertical.is_vertical else None


def _utm_zone(path: Path, longitude: float, latitude: float) -> CRS:
    if abs(longitude) > 360 or abs(latitude) > 90:
        raise BareEarthError(
            f"{path} says that it is in degrees, but has a point at {longitude:g}, {latitude:g}. "
            "Give its true coordinate system, under Advanced."
        )
    return CRS.from_epsg((32601 if latitude >= 0 else 32701) + int((longitude + 180) % 360 // 6))


def _check_metres(path: Path, xyz: np.ndarray) -> None:
    east, north, up = np.diff(np.percentile(xyz, [2, 98], axis=0), axis=0)[0]
    is_on_globe = (np.abs(np.median(xyz[:, :2], axis=0)) <= (360, 90)).all()
    if is_on_globe and 0 < (width := max(east, north)) < 1 and (up > 5 * width or width < 0.05):
        raise BareEarthError(
            f"{path} states no coordinate system, and its numbers look like degrees, not metres. "
            "Give its coordinate system, under Advanced."
        )
    if abs(height := np.median(xyz[:, 2])) > HIGHEST_GROUND:
        raise BareEarthError(
            f"{path} states no coordinate system, and its heights of about {height:,.0f} cannot be "
            "metres. Give its coordinate system or its unit, under Advanced."
        )


@on_own_thread
def read_units(path: Path, header: laspy.LasHeader, xyz: np.ndarray, assumed: Assumed) -> Units:
    """`xyz` are some points of the cloud."""
    keys = {} if assumed.wkt else _geotiff_keys(header)
    crs = CRS(assumed.wkt) if assumed.wkt else _stated_crs(header)
    crs = crs or (CRS(assumed.layer_wkt) if assumed.layer_wkt else None)
    vertical_crs = _vertical_crs(crs, keys)
    horizontal = _unit_with_code(keys.get(HORIZONTAL_UNIT_KEY))
    vertical = _unit_with_code(keys.get(VERTICAL_UNIT_KEY))
    vertical = vertical or (unit_of(vertical_crs) if vertical_crs else None)
    if crs is None or (crs.is_vertical and not crs.is_compound):
        if assumed.unit:
            return Units("", assumed.unit, assumed.unit)
        if not horizontal:
            _check_metres(path, xyz)
        return Units("", horizontal or METRE, vertical or horizontal or METRE)
    if crs.is_geocentric:
        raise BareEarthError(
            f"{path} is in earth-centred coordinates, which have no up. Reproject it first."
        )

    plan = crs.sub_crs_list[0] if crs.is_compound else crs
    if len(plan.axis_info) == 3:
        vertical, plan = vertical or unit_of(plan, 2), plan.to_2d()
    from_degrees = None
    if plan.is_geographic:
        zone = _utm_zone(path, *np.median(xyz[:, :2], axis=0))
        from_degrees, plan = Transformer.from_crs(plan, zone, always_xy=True), zone
    elif horizontal:
        plan = in_unit(unbound(plan), horizontal)
    horizontal = unit_of(plan)
    vertical = vertical or horizontal
    if vertical_crs and plan.is_projected:
        plan = CompoundCRS(
            f"{plan.name} + {vertical_crs.name}", [plan, in_unit(vertical_crs, vertical)]
        )
    return Units(plan.to_wkt(), horizontal, vertical, from_degrees)
