"""The steps of Compare terrain: its reference of any kind, and its four outputs."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, nullcontext

import numpy as np
import shapely
from qgis.core import (
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeatureRequest,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)

from ..core.cloud.endings import LAS, PCD, PLY, VPC
from ..core.contours.contours import trace_contours
from ..core.contours.levels import choose_interval, choose_tolerance, interval_of
from ..core.contours.lines import Contour
from ..core.errors import BareEarthError
from ..core.evidence import references
from ..core.evidence.terrain_comparison import TerrainComparison, compare_terrain
from ..core.formats.text_layout import read_number
from ..core.progress import Progress
from ..core.reports.terrain import DrawnLines, write_comparison
from ..core.survey.workspace import Workspace
from ..core.terrain.raster import RasterGrid
from . import compare_terrain as names
from . import styles
from .contour_layer import contour_row, write_lines
from .drawn import LINES, Drawn, value_of
from .rasters import create_geotiff, input_raster
from .run import INPUT, INTERVAL, NO_INDEX, OUTPUT, Run, map_crs, required, wkt_of
from .vector_output import Row, VectorOutput

HEIGHT_FIELDS = (
    "elev",
    "elevation",
    "height",
    "contour",
    "contourele",
    "contourelevation",
    "altitude",
    "level",
    "z",
)


def _near(grid: RasterGrid, drawn: Drawn, run: Run) -> QgsFeatureRequest:
    """A national layer of contours is read only round the terrain model."""
    x, y = grid.corners()
    box = QgsRectangle(x.min(), y.min(), x.max(), y.max())
    box.grow(max(box.width(), box.height()) / 2)
    systems = map_crs(grid.wkt), drawn.source.sourceCrs(), run.context.transformContext()
    try:
        return QgsFeatureRequest(QgsCoordinateTransform(*systems).transformBoundingBox(box))
    except QgsCsException:
        return QgsFeatureRequest()


def _contour_lines(run: Run, grid: RasterGrid, progress: Progress) -> references.Reference:
    drawn = Drawn(run, names.REFERENCE)
    usual = (each for each in HEIGHT_FIELDS if drawn.source.fields().lookupField(each) >= 0)
    field = run.text(names.HEIGHT_FIELD) or next(usual, "")
    column, lines = drawn.column(field, "holds the heights") if field else -1, []
    for feature, shape in drawn.shapes(LINES, _near(grid, drawn, run)):
        progress.check()
        for part in shapely.get_parts(shapely.from_wkb(bytes(shape.asWkb()))):
            xyz = shapely.get_coordinates(part, include_z=True)
            if field:
                height = read_number(str(value_of(feature, column)))
                xyz[:, 2] = np.nan if height is None else height
            if not np.isfinite(xyz).all():
                raise BareEarthError(
                    f"Feature {feature.id()} of {drawn.name} has no height. Name the field that "
                    f"holds the heights. Its fields are: {', '.join(feature.fields().names())}."
                )
            lines.append(xyz)
    return references.from_lines(drawn.name, wkt_of(drawn.source.sourceCrs()), lines)


def _reference(
    run: Run, grid: RasterGrid, work: Workspace, stack: ExitStack, progress: Progress
) -> references.Reference:
    name = names.REFERENCE
    is_cloud = str(run.parameters[name]).lower().endswith((*LAS, PLY, PCD, VPC))
    if is_cloud:  # asking GDAL first would fill the log with its complaints
        return references.from_cloud(run.input_cloud(name), work, progress)
    definition, any_kind = (
        run.algorithm.parameterDefinition(name),
        QgsProcessingUtils.LayerHint.UnknownType,
    )
    layer = QgsProcessingParameters.parameterAsLayer(
        definition, run.parameters, run.context, any_kind, NO_INDEX
    )
    if isinstance(layer, QgsRasterLayer):
        return references.from_raster(stack.enter_context(input_raster(run, name)))
    if isinstance(layer, QgsVectorLayer):
        return _contour_lines(run, grid, progress)
    return references.from_cloud(run.input_cloud(name), work, progress)


def _rows(lines: Iterable[Contour], drawn: DrawnLines) -> Iterator[Row]:
    for line in lines:
        drawn.add(line.height, line.xy)
        yield contour_row(line)


def run_comparison(run: Run, progress: Progress) -> TerrainComparison:
    reading, comparing, surveying, first, second, writing = progress.split(3, 4, 1, 2, 2, 2)
    with ExitStack() as stack:
        dtm, work = (
            stack.enter_context(input_raster(run, INPUT)),
            stack.enter_context(run.workspace()),
        )
        reference = _reference(run, dtm.grid, work, stack, reading)
        report, path = (
            required(run.output_file(OUTPUT)),
            run.output_raster(names.OUTPUT_DIFFERENCE, styles.DIFFERENCE),
        )
        black = VectorOutput(run, names.OUTPUT_REFERENCE, styles.overlaid("black", 0.3, rank=2))
        red = VectorOutput(run, names.OUTPUT_CONTOURS, styles.overlaid("red", 0.18, rank=3))
        with create_geotiff(path, dtm.grid) if path else nullcontext() as sink:
            result = compare_terrain(dtm, reference, sink, work.new_folder(), comparing)

        heights = [float(line[0, 2]) for line in result.lines]
        interval = choose_interval(dtm, run.number(INTERVAL) or interval_of(heights), surveying)
        run.results[INTERVAL] = interval
        tolerance, drawn = (
            choose_tolerance(interval, None),
            (DrawnLines(interval), DrawnLines(interval)),
        )
        ours = trace_contours(dtm, interval, tolerance, work.executor, first)
        theirs: Iterable[Contour] = (
            Contour(height, False, line[:0, :2], line)
            for height, line in zip(heights, result.lines, strict=True)
        )
        if not result.lines:
            # This refuses a stray nodata value.
            choose_interval(result.resampled, interval, second.held())
            theirs = trace_contours(result.resampled, interval, tolerance, work.executor, second)
        for output, lines, kept in zip((red, black), (ours, theirs), drawn, strict=True):
            write_lines(output, dtm.grid.wkt, _rows(lines, kept))
        write_comparison(dtm, reference, result, drawn, interval, report, writing)
    return result
