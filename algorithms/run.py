"""One run of an algorithm: its parameters as the engine wants them, and its results."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsPointCloudLayer,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingUtils,
)
from qgis.PyQt.QtCore import QVariant

from ..core.errors import BareEarthError
from ..core.outputs import Outputs
from . import styles

if TYPE_CHECKING:
    from ..core.cloud.reading import CloudFile
    from ..core.survey.workspace import Workspace

Option = TypeVar("Option")

INPUT, OUTPUT, OUTPUT_TABLE = "INPUT", "OUTPUT", "OUTPUT_TABLE"
RADIUS, SEED = "RADIUS", "SEED"
MODEL, RECLASSIFY, RESOLUTION, INTERVAL = "MODEL", "RECLASSIFY", "RESOLUTION", "INTERVAL"
POINTS, GROUND_POINTS, PLACES = "POINTS", "GROUND_POINTS", "PLACES_TO_REVIEW"

# Without this QGIS builds an index beside each input, which we have no use for.
NO_INDEX = QgsProcessing.LayerOptionsFlag.SkipIndexGeneration


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(Qgis.CrsWktVariant.Preferred) if crs.isValid() else ""


def map_crs(wkt: str) -> QgsCoordinateReferenceSystem:
    return QgsCoordinateReferenceSystem.fromWkt(wkt).horizontalCrs()


def required(output: Path | None) -> Path:
    if output is None:
        raise BareEarthError("An output that is needed has no name. Give it a file name.")
    return output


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

    def is_given(self, name: str) -> bool:
        value = self.parameters.get(name)
        return not (
            value is None or value == "" or (isinstance(value, QVariant) and value.isNull())
        )

    def whole(self, name: str) -> int:
        return self.algorithm.parameterAsInt(self.parameters, name, self.context)

    def choice(self, name: str, options: Iterable[Option]) -> Option:
        return list(options)[self.algorithm.parameterAsEnum(self.parameters, name, self.context)]

    def choices(self, name: str, options: Iterable[Option]) -> tuple[Option, ...]:
        default = self.algorithm.parameterDefinition(name).defaultValue()
        if self.parameters.get(name) == [] or not (self.is_given(name) or default):
            return ()  # QGIS would read nothing as the first option
        chosen = self.algorithm.parameterAsEnums(self.parameters, name, self.context)
        return tuple(option for index, option in enumerate(options) if index in chosen)

    def flag(self, name: str) -> bool:
        return self.algorithm.parameterAsBoolean(self.parameters, name, self.context)

    def text(self, name: str) -> str:
        return self.algorithm.parameterAsString(self.parameters, name, self.context)

    def input_file(self, name: str) -> Path | None:
        path = self.algorithm.parameterAsFile(self.parameters, name, self.context)
        return self.outputs.protect(Path(path)) if path else None

    def input_cloud(self, name: str = INPUT) -> "CloudFile":
        layer = self.algorithm.parameterAsPointCloudLayer(
            self.parameters, name, self.context, NO_INDEX
        )
        return self._cloud(layer or self.text(name))

    def input_clouds(self, name: str) -> list["CloudFile"]:
        """Of a parameter that takes several, or none."""
        given = self.parameters[name] if self.is_given(name) else []
        # One by one, because QGIS's own list silently leaves out what it cannot open.
        return [
            Run(self.algorithm, {INPUT: each}, self.context, self.outputs).input_cloud()
            for each in (given if isinstance(given, list) else [given])
        ]

    def _cloud(self, source: QgsPointCloudLayer | str) -> "CloudFile":
        from ..core.cloud.reading import CloudFile

        if isinstance(source, str):  # the engine reads some that QGIS cannot, and explains the rest
            return CloudFile(self.outputs.protect(Path(source)))
        if source.subsetString():
            raise BareEarthError(
                f"The layer {source.name()} has a filter, which Bare Earth cannot apply. "
                "Clear it, or export the filtered points and use those."
            )
        return CloudFile(self.outputs.protect(Path(source.source())), wkt_of(source.crs()))

    def scratch_folder(self) -> Path:
        return Path(QgsProcessingUtils.tempFolder(self.context))

    def workspace(self) -> AbstractContextManager["Workspace"]:
        from ..core.survey.workspace import open_workspace

        return open_workspace(self.scratch_folder())

    def destination(self, name: str, style: styles.Style) -> str:
        """Empty if this output is skipped."""
        target = self.algorithm.parameterAsOutputLayer(self.parameters, name, self.context)
        if target:
            self.results[name] = target
            styles.apply_on_loading(self.context, target, style)
        return target

    def output_file(self, name: str) -> Path | None:
        """A file that is no layer, such as a report."""
        if not (
            target := self.algorithm.parameterAsFileOutput(self.parameters, name, self.context)
        ):
            return None
        self.results[name] = target
        return self.outputs.stage(Path(target))

    def output_cloud(self, name: str, style: styles.Style = styles.POINTS) -> Path | None:
        from ..core.cloud.writing import check_cloud_name, outdated_indexes

        if not (target := self.destination(name, style)):
            return None
        check_cloud_name(Path(target))
        return self.outputs.stage(Path(target), outdated_indexes(Path(target)))

    def output_raster(self, name: str, style: styles.Style = styles.TERRAIN) -> Path | None:
        if not (target := self.destination(name, style)):
            return None
        if Path(target).suffix.lower() not in (".tif", ".tiff"):
            raise BareEarthError(f"{target} would be a GeoTIFF. Give it a name that ends in .tif.")
        return self.outputs.stage(Path(target))
