"""The terrain model: a surface through the ground points, at the centres of a raster's cells."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from ..errors import BareEarthError
from ..features.lowest import Window
from ..progress import Progress
from ..survey.executor import Executor
from ..survey.survey import Survey
from .footprint import Footprint, find_footprint
from .gaps import GAP_REACH, find_gaps, window_round, working_size
from .ground_index import GroundIndex, index_ground
from .raster import Piece, RasterGrid, ends_of
from .round_numbers import round_step
from .settings import TerrainSettings
from .tin import natural_heights, tin_grid

if TYPE_CHECKING:
    from ..survey.places import Places
    from .constraints import GroundEdits

FINEST_DEFAULT = 0.25  # metres
MOST_CELLS = 20_000_000_000  # that have a height
WIDEST_RASTER = 250_000_000_000  # cells, with those in empty space


@dataclass(frozen=True)
class DtmPlan:
    """Its methods take the x and y of a grid's columns and rows, and everything is in metres."""

    survey: Survey
    settings: TerrainSettings
    ground: GroundIndex
    edits: "GroundEdits | None"
    footprint: Footprint
    grid: RasterGrid
    working_size: float  # of the cells that gaps are found on

    @property
    def resolution(self) -> float:
        return abs(self.grid.transform[1])

    @property
    def water(self) -> "Places | None":
        return self.edits.water if self.edits else None

    def covers(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        inside = self.footprint.covers(x, y) | _within(self.water, x, y)
        boundary = self.settings.boundary
        return inside & _within(boundary, x, y) if boundary else inside

    def reaches_into(self, piece: Piece) -> bool:
        """Or might. It is quick to rule out empty space."""
        (x, y), metres = (
            self.grid.to_map(*ends_of(piece)),
            self.survey.cloud.units.horizontal.metres,
        )
        box = np.array([x.min(), y.min(), x.max(), y.max()]) * metres
        is_inside = self.footprint.reaches_into(box) or bool(
            self.water and self.water.reach_into(box)
        )
        return is_inside and (not self.settings.boundary or self.settings.boundary.reach_into(box))

    def tin(self, window: Window, ground: GroundIndex | None = None) -> np.ndarray:
        x, y = window.centres()
        return tin_grid(ground or self.ground, x, y, self.footprint.covers(x, y))

    def heights(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        settings, inside = self.settings, self.covers(x, y)
        is_wet = _within(self.water, x, y)
        longest = (settings.largest_gap or np.inf) * self.survey.cloud.units.horizontal.metres
        heights = tin_grid(self.ground, x, y, inside & ~is_wet, longest)
        is_land = np.isfinite(heights)
        if settings.natural_neighbour:
            row, column = np.nonzero(is_land)
            heights[is_land] = natural_heights(self.ground, x[column], y[row])
        if settings.learned_fill and is_land.any():
            filled = self._filled(x, y)
            heights = np.where(is_land & np.isfinite(filled), filled, heights)
        if is_wet.any():
            heights[is_wet] = tin_grid(self.ground, x, y, inside & is_wet)[is_wet]
        return heights

    def is_measured(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        window = window_round(x, y, self.working_size, 2 * GAP_REACH)
        return ~window.at_grid(find_gaps(self.ground, window).is_gap, x, y)

    def _filled(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """NaN outside the gaps."""
        from .gap_filler import FILLER_MARGIN, fill_heights

        window = window_round(x, y, self.working_size, FILLER_MARGIN)
        is_gap, wanted = find_gaps(self.ground, window).is_gap, np.zeros(window.shape, bool)
        wanted[(slice(FILLER_MARGIN - 2, 2 - FILLER_MARGIN),) * 2] = True
        filled = fill_heights(self.tin(window), is_gap, wanted)
        rows, columns = y / window.size - window.row - 0.5, x / window.size - window.column - 0.5
        heights = ndimage.map_coordinates(
            filled, np.meshgrid(rows, columns, indexing="ij"), order=1
        )
        return np.where(window.at_grid(is_gap, x, y), heights, np.nan)


def _within(places: "Places | None", x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if places is None:
        return np.zeros((len(y), len(x)), bool)
    return places.at(np.tile(x, len(y)), np.repeat(y, len(x))).reshape(len(y), len(x)) >= 0


def _check_cells(cells: float, most: int, resolution: float, survey: Survey) -> None:
    if cells > most:
        raise BareEarthError(
            f"At a resolution of {resolution:g} ({survey.cloud.units.horizontal.name}), the "
            f"terrain model of {survey.cloud.path} would have {cells:,.0f} cells or more, "
            f"over the limit of {most:,}. Choose a coarser resolution, or clip the cloud."
        )


def check_resolution(survey: Survey, settings: TerrainSettings) -> None:
    """Before any work on the ground, by the area that has points."""
    if settings.resolution and not (settings.grid or settings.boundary):
        cell = settings.resolution * survey.cloud.units.horizontal.metres
        occupied = survey.patch_coverage @ np.arange(len(survey.patch_coverage))
        _check_cells(occupied / cell**2, MOST_CELLS, settings.resolution, survey)


def _own_grid(
    survey: Survey, settings: TerrainSettings, corners: np.ndarray, spacing: float
) -> RasterGrid:
    units = survey.cloud.units
    (low, high), unit = corners, units.horizontal
    # Steps are about 2.5 times apart, so this picks the nearest one.
    usual = max(0.6 * min(spacing, (high - low).min() / 2), FINEST_DEFAULT) / unit.metres
    resolution = settings.resolution or round_step(usual)
    if settings.boundary:
        low, high = np.clip(settings.boundary.corners(), low, high)
        if (high <= low).any():
            raise BareEarthError(
                f"The boundary lies off the ground of {survey.cloud.path}. Check its coordinate "
                "system, or choose another."
            )
    # Edges on multiples of the resolution make separate runs line up.
    first, last = np.floor(low / unit.metres / resolution), np.ceil(high / unit.metres / resolution)
    columns, rows = np.maximum(last - first, 1)
    _check_cells(columns * rows, WIDEST_RASTER, resolution, survey)
    transform = first[0] * resolution, resolution, 0.0, last[1] * resolution, 0.0, -resolution
    return RasterGrid(int(rows), int(columns), transform, "")


def plan_dtm(
    survey: Survey, settings: TerrainSettings, executor: Executor, progress: Progress
) -> DtmPlan:
    """By default a cell has about one ground point."""
    first, second = progress.split(1, bool(settings.constraints))
    ground = index_ground(survey, survey.classes, executor, first, settings.classes)
    units, edits = survey.cloud.units, None
    corners = ground.corners
    spacing = float(np.sqrt(survey.area() / ground.count))
    grid = settings.grid or _own_grid(survey, settings, corners, spacing)
    grid = replace(grid, wkt=units.wkt, height_unit=units.vertical.name)
    if settings.constraints:
        edits = settings.constraints.edits(ground, units)
        ground = index_ground(survey, survey.classes, executor, second, settings.classes, edits)
    size = working_size(max(spacing, 0.7 * abs(grid.transform[1]) * units.horizontal.metres))
    footprint = find_footprint(survey, *corners)
    cells = (
        footprint.inside.sum() * (footprint.size / units.horizontal.metres / grid.transform[1]) ** 2
    )
    _check_cells(min(cells, grid.rows * grid.columns), MOST_CELLS, grid.transform[1], survey)
    return DtmPlan(survey, settings, ground, edits, footprint, grid, size)
