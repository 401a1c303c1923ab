"""The engine's contours as a vector layer."""

import struct

from qgis.core import Qgis, QgsGeometry

from ..core.progress import Progress
from ..core.terrain.contours import Contour, choose_interval, trace_contours
from ..core.terrain.raster import RasterSource
from . import styles
from .run import INTERVAL, Run
from .vector_output import Row, VectorOutput

WKB_LINE = struct.Struct("<BII")  # little-endian, a line, its number of vertices
COLUMNS = {styles.HEIGHT_FIELD: float, styles.INDEX_FIELD: int}


def _row(contour: Contour) -> Row:
    geometry = QgsGeometry()
    geometry.fromWkb(WKB_LINE.pack(1, 2, len(contour.xy)) + contour.xy.astype("<f8").tobytes())
    return geometry, (contour.height, int(contour.is_index))


class ContourLayer:
    def __init__(self, run: Run, name: str) -> None:
        self._run, self._output = run, VectorOutput(run, name, styles.CONTOURS)
        self.is_wanted = self._output.is_wanted

    def write(self, source: RasterSource, progress: Progress) -> None:
        run, (surveying, tracing) = self._run, progress.split(1, 6)
        interval = run.results[INTERVAL] = choose_interval(source, run.number(INTERVAL), surveying)
        progress.say(f"Tracing contours at an interval of {interval:g}.")
        rows = map(_row, trace_contours(source, interval, tracing))
        self._output.write(Qgis.WkbType.LineString, source.grid.wkt, COLUMNS, rows)
