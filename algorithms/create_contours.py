"""bareearth:createcontours"""

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingParameterRasterLayer

from ..core.errors import BareEarthError
from ..core.progress import Progress
from . import parameters
from .base import Algorithm, tr
from .run import INPUT, INTERVAL, OUTPUT, Run, wkt_of


class CreateContours(Algorithm):
    NAME = "createcontours"
    TITLE = "Create contours"
    TAGS = "contour,isoline,dtm,dem,elevation,lines"
    HELP = (
        "Traces the contours of a terrain model. Each is one whole line, with its height in the "
        "field ELEV, and ends only where the data ends."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.addParameter(
            parameters.explained(
                QgsProcessingParameterRasterLayer(INPUT, tr("Terrain model")),
                "A raster with heights in its first band.",
            )
        )
        self.addParameter(parameters.interval())
        self.addParameter(parameters.contour_output(OUTPUT))
        self.addOutput(parameters.figure(INTERVAL))

    def execute(self, run: Run, progress: Progress) -> None:
        from .contour_layer import ContourLayer
        from .rasters import open_raster

        layer = self.parameterAsRasterLayer(run.parameters, INPUT, run.context)
        if layer is None or layer.providerType() != "gdal":
            raise BareEarthError(
                f"{run.text(INPUT)} is not a readable raster file. Choose a terrain model, "
                "such as a GeoTIFF."
            )
        run.outputs.protect(Path(layer.source()))
        contours = ContourLayer(run, OUTPUT)
        hidden = layer.dataProvider().userNoDataValues(1)
        with open_raster(layer.source(), wkt_of(layer.crs()), hidden) as source:
            contours.write(source, progress)
