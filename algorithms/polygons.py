"""A user's polygon layer, on the map of a cloud."""

from collections.abc import Iterator
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsProcessingFeatureSource,
    QgsVariantUtils,
)

from ..core.cloud.reading import CloudFile
from ..core.errors import BareEarthError
from ..core.survey.places import Places
from ..core.training.labels import Marks
from ..core.training.mark_words import USUAL_FIELD, read_mark
from .run import Run


class Polygons:
    def __init__(self, run: Run, name: str, cloud: CloudFile) -> None:
        arguments = run.parameters, name, run.context
        self._source = run.algorithm.parameterAsSource(*arguments)
        if self._source is None:
            raise BareEarthError(
                f"{run.text(name)} is not a readable polygon layer. Check its name and format."
            )
        self._cloud, self._context, self.name = cloud, run.context, self._source.sourceName()
        if layer := run.algorithm.parameterAsVectorLayer(*arguments):
            run.outputs.protect(Path(layer.source().partition("|")[0]))

    def _features(self) -> Iterator[tuple[QgsFeature, bytes]]:
        """With their outlines on the cloud's map. Those with no outline are passed over."""
        crs = QgsCoordinateReferenceSystem.fromWkt(self._cloud.units.wkt).horizontalCrs()
        contexts = self._context.transformContext()
        to_map = QgsCoordinateTransform(self._source.sourceCrs(), crs, contexts)
        # An outline drawn by hand often crosses itself. The engine mends that.
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        source: QgsProcessingFeatureSource = self._source
        for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
            outline = feature.geometry()
            if outline.isEmpty():
                continue
            if outline.type() != Qgis.GeometryType.Polygon:
                raise BareEarthError(f"{self.name} has points or lines. Choose a polygon layer.")
            outline.convertToStraightSegment()
            outline.get().dropMValue()
            try:
                outline.transform(to_map)
            except QgsCsException:
                raise BareEarthError(
                    f"Feature {feature.id()} of {self.name} cannot be placed on "
                    f"{self._cloud.path}. Check the layer's coordinate system."
                ) from None
            yield feature, bytes(outline.asWkb())

    def _places(self, outlines: list[bytes], lack: str) -> Places:
        if not outlines:
            raise BareEarthError(f"{self.name} has no {lack}. Draw some, and run again.")
        return Places(outlines, self._cloud.units.horizontal.metres)

    def places(self) -> Places:
        return self._places([outline for _, outline in self._features()], "polygons")

    def marks(self, field: str) -> Marks:
        """A polygon whose field is empty marks nothing."""
        field, fields = field or USUAL_FIELD, self._source.fields()
        if (column := fields.lookupField(field)) < 0:
            raise BareEarthError(
                f"{self.name} has no field {field}. Choose the field that says whether each "
                f"polygon is ground. Its fields are: {', '.join(fields.names()) or 'none'}."
            )
        outlines, marks = [], []
        for feature, outline in self._features():
            value = None if QgsVariantUtils.isNull(feature[column]) else feature[column]
            mark = read_mark(value, f"Feature {feature.id()} of {self.name}")
            if mark is not None:
                outlines.append(outline)
                marks.append(mark)
        return Marks(self.name, self._places(outlines, f"polygons with a value in {field}"), marks)
