"""One run of an algorithm: its parameters as the engine wants them, and its results."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingUtils,
)
from qgis.PyQt.QtCore import QVariant

from ..core.cloud.endings import VPC
from ..core.errors import BareEarthError
from ..core.outputs import Outputs
from ..core.progress import Progress
from ..core.survey.resources import Resources
from . import arrival, shown_clouds, styles
from .translation import tr

if TYPE_CHECKING:
    from ..core.cloud.reading import Cloud
    from ..core.cloud.units import Assumed
    from ..core.survey.workspace import Workspace

Option = TypeVar("Option")

INPUT, OUTPUT, OUTPUT_TABLE = "INPUT", "OUTPUT", "OUTPUT_TABLE"
RADIUS, SEED, CRS, UNIT = "RADIUS", "SEED", "CRS", "UNIT"
MODEL, RECLASSIFY, RESOLUTION, INTERVAL = "MODEL", "RECLASSIFY", "RESOLUTION", "INTERVAL"
POINTS, GROUND_POINTS, PLACES = "POINTS", "GROUND_POINTS", "PLACES_TO_REVIEW"
DENSITY, GROUND_SHARE = "DENSITY", "GROUND_SHARE"
WHOLE_FOLDER, THREADS, MEMORY = "WHOLE_FOLDER", "THREADS", "MEMORY"
SCRATCH, SCHEDULER = "SCRATCH", "SCHEDULER"

# Without this QGIS builds an index beside each input, which we have no use for.
NO_INDEX = QgsProcessing.LayerOptionsFlag.SkipIndexGeneration


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(Qgis.CrsWktVariant.Preferred) if crs.isValid() else ""


def map_crs(wkt: str) -> QgsCoordinateReferenceSystem:
    return QgsCoordinateReferenceSystem.fromWkt(wkt).horizontalCrs()


def is_file(value: object) -> bool:
    return isinstance(value, str) and os.path.exists(value)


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
        progress: Progress,
    ) -> None:
        self.algorithm, self.parameters, self.context = algorithm, parameters, context
        self.outputs, self.progress = outputs, progress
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

    def input_cloud(self, name: str = INPUT) -> "Cloud":
        whole_folder = name == INPUT and self.is_given(WHOLE_FOLDER) and self.flag(WHOLE_FOLDER)
        return self._cloud(self.parameters.get(name), whole_folder)

    def input_clouds(self, name: str) -> list["Cloud"]:
        """Of a parameter that takes several, or none."""
        given = self.parameters[name] if self.is_given(name) else []
        # One by one, because QGIS's own list silently leaves out what it cannot open.
        return [self._cloud(each) for each in (given if isinstance(given, list) else [given])]

    def _assumed(self, layer_wkt: str) -> "Assumed":
        from ..core.cloud.units import FOOT, METRE, US_FOOT, Assumed

        if not self.algorithm.parameterDefinition(UNIT):
            return Assumed(layer_wkt=layer_wkt)
        crs = self.algorithm.parameterAsCrs(self.parameters, CRS, self.context)
        return Assumed(wkt_of(crs), layer_wkt, self.choice(UNIT, (None, METRE, FOOT, US_FOOT)))

    def _cloud(self, value: Any, whole_folder: bool = False) -> "Cloud":
        """QGIS cannot open every file that the engine reads, and the engine explains the rest."""
        from ..core.formats.opening import open_cloud

        arguments = {INPUT: value}, INPUT, self.context
        source, layer_wkt = self.algorithm.parameterAsString(*arguments), ""
        # A layer of this file may have a filter or a coordinate system. Others need not be made.
        is_loaded = QgsProcessingUtils.mapLayerFromString(source, self.context, False)
        if is_loaded or not is_file(value):
            layer = self.algorithm.parameterAsPointCloudLayer(*arguments, NO_INDEX)
            if layer and layer.subsetString():
                raise BareEarthError(
                    f"The layer {layer.name()} has a filter, which Bare Earth cannot apply. "
                    "Clear it, or export the filtered points and use those."
                )
            if layer:
                source, layer_wkt = layer.source(), wkt_of(layer.crs())
        path = Path(source)
        if whole_folder and path.is_file():
            path = path.parent
        folder = partial(self.outputs.scratch, self._scratch_folder())
        cloud = open_cloud(path, self._assumed(layer_wkt), folder, self.progress.held())
        for each in (cloud, *cloud.files):
            self.outputs.protect(each.path)
        return cloud

    def _scratch_folder(self) -> Path:
        """Beside Processing's own temporary folder, which lasts only until QGIS closes."""
        chosen = self.text(SCRATCH) if self.is_given(SCRATCH) else ""
        return Path(chosen) if chosen else Path(QgsProcessingUtils.tempFolder(self.context)).parent

    def resources(self) -> Resources:
        if not self.algorithm.parameterDefinition(THREADS):
            return Resources(self._scratch_folder())
        scheduler = self.text(SCHEDULER).strip() if self.is_given(SCHEDULER) else ""
        return Resources(
            self._scratch_folder(), self.whole(THREADS), self.number(MEMORY), scheduler
        )

    def workspace(self) -> AbstractContextManager["Workspace"]:
        from ..core.survey.workspace import open_workspace

        return open_workspace(self.resources(), self.progress)

    def _source(self) -> QgsMapLayer | str:
        """The input's layer, or else what the user calls it."""
        if not self.is_given(INPUT):
            return ""
        value = self.parameters[INPUT]
        if not isinstance(value, QgsMapLayer):
            source = self.text(INPUT)
            if not (value := QgsProcessingUtils.mapLayerFromString(source, self.context, False)):
                return Path(source).stem.removesuffix(".copc")
        return value

    def style(self, target: str, style: styles.Style) -> None:
        arrival.prepare(self.context, target, style, self._source())

    def destination(self, name: str, style: styles.Style) -> str:
        """Empty if this output is skipped."""
        target = self.algorithm.parameterAsOutputLayer(self.parameters, name, self.context)
        if target:
            self.results[name] = target
            self.style(target, style)
        return target

    def output_file(self, name: str) -> Path | None:
        """A file that is no layer, such as a report."""
        if not (
            target := self.algorithm.parameterAsFileOutput(self.parameters, name, self.context)
        ):
            return None
        self.results[name] = target
        return self.outputs.stage(Path(target))

    def output_cloud(
        self, name: str, cloud: "Cloud | None", style: styles.Style = styles.POINTS
    ) -> Path | None:
        """Where to write points of `cloud`, or new ones."""
        from ..core.cloud.destination import stage_cloud

        target = self.algorithm.parameterAsOutputLayer(self.parameters, name, self.context)
        if not target:
            return None
        self.results[name] = target
        is_temporary = Path(target).is_relative_to(QgsProcessingUtils.tempFolder(self.context))
        # QGIS chose its ending, not knowing of the tiles.
        if cloud and cloud.is_tiled and is_temporary:
            self._rename(name, target := str(Path(target).with_suffix(VPC)))
        self.style(target, style)
        if Path(target).suffix.lower() == VPC and self.context.willLoadLayerOnCompletion(target):
            advice = tr(
                "QGIS draws only the outlines of the tiles in {}. To see their points, run "
                '"Create COPC" (pdal:createcopc) on the tiles in {}, and add its files to the map.'
            )
            self.progress.say(advice.format(Path(target).name, Path(target).with_suffix("")))
        shown_clouds.check_not_shown(Path(target))
        return stage_cloud(self.outputs, cloud, Path(target))

    def _rename(self, name: str, target: str) -> None:
        layers = self.context.layersToLoadOnCompletion()
        if self.results[name] in layers:
            layers[target] = layers.pop(self.results[name])
            self.context.setLayersToLoadOnCompletion(layers)
        self.results[name] = target

    def output_raster(self, name: str, style: styles.Style = styles.TERRAIN) -> Path | None:
        if not (target := self.destination(name, style)):
            return None
        if Path(target).suffix.lower() not in (".tif", ".tiff"):
            raise BareEarthError(f"{target} would be a GeoTIFF. Give it a name that ends in .tif.")
        return self.outputs.stage(Path(target))
