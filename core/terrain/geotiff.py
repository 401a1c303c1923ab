"""How our GeoTIFFs are laid out, whichever library writes them."""

from collections.abc import Mapping
from pathlib import Path

from .raster import NODATA, RasterGrid
from .settings import TerrainSettings

HISTORY = "BAREEARTH"  # the domain of the metadata that says how a file was made
SMALLEST_OVERVIEW = 128  # cells
OVERVIEW_SETTINGS = {"ZLEVEL_OVERVIEW": "1", "GDAL_NUM_THREADS": "2"}
# GDAL's cache would otherwise grow with the raster, to a twentieth of the machine's memory.
CACHE_BYTES = 200_000_000


def creation_options(is_byte: bool) -> dict[str, str]:
    """Sparse, so that empty space between far patches costs nothing."""
    return {
        "TILED": "YES",
        "COMPRESS": "DEFLATE",
        "ZLEVEL": "1",
        "PREDICTOR": "2" if is_byte else "3",
        "SPARSE_OK": "YES",
        "BIGTIFF": "IF_SAFER",
    }


def nodata(is_byte: bool) -> float:
    return 255 if is_byte else NODATA


def history_of(
    source: Path, settings: TerrainSettings, model: Path | None, *, is_classified: bool = True
) -> dict[str, str]:
    """A cloud that is not classified by us has no model."""
    used = {"Model": model.name if model else "The shipped one"} if is_classified else {}
    return {"Made from": source.name, **used, "Settings": settings.describe()}


def history_tags(history: Mapping[str, str]) -> dict[str, str]:
    return {name.replace(" ", "_"): value for name, value in history.items()}


def overview_factors(grid: RasterGrid, written: int) -> list[int]:
    """None for a raster that is nearly all empty, where they would cost more than all the rest."""
    if written < grid.rows * grid.columns / 100:
        return []
    side = max(grid.rows, grid.columns)
    return [2**level for level in range(1, 24) if side / 2**level > SMALLEST_OVERVIEW]
