"""bareearth:createcontours"""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from qgis.core import QgsProcessingParameterRasterLayer

from ..core.errors import BareEarthError
from ..core.progress import Progress
from . import parameters
from .base import Algorithm
from .run import INPUT, INTERVAL, OUTPUT, Run
from .toolbox import STEPS
from .translation import tr


class CreateContours(Algorithm):
    NAME = "createcontours"
    TITLE = "Create contours"
    GROUP = STEPS
    TAGS = "contour,isoline,dtm,dem,elevation,lines"
    HELP = (
        "Traces the contours of a terrain model, fit for a plan. They are smooth and free of "
        "specks, never cross, and stay within a quarter of the interval of their height.\n"
        "Each is one whole 3D line, with its height in the field ELEV. It can also give spot "
        "heights and a DXF drawing."
    )
    MASK = "MASK"

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in (
            parameters.dtm_input(),
            parameters.interval(),
            parameters.smoothing(),
            parameters.explained(
                QgsProcessingParameterRasterLayer(
                    self.MASK, tr("Measured or filled"), optional=True
                ),
                "The mask from Create terrain model. Lines are approximate where it is 0.",
                advanced=True,
            ),
            parameters.contour_output(OUTPUT),
            *parameters.contour_companions(),
        ):
            self.addParameter(parameter)
        self.addOutput(parameters.figure(INTERVAL))

    def execute(self, run: Run, progress: Progress) -> None:
        from ..core.survey.executor import open_executor
        from .contour_layer import ContourLayer
        from .rasters import input_raster

        notice: AbstractContextManager = nullcontext()
        if run.number(parameters.SMOOTHING) or not run.is_given(parameters.SMOOTHING):
            from ..core.kernels import telling_of_compiling  # exact contours do without numba

            notice = telling_of_compiling(progress)
        with (
            notice,
            input_raster(run, INPUT) as source,
            input_raster(run, self.MASK) if run.is_given(self.MASK) else nullcontext() as mask,
            open_executor(run.resources()) as executor,
        ):
            if mask and not mask.grid.has_cells_of(source.grid):
                raise BareEarthError(
                    f"{mask.name} has another grid than {source.name}. Choose the mask that was "
                    "made with this terrain model, or none."
                )
            ContourLayer(run, OUTPUT).write(source, mask, executor, progress)
