"""A user's vector layer, on the map of a cloud or a raster."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsVariantUtils,
)

from ..core.cloud.units import Units
from ..core.errors import BareEarthError
from ..core.ground.mark_words import USUAL_FIELD, read_mark
from ..core.ground.marks import Marks
from .run import Run, map_crs

if TYPE_CHECKING:
    from ..core.survey.places import Places

POINTS, LINES, POLYGONS = Qgis.GeometryType.Point, Qgis.GeometryType.Line, Qgis.GeometryType.Polygon
KINDS = {POINTS: "points", LINES: "lines", POLYGONS: "polygons"}


def value_of(feature: QgsFeature, column: int) -> Any:
    return None if QgsVariantUtils.isNull(feature[column]) else feature[column]


class Drawn:
    def __init__(self, run: Run, name: str, wkt: str = "") -> None:
        """With no `wkt`, shapes stay in the layer's own system."""
        arguments = run.parameters, name, run.context
        self.source = run.algorithm.parameterAsSource(*arguments)
        if self.source is None:
            raise BareEarthError(
                f"{run.text(name)} is not a readable layer. Check its name and format."
            )
        self.name, crs = self.source.sourceName(), self.source.sourceCrs()
        self._to_map = QgsCoordinateTransform(crs, map_crs(wkt), run.context.transformContext())
        if layer := run.algorithm.parameterAsVectorLayer(*arguments):
            run.outputs.protect(Path(layer.source().partition("|")[0]))

    def features(self, request: QgsFeatureRequest | None = None) -> Iterator[QgsFeature]:
        # An outline drawn by hand often crosses itself. The engine mends that.
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        return self.source.getFeatures(request or QgsFeatureRequest(), unchecked)

    def shapes(
        self, kind: Qgis.GeometryType, request: QgsFeatureRequest | None = None
    ) -> Iterator[tuple[QgsFeature, QgsGeometry]]:
        """Features with no shape are passed over."""
        for feature in self.features(request):
            shape = feature.geometry()
            if shape.isEmpty():
                continue
            if shape.type() != kind:
                raise BareEarthError(
                    f"{self.name} must hold {KINDS[kind]} only. Choose such a layer."
                )
            shape.convertToStraightSegment()
            shape.get().dropMValue()
            try:
                shape.transform(self._to_map)
            except QgsCsException:
                raise BareEarthError(
                    f"Feature {feature.id()} of {self.name} cannot be placed on the survey's map. "
                    "Check the layer's coordinate system."
                ) from None
            yield feature, shape

    def column(self, field: str, holding: str) -> int:
        fields = self.source.fields()
        if (column := fields.lookupField(field)) < 0:
            raise BareEarthError(
                f"{self.name} has no field {field}. Choose the field that {holding}. "
                f"Its fields are: {', '.join(fields.names()) or 'none'}."
            )
        return column

    def polygons(self) -> list[bytes]:
        return [bytes(shape.asWkb()) for _, shape in self.shapes(POLYGONS)]

    def breaklines(self) -> list[bytes]:
        shapes = [shape for _, shape in self.shapes(LINES)]
        if not all(shape.constGet().is3D() for shape in shapes):
            raise BareEarthError(
                f"The breaklines of {self.name} have no heights. Give them Z values, with Set Z "
                "value or Drape."
            )
        return [bytes(shape.asWkb()) for shape in shapes]

    def _places(self, outlines: list[bytes], units: Units) -> "Places":
        from ..core.survey.places import Places

        if not outlines:
            raise BareEarthError(f"{self.name} has no polygons. Add some, or run without it.")
        return Places(outlines, units.horizontal.metres)

    def places(self, units: Units) -> "Places":
        return self._places(self.polygons(), units)

    def marked(self, field: str) -> list[tuple[QgsGeometry, bool]]:
        """Each polygon that is marked, and whether as ground. An empty field marks nothing."""
        field, marked = field or USUAL_FIELD, []
        column = self.column(field, "says whether each polygon is ground")
        for feature, shape in self.shapes(POLYGONS):
            mark = read_mark(value_of(feature, column), f"Feature {feature.id()} of {self.name}")
            if mark is not None:
                marked.append((shape, mark))
        if not marked:
            raise BareEarthError(
                f"{self.name} has no polygons with a value in {field}. Mark at least one as ground "
                "or not ground, or choose another layer."
            )
        return marked

    def marks(self, marked: list[tuple[QgsGeometry, bool]], units: Units) -> Marks:
        places = self._places([bytes(shape.asWkb()) for shape, _ in marked], units)
        return Marks(self.name, places, [is_ground for _, is_ground in marked])
