"""Bare Earth on arrays and files, without QGIS. docs/scripting.md describes it."""

import tempfile
import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path

import laspy
import numpy as np
from numpy.typing import ArrayLike

from .core.cloud.classes import UNCLASSIFIED
from .core.cloud.destination import stage_cloud
from .core.cloud.endings import VPC
from .core.cloud.reading import Cloud
from .core.cloud.units import Assumed, as_wkt
from .core.contours.contours import trace_contours
from .core.contours.levels import choose_spacing
from .core.errors import BareEarthError
from .core.formats.arrays import cloud_of_arrays
from .core.formats.opening import open_cloud
from .core.job import Classifying, Gridding, process_cloud
from .core.learning.model_file import load_model
from .core.outputs import Outputs, staged_outputs
from .core.progress import Listener, Progress, Silent
from .core.simulation.usual import USUAL_DENSITY, USUAL_SIZE
from .core.summary import Summary
from .core.survey.executor import Executor
from .core.survey.resources import Resources
from .core.terrain.geotiff import history_of
from .core.terrain.raster import Piece, RasterGrid, RasterSource
from .core.terrain.settings import STEP_BOUNDS, Layer, TerrainSettings

__all__ = [
    *("classify_points", "terrain_from_points", "classify", "terrain", "sample"),
    *("BareEarthError", "Options", "Resources", "Summary", "Terrain"),
]

Name = str | PathLike[str]


@dataclass(frozen=True)
class Options:
    model: Name | None = None  # by default the shipped one
    reclassify: bool = False  # also decide points that have a class other than 0, 1 or 2
    crs: str = ""  # for a file that states none, or a wrong one
    resources: Resources = field(default_factory=Resources)
    listener: Listener = field(default_factory=Silent)


@dataclass
class Terrain:
    heights: np.ndarray  # (rows, columns) from north to south, with NaN off the survey
    transform: tuple[float, ...]  # GDAL's six numbers

    def write(self, piece: Piece, heights: np.ndarray) -> None:
        self.heights[piece] = heights


def _check_step(name: str, value: float | None) -> None:
    least, most = STEP_BOUNDS
    if value is not None and not least <= value <= most:
        raise BareEarthError(f"The {name} is {value:g}. Give one from {least:g} to {most:g}.")


def _classifying(options: Options, outputs: Outputs) -> Classifying:
    model = load_model(outputs.protect(Path(options.model)) if options.model else None)
    return Classifying(model, None, options.reclassify)


def _new_folder(options: Options, outputs: Outputs) -> Path:
    return outputs.scratch(Path(options.resources.scratch or tempfile.gettempdir()))


def _open(source: Name, options: Options, outputs: Outputs) -> Cloud:
    assumed, folder = Assumed(as_wkt(options.crs)), partial(_new_folder, options, outputs)
    cloud = open_cloud(Path(source), assumed, folder, Progress(options.listener).held())
    for each in (cloud, *cloud.files):
        outputs.protect(each.path)
    return cloud


def _process(
    cloud: Cloud,
    options: Options,
    classifying: Classifying | None,
    gridding: Gridding | None = None,
) -> Summary:
    started = time.monotonic()
    summary = process_cloud(
        cloud,
        Progress(options.listener),
        classifying=classifying,
        gridding=gridding,
        resources=options.resources,
    )
    for line in summary.lines(cloud.units, time.monotonic() - started):
        options.listener.say(line)
    return summary


def classify(source: Name, output: Name, options: Options | None = None) -> Summary:
    """Write a cloud again with its ground in class 2. Tiles go to a `.vpc`."""
    options = options or Options()
    with staged_outputs() as outputs:
        classifying, cloud = _classifying(options, outputs), _open(source, options, outputs)
        staged = stage_cloud(outputs, cloud, Path(output))
        return _process(cloud, options, replace(classifying, output=staged))


def terrain(
    source: Name,
    folder: Name,
    options: Options | None = None,
    *,
    resolution: float | None = None,
    interval: float | None = None,
) -> Summary:
    """Write NAME_classified.laz (or .vpc), NAME_dtm.tif and NAME_contours.gpkg in a folder."""
    from . import sinks

    options = options or Options()
    _check_step("resolution", resolution)
    _check_step("interval", interval)
    with staged_outputs() as outputs:
        classifying, cloud = _classifying(options, outputs), _open(source, options, outputs)
        stem, ending = Path(folder) / cloud.path.resolve().stem, VPC if cloud.is_tiled else ".laz"
        points = stage_cloud(outputs, cloud, Path(f"{stem}_classified{ending}"))
        dtm, lines = (outputs.stage(Path(f"{stem}_{end}")) for end in ("dtm.tif", "contours.gpkg"))

        def trace(
            dtm: RasterSource, mask: RasterSource, executor: Executor, step: Progress
        ) -> None:
            surveying, tracing = step.split(1, 6)
            spacing = choose_spacing(dtm, interval, None, surveying)
            contours = trace_contours(dtm, *spacing, executor, tracing, mask)
            sinks.write_contours(lines, cloud.units.plan_wkt(), contours)

        settings = TerrainSettings(resolution)
        history = history_of(cloud.path, settings, Path(options.model) if options.model else None)
        rasters = {Layer.DTM: partial(sinks.create_geotiff, dtm, history=history)}
        gridding = Gridding(rasters, settings, contouring=trace)
        return _process(cloud, options, replace(classifying, output=points), gridding)


def sample(output: Name, seed: int = 0) -> None:
    """Write a synthetic survey to try."""
    from .core.simulation import sample as simulated

    with staged_outputs() as outputs:
        staged = stage_cloud(outputs, None, Path(output))
        scene = simulated.sample_scene(seed, USUAL_SIZE, USUAL_DENSITY, Progress())
        simulated.write_cloud(scene.cloud, staged, labelled=False)


def classify_points(
    xyz: ArrayLike,
    *,
    returns: ArrayLike | None = None,
    colour: ArrayLike | None = None,
    options: Options | None = None,
) -> np.ndarray:
    """The LAS class of each of (n, 3) points in metres: 2 ground, 1 not, 7 or 18 noise.

    `returns` is (n, 2): the return's number, and how many its pulse has. `colour` is (n, 3).
    """
    options = options or Options()
    with staged_outputs() as outputs:
        folder, classifying = _new_folder(options, outputs), _classifying(options, outputs)
        cloud = cloud_of_arrays(xyz, returns, colour, folder)
        _process(cloud, options, replace(classifying, output=folder / "classified.las"))
        return np.array(laspy.read(folder / "classified.las").classification)


def terrain_from_points(
    ground: ArrayLike, resolution: float | None = None, options: Options | None = None
) -> Terrain:
    """The TIN of (n, 3) ground points in metres, at the centres of a grid's cells."""
    options, made = options or Options(), Terrain(np.empty(0), ())
    _check_step("resolution", resolution)

    def create(grid: RasterGrid) -> AbstractContextManager[Terrain]:
        made.heights = np.full((grid.rows, grid.columns), np.nan, np.float32)
        made.transform = tuple(map(float, grid.transform))
        return nullcontext(made)

    with staged_outputs() as outputs:
        cloud = cloud_of_arrays(ground, None, None, _new_folder(options, outputs))
        settings = TerrainSettings(resolution, classes=(UNCLASSIFIED,))
        _process(cloud, options, None, Gridding({Layer.DTM: create}, settings))
    return made
