"""The engine's contours as a vector layer, in any format that QGIS writes."""

import re
import struct
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
)
from qgis.PyQt.QtCore import QMetaType

from ..core.errors import BareEarthError
from ..core.progress import Progress
from ..core.terrain.contours import Contour, choose_interval, trace_contours
from ..core.terrain.raster import RasterSource
from . import styles
from .run import INTERVAL, Run

# Skipped, temporary, or with a provider's prefix such as "memory:". A drive has only one letter.
NOT_A_FILE = re.compile(r"$|TEMPORARY_OUTPUT$|\w\w+:")
WKB_LINE = struct.Struct("<BII")  # little-endian, a line, its number of vertices


def _fields() -> QgsFields:
    fields = QgsFields()
    fields.append(QgsField(styles.HEIGHT_FIELD, QMetaType.Type.Double))
    fields.append(QgsField(styles.INDEX_FIELD, QMetaType.Type.Int))
    return fields


def _feature(contour: Contour, fields: QgsFields) -> QgsFeature:
    geometry = QgsGeometry()
    geometry.fromWkb(WKB_LINE.pack(1, 2, len(contour.xy)) + contour.xy.astype("<f8").tobytes())
    feature = QgsFeature(fields)
    feature.setGeometry(geometry)
    feature.setAttributes([contour.height, int(contour.is_index)])
    return feature


class ContourLayer:
    """A file is written aside and moved in when whole. A table or a memory layer cannot be."""

    def __init__(self, run: Run, name: str) -> None:
        self._run, self._name, self._value = run, name, run.parameters.get(name)
        definition = self._value
        if not isinstance(definition, QgsProcessingOutputLayerDefinition):
            definition = QgsProcessingOutputLayerDefinition(definition or "")
        target, _ = definition.sink.valueAsString(run.context.expressionContext())
        self.is_wanted = bool(target)
        self._is_file = not (NOT_A_FILE.match(target) or definition.useRemapping())
        if self._is_file:
            staged = run.outputs.stage(Path(run.destination(name, styles.CONTOURS)))
            self._value = QgsProcessingOutputLayerDefinition(str(staged))
            self._value.createOptions = definition.createOptions

    def write(self, source: RasterSource, progress: Progress) -> None:
        run, (surveying, tracing) = self._run, progress.split(1, 6)
        interval = choose_interval(source, run.number(INTERVAL), surveying)
        progress.say(f"Tracing contours at an interval of {interval:g}.")
        crs, fields = QgsCoordinateReferenceSystem.fromWkt(source.grid.wkt), _fields()
        sink, target = run.algorithm.parameterAsSink(
            {self._name: self._value},
            self._name,
            run.context,
            fields,
            Qgis.WkbType.LineString,
            crs.horizontalCrs(),
        )
        try:
            is_whole = all(
                sink.addFeature(_feature(contour, fields), QgsFeatureSink.Flag.FastInsert)
                for contour in trace_contours(source, interval, tracing)
            )
            if not (is_whole and sink.flushBuffer()):
                raise BareEarthError(
                    f"The contours could not be written to {Path(target).name} "
                    f"({sink.lastError()}). Check that the disk has room, or choose a GeoPackage."
                )
        finally:
            del sink  # closes the file, also while a traceback holds this frame
        run.results[INTERVAL] = interval
        if not self._is_file:
            run.results[self._name] = target
            styles.apply_on_loading(run.context, target, styles.CONTOURS)
