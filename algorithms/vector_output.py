"""Features as a vector layer, in any format that QGIS writes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
)
from qgis.PyQt.QtCore import QMetaType

from ..core.errors import Interrupted
from . import styles
from .run import Run, map_crs

# Skipped, temporary, or with a provider's prefix such as "memory:". A drive has only one letter.
NOT_A_FILE = re.compile(r"$|TEMPORARY_OUTPUT$|\w\w+:")
FIELD_TYPES = {float: QMetaType.Type.Double, int: QMetaType.Type.Int, str: QMetaType.Type.QString}

Row = tuple[QgsGeometry, Sequence[Any]]


def _as_text(value: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


class VectorOutput:
    """A file is written aside and moved in when whole. A table or a memory layer cannot be."""

    def __init__(self, run: Run, name: str, style: styles.Style) -> None:
        self._run, self._name, self._style = run, name, style
        definition = self._value = run.parameters.get(name)
        if not isinstance(definition, QgsProcessingOutputLayerDefinition):
            definition = QgsProcessingOutputLayerDefinition(definition or "")
        target, _ = definition.sink.valueAsString(run.context.expressionContext())
        self.is_wanted = bool(target)
        self._is_file = not (NOT_A_FILE.match(target) or definition.useRemapping())
        if self._is_file:
            staged = run.outputs.stage(Path(run.destination(name, style)))
            self._value = QgsProcessingOutputLayerDefinition(str(staged))
            self._value.createOptions = definition.createOptions

    def write(
        self, kind: Qgis.WkbType, wkt: str, columns: Mapping[str, type], rows: Iterable[Row]
    ) -> None:
        run, fields = self._run, QgsFields()
        for column, python_type in columns.items():
            fields.append(QgsField(column, FIELD_TYPES[python_type]))
        crs = map_crs(wkt)
        sink, target = run.algorithm.parameterAsSink(
            {self._name: self._value}, self._name, run.context, fields, kind, crs
        )

        is_csv = target.lower().endswith(".csv")

        def feature(geometry: QgsGeometry, values: Sequence[Any]) -> QgsFeature:
            made = QgsFeature(fields)
            made.setGeometry(geometry)
            made.setAttributes([_as_text(each) for each in values] if is_csv else list(values))
            return made

        try:
            fast = QgsFeatureSink.Flag.FastInsert
            is_whole = all(sink.addFeature(feature(*row), fast) for row in rows)
            if not (is_whole and sink.flushBuffer()):
                raise Interrupted(
                    f"{Path(target).name} could not be written ({sink.lastError()}). "
                    "Check that the disk has room, or choose a GeoPackage."
                )
        finally:
            del sink  # closes the file, also while a traceback holds this frame
        if not self._is_file:
            run.results[self._name] = target
            run.style(target, self._style)
