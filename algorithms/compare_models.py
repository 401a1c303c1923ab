"""bareearth:comparemodels"""

from typing import Any

from qgis.core import QgsProcessingOutputString

from ..core.errors import BareEarthError
from ..core.learning.choices import Learner
from ..core.progress import Progress
from . import parameters, training
from .base import Algorithm
from .run import OUTPUT, OUTPUT_TABLE, Run, required
from .toolbox import LEARNING
from .translation import tr


class CompareModels(Algorithm):
    NAME = "comparemodels"
    TITLE = "Compare models"
    GROUP = LEARNING
    TAGS = "machine learning,compare,cross-validation,roc,kappa,report,point cloud,ground"
    HELP = (
        "Trains several learners on a classified cloud, and compares them on points that were "
        "held out. The report has the measures and their spread, a Kruskal-Wallis test, confusion "
        "matrices, ROC curves, the features' importance, and each learner's contours over the "
        "reference's.\n"
        "The learner with the lowest error can be saved as a model."
    )
    LEARNERS, OUTPUT_MODEL, WINNER, ERROR = "LEARNERS", "OUTPUT_MODEL", "WINNER", "ERROR"

    def initAlgorithm(self, configuration: Any = None) -> None:
        published = [at for at, each in enumerate(Learner) if each is not Learner.LINEAR_SVM]
        for parameter in (
            *parameters.cloud_input("Classified point cloud"),
            parameters.choice(
                self.LEARNERS,
                "Learners",
                [each.value for each in Learner],
                "By default the ten of Özen and Çilengiroğlu. The linear SVM is Zhao's.",
                published,
            ),
            *training.study_parameters(advanced=False),
            parameters.file_output(
                OUTPUT, "Report", parameters.HTML_FILES, "One file, with its figures inside."
            ),
            parameters.file_output(
                OUTPUT_TABLE,
                "Table of measures",
                parameters.CSV_FILES,
                "A row for each learner.",
                optional=True,
            ),
            parameters.file_output(
                self.OUTPUT_MODEL,
                "Winning model",
                parameters.MODEL_FILES,
                "The learner with the lowest error, trained on all the points.",
                optional=True,
                made=False,
            ),
        ):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputString(self.WINNER, tr("Learner with the lowest error")))
        self.addOutput(parameters.figure(self.ERROR, "Its total error (%)"))

    def execute(self, run: Run, progress: Progress) -> None:
        from ..core.learning.model_file import save_model
        from ..core.reports.comparison import Comparison

        if not (learners := run.choices(self.LEARNERS, Learner)):
            raise BareEarthError("No learner is chosen. Choose at least one.")
        inputs = training.StudyInputs(run)
        report, table, model = map(run.output_file, (OUTPUT, OUTPUT_TABLE, self.OUTPUT_MODEL))
        studying, trying, comparing, writing = progress.split(2, len(learners), 2, 1)
        with inputs.study(studying) as study:
            comparison = Comparison(study, study.trials(learners, trying), comparing)
            comparison.write_report(required(report), writing)
            best = comparison.entries[0]
            if table:
                comparison.write_table(table)
            if model:
                save_model(study.trained(best.trial, writing)[0], model)
        progress.say(f"{best.name} has the lowest total error, {best.error:.2f}%.")
        run.results |= {self.WINNER: best.name, self.ERROR: best.error}
