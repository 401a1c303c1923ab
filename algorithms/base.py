"""What every algorithm has in common: its texts, and how a run starts and ends."""

from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)

from ..core.errors import BareEarthError, Cancelled
from ..core.outputs import staged_outputs
from ..core.progress import Progress
from .libraries.sets import MAIN, ON_REQUEST
from .listed import Listed
from .run import POINTS, Run, is_file
from .translation import tr

INSTALLER = "Install missing libraries"


def _lacking(modules: list[str]) -> QgsProcessingException:
    cause = tr("Bare Earth needs Python libraries that this QGIS lacks: {}.")
    remedy = tr('Run "{}" (bareearth:installdependencies)').format(tr(INSTALLER))
    for parameter, libraries in ON_REQUEST.items():
        if set(modules) & set(libraries.modules()):
            remedy = tr('{} and tick "{}", or set {}=true').format(
                remedy, tr(libraries.title), parameter
            )
    return QgsProcessingException(f"{cause.format(', '.join(modules))} {remedy}.")


class _FeedbackListener:
    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback = feedback

    def advance(self, fraction: float) -> None:
        self._feedback.setProgress(100 * fraction)

    def say(self, message: str) -> None:
        self._feedback.pushInfo(message)

    def show(self, status: str) -> None:
        self._feedback.setProgressText(status)

    def warn(self, message: str) -> None:
        self._feedback.pushWarning(message)

    def is_cancelled(self) -> bool:
        return self._feedback.isCanceled()


class Algorithm(Listed, QgsProcessingAlgorithm):
    NAME: ClassVar[str]
    HELP: ClassVar[str]
    NEEDS_LIBRARIES: ClassVar[bool] = True

    def name(self) -> str:
        return self.NAME

    def shortHelpString(self) -> str:
        return tr(self.HELP)

    def shortDescription(self) -> str:
        return self.shortHelpString().partition(". ")[0].rstrip(".") + "."

    def createInstance(self) -> "Algorithm":
        return type(self)()

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        """QGIS would refuse a file that it cannot open as a layer. We read those ourselves."""
        for definition in self.parameterDefinitions():
            value, is_ours = parameters.get(definition.name()), definition.type() == "pointcloud"
            if (is_ours or definition.name() == POINTS) and is_file(value):
                continue
            if not definition.checkValueIsAcceptable(value, context):
                message = tr(
                    'The value of "{}" ({}) is missing, out of range or cannot be opened: {}'
                )
                return False, message.format(definition.description(), definition.name(), value)
        return True, ""

    def execute(self, run: Run, progress: Progress) -> None:
        raise NotImplementedError

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        # Before any import: laspy, once loaded without lazrs, would not see it until a restart.
        if self.NEEDS_LIBRARIES and (missing := MAIN.missing()):
            raise _lacking(missing)
        progress = Progress(_FeedbackListener(feedback))
        try:
            with staged_outputs() as outputs:
                run = Run(self, parameters, context, outputs, progress)
                self.execute(run, progress)
                progress.advance(1)
        except BareEarthError as error:
            raise QgsProcessingException(str(error)) from None
        except Cancelled:
            raise QgsProcessingException(tr("Cancelled. Nothing was written.")) from None
        except ModuleNotFoundError as error:
            raise _lacking([str(error.name).partition(".")[0]]) from None
        except ImportError as error:
            message = tr(
                "A Python library is installed but does not load: {}. Add any system library "
                "named there. See docs/install.md in the plugin's folder."
            )
            raise QgsProcessingException(message.format(error)) from error
        return run.results
