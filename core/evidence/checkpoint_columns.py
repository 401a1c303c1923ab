"""Which columns of a point list are its easting, northing and height, and in what unit.

Headings help, but X means north in some countries and many lists have none. So each way of
reading the list is tried against the terrain model.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..cloud.units import FOOT, US_FOOT
from ..errors import BareEarthError
from ..formats.text_layout import columns_named
from .point_lists import PointList

# The terrain's height at some eastings and northings, in the unit of the points' heights.
Terrain = Callable[[np.ndarray, np.ndarray], np.ndarray]

SCALES = {
    1.0: "",
    US_FOOT.metres: "US survey feet, not metres",
    FOOT.metres: "feet, not metres",
    1 / US_FOOT.metres: "metres, not US survey feet",
    1 / FOOT.metres: "metres, not feet",
}
HEIGHT_SCALES = SCALES | {0.01: "centimetres", 0.001: "millimetres"}
MOST_COLUMNS = 12  # that are tried
MOST_TRIED = 500  # points
CLEARLY = 3.0  # times closer, before one reading is preferred to another
SURVEY_ERROR = 0.02  # no reading is closer than this, in any unit


@dataclass(frozen=True)
class Checkpoints:
    source: str
    names: list[str]
    covers: list[str]
    xyz: np.ndarray  # z is NaN where a point has no height
    reading: str
    notices: list[str]


@dataclass(frozen=True)
class _Reading:
    columns: tuple[int, int, int]  # of the easting, northing and height
    scale: float
    placed: int  # points on the terrain
    off: float  # their median error, in the best unit of heights
    height_scale: float


def _try(
    values: np.ndarray, columns: tuple[int, int, int], scale: float, terrain: Terrain
) -> _Reading:
    x, y, z = values[:, columns].T
    ground = terrain(x * scale, y * scale)
    if not (on := np.isfinite(ground + z)).any():
        return _Reading(columns, scale, 0, np.inf, 1)
    offs = {
        each: np.median(np.abs(z[on] * each - ground[on])) + SURVEY_ERROR for each in HEIGHT_SCALES
    }
    best = scale if offs[scale] < 1.2 * min(offs.values()) else min(offs, key=offs.__getitem__)
    # Near sea level, a constant offset can look like another unit. But it leaves less scatter.
    scatter = {each: np.std(z[on] * each - ground[on]) for each in (best, scale)}
    is_clear = (
        offs[best] * CLEARLY**2 < offs[scale] and scatter[best] <= scatter[scale] + SURVEY_ERROR
    )
    best = best if is_clear else scale
    return _Reading(columns, scale, int(on.sum()), float(offs[best]), best)


def _choose(
    values: np.ndarray,
    options: list[tuple[int, int, int]],
    terrain: Terrain,
    name: str,
    is_sure: bool,
) -> _Reading:
    readings = [
        _try(values, columns, scale, terrain) for scale, columns in product(SCALES, options)
    ]
    if not (most := max(each.placed for each in readings)):
        raise BareEarthError(
            f"No point of {name} lies on the terrain model, with its axes either way round, in "
            "feet or in metres. Give the points' coordinate system, and check the terrain model."
        )
    readings = [each for each in readings if each.placed > most / 2]
    plain = [each for each in readings if each.scale == 1]
    best = min(plain or readings, key=lambda each: each.off)
    rivals = [each for each in plain if each.off < CLEARLY * best.off]
    if len(rivals) > 1 and not is_sure:
        raise BareEarthError(
            f"The points of {name} lie on the terrain model with more than one order of columns. "
            "Add a header line that names the Easting, Northing and Height."
        )
    return rivals[0] if rivals else best


def _table(points: PointList) -> np.ndarray:
    width = max(len(points.header), *(len(row.cells) for row in points.rows))
    rows = [row.numbers + [None] * (width - len(row.numbers)) for row in points.rows]
    return np.nan_to_num(np.array(rows, float), nan=np.nan, posinf=np.nan, neginf=np.nan)


def read_checkpoints(points: PointList, terrain: Terrain) -> Checkpoints:
    if not points.rows:
        raise BareEarthError(f"{points.name} has no points. Choose another list.")
    values, named = _table(points), columns_named(points.header)
    numeric = np.flatnonzero(np.isfinite(values).mean(axis=0) >= 0.5).tolist()[:MOST_COLUMNS]
    is_named = all(named.get(axis) in numeric for axis in "xyz")
    if is_named:
        triples = [(named["x"], named["y"], named["z"])]
    else:
        triples, named = list(zip(numeric, numeric[1:], numeric[2:], strict=False)), {}
    if not triples:
        raise BareEarthError(
            f"{points.name} has no three columns of numbers. Give each point an easting, a "
            "northing and a height."
        )
    options = [order for x, y, z in triples for order in ((x, y, z), (y, x, z))]
    best = _choose(
        values[:: len(values) // MOST_TRIED + 1], options, terrain, points.name, is_named
    )

    for row, numbers in zip(points.rows, values, strict=True):
        for column in best.columns:
            cell = row.cells[column] if column < len(row.cells) else ""
            if np.isnan(numbers[column]) and (
                column != best.columns[2] or any(map(str.isdigit, cell))
            ):
                raise BareEarthError(
                    f'In {points.name}, {row.where} has "{cell[:40]}" in column {column + 1}, '
                    "where a coordinate belongs. Correct it, or remove that line."
                )
    notices = []
    if is_named and best.columns != triples[0]:
        x, y = (points.header[column] for column in triples[0][:2])
        notices.append(
            f"The axes are swapped: {x} was read as the northing, and {y} as the easting."
        )
    if best.scale != 1:
        notices.append(f"The coordinates are in {SCALES[best.scale]}. They were converted.")
    if best.height_scale != 1:
        notices.append(
            f"The heights are in {HEIGHT_SCALES[best.height_scale]}. They were converted."
        )

    words = [column for column in range(values.shape[1]) if column not in numeric]
    name = named.get("name", 0 if min(best.columns) > 0 else None)
    cover = named.get(
        "cover", None if is_named else next((c for c in words if c > best.columns[2]), None)
    )

    def texts(column: int | None) -> list[str]:
        return [
            row.cells[column] if column is not None and column < len(row.cells) else ""
            for row in points.rows
        ]

    return Checkpoints(
        points.name,
        [text or row.where for text, row in zip(texts(name), points.rows, strict=True)],
        texts(cover),
        values[:, best.columns] * [best.scale, best.scale, best.height_scale],
        "Easting, northing and height from columns {}, {} and {}".format(*np.add(best.columns, 1)),
        notices,
    )
