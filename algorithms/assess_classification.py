"""bareearth:assessclassification"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from qgis.core import (
    Qgis,
    QgsGeometry,
    QgsPoint,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterPointCloudLayer,
)

from ..core.progress import Progress
from . import parameters, styles
from .base import Algorithm
from .run import OUTPUT, POINTS, Run, required
from .toolbox import LEARNING
from .translation import tr
from .vector_output import Row, VectorOutput

if TYPE_CHECKING:
    from ..core.cloud.units import Units
    from ..core.quality.assessment import Assessment

MISSED, FALSE = "missed ground", "false ground"
COLUMNS = {"ERROR": str, "OFF_M": float}
STYLE = styles.categorised("ERROR", {MISSED: "#2166ac", FALSE: "#d6291c"})


def _rows(assessment: "Assessment", units: "Units", progress: Progress) -> Iterator[Row]:
    mistakes = assessment.mistakes
    columns = units.from_metres(mistakes["xyz"]), mistakes["is_ground"], mistakes["off"]
    for xyz, is_ground, off in zip(*(column.tolist() for column in columns), strict=True):
        progress.check()
        yield QgsGeometry(QgsPoint(*xyz)), (MISSED if is_ground else FALSE, round(off, 3))


class AssessClassification(Algorithm):
    NAME = "assessclassification"
    TITLE = "Assess classification"
    GROUP = LEARNING
    TAGS = "accuracy,error,kappa,confusion,reference,validate,point cloud,ground"
    HELP = (
        "Scores the ground of a classified cloud, from any program, against a reference. It gives "
        "the measures, the error of the terrain, and a layer of the points that are wrong.\n"
        "Points are matched by their place, so the cloud may be in another order, or be a part of "
        "the reference. The reference's water is not scored."
    )
    REFERENCE, OUTPUT_ERRORS = "REFERENCE", "OUTPUT_ERRORS"
    FIGURES: ClassVar = {
        "TOTAL_ERROR": "Total error (%)",
        "TYPE_I_ERROR": "Ground rejected (%)",
        "TYPE_II_ERROR": "Other points accepted (%)",
        "KAPPA": "Kappa (%)",
        "GROSS_ERROR": "Gross error (%)",
        "DTM_RMSE": "RMSE of the terrain (m)",
        POINTS: "Number of points scored",
    }

    def initAlgorithm(self, configuration: Any = None) -> None:
        points = Qgis.ProcessingSourceType.VectorPoint
        for parameter in (
            *parameters.cloud_input("Classified point cloud"),
            parameters.explained(
                QgsProcessingParameterPointCloudLayer(self.REFERENCE, tr("Reference cloud")),
                "The same points, with the true ground in class 2.",
            ),
            *parameters.resources(),
            parameters.file_output(
                OUTPUT, "Report", parameters.HTML_FILES, "The measures and the confusion matrix."
            ),
            parameters.explained(
                QgsProcessingParameterFeatureSink(
                    self.OUTPUT_ERRORS, tr("Wrong points"), points, None, True
                ),
                "The worst 200,000. ERROR says which kind each is, and OFF_M how many metres it "
                "lies above the terrain of the cloud that does not call it ground.",
            ),
        ):
            self.addParameter(parameter)
        for name, title in self.FIGURES.items():
            self.addOutput(parameters.figure(name, title))

    def execute(self, run: Run, progress: Progress) -> None:
        from ..core.quality.assessment import assess
        from ..core.reports.page import write_page

        cloud, reference = run.input_cloud(), run.input_cloud(self.REFERENCE)
        report = required(run.output_file(OUTPUT))
        errors, (scoring, writing) = (
            VectorOutput(run, self.OUTPUT_ERRORS, STYLE),
            progress.split(4, 1),
        )
        with run.workspace() as work:
            result = assess(cloud, reference, work, scoring)
        settings = {"Cloud": cloud.path.name, "Reference": reference.path.name}
        write_page("assessment.html", report, writing, assessment=result, settings=settings)
        if errors.is_wanted:
            rows = _rows(result, cloud.units, writing)
            errors.write(Qgis.WkbType.PointZ, cloud.units.wkt, COLUMNS, rows)
        counts = result.confusion
        progress.say(f"{counts.total_error:.2f}% of {counts.count:,} points are wrong.")
        errors_made = counts.total_error, counts.type1, counts.type2, counts.kappa, result.gross
        run.results |= zip(self.FIGURES, (*errors_made, result.dtm_rmse, counts.count), strict=True)
