"""The engine's job on a cloud, set up from the parameters that the algorithms share."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from qgis.core import Qgis, QgsGeometry

from ..core.job import Classifying, Contouring, Gridding, process_cloud
from ..core.learning.model_file import load_model
from ..core.progress import Progress
from ..core.summary import Summary
from ..core.terrain.geotiff import history_of
from ..core.terrain.settings import Layer, TerrainSettings
from . import review_layer, styles
from . import terrain_parameters as terrain
from .drawn import Drawn
from .parameters import CONFIDENCE, MARK_FIELD, MARKS
from .rasters import create_geotiff
from .run import (
    DENSITY,
    GROUND_POINTS,
    GROUND_SHARE,
    MODEL,
    PLACES,
    POINTS,
    RECLASSIFY,
    RESOLUTION,
    Run,
)
from .vector_output import Row, VectorOutput


class CloudJob:
    """It reads every input when it is made, so that no output can replace one."""

    def __init__(self, run: Run, *, classifies: bool, grids: bool) -> None:
        self._started = time.monotonic()
        self._run, self._cloud = run, run.input_cloud()
        units = self._cloud.units
        self._classifying: Classifying | None = None
        self._review: VectorOutput | None = None
        self._settings = terrain.settings_of(run, self._cloud) if grids else TerrainSettings()
        self._rasters: dict[Layer, Path] = {}
        self._landxml: Path | None = None
        self._marked: list[tuple[QgsGeometry, bool]] = []
        model, marks = run.input_file(MODEL) if classifies else None, None
        self._history = history_of(
            self._cloud.path, self._settings, model, is_classified=classifies
        )
        if classifies:
            if run.is_given(MARKS):
                drawn = Drawn(run, MARKS, units.wkt)
                self._marked = drawn.marked(run.text(MARK_FIELD))
                marks = drawn.marks(self._marked, units)
                self._history["Corrections"] = marks.name
            self._classifying = Classifying(
                load_model(model), None, run.flag(RECLASSIFY), marks, run.flag(CONFIDENCE)
            )

    def write_cloud(self, name: str) -> None:
        if self._classifying:
            self._classifying = replace(
                self._classifying, output=self._run.output_cloud(name, self._cloud)
            )

    def write_terrain(self, name: str) -> None:
        """The terrain model as the output `name`, and whichever companions are asked for."""
        run = self._run
        paths = {Layer.DTM: run.output_raster(name)} | {
            layer: run.output_raster(output, style)
            for layer, (output, _, _, style) in terrain.COMPANIONS.items()
            if run.algorithm.parameterDefinition(output)
        }
        self._rasters = {layer: path for layer, path in paths.items() if path}
        self._landxml = run.output_file(terrain.OUTPUT_LANDXML)

    def write_review(self, name: str) -> None:
        review = VectorOutput(self._run, name, styles.REVIEW)
        self._review = review if review.is_wanted else None

    def _gridding(self, contouring: Contouring | None) -> Gridding | None:
        if not (self._rasters or self._landxml or self._review or contouring):
            return None
        usual = terrain.USUAL_TIN_TOLERANCE / self._cloud.units.vertical.metres
        return Gridding(
            {
                layer: partial(create_geotiff, path, is_byte=layer.is_byte, history=self._history)
                for layer, path in self._rasters.items()
            },
            self._settings,
            self._landxml,
            self._run.number(terrain.TIN_TOLERANCE) or usual,
            bool(self._review),
            contouring,
        )

    def _list_places(self, review: VectorOutput, summary: Summary) -> None:
        units, rows = self._cloud.units, list[Row]()
        for rank, place in enumerate(summary.review or (), 1):
            outline = QgsGeometry()
            outline.fromWkb(place.on_map(units.horizontal.metres))
            error = round(place.error / units.vertical.metres, 2)
            rows.append((outline, (rank, place.reason, error, round(place.outline.area, 1), None)))
        self._run.results[PLACES] = len(rows)
        # The marks so far come along, so that the next round of corrections keeps them.
        for shape, is_ground in self._marked:
            shape.get().dropZValue()
            values = None, None, None, None, review_layer.MARK_WORDS[is_ground]
            rows += [(part, values) for part in shape.asGeometryCollection()]
        review.write(Qgis.WkbType.Polygon, units.wkt, review_layer.COLUMNS, rows)

    def finish(self, progress: Progress, contouring: Contouring | None = None) -> None:
        summary = process_cloud(
            self._cloud,
            progress,
            classifying=self._classifying,
            gridding=self._gridding(contouring),
            resources=self._run.resources(),
        )
        results = self._run.results
        results[DENSITY] = summary.density
        if summary.counts:
            results[POINTS], results[GROUND_POINTS] = summary.counts.points, summary.counts.ground
            results[GROUND_SHARE] = 100 * summary.counts.ground / summary.counts.points
        if summary.resolution:
            results[RESOLUTION] = summary.resolution
        if self._review:
            self._list_places(self._review, summary)
        for line in summary.lines(self._cloud.units, time.monotonic() - self._started):
            progress.say(line)
