"""A layer of checkpoints as a list of points, so that it is read as a text file would be."""

from qgis.core import QgsWkbTypes

from ..core.errors import BareEarthError
from ..core.evidence.point_lists import PointList, Row, as_point_list
from ..core.formats.text_layout import columns_named, read_number
from .drawn import POINTS, Drawn, value_of

MOST_POINTS = 300_000


def point_list_of(drawn: Drawn) -> PointList:
    fields = drawn.source.fields().names()
    if drawn.source.featureCount() > MOST_POINTS:
        raise BareEarthError(
            f"{drawn.name} has over {MOST_POINTS:,} points, far more than any set of checkpoints. "
            "To compare with a whole survey, use Compare terrain."
        )

    def texts(feature: object) -> list[str]:
        values = (value_of(feature, column) for column in range(len(fields)))
        return ["" if value is None else str(value) for value in values]

    if QgsWkbTypes.geometryType(drawn.source.wkbType()).name == "Null":
        rows = [(f"feature {each.id()}", texts(each)) for each in drawn.features()]
        return as_point_list(drawn.name, fields, rows)

    named = columns_named(fields)
    points = [
        (feature, vertex) for feature, shape in drawn.shapes(POINTS) for vertex in shape.vertices()
    ]
    # A layer that was given a Z but never filled has zeros there.
    has_z = any(vertex.is3D() and abs(vertex.z()) > 0 for _, vertex in points)
    if not (has_z or "z" in named):
        raise BareEarthError(
            f"The points of {drawn.name} have no heights. Give them Z values, or a field named "
            "Z, Elevation or Height."
        )
    found = []
    for feature, vertex in points:
        cells = texts(feature)
        name, cover, height = (
            cells[named[role]] if role in named else "" for role in ("name", "cover", "z")
        )
        z = vertex.z() if has_z else read_number(height)
        cells = [name, "", "", "" if has_z else height, cover]
        found.append(Row(f"feature {feature.id()}", cells, [None, vertex.x(), vertex.y(), z, None]))
    return PointList(drawn.name, ["Name", "X", "Y", "Z", "Cover"], found)
