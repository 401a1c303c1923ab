"""Open a cloud in any format that Bare Earth reads."""

import struct
from collections.abc import Callable, Iterator
from pathlib import Path

from ..cloud.endings import PCD, PLY, TEXT, VPC
from ..cloud.reading import Cloud, CloudFile, explaining_failure
from ..cloud.units import Assumed
from ..cloud.vpc import read_vpc
from ..errors import BareEarthError
from ..progress import Progress
from .columns import Batch
from .converting import write_as_las
from .pcd import read_pcd
from .ply import read_ply
from .text import read_text
from .tile_set import TileSet, tiles_in

READERS = {PLY: read_ply, PCD: read_pcd, **dict.fromkeys(TEXT, read_text)}


def _batches(path: Path) -> Iterator[Batch]:
    ending = path.suffix.lower()
    with explaining_failure(path), path.open("rb") as file:
        try:
            yield from READERS[ending](file, path)
        except (ValueError, KeyError, IndexError, TypeError, OverflowError, struct.error) as error:
            raise _unreadable(path, error) from error


def _unreadable(path: Path, error: Exception) -> BareEarthError:
    cause = (
        str(error)[:200]
        if isinstance(error, ValueError)
        else f"its header is unsound: {str(error)[:60]}"
    )
    kind = path.suffix[1:].upper()
    return BareEarthError(
        f"{path} is not a readable {kind} file ({cause}). Export it again, as LAZ if you can."
    )


def open_cloud(
    path: Path, assumed: Assumed, new_folder: Callable[[], Path], progress: Progress
) -> Cloud:
    """`new_folder` gives one that lasts as long as the cloud is used."""
    ending = path.suffix.lower()
    if path.is_dir() or ending == VPC:
        with explaining_failure(path):
            tiles = tiles_in(path) if path.is_dir() else read_vpc(path, path.read_bytes())
        return TileSet(path, tiles, assumed, progress)
    if ending == ".e57":
        raise BareEarthError(
            f"{path} is E57. Convert it with CloudCompare, or with: pdal translate in.e57 out.laz"
        )
    if ending not in READERS:
        return CloudFile(path, assumed)
    progress.say(f"Converting {path.name}.")
    las = new_folder() / "converted.las"
    write_as_las(_batches(path), path, assumed.wkt or assumed.layer_wkt, las, progress)
    return CloudFile(path, assumed, stored_as=las)
