"""A terrain model against reference terrain, on the model's own grid and in its unit."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..errors import BareEarthError
from ..progress import Progress
from ..terrain.cover import gradients
from ..terrain.raster import RasterSink, RasterSource, part_of
from ..terrain.scratch_raster import ScratchRaster
from .references import Reference
from .sampling import sample
from .statistics import Errors
from .systems import Carrier, System, cell_metres, system_of

PIECE = 1024  # cells
MOST_CELLS = 2_000_000_000
SAMPLED_CELLS = 4_000_000  # that the percentiles and the slope classes come from
SLOPE_CLASSES = 0, 2, 5, 10, 20, 35, 90  # degrees


@dataclass(frozen=True)
class TerrainComparison:
    """Differences are the model less the reference."""

    system: System
    datum_note: str
    resampled: ScratchRaster  # the reference
    lines: list[np.ndarray]  # its own contours, if it has any, on the model's map
    errors: Errors
    along_lines: Errors
    by_slope: dict[str, Errors]
    differences: np.ndarray  # a sample
    share_compared: float  # of the model's cells
    cut: float  # cubic metres where the model lies under the reference
    fill: float


def compare_terrain(
    dtm: RasterSource,
    reference: Reference,
    sink: RasterSink | None,
    folder: Path,
    progress: Progress,
) -> TerrainComparison:
    grid = dtm.grid
    if grid.rows * grid.columns > MOST_CELLS:
        raise BareEarthError(
            f"{dtm.name} has over {MOST_CELLS:,} cells. Clip it, and compare the parts."
        )
    system, (width, height) = system_of(grid.wkt, grid.height_unit), cell_metres(grid)
    carrier = Carrier(reference.system, system, (reference.name, dtm.name))
    resampled, upright = (
        ScratchRaster(reference.name, grid, folder),
        system.height_unit.metres,
    )
    rng, share = np.random.default_rng(0), 1.0
    extremes, kept = [np.inf, -np.inf], np.empty((0, 3))
    cells = count = 0  # that have a height, and that are compared
    total = squares = above = 0.0  # sums of the differences
    for piece in grid.pieces(PIECE, dtm.holds):
        progress.advance(grid.share_up_to(piece))
        seen = grid.widened(piece, 1)
        heights, own = dtm.read(seen), part_of(piece, seen)
        known, theirs = np.isfinite(heights[own]), np.full(heights[own].shape, np.nan)
        east, north = grid.centres(piece)
        x, y = carrier.places(east[known], north[known], back=True)
        if reference.on_grid and not (carrier.is_moved or grid.is_turned):
            found = reference.on_grid(east[0], north[:, 0], known)[known]
        else:
            found = reference.heights(x, y)
        theirs[known] = carrier.heights(x, y, found)
        resampled.write(piece, theirs)
        difference = heights[own] - theirs
        cells += int(known.sum())
        if not (compared := np.isfinite(difference)).any():
            continue
        if sink:
            sink.write(piece, difference.astype(np.float32))
        off = difference[compared]
        count, total = count + len(off), total + float(off.sum())
        squares, above = squares + float(off @ off), above + float(np.maximum(off, 0).sum())
        extremes = [min(extremes[0], off.min()), max(extremes[1], off.max())]
        slope = np.degrees(np.arctan(np.hypot(*gradients(heights * upright, width, height))))
        kept = np.vstack([kept, np.column_stack([off, slope[own][compared], rng.random(len(off))])])
        share /= 2 if (kept[:, 2] < share).sum() > SAMPLED_CELLS else 1
        kept = kept[kept[:, 2] < share]
    if not count:
        raise BareEarthError(
            f"{dtm.name} and {reference.name} have no place in common. "
            "Check their coordinate systems."
        )

    off, slope, _ = kept.T
    errors = replace(Errors.of(off), count=count, least=extremes[0], most=extremes[1])
    xyz = np.concatenate([np.empty((0, 3)), *reference.lines])
    xyz = np.column_stack([*carrier.places(*xyz.T[:2]), carrier.heights(*xyz.T)])
    on_lines, volume = sample(dtm, *xyz.T[:2]) - xyz[:, 2], upright * width * height
    return TerrainComparison(
        system,
        carrier.note(),
        resampled,
        np.split(xyz, np.cumsum([len(line) for line in reference.lines]).astype(int))[:-1],
        replace(errors, bias=total / count, rmse=float(np.sqrt(squares / count))),
        Errors.of(on_lines[np.isfinite(on_lines)]),
        {
            f"{a}° to {b}°": Errors.of(off[(slope >= a) & (slope < b)])
            for a, b in pairwise(SLOPE_CLASSES)
        },
        off,
        count / cells,
        (above - total) * volume,
        above * volume,
    )
