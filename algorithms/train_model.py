"""bareearth:trainmodel"""

from typing import Any

from qgis.core import QgsProcessingOutputBoolean

from ..core.errors import BareEarthError, Interrupted
from ..core.learning.choices import Learner
from ..core.progress import Progress
from . import parameters, training
from .base import Algorithm
from .run import OUTPUT, Run, required
from .toolbox import LEARNING
from .translation import tr


class TrainModel(Algorithm):
    NAME = "trainmodel"
    TITLE = "Train model"
    GROUP = LEARNING
    TAGS = "machine learning,train,learn,correct,xgboost,svm,point cloud,ground"
    HELP = (
        "Teaches the model your landscape or sensor. Give it a cloud with its ground in class 2, "
        "or any cloud and a few polygons that say where the lowest surface is ground, or is not.\n"
        "The new model keeps what the shipped one knows. Use it as the Model of Terrain from "
        "point cloud or Classify ground.\n"
        "The log and the report give the error before and after, on points that were held out."
    )
    LEARNER, OR_KEEP, OUTPUT_REPORT = "LEARNER", "OR_KEEP", "OUTPUT_REPORT"
    ERROR_BEFORE, ERROR_AFTER, IS_BETTER = "ERROR_BEFORE", "ERROR_AFTER", "IS_BETTER"

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in (
            *parameters.cloud_input(),
            parameters.whole_folder(),
            *parameters.marks("With them, the cloud's own classes are not used."),
            parameters.choice(
                self.LEARNER,
                "Learner",
                [each.value for each in Learner],
                "XGBoost corrects the starting model's verdicts. The others judge afresh, and "
                "need labels of both classes.",
                advanced=True,
            ),
            parameters.flag(
                self.OR_KEEP,
                "Keep the starting model if nothing can be learned",
                False,
                "Warns, and does not fail, where the labels are too few.",
                advanced=True,
            ),
            *training.study_parameters(advanced=True),
            parameters.file_output(
                OUTPUT, "Model", parameters.MODEL_FILES, "The trained model, whole in one file."
            ),
            parameters.file_output(
                self.OUTPUT_REPORT,
                "Report",
                parameters.HTML_FILES,
                "The measures before and after, ROC curves and calibration.",
                optional=True,
            ),
        ):
            self.addParameter(parameter)
        self.addOutput(parameters.figure(self.ERROR_BEFORE, "Held-out error before (%)"))
        self.addOutput(parameters.figure(self.ERROR_AFTER, "Held-out error after (%)"))
        self.addOutput(QgsProcessingOutputBoolean(self.IS_BETTER, tr("The new model is better")))

    def execute(self, run: Run, progress: Progress) -> None:
        from ..core.learning.model_file import save_model
        from ..core.reports.training import Outcome, write_training_report

        inputs = training.StudyInputs(run)
        output, report = required(run.output_file(OUTPUT)), run.output_file(self.OUTPUT_REPORT)
        studying, trying, fitting = progress.split(12, 5, 3)
        try:
            with inputs.study(studying) as study:
                (trial,) = study.trials([run.choice(self.LEARNER, Learner)], trying)
                outcome = Outcome(study, trial, *study.trained(trial, fitting))
        except BareEarthError as error:
            if isinstance(error, Interrupted) or not run.flag(self.OR_KEEP):
                raise
            progress.warn(tr("Nothing was learned, so the model stays as it was. {}").format(error))
            save_model(inputs.recipe.start, output)
            run.results.pop(self.OUTPUT_REPORT, None)
            run.results[self.IS_BETTER] = False
            return
        save_model(outcome.model, output)
        if report:
            write_training_report(outcome, report, fitting)
        tell = progress.say if outcome.is_better else progress.warn
        tell(f"{outcome.verdict()} {outcome.effect_of_marks()}".strip())
        run.results |= {
            self.ERROR_BEFORE: outcome.before.confusion.total_error,
            self.ERROR_AFTER: trial.held_out.confusion.total_error,
            self.IS_BETTER: outcome.is_better,
        }
