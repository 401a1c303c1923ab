"""The engine's contours as a vector layer, with spot heights and a drawing for CAD."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack

from qgis.core import Qgis, QgsGeometry, QgsPoint

from ..core.contours import fields
from ..core.contours.contours import trace_contours
from ..core.contours.levels import choose_spacing
from ..core.contours.lines import Contour
from ..core.progress import Progress
from ..core.survey.executor import Executor
from ..core.terrain.raster import RasterSource
from . import styles
from .parameters import OUTPUT_DXF, OUTPUT_SPOTS, SMOOTHING
from .run import INTERVAL, Run
from .vector_output import Row, VectorOutput


def contour_row(line: Contour) -> Row:
    geometry = QgsGeometry()
    geometry.fromWkb(fields.as_wkb(line))
    return geometry, fields.values_of(line)


def write_lines(output: VectorOutput, wkt: str, rows: Iterable[Row]) -> None:
    """The rows are gone through even if the layer is skipped, for whatever watches them."""
    if output.is_wanted:
        output.write(Qgis.WkbType.LineStringZ, wkt, fields.COLUMNS, rows)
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
        wanted = run.number(SMOOTHING) if run.is_given(SMOOTHING) else None
        interval, tolerance = choose_spacing(source, run.number(INTERVAL), wanted, surveying)
        run.results[INTERVAL] = interval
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
            columns = {fields.HEIGHT: float, "KIND": str}
            self._spots.write(Qgis.WkbType.PointZ, source.grid.wkt, columns, points)
