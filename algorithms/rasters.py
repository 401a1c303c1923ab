"""The engine's rasters as files, through QGIS's own GDAL."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsRasterRange

from ..core.errors import BareEarthError, Interrupted
from ..core.terrain import geotiff
from ..core.terrain.raster import Piece, RasterGrid
from .run import Run, wkt_of

# The size of GDAL's cache before us, and then an entry for each of our open rasters.
_cache_sizes: list[int] = []
_lock = threading.Lock()


@contextmanager
def _using_gdal(problem: str, remedy: str) -> Iterator[None]:
    with _lock:
        if not _cache_sizes:
            _cache_sizes.append(gdal.GetCacheMax())
        _cache_sizes.append(min(_cache_sizes[0], geotiff.CACHE_BYTES))
        gdal.SetCacheMax(_cache_sizes[-1])
    try:
        with gdal.ExceptionMgr(useExceptions=True):
            yield
    except RuntimeError as error:
        raise Interrupted(f"{problem} ({error}). {remedy}") from error
    finally:
        with _lock:
            _cache_sizes.pop()
            if len(_cache_sizes) == 1:
                gdal.SetCacheMax(_cache_sizes.pop())


class _GeoTiffSink:
    def __init__(self, band: gdal.Band) -> None:
        self._band, self.cells = band, 0

    def write(self, piece: Piece, heights: np.ndarray) -> None:
        (rows, columns), band = piece, self._band
        band.WriteArray(
            np.nan_to_num(heights, nan=band.GetNoDataValue()), columns.start, rows.start
        )
        band.FlushCache()  # or GDAL's cache grows with the raster
        self.cells += heights.size


@contextmanager
def create_geotiff(
    path: Path, grid: RasterGrid, *, is_byte: bool = False, history: Mapping[str, str] | None = None
) -> Iterator[_GeoTiffSink]:
    driver, size = gdal.GetDriverByName("GTiff"), (grid.columns, grid.rows)
    kind = gdal.GDT_Byte if is_byte else gdal.GDT_Float32
    with (
        _using_gdal(f"{path.name} could not be written", "Check that the disk has room."),
        driver.Create(str(path), *size, 1, kind, geotiff.creation_options(is_byte)) as file,
    ):
        file.SetGeoTransform(grid.transform)
        if grid.wkt:
            file.SetProjection(grid.wkt)
        file.SetMetadata(geotiff.history_tags(history or {}), geotiff.HISTORY)
        band = file.GetRasterBand(1)
        band.SetNoDataValue(geotiff.nodata(is_byte))
        band.SetUnitType(grid.height_unit)
        sink = _GeoTiffSink(band)
        yield sink
        if factors := geotiff.overview_factors(grid, sink.cells):
            with gdal.config_options(geotiff.OVERVIEW_SETTINGS):
                file.BuildOverviews("AVERAGE", factors)
        file.FlushCache()


def _window(piece: Piece) -> tuple[int, int, int, int]:
    rows, columns = piece
    return columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start


class _BandSource:
    def __init__(
        self, name: str, file: gdal.Dataset, wkt: str, hidden: Sequence[QgsRasterRange]
    ) -> None:
        self.name, self._band, self._hidden = name, file.GetRasterBand(1), hidden
        shape = file.RasterYSize, file.RasterXSize
        history = tuple(
            (key.replace("_", " "), value)
            for key, value in file.GetMetadata(geotiff.HISTORY).items()
        )
        unit = self._band.GetUnitType()
        self.grid = RasterGrid(
            *shape, file.GetGeoTransform(), wkt or file.GetProjection(), unit, history
        )

    def holds(self, piece: Piece) -> bool:
        until = gdal.GDAL_DATA_COVERAGE_STATUS_DATA
        coverage, _ = self._band.GetDataCoverageStatus(*_window(piece), until)
        is_empty = coverage == gdal.GDAL_DATA_COVERAGE_STATUS_EMPTY
        return not is_empty or self._band.GetNoDataValue() is None

    def read(self, piece: Piece) -> np.ndarray:
        window = _window(piece)
        heights = self._band.ReadAsArray(*window, buf_type=gdal.GDT_Float64)
        heights[(self._band.GetMaskBand().ReadAsArray(*window) == 0) | np.isinf(heights)] = np.nan
        heights *= self._band.GetScale() or 1
        heights += self._band.GetOffset() or 0
        for span in self._hidden:  # an open end is NaN, which no height passes
            heights[~((heights < span.min()) | (heights > span.max()))] = np.nan
        return heights


@contextmanager
def open_raster(
    source: str, wkt: str = "", hidden: Sequence[QgsRasterRange] = ()
) -> Iterator[_BandSource]:
    """The first band. `wkt` and the extra nodata values in `hidden` are a layer's own settings."""
    with (
        _using_gdal(f"{source} cannot be read as a raster", "Export it as a GeoTIFF."),
        gdal.Open(source) as file,
    ):
        yield _BandSource(Path(source).name, file, wkt, hidden)


def input_raster(run: Run, name: str) -> AbstractContextManager[_BandSource]:
    layer = run.algorithm.parameterAsRasterLayer(run.parameters, name, run.context)
    if layer is None or layer.providerType() != "gdal":
        raise BareEarthError(
            f"{run.text(name)} is not a readable raster file. Choose a terrain model, such as a "
            "GeoTIFF."
        )
    run.outputs.protect(Path(layer.source()))
    # A layer keeps the file's own system, with its vertical part, unless the user gave it another.
    is_own = layer.crs() == layer.dataProvider().crs()
    hidden = layer.dataProvider().userNoDataValues(1)
    return open_raster(layer.source(), "" if is_own else wkt_of(layer.crs()), hidden)
