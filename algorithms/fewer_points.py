"""What the algorithms that keep some of a cloud's points have in common."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterDefinition

from ..core.progress import Progress
from . import parameters, styles
from .base import Algorithm
from .run import OUTPUT, POINTS, Run, required
from .toolbox import PREPARING

if TYPE_CHECKING:
    from ..core.cloud.reading import Cloud


class FewerPoints(Algorithm):
    GROUP = PREPARING

    def settings(self) -> list[QgsProcessingParameterDefinition]:
        raise NotImplementedError

    def keep(self, run: Run, cloud: "Cloud", output: Path, progress: Progress) -> int:
        """Write the points that are kept, and count them."""
        raise NotImplementedError

    def initAlgorithm(self, configuration: Any = None) -> None:
        output = parameters.points_output(
            OUTPUT, "Points kept", "In their own order, with every attribute."
        )
        for parameter in (*parameters.cloud_input(), *self.settings(), output):
            self.addParameter(parameter)
        self.addOutput(parameters.figure(POINTS, "Number of points kept"))

    def execute(self, run: Run, progress: Progress) -> None:
        cloud = run.input_cloud()
        output = required(run.output_cloud(OUTPUT, cloud, styles.PLAIN))
        kept = run.results[POINTS] = self.keep(run, cloud, output, progress)
        progress.say(f"Kept {kept:,} of {cloud.count:,} points.")
