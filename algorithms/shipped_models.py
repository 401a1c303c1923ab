"""The Processing models in resources/models, listed like the other algorithms."""

from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingOutputDefinition,
)

from .listed import Listed
from .toolbox import PAPERS, RESOURCES, TOP, Group
from .translation import tr

FIGURE_TYPES = "outputNumber", "outputBoolean", "outputString"


@dataclass(frozen=True)
class Listing:
    """What a model's file cannot say. It has only one name, which is also its id."""

    title: str
    group: Group
    tags: str
    figures_of: tuple[str, ...]  # the algorithms among its steps whose figures it returns


MODELS = {
    "correctterrain": Listing(
        "Correct terrain from marks",
        TOP,
        "correct,fix,edit,review,marks,polygons,learn,train,dtm,contour,point cloud",
        ("trainmodel", "terrainfromcloud"),
    ),
    "ozen": Listing(
        "Özen and Çilengiroğlu's method",
        PAPERS,
        "ozen,paper,compare,learners,point cloud",
        ("comparemodels",),
    ),
    "zhao": Listing(
        "Zhao's method", PAPERS, "zhao,paper,cluster,pca,svm,point cloud", ("trainmodel",)
    ),
}


class ShippedModel(Listed, QgsProcessingModelAlgorithm):
    def __init__(self, name: str) -> None:
        super().__init__()
        listing = self._listing = MODELS[name]
        self.TITLE, self.GROUP, self.TAGS = listing.title, listing.group, listing.tags
        self.fromFile(str(RESOURCES / "models" / f"{name}.model3"))
        self._step_of_figure: dict[str, str] = {}
        self._take_texts_and_figures_from_steps()

    def _take_texts_and_figures_from_steps(self) -> None:
        """So the file repeats no help, and holds only what differs from the steps."""
        for parameter in self.parameterDefinitions():
            if not parameter.isDestination():
                parameter.setDescription(tr(parameter.description()))
                parameter.setHelp(tr(parameter.help()))
        for step_id, step in self.childAlgorithms().items():
            algorithm = step.algorithm()
            for own in algorithm.parameterDefinitions():
                if (shown := self.parameterDefinition(own.name())) and not shown.help():
                    shown.setHelp(own.help())
            for title, output in step.modelOutputs().items():
                shown = self.parameterDefinition(self.safeName(title))
                own = algorithm.parameterDefinition(output.childOutputName())
                # QGIS makes an output's name from its title, so a short name is a poor title.
                shown.setDescription(own.description() if title == shown.name() else tr(title))
            if algorithm.name() in self._listing.figures_of:
                for figure in algorithm.outputDefinitions():
                    self._add_figure(step_id, figure)

    def _add_figure(self, step_id: str, output: QgsProcessingOutputDefinition) -> None:
        if output.type() in FIGURE_TYPES:
            self._step_of_figure[output.name()] = step_id
            self.addOutput(type(output)(output.name(), output.description()))

    def shortHelpString(self) -> str:
        return tr(self.helpContent()["ALG_DESC"])

    def shortDescription(self) -> str:
        return tr(self.helpContent()["SHORT_DESCRIPTION"])

    def createInstance(self) -> "ShippedModel":
        return ShippedModel(self.name())

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        results = super().processAlgorithm(parameters, context, feedback)
        for name, step_id in self._step_of_figure.items():
            if name in (of_step := results["CHILD_RESULTS"].get(step_id, {})):
                results[name] = of_step[name]
        return results
