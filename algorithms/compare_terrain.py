"""bareearth:compareterrain"""

from typing import Any, ClassVar

from qgis.core import (
    Qgis,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterString,
)

from ..core.progress import Progress
from . import parameters
from .base import Algorithm
from .parameters import explained
from .run import INTERVAL, OUTPUT, Run
from .toolbox import CHECKING
from .translation import tr

REFERENCE, HEIGHT_FIELD, OUTPUT_DIFFERENCE = "REFERENCE", "HEIGHT_FIELD", "OUTPUT_DIFFERENCE"
OUTPUT_CONTOURS, OUTPUT_REFERENCE = "OUTPUT_CONTOURS", "OUTPUT_REFERENCE_CONTOURS"


class CompareTerrain(Algorithm):
    NAME = "compareterrain"
    TITLE = "Compare terrain"
    GROUP = CHECKING
    TAGS = "dtm,dem,difference,overlay,contour,rmse,cut,fill,volume,reference,accuracy"
    HELP = (
        "Compares a terrain model with reference terrain: a raster, a classified cloud or contour "
        "lines. The two may differ in coordinate system, unit and resolution.\n"
        "It gives the model's contours in red over the reference's in black, their difference as a "
        "raster, and a report with the errors, by slope too, and cut and fill.\n"
        "Where the two name different vertical datums, the reference is transformed. That needs "
        "the geoid grid to be installed."
    )
    FIGURES: ClassVar = {
        "BIAS": "Mean of the model less the reference",
        "RMSE": "RMSE",
        "NMAD": "NMAD",
        "P95": "95th percentile of the differences' sizes",
        "CUT": "Cubic metres below the reference",
        "FILL": "Cubic metres above the reference",
    }

    def initAlgorithm(self, configuration: Any = None) -> None:
        kinds = Qgis.ProcessingSourceType
        references = [kinds.Raster, kinds.PointCloud, kinds.VectorLine]
        for parameter in (
            parameters.dtm_input(),
            explained(
                QgsProcessingParameterMapLayer(REFERENCE, tr("Reference"), types=references),
                "A raster, a cloud with its ground in class 2, or contour lines.",
            ),
            explained(
                QgsProcessingParameterString(
                    HEIGHT_FIELD, tr("Height field of the contours"), optional=True
                ),
                "Leave it empty for a field with a usual name, such as ELEV, or else the lines' Z.",
                advanced=True,
            ),
            parameters.interval(),
            parameters.file_output(
                OUTPUT, "Report", parameters.HTML_FILES, "One file, with its figures inside."
            ),
            explained(
                QgsProcessingParameterRasterDestination(
                    OUTPUT_DIFFERENCE, tr("Difference"), None, True
                ),
                "The model less the reference, on the model's grid and in its unit.",
            ),
            parameters.contour_output(OUTPUT_CONTOURS, optional=True),
            parameters.contour_output(OUTPUT_REFERENCE, "Reference contours", optional=True),
        ):
            self.addParameter(parameter)
        for name, title in self.FIGURES.items():
            self.addOutput(parameters.figure(name, title))
        self.addOutput(parameters.figure(INTERVAL))

    def execute(self, run: Run, progress: Progress) -> None:
        from .comparison_job import run_comparison

        result = run_comparison(run, progress)
        errors, unit = result.errors, result.system.height_unit.name
        progress.say(f"RMSE {errors.rmse:.3f} and bias {errors.bias:+.3f} ({unit}).")
        figures = errors.bias, errors.rmse, errors.nmad, errors.p95, result.cut, result.fill
        run.results |= zip(self.FIGURES, figures, strict=True)
