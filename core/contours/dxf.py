"""Contours and spot heights for CAD, as DXF R12, which every CAD program reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ezdxf.addons.r12writer import R12FastStreamWriter, r12writer

from .lines import Contour
from .spot_heights import Spot

LAYERS = {True: ("CONTOUR_INDEX", 34), False: ("CONTOUR_MINOR", 32)}  # with two of CAD's browns


class Drawing:
    def __init__(self, writer: R12FastStreamWriter) -> None:
        self._writer = writer

    def add_contour(self, line: Contour) -> None:
        """A 3D polyline, since GIS and survey programs often miss a flat one's elevation."""
        layer, colour = LAYERS[line.is_index]
        vertices = line.xyz.tolist()
        self._writer.add_polyline(
            vertices[:-1] if line.encloses else vertices,
            closed=bool(line.encloses),
            layer=layer,
            color=colour,
            linetype="DASHED" if line.is_approximate else None,
        )

    def add_spot(self, spot: Spot) -> None:
        self._writer.add_point((spot.x, spot.y, spot.height), layer="SPOT_HEIGHTS")


@contextmanager
def open_drawing(path: Path) -> Iterator[Drawing]:
    with r12writer(path, fixed_tables=True) as writer:
        yield Drawing(writer)
