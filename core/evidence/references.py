"""Reference terrain of three kinds, as heights at places on its own map."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import QhullError

from ..cloud.reading import Cloud
from ..errors import BareEarthError
from ..progress import Progress
from ..survey.loading import load_survey
from ..survey.workspace import Workspace
from ..terrain.constraints import along_lines
from ..terrain.dtm import plan_dtm
from ..terrain.raster import RasterSource
from ..terrain.settings import TerrainSettings
from ..terrain.tin import tin_grid, tin_heights
from .sampling import sample
from .systems import System, system_of

MOST_VERTICES = 1_000_000  # of contours, that are triangulated


@dataclass(frozen=True)
class Reference:
    name: str
    kind: str
    system: System
    heights: Callable[[np.ndarray, np.ndarray], np.ndarray]
    lines: Sequence[np.ndarray] = ()  # its own contours, each (n, 3)
    # A faster way to the wanted cells of an even grid, given its columns' x and its rows' y.
    on_grid: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] | None = None


def from_raster(source: RasterSource) -> Reference:
    system = system_of(source.grid.wkt, source.grid.height_unit)
    return Reference(
        source.name, "a raster, read bilinearly", system, lambda x, y: sample(source, x, y)
    )


def from_cloud(cloud: Cloud, work: Workspace, progress: Progress) -> Reference:
    reading, indexing = progress.split(2, 1)
    plan = plan_dtm(load_survey(cloud, work, reading), TerrainSettings(), work.executor, indexing)
    units = cloud.units

    def heights(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        x, y, found = (
            x * units.horizontal.metres,
            y * units.horizontal.metres,
            np.full(len(x), np.nan),
        )
        inside = np.isfinite(x + y)
        inside[inside] = plan.footprint.holds(x[inside], y[inside])
        found[inside] = tin_heights(plan.ground, x[inside], y[inside])
        return found / units.vertical.metres

    def on_grid(x: np.ndarray, y: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        x, y = x * units.horizontal.metres, y * units.horizontal.metres
        inside = wanted & plan.footprint.covers(x, y)
        return tin_grid(plan.ground, x, y, inside) / units.vertical.metres

    system = system_of(units.wkt, units.vertical.name)
    return Reference(cloud.path.name, "the TIN of a cloud's ground", system, heights, (), on_grid)


def from_lines(name: str, wkt: str, lines: Sequence[np.ndarray]) -> Reference:
    drawn = np.array([shapely.LineString(line) for line in lines])
    # Long segments get more vertices, or triangles would cut across them.
    spacing = shapely.length(drawn).sum() / max(
        min(4 * sum(map(len, lines)), MOST_VERTICES), 20_000
    )
    xyz = along_lines(drawn, spacing or 1)
    xyz = xyz[:: len(xyz) // (2 * MOST_VERTICES) + 1]
    try:
        tin = LinearNDInterpolator(xyz[:, :2] - xyz[0, :2], xyz[:, 2])
    except (QhullError, IndexError, ValueError) as error:
        raise BareEarthError(
            f"{name} has too few contours near the terrain model to make a surface. Check its "
            "coordinate system and its height field."
        ) from error
    kind = "the TIN of contour lines, which is flat on summits and in valley floors"
    return Reference(
        name, kind, system_of(wkt), lambda x, y: tin(x - xyz[0, 0], y - xyz[0, 1]), lines
    )
