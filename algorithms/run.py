"""One run of an algorithm: its parameters as the engine wants them, and its results."""

from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingUtils,
)

from ..core.errors import BareEarthError
from ..core.outputs import Outputs
from . import styles

INPUT, OUTPUT = "INPUT", "OUTPUT"
MODEL, RECLASSIFY, RESOLUTION, INTERVAL = "MODEL", "RECLASSIFY", "RESOLUTION", "INTERVAL"
POINTS, GROUND_POINTS = "POINTS", "GROUND_POINTS"


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(Qgis.CrsWktVariant.Preferred) if crs.isValid() else ""


class Run:
    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        outputs: Outputs,
    ) -> None:
        self.algorithm, self.parameters, self.context = algorithm, parameters, context
        self.outputs = outputs
        self.results: dict[str, Any] = {}

    def number(self, name: str) -> float:
        """Zero if it is unset."""
        return self.algorithm.parameterAsDouble(self.parameters, name, self.context)

    def flag(self, name: str) -> bool:
        return self.algorithm.parameterAsBoolean(self.parameters, name, self.context)

    def text(self, name: str) -> str:
        return self.algorithm.parameterAsString(self.parameters, name, self.context)

    def input_file(self, name: str) -> Path | None:
        path = self.algorithm.parameterAsFile(self.parameters, name, self.context)
        return self.outputs.protect(Path(path)) if path else None

    def input_cloud(self) -> tuple[Path, str]:
        """The file, and the coordinate system that QGIS gives it."""
        # Without this option QGIS builds an index beside the input, which we have no use for.
        option = QgsProcessing.LayerOptionsFlag.SkipIndexGeneration
        layer = self.algorithm.parameterAsPointCloudLayer(
            self.parameters, INPUT, self.context, option
        )
        if layer is None:  # the engine reads some files that QGIS cannot, and explains the rest
            return self.outputs.protect(Path(self.text(INPUT))), ""
        if layer.subsetString():
            raise BareEarthError(
                f"The layer {layer.name()} has a filter, which Bare Earth cannot apply. "
                "Clear it, or export the filtered points and use those."
            )
        return self.outputs.protect(Path(layer.source())), wkt_of(layer.crs())

    def scratch_folder(self) -> Path:
        return Path(QgsProcessingUtils.tempFolder(self.context))

    def destination(self, name: str, style: styles.Style) -> str:
        """Empty if this output is skipped."""
        target = self.algorithm.parameterAsOutputLayer(self.parameters, name, self.context)
        if target:
            self.results[name] = target
            styles.apply_on_loading(self.context, target, style)
        return target

    def output_cloud(self, name: str) -> Path | None:
        from ..core.cloud.writing import check_cloud_name, outdated_indexes

        if not (target := self.destination(name, styles.POINTS)):
            return None
        check_cloud_name(Path(target))
        return self.outputs.stage(Path(target), outdated_indexes(Path(target)))

    def output_raster(self, name: str) -> Path | None:
        if not (target := self.destination(name, styles.TERRAIN)):
            return None
        if Path(target).suffix.lower() not in (".tif", ".tiff"):
            raise BareEarthError(f"{target} would be a GeoTIFF. Give it a name that ends in .tif.")
        return self.outputs.stage(Path(target))
