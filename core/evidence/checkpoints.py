"""Vertical accuracy against surveyed points, after the ASPRS standards, edition 2."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..terrain.raster import RasterSource
from .checkpoint_columns import read_checkpoints
from .point_lists import PointList
from .sampling import sample
from .statistics import Errors
from .systems import Carrier, System, system_of

LEAST_CHECKPOINTS = 30
BLUNDER = 3.0  # times the RMSE
LEAST_OFFSET = 0.03  # metres
MOST_NAMED = 30
VEGETATED = re.compile(
    r"veg|vva|forest|wood|tree|brush|bush|shrub|scrub|crop|weed|(tall|high|long).?grass|orchard|reed|swamp"
)
BARE = re.compile(r"(non|not|un|no).?veg|nva|street")


@dataclass(frozen=True)
class Accuracy:
    """Residuals are the terrain model less the checkpoints, in the model's unit."""

    system: System
    datum_note: str
    reading: str
    names: list[str]
    covers: list[str]
    xyz: np.ndarray  # on the model's map
    residuals: np.ndarray  # NaN for a point that is not used
    is_vegetated: np.ndarray
    survey_error: float  # the RMSE of the checkpoints themselves
    notices: list[str]

    def errors(self, which: np.ndarray | bool = True) -> Errors:
        return Errors.of(self.residuals[which & np.isfinite(self.residuals)])

    def tested(self, vegetated: bool) -> float:
        """The standard's RMSE_V, which counts the checkpoints' own error."""
        return float(np.hypot(self.errors(self.is_vegetated == vegetated).rmse, self.survey_error))

    def by_cover(self) -> list[tuple[str, bool, Errors]]:
        kinds = np.array([cover.casefold() for cover in self.covers])
        firsts = np.unique(kinds, return_index=True)[1]
        return [
            (self.covers[at], bool(self.is_vegetated[at]), self.errors(kinds == kinds[at]))
            for at in firsts
        ]


def _is_vegetated(cover: str, listed: Collection[str]) -> bool:
    cover = cover.casefold()
    if listed:
        return cover in {each.strip().casefold() for each in listed}
    return bool(VEGETATED.search(cover) and not BARE.search(cover))


def _listed(names: list[str], which: np.ndarray) -> str:
    chosen = [names[at] for at in np.flatnonzero(which)]
    more = f" and {len(chosen) - MOST_NAMED:,} more" if len(chosen) > MOST_NAMED else ""
    return ", ".join(chosen[:MOST_NAMED]) + more


def _notices(result: Accuracy) -> list[str]:
    has_height, unit = np.isfinite(result.xyz[:, 2]), result.system.height_unit
    everything, bare = result.errors(), result.errors(~result.is_vegetated)
    notices = [
        f"{text}: {_listed(result.names, which)}."
        for text, which in (
            ("Not used, having no height", ~has_height),
            ("Not used, being off the terrain model", has_height & np.isnan(result.residuals)),
            (
                "Used, but over three times the RMSE and worth checking",
                np.abs(result.residuals)
                > max(BLUNDER * everything.rmse, LEAST_OFFSET / unit.metres),
            ),
        )
        if which.any()
    ]
    errors = bare if bare.count >= 3 else everything
    if errors.count >= 3 and abs(errors.median) > max(2 * errors.nmad, LEAST_OFFSET / unit.metres):
        notices.append(
            f"There is a constant offset of {errors.median:+.3f} ({unit.name}), which is not "
            "removed. Check the vertical datum, the geoid and the antenna height."
        )
    if bare.count < LEAST_CHECKPOINTS:
        notices.append(
            f"The standard asks for {LEAST_CHECKPOINTS} non-vegetated checkpoints, "
            f"and there are {bare.count}."
        )
    return notices


def check_points(
    dtm: RasterSource, points: PointList, wkt: str, survey_error: float, vegetated: Collection[str]
) -> Accuracy:
    """`wkt` is the points' system; with none they are in the model's, and in its unit."""
    system = system_of(dtm.grid.wkt, dtm.grid.height_unit)
    own = system_of(wkt) if wkt else system
    carrier = Carrier(own, system, (points.name, dtm.name))
    to_own_unit = system.height_unit.metres / own.height_unit.metres
    found = read_checkpoints(points, lambda x, y: sample(dtm, *carrier.places(x, y)) * to_own_unit)
    x, y = carrier.places(*found.xyz.T[:2])
    ground, z = sample(dtm, x, y), found.xyz[:, 2] / to_own_unit
    on = np.isfinite(ground)  # a geoid grid need not reach the others
    z[on] = carrier.heights(*found.xyz[on].T)
    result = Accuracy(
        system,
        carrier.note() if wkt else "The points are taken to be in the terrain model's.",
        found.reading,
        found.names,
        found.covers,
        np.column_stack([x, y, z]),
        ground - z,
        np.array([_is_vegetated(cover, vegetated) for cover in found.covers]),
        survey_error,
        found.notices,
    )
    result.notices.extend(_notices(result))
    return result
