"""bareearth:checkpoints"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from qgis.core import (
    Qgis,
    QgsGeometry,
    QgsPoint,
    QgsProcessingOutputString,
    QgsProcessingParameterCrs,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterString,
)

from ..core.cloud.endings import TEXT
from ..core.progress import Progress
from . import parameters, styles
from .base import Algorithm
from .parameters import explained
from .run import INPUT, OUTPUT, POINTS, Run, required, wkt_of
from .toolbox import CHECKING
from .translation import tr
from .vector_output import VectorOutput

if TYPE_CHECKING:
    from ..core.evidence.point_lists import PointList

COLUMNS = {
    "NAME": str,
    "COVER": str,
    "Z_SURVEY": float,
    "Z_DTM": float,
    "RESIDUAL": float,
    "STATE": str,
}
ABOVE, BELOW, UNUSED = "terrain above", "terrain below", "not used"
STYLE = styles.categorised("STATE", {ABOVE: "#d6291c", BELOW: "#2166ac", UNUSED: "#888888"}, 2.5)


def _text_file(source: object) -> Path | None:
    path = Path(source.partition("|")[0]) if isinstance(source, str) else None
    return path if path and path.suffix.lower() in TEXT and ":///" not in str(source) else None


class CheckPoints(Algorithm):
    NAME = "checkpoints"
    TITLE = "Check against surveyed points"
    GROUP = CHECKING
    TAGS = "checkpoints,accuracy,asprs,nva,vva,rmse,gnss,survey,control,dtm"
    HELP = (
        "Reports a terrain model's vertical accuracy against surveyed points, after the ASPRS "
        "standards, edition 2. The points are a layer, or a text file as a surveyor saves it.\n"
        "It finds the columns by itself. It names the points that are off the terrain model, and "
        "notices swapped axes, a wrong unit and a constant offset."
    )
    CRS, SURVEY_ERROR, VEGETATED = "CRS", "SURVEY_ERROR", "VEGETATED"
    OUTPUT_RESIDUALS, NOTICES = "OUTPUT_RESIDUALS", "NOTICES"
    FIGURES: ClassVar = {
        "NVA": "Non-vegetated vertical accuracy",
        "VVA": "Vegetated vertical accuracy",
        "RMSE": "RMSE of all the residuals",
        "BIAS": "Mean of the terrain less the points",
        "POINTS_USED": "Number of points used",
    }

    def initAlgorithm(self, configuration: Any = None) -> None:
        kinds = Qgis.ProcessingSourceType
        for parameter in (
            parameters.dtm_input(),
            explained(
                QgsProcessingParameterFeatureSource(POINTS, tr("Checkpoints"), [kinds.Vector]),
                "A point layer or a CSV. A column such as Cover or Code gives the land cover.",
            ),
            explained(
                QgsProcessingParameterCrs(self.CRS, tr("System of the checkpoints"), optional=True),
                "For a text file. Leave it unset if it is the terrain model's.",
                advanced=True,
            ),
            parameters.number(
                self.SURVEY_ERROR,
                "Their own vertical RMSE, in the terrain's metres or feet",
                0.0,
                (0.0, 100.0),
                "In the terrain model's unit. The standard adds it to the error that is measured.",
            ),
            explained(
                QgsProcessingParameterString(self.VEGETATED, tr("Vegetated covers"), optional=True),
                "Their names or codes, with commas between. Leave it empty to go by English words "
                "such as forest, brush and crop.",
                advanced=True,
            ),
            parameters.file_output(
                OUTPUT, "Report", parameters.HTML_FILES, "One file, with its figures inside."
            ),
            explained(
                QgsProcessingParameterFeatureSink(
                    self.OUTPUT_RESIDUALS, tr("Residuals"), kinds.VectorPoint, None, True
                ),
                "Each point, with the terrain model's height less its own.",
            ),
        ):
            self.addParameter(parameter)
        for name, title in self.FIGURES.items():
            self.addOutput(parameters.figure(name, title))
        self.addOutput(QgsProcessingOutputString(self.NOTICES, tr("What was noticed")))

    def _points(self, run: Run) -> tuple["PointList", str]:
        """And their coordinate system."""
        from ..core.evidence.point_lists import read_point_list
        from .drawn import Drawn
        from .layer_points import point_list_of

        wkt = wkt_of(self.parameterAsCrs(run.parameters, self.CRS, run.context))
        path = _text_file(run.parameters[POINTS])
        layer = None if path else self.parameterAsVectorLayer(run.parameters, POINTS, run.context)
        if layer and not (layer.isSpatial() or layer.subsetString()):
            path = _text_file(layer.source())
        if path:
            return read_point_list(run.outputs.protect(path)), wkt
        drawn = Drawn(run, POINTS)
        return point_list_of(drawn), wkt_of(drawn.source.sourceCrs()) or wkt

    def execute(self, run: Run, progress: Progress) -> None:
        from ..core.evidence.checkpoints import check_points
        from ..core.reports.terrain import write_accuracy
        from .rasters import input_raster

        points, wkt = self._points(run)
        vegetated = [
            each for each in run.text(self.VEGETATED).replace(";", ",").split(",") if each.strip()
        ]
        with input_raster(run, INPUT) as dtm:
            report, layer = (
                required(run.output_file(OUTPUT)),
                VectorOutput(run, self.OUTPUT_RESIDUALS, STYLE),
            )
            result = check_points(dtm, points, wkt, run.number(self.SURVEY_ERROR), vegetated)
            progress.advance(0.5)
            write_accuracy(dtm, points.name, result, report, progress)
        if layer.is_wanted:
            rows = []
            for name, cover, (x, y, z), off in zip(
                result.names,
                result.covers,
                result.xyz.tolist(),
                result.residuals.tolist(),
                strict=True,
            ):
                state = UNUSED if math.isnan(off) else ABOVE if off > 0 else BELOW
                heights = (
                    None if math.isnan(each) else round(each, 4) for each in (z, z + off, off)
                )
                place = QgsGeometry(QgsPoint(x, y)) if math.isfinite(x + y) else QgsGeometry()
                rows.append((place, (name, cover, *heights, state)))
            layer.write(Qgis.WkbType.Point, dtm.grid.wkt, COLUMNS, rows)
        for notice in result.notices:
            progress.warn(notice)
        errors = result.errors()
        progress.say(
            f"RMSE {errors.rmse:.3f} ({result.system.height_unit.name}) at {errors.count:,} points."
        )
        figures = result.tested(False), result.tested(True), errors.rmse, errors.bias, errors.count
        run.results |= {
            name: each
            for name, each in zip(self.FIGURES, figures, strict=True)
            if not math.isnan(each)
        }
        run.results[self.NOTICES] = " ".join(result.notices)
