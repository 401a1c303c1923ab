"""Where a cloud's files go: one to a file, or many to a folder beside a virtual point cloud."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import laspy

from ..errors import BareEarthError
from ..outputs import Outputs
from .endings import LAS, VPC
from .reading import Cloud, CloudFile
from .vpc import write_vpc


def _is_vpc(path: Path) -> bool:
    return path.suffix.lower() == VPC


def _targets(cloud: Cloud, path: Path) -> list[Path]:
    if not _is_vpc(path):
        return [path]
    seen, targets = Counter[str](), []
    for file in cloud.files:
        name = file.path.name if file.path.suffix.lower() in LAS else f"{file.path.stem}.laz"
        name = re.sub(r"\.copc(?=\.laz$)", "", name, flags=re.IGNORECASE)  # it will be no COPC
        seen[name.casefold()] += 1
        repeat = seen[name.casefold()]  # tiles from two folders may share a name
        targets.append(path.with_suffix("") / (str(repeat) if repeat > 1 else "") / name)
    return targets


def each_file(cloud: Cloud, path: Path) -> Iterator[tuple[CloudFile, Path]]:
    """Each file with where to write it. After the last, any virtual point cloud is written."""
    targets = _targets(cloud, path)
    for file, target in zip(cloud.files, targets, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        yield file, target
    if _is_vpc(path):
        write_vpc(path, targets, cloud.units.own_wkt())


def _check_name(cloud: Cloud | None, path: Path) -> None:
    if cloud and cloud.is_tiled and not _is_vpc(path):
        raise BareEarthError(
            f"{cloud.path} has tiles, which {path.name} cannot keep apart. Give the output a name "
            "that ends in .vpc. Merge (pdal:merge) can then make one file of it."
        )
    if path.suffix.lower() not in LAS and not (cloud and _is_vpc(path)):
        raise BareEarthError(f"{path} must end in .las or .laz. Give the output such a name.")
    if path.name.lower().endswith(".copc.laz"):
        raise BareEarthError(
            f"{path} is named as a COPC file, which Bare Earth does not write. "
            "Write a plain .laz, and convert that with Create COPC (pdal:createcopc)."
        )


def _outdated_indexes(path: Path) -> list[Path]:
    """QGIS shows NAME.copc.laz in place of NAME.laz, so its index must go with the old file."""
    index = path.with_suffix(".copc.laz")
    if not index.exists():
        return []
    with (
        suppress(OSError, laspy.LaspyException),
        laspy.open(path) as old,
        laspy.open(index) as copy,
    ):
        is_newer = index.stat().st_mtime >= path.stat().st_mtime
        if is_newer and old.header.point_count == copy.header.point_count:
            return [index]
    # It was not made from the file that is being replaced, and may be the user's only copy.
    raise BareEarthError(
        f"QGIS would show {index} in place of {path.name}. "
        "Give the output another name, or remove that file."
    )


def stage_cloud(outputs: Outputs, cloud: Cloud | None, path: Path) -> Path:
    """Where to write the points that are to be `path`, which are new if there is no `cloud`."""
    _check_name(cloud, path)
    targets = _targets(cloud, path) if cloud else [path]
    # The user chose the name of the list, and was never asked about the tiles.
    if not path.exists() and (taken := next(filter(Path.exists, targets), None)):
        raise BareEarthError(
            f"The tiles of {path.name} would replace {taken}. Give the output another name."
        )
    indexes = [index for target in targets for index in _outdated_indexes(target)]
    return outputs.stage(path, indexes, targets)
