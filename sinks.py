"""The engine's rasters and lines as files, where there is no QGIS to write them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pyogrio.errors
import pyogrio.raw
import rasterio
from rasterio.windows import Window

from .core.contours import fields
from .core.contours.lines import Contour
from .core.terrain import geotiff
from .core.terrain.raster import Piece, RasterGrid

LINES_AT_ONCE = 5000
UNDEFINED = 'LOCAL_CS["Undefined Cartesian SRS"]'  # GeoPackage's own name for no system
FIELD_TYPES = {float: np.float64, int: np.int32, str: object}


class _GeoTiffSink:
    def __init__(self, file: rasterio.io.DatasetWriter) -> None:
        self._file, self.cells = file, 0

    def write(self, piece: Piece, heights: np.ndarray) -> None:
        filled = np.nan_to_num(heights, nan=self._file.nodata)
        self._file.write(filled, 1, window=Window.from_slices(*piece))
        self.cells += heights.size


@contextmanager
def create_geotiff(
    path: Path, grid: RasterGrid, history: Mapping[str, str]
) -> Iterator[_GeoTiffSink]:
    size = {"width": grid.columns, "height": grid.rows, "count": 1, "dtype": "float32"}
    place = {"crs": grid.wkt or None, "transform": rasterio.Affine.from_gdal(*grid.transform)}
    options = geotiff.creation_options(is_byte=False) | {"nodata": geotiff.nodata(is_byte=False)}
    with (
        rasterio.Env(GDAL_CACHEMAX=geotiff.CACHE_BYTES, **geotiff.OVERVIEW_SETTINGS),
        rasterio.open(path, "w", driver="GTiff", **size, **place, **options) as file,
    ):
        file.update_tags(ns=geotiff.HISTORY, **geotiff.history_tags(history))
        file.units = [grid.height_unit]
        yield (sink := _GeoTiffSink(file))
        file.build_overviews(
            geotiff.overview_factors(grid, sink.cells), rasterio.enums.Resampling.average
        )


def write_contours(path: Path, wkt: str, contours: Iterable[Contour]) -> None:
    """As a GeoPackage."""
    lines = iter(contours)
    while (batch := list(islice(lines, LINES_AT_ONCE))) or not path.exists():
        rows = [fields.values_of(line) for line in batch]
        columns = [
            np.array([row[number] for row in rows], FIELD_TYPES[kind])
            for number, kind in enumerate(fields.COLUMNS.values())
        ]
        try:
            pyogrio.raw.write(
                str(path),
                np.array([fields.as_wkb(line) for line in batch], object),
                columns,
                list(fields.COLUMNS),
                driver="GPKG",
                geometry_type="LineString Z",
                crs=wkt or UNDEFINED,
                append=path.exists(),
            )
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise OSError(f"{path.name}: {error}") from error
