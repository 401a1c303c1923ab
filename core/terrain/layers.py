"""Write the terrain model and its companion rasters, in one pass over their grid."""

from collections.abc import Callable, Sequence

import numpy as np

from ..errors import BareEarthError
from ..progress import Progress
from ..survey.journal import Arrays
from ..survey.workspace import Step, Workspace
from . import cover
from .dtm import DtmPlan
from .raster import Piece, RasterSink, part_of
from .settings import Layer

PIECE = 256  # cells; a GeoTIFF tile
FARTHEST_TOP = 32  # cells

# Metres for the grid of some x and y in metres.
ErrorSource = Callable[[np.ndarray, np.ndarray], np.ndarray]


def write_layers(
    plan: DtmPlan,
    sinks: Sequence[tuple[Layer, RasterSink]],
    errors: ErrorSource | None,
    work: Workspace,
    progress: Progress,
) -> None:
    survey, grid, units = plan.survey, plan.grid, plan.survey.cloud.units
    progress.say(
        f"Making a terrain model of {grid.columns:,} by {grid.rows:,} cells of "
        f"{plan.resolution:g} ({units.horizontal.name}) from {plan.ground.count:,} ground points."
    )
    metres, upright = units.horizontal.metres, units.vertical.metres
    across, down = grid.transform[1] * metres, grid.transform[5] * metres
    wanted = sorted({layer for layer, _ in sinks}, key=str)
    has_tops = Layer.DSM in wanted or Layer.HEIGHT in wanted
    reach = int(min(2 / np.sqrt(survey.density()) / abs(across) + 1, FARTHEST_TOP))

    def layers_in(piece: Piece) -> Arrays:
        progress.check()
        seen = grid.widened(piece, reach if has_tops else int(Layer.HILLSHADE in wanted))
        rows, columns = (np.arange(span.start, span.stop) for span in seen)
        x, y = grid.to_map(columns, rows[0])[0] * metres, grid.to_map(columns[0], rows)[1] * metres
        heights, own = plan.heights(x, y), part_of(piece, seen)
        if np.isnan(heights[own]).all():
            return {}
        layers = {Layer.DTM: heights / upright}
        if Layer.MASK in wanted:
            layers[Layer.MASK] = plan.is_measured(x, y)
        if Layer.HILLSHADE in wanted:
            layers[Layer.HILLSHADE] = cover.hillshade(heights, across, down)
        if errors and Layer.ERROR in wanted:
            layers[Layer.ERROR] = errors(x, y) / upright
        if has_tops or Layer.DENSITY in wanted:
            tops, counts = cover.tops_and_ground(survey, plan.settings.classes, grid, seen)
            tops = cover.surface_heights(tops, heights, reach)
            layers[Layer.DSM], layers[Layer.HEIGHT] = tops / upright, (tops - heights) / upright
            layers[Layer.DENSITY] = counts / abs(across * down)
        is_nodata = np.isnan(heights[own])
        return {
            layer.name: np.where(is_nodata, np.nan, layers[layer][own]).astype(
                np.float16 if layer.is_byte else np.float32
            )
            for layer in wanted
        }

    # The filler looks far beyond a piece, which would be most of the work on a small one.
    side = PIECE * (2 if plan.settings.learned_fill and abs(across) < plan.working_size else 1)
    pieces, is_empty = list(grid.pieces(side, plan.reaches_into)), True
    step = Step("Making the terrain model", "pieces", (plan.settings, wanted))
    for piece, layers in zip(pieces, work.run(step, layers_in, pieces, progress), strict=True):
        for layer, sink in sinks if layers else ():
            sink.write(piece, layers[layer.name].astype(np.float32, copy=False))
            is_empty = False
    if is_empty:
        raise BareEarthError(
            f"At a resolution of {plan.resolution:g}, no cell centre lies on the ground of "
            f"{survey.cloud.path}. Choose a finer resolution, and check any boundary, largest "
            "gap or raster to match."
        )
