"""The reports on a terrain model: against reference terrain, and against checkpoints."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..evidence.checkpoints import Accuracy
from ..evidence.references import Reference
from ..evidence.statistics import Errors
from ..evidence.systems import cell_metres
from ..evidence.terrain_comparison import TerrainComparison
from ..progress import Progress
from ..terrain.raster import RasterGrid, RasterSource
from .page import new_figure, write_page

MOST_PIXELS = 700  # across a map
MOST_VERTICES = 400_000  # of each side's contours that are drawn
MOST_ROWS = 2000  # of checkpoints that are listed


class DrawnLines:
    """Keeps whole levels of contours: every one, or every second, fourth... as they mount up."""

    def __init__(self, interval: float) -> None:
        self._interval, self._vertices = interval, 0
        self.every, self._lines = 1, list[tuple[int, np.ndarray]]()

    def add(self, height: float, xy: np.ndarray) -> None:
        if (level := round(height / self._interval)) % self.every == 0:
            self._lines.append((level, xy))
            self._vertices += len(xy)
        if self._vertices > MOST_VERTICES and self.every < 64:
            self.every *= 2
            self._lines = [line for line in self._lines if line[0] % self.every == 0]
            self._vertices = sum(len(xy) for _, xy in self._lines)

    def at(self, every: int) -> list[np.ndarray]:
        return [xy for level, xy in self._lines if level % every == 0]


def _overview(source: RasterSource, progress: Progress) -> tuple[np.ndarray, ...]:
    """x, y and heights of every so many cells."""
    grid = source.grid
    step = max(grid.rows, grid.columns) // MOST_PIXELS + 1
    heights = np.full((-(-grid.rows // step), -(-grid.columns // step)), np.nan)
    for rows, columns in grid.pieces(step * max(1024 // step, 1), source.holds):
        progress.check()
        part = source.read((rows, columns))[::step, ::step]
        heights[rows.start // step :, columns.start // step :][: len(part), : part.shape[1]] = part
    return *grid.centres((slice(0, grid.rows, step), slice(0, grid.columns, step))), heights


def _map(grid: RasterGrid) -> tuple[Figure, Axes]:
    x, y = grid.corners()
    (width, height), (_, across, _, _, _, down) = cell_metres(grid), grid.transform
    aspect = abs(height * across / (width * down)) if across and down else 1
    figure = new_figure(10, float(np.clip(8.5 * aspect * np.ptp(y) / np.ptp(x), 3, 11)))
    axes = figure.subplots()
    axes.set(aspect=aspect, xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.tick_params(labelsize=8)
    return figure, axes


def _reach(errors: Errors) -> float:
    return max(1.5 * errors.p95, 0.01)


def _histogram(values: np.ndarray, errors: Errors, unit: str, of: str) -> Figure:
    figure, reach = new_figure(8, 3.2), _reach(errors)
    axes, bins = figure.subplots(), int(np.clip(np.sqrt(len(values)), 7, 40)) * 2 + 1
    axes.hist(np.clip(values, -reach, reach), bins, range=(-reach, reach), color="#4878a8")
    axes.axvline(0, color="black", lw=0.8)
    axes.set(
        xlabel=f"Terrain model less reference ({unit}). The end bars hold all beyond them.",
        ylabel=of,
    )
    return figure


def _settings(dtm: RasterSource, system: str, datum_note: str) -> dict[str, str]:
    return {
        "Terrain model": dtm.name,
        **{f"Terrain model: {name}": value for name, value in dtm.grid.history},
        "Cell size": "{:.4g} by {:.4g} m".format(*cell_metres(dtm.grid)),
        "Coordinate system": system,
        "Vertical datum": datum_note,
    }


def write_comparison(
    dtm: RasterSource,
    reference: Reference,
    result: TerrainComparison,
    drawn: Sequence[DrawnLines],
    interval: float,
    path: Path,
    progress: Progress,
) -> None:
    """`drawn` has the model's contours and then the reference's."""
    unit, every = result.system.height_unit.name, max(lines.every for lines in drawn)
    overlay, axes = _map(dtm.grid)
    for lines, colour, width in ((drawn[1], "black", 0.8), (drawn[0], "red", 0.5)):
        axes.add_collection(LineCollection(lines.at(every), colors=colour, linewidths=width))
    difference, axes = _map(dtm.grid)
    (x, y, ours), reach = _overview(dtm, progress), _reach(result.errors)
    off = ours - _overview(result.resampled, progress)[2]
    axes.set_facecolor("#d9d9d9")
    mesh = axes.pcolormesh(x, y, off, cmap="RdBu_r", vmin=-reach, vmax=reach)
    difference.colorbar(
        mesh, label=f"Terrain model less reference ({unit})", shrink=0.6, extend="both"
    )
    write_page(
        "terrain.html",
        path,
        progress,
        result=result,
        unit=unit,
        interval=interval * every,
        overlay=overlay,
        difference=difference,
        histogram=_histogram(result.differences, result.errors, unit, "Cells"),
        settings=_settings(dtm, result.system.name, result.datum_note)
        | {
            "Reference": f"{reference.name}: {reference.kind}",
            "Reference: coordinate system": reference.system.name,
            "Reference: unit of heights": reference.system.height_unit.name,
        },
    )


def write_accuracy(
    dtm: RasterSource, source: str, result: Accuracy, path: Path, progress: Progress
) -> None:
    unit, errors, used = (
        result.system.height_unit.name,
        result.errors(),
        np.isfinite(result.residuals),
    )
    plan, axes = _map(dtm.grid)
    axes.pcolormesh(*_overview(dtm, progress), cmap="Greys_r", alpha=0.5)
    reach, (x, y, _) = _reach(errors), result.xyz[used].T
    dots = axes.scatter(
        x, y, 50, result.residuals[used], cmap="RdBu_r", vmin=-reach, vmax=reach, edgecolors="black"
    )
    plan.colorbar(dots, label=f"Terrain model less checkpoint ({unit})", shrink=0.6, extend="both")
    rows = zip(
        result.names, result.covers, result.xyz.tolist(), result.residuals.tolist(), strict=True
    )
    write_page(
        "checkpoints.html",
        path,
        progress,
        result=result,
        unit=unit,
        rows=list(rows)[:MOST_ROWS],
        plan=plan,
        histogram=_histogram(result.residuals[used], errors, unit, "Checkpoints"),
        settings=_settings(dtm, result.system.name, result.datum_note)
        | {
            "Checkpoints": f"{source}. {result.reading}.",
            "Their own RMSE": f"{result.survey_error:g} ({unit})",
        },
    )
