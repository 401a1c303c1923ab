"""The terrain model: the linear TIN of the ground points, at the centres of a raster's cells."""

from dataclasses import dataclass

import numpy as np

from ..errors import BareEarthError
from ..progress import Progress
from ..survey.executor import Executor
from ..survey.survey import Survey
from .footprint import Footprint, find_footprint
from .ground_index import GroundIndex, index_ground
from .raster import Piece, RasterGrid, RasterSink
from .round_numbers import round_step
from .tin import tin_heights

PIECE = 256  # cells; a GeoTIFF tile
FINEST_DEFAULT = 0.25  # metres
MOST_CELLS = 20_000_000_000


@dataclass(frozen=True)
class DtmPlan:
    survey: Survey
    ground: GroundIndex
    footprint: Footprint
    grid: RasterGrid

    @property
    def resolution(self) -> float:
        return self.grid.transform[1]


def plan_dtm(
    survey: Survey, resolution: float | None, executor: Executor, progress: Progress
) -> DtmPlan:
    """`resolution` is in the map's unit. By default a cell has about one ground point."""
    ground, units = index_ground(survey, survey.classes, executor, progress), survey.cloud.units
    low, high = ground.hull[:, :2].min(axis=0), ground.hull[:, :2].max(axis=0)
    unit = units.horizontal
    if not resolution:
        spacing = min(np.sqrt(survey.area() / ground.count), (high - low).min() / 2)
        # Steps are about 2.5 times apart, so this picks the nearest one.
        resolution = round_step(max(0.6 * spacing, FINEST_DEFAULT) / unit.metres)

    # Edges on multiples of the resolution make separate runs line up.
    first, last = np.floor(low / unit.metres / resolution), np.ceil(high / unit.metres / resolution)
    columns, rows = np.maximum(last - first, 1)
    if columns * rows > MOST_CELLS:
        raise BareEarthError(
            f"At a resolution of {resolution:g} ({unit.name}), the terrain model of "
            f"{survey.cloud.path} would have {columns:,.0f} by {rows:,.0f} cells, over the "
            f"limit of {MOST_CELLS:,}. Choose a coarser resolution, or clip the cloud."
        )
    transform = first[0] * resolution, resolution, 0.0, last[1] * resolution, 0.0, -resolution
    grid = RasterGrid(int(rows), int(columns), transform, units.wkt, units.vertical.name)
    return DtmPlan(survey, ground, find_footprint(survey, low, high), grid)


def write_dtm(plan: DtmPlan, sink: RasterSink, executor: Executor, progress: Progress) -> None:
    grid, units = plan.grid, plan.survey.cloud.units
    progress.say(
        f"Making a terrain model of {grid.columns:,} by {grid.rows:,} cells of "
        f"{plan.resolution:g} ({units.horizontal.name}) from {plan.ground.count:,} ground points."
    )

    def heights_in(piece: Piece) -> tuple[Piece, np.ndarray]:
        progress.check()
        rows, columns = (np.arange(span.start, span.stop) for span in piece)
        x = grid.to_map(columns, rows[0])[0] * units.horizontal.metres
        y = grid.to_map(columns[0], rows)[1] * units.horizontal.metres
        heights = np.full((len(y), len(x)), np.nan, np.float32)
        row, column = np.nonzero(plan.footprint.covers(x, y))
        heights[row, column] = tin_heights(plan.ground, x[column], y[row]) / units.vertical.metres
        return piece, heights

    is_empty = True
    for piece, heights in executor.map(heights_in, grid.pieces(PIECE)):
        if not np.isnan(heights).all():
            sink.write(piece, heights)
            is_empty = False
        progress.advance(grid.share_up_to(piece))
    if is_empty:
        raise BareEarthError(
            f"At a resolution of {plan.resolution:g}, no cell centre lies on the ground of "
            f"{plan.survey.cloud.path}. Choose a finer resolution."
        )
