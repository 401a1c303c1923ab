"""Virtual point clouds: QGIS's lists of tiles, as collections of STAC items."""

import json
import os
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import laspy
import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from ..errors import BareEarthError
from .own_thread import on_own_thread

EXTENSIONS = [
    "https://stac-extensions.github.io/pointcloud/v1.0.0/schema.json",
    "https://stac-extensions.github.io/projection/v1.1.0/schema.json",
]
KINDS = {"SignedInteger": "signed", "FloatingPoint": "floating"}
PDAL_NAMES = {"x": "X", "y": "Y", "z": "Z", "nir": "Infrared", "scan_angle": "ScanAngleRank"}
AGAIN = "Make it again with Build virtual point cloud (pdal:virtualpointcloud)."


def _tile_path(item: dict[str, Any], vpc: Path) -> Path:
    assets = item["assets"]
    href = (assets["data"] if "data" in assets else next(iter(assets.values())))["href"]
    if href.lower().startswith("file:"):
        href = url2pathname(urlsplit(href).path)
    elif re.match(r"\w\w+://|/vsi", href):
        raise BareEarthError(
            f"{vpc} refers to {href[:200]}, which is not on a disk. Download the tiles. {AGAIN}"
        )
    if not (href and href.isprintable()):
        raise ValueError("a tile has no proper name")
    return Path(os.path.abspath(vpc.parent / href.replace("\\", "/")))


def read_vpc(path: Path, content: bytes) -> list[Path]:
    """Its tiles, each once. All else that it says of them is read from the tiles themselves."""
    try:
        items = json.loads(content)["features"]
        return list(dict.fromkeys(_tile_path(item, path) for item in items))
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        StopIteration,
        RecursionError,
    ) as error:
        cause = str(error)[:100] if isinstance(error, ValueError) else "it does not list its tiles"
        raise BareEarthError(f"{path} is not a virtual point cloud ({cause}). {AGAIN}") from error


def _schema(dimension: Any) -> dict[str, Any]:
    name = PDAL_NAMES.get(dimension.name.lower(), dimension.name.title().replace("_", ""))
    return {
        "name": name if dimension.is_standard else dimension.name,
        "size": -(-dimension.num_bits // 8),
        "type": KINDS.get(dimension.kind.name, "unsigned"),
    }


def _outline(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> tuple[list[float], dict[str, Any]]:
    xyz = np.column_stack([x, y, z])
    box = [*xyz.min(axis=0).tolist(), *xyz.max(axis=0).tolist()]
    return box, {"type": "Polygon", "coordinates": [xyz.tolist()]}


def _item(
    tile: Path, header: laspy.LasHeader, vpc: Path, wkt: str, to_degrees: Transformer | None
) -> dict[str, Any]:
    ends = np.array([header.mins, header.maxs]).T
    x, y, z = ends[0, [0, 1, 1, 0, 0]], ends[1, [0, 0, 1, 1, 0]], ends[2, [0, 1, 1, 0, 0]]
    own_box, own_outline = _outline(x, y, z)
    degrees = np.array(to_degrees.transform(x, y) if to_degrees else (x, y))
    east, north = degrees if np.isfinite(degrees).all() else (x, y)
    box, outline = _outline(east, north, z)
    # The bytes that pad a record for QGIS are no dimension.
    dimensions = [each for each in header.point_format.dimensions if each.name != "ExtraBytes"]
    return {
        "type": "Feature",
        "stac_version": "1.0.0",
        "stac_extensions": EXTENSIONS,
        "id": tile.stem,
        "geometry": outline,
        "bbox": box,
        "properties": {
            "datetime": f"{(header.creation_date or date.today()).isoformat()}T00:00:00Z",
            "pc:count": header.point_count,
            "pc:type": "lidar",
            "pc:encoding": tile.suffix[1:].lower(),
            "pc:schemas": [_schema(each) for each in dimensions],
            "proj:bbox": own_box,
            "proj:geometry": own_outline,
            "proj:wkt2": wkt,
        },
        "links": [],
        # QGIS takes a path as relative only if it starts in this way.
        "assets": {
            "data": {"href": f"./{tile.relative_to(vpc.parent).as_posix()}", "roles": ["data"]}
        },
    }


@on_own_thread
def write_vpc(path: Path, tiles: Sequence[Path], wkt: str) -> None:
    """The tiles lie under its folder. One with no points has no outline, and is left out."""
    try:
        to_degrees = Transformer.from_crs(CRS(wkt).to_2d(), 4326, always_xy=True)
    except ProjError:  # no system, or a local one
        to_degrees = None
    items = []
    for tile in tiles:
        with tile.open("rb") as file:
            header = laspy.LasHeader.read_from(file)
        if header.point_count:
            items.append(_item(tile, header, path, wkt, to_degrees))
    path.write_text(json.dumps({"type": "FeatureCollection", "features": items}, indent=1))
