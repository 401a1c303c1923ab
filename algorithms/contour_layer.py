"""The engine's contours as a vector layer, with spot heights and a drawing for CAD."""

import struct
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack

import numpy as np
from qgis.core import Qgis, QgsGeometry, QgsPoint

from ..core.contours.contours import Contour, trace_contours
from ..core.contours.levels import choose_interval, choose_tolerance
from ..core.progress import Progress
from ..core.survey.executor import Executor
from ..core.terrain.raster import RasterSource
from . import contour_style, styles
from .parameters import OUTPUT_DXF, OUTPUT_SPOTS, SMOOTHING
from .run import INTERVAL, Run
from .vector_output import Row, VectorOutput

WKB_LINE = struct.Struct("<BII")  # little-endian, a line with Z, its number of vertices
COLUMNS = {
    contour_style.HEIGHT: float,
    contour_style.IS_INDEX: int,
    contour_style.DEPRESSION: int,
    contour_style.APPROXIMATE: int,
    contour_style.UNSEEN: str,
}
MOST_STRETCHES = 18  # as many as a shapefile's text field holds


def line_with_z(xy: np.ndarray, height: float) -> QgsGeometry:
    xyz, geometry = np.empty((len(xy), 3), "<f8"), QgsGeometry()
    xyz[:, :2], xyz[:, 2] = xy, height
    geometry.fromWkb(WKB_LINE.pack(1, 1002, len(xy)) + xyz.tobytes())
    return geometry


def contour_row(line: Contour) -> Row:
    unseen = ""
    if len(spans := line.unseen):
        longest = np.sort(np.argsort(spans[:, 0] - spans[:, 1])[:MOST_STRETCHES])
        unseen = " ".join(f"{start:.4f}-{end:.4f}" for start, end in spans[longest].tolist())
    flags = line.is_index, line.encloses < 0, line.is_approximate
    return line_with_z(line.xy, line.height), (line.height, *map(int, flags), unseen)


def write_lines(output: VectorOutput, wkt: str, rows: Iterable[Row]) -> None:
    """The rows are gone through even if the layer is skipped, for whatever watches them."""
    if output.is_wanted:
        output.write(Qgis.WkbType.LineStringZ, wkt, COLUMNS, rows)
    else:
        deque(rows, 0)


class ContourLayer:
    def __init__(self, run: Run, name: str) -> None:
        self._run, self._lines = run, VectorOutput(run, name, styles.CONTOURS)
        self._spots = VectorOutput(run, OUTPUT_SPOTS, styles.SPOTS)
        self._dxf = run.output_file(OUTPUT_DXF)
        self.is_wanted = self._lines.is_wanted or self._spots.is_wanted or bool(self._dxf)

    def write(
        self,
        source: RasterSource,
        mask: RasterSource | None,
        executor: Executor,
        progress: Progress,
    ) -> None:
        run, (surveying, tracing) = self._run, progress.split(1, 6)
        interval = run.results[INTERVAL] = choose_interval(source, run.number(INTERVAL), surveying)
        tolerance = choose_tolerance(
            interval, run.number(SMOOTHING) if run.is_given(SMOOTHING) else None
        )
        progress.say(
            f"Tracing contours at an interval of {interval:g}, within {tolerance:g} of the terrain."
        )
        watchers: list[Callable[[Contour], None]] = []
        spots = drawing = None

        def rows(lines: Iterable[Contour]) -> Iterator[Row]:
            for line in lines:
                for watch in watchers:
                    watch(line)
                yield contour_row(line)

        with ExitStack() as stack:
            if self._spots.is_wanted:
                from ..core.contours.spot_heights import SpotHeights

                spots = SpotHeights(source, interval)
                watchers.append(spots.look_inside)
            if self._dxf:
                from ..core.contours.dxf import open_drawing

                drawing = stack.enter_context(open_drawing(self._dxf))
                watchers.append(drawing.add_contour)
            lines = trace_contours(source, interval, tolerance, executor, tracing, mask)
            write_lines(self._lines, source.grid.wkt, rows(lines))
            if spots and drawing:
                for spot in spots.found:
                    drawing.add_spot(spot)
        if spots:
            points = (
                (
                    QgsGeometry(QgsPoint(each.x, each.y, each.height)),
                    (round(each.height, 3), each.kind),
                )
                for each in spots.found
            )
            columns = {contour_style.HEIGHT: float, "KIND": str}
            self._spots.write(Qgis.WkbType.PointZ, source.grid.wkt, columns, points)
