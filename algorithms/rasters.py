"""The engine's rasters as files, through QGIS's own GDAL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsRasterRange

from ..core.errors import BareEarthError
from ..core.terrain.raster import NODATA, Piece, RasterGrid

# Sparse, so that empty space between far patches costs nothing.
GEOTIFF_OPTIONS = [
    "TILED=YES",
    "COMPRESS=DEFLATE",
    "ZLEVEL=1",
    "PREDICTOR=3",
    "SPARSE_OK=YES",
    "BIGTIFF=IF_SAFER",
]


@contextmanager
def _explaining_failure(problem: str, remedy: str) -> Iterator[None]:
    try:
        with gdal.ExceptionMgr(useExceptions=True):
            yield
    except RuntimeError as error:
        raise BareEarthError(f"{problem} ({error}). {remedy}") from error


class _GeoTiffSink:
    def __init__(self, band: gdal.Band) -> None:
        self._band = band

    def write(self, piece: Piece, heights: np.ndarray) -> None:
        rows, columns = piece
        self._band.WriteArray(np.nan_to_num(heights, nan=NODATA), columns.start, rows.start)
        self._band.FlushCache()  # or GDAL's cache grows with the raster


@contextmanager
def create_geotiff(path: Path, grid: RasterGrid) -> Iterator[_GeoTiffSink]:
    driver = gdal.GetDriverByName("GTiff")
    with (
        _explaining_failure(f"{path.name} could not be written", "Check that the disk has room."),
        driver.Create(
            str(path), grid.columns, grid.rows, 1, gdal.GDT_Float32, GEOTIFF_OPTIONS
        ) as file,
    ):
        file.SetGeoTransform(grid.transform)
        if grid.wkt:
            file.SetProjection(grid.wkt)
        band = file.GetRasterBand(1)
        band.SetNoDataValue(NODATA)
        band.SetUnitType(grid.height_unit)
        yield _GeoTiffSink(band)


class _BandSource:
    def __init__(
        self, name: str, file: gdal.Dataset, wkt: str, hidden: Sequence[QgsRasterRange]
    ) -> None:
        self.name, self._band, self._hidden = name, file.GetRasterBand(1), hidden
        shape = file.RasterYSize, file.RasterXSize
        self.grid = RasterGrid(*shape, file.GetGeoTransform(), wkt or file.GetProjection())

    def read(self, piece: Piece) -> np.ndarray:
        rows, columns = piece
        window = columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
        heights = self._band.ReadAsArray(*window, buf_type=gdal.GDT_Float64)
        heights[self._band.GetMaskBand().ReadAsArray(*window) == 0] = np.nan
        heights = heights * (self._band.GetScale() or 1) + (self._band.GetOffset() or 0)
        for span in self._hidden:  # an open end is NaN, which no height passes
            heights[~((heights < span.min()) | (heights > span.max()))] = np.nan
        return heights


@contextmanager
def open_raster(
    source: str, wkt: str = "", hidden: Sequence[QgsRasterRange] = ()
) -> Iterator[_BandSource]:
    """The first band. `wkt` and the extra nodata values in `hidden` are a layer's own settings."""
    with (
        _explaining_failure(f"{source} cannot be read as a raster", "Export it as a GeoTIFF."),
        gdal.Open(source) as file,
    ):
        yield _BandSource(source, file, wkt, hidden)
