"""Batches of columns as a LAS file, with every number kept."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import laspy
import numpy as np
from pyproj import CRS

from ..cloud.classes import UNCLASSIFIED
from ..cloud.extra_dimensions import open_with_dimensions
from ..cloud.own_thread import on_own_thread
from ..errors import BareEarthError
from ..progress import Progress
from ..survey.scratch import ScratchArray
from .columns import BATCH, COLOUR, MOST_COLUMNS, Batch

FINEST_DEGREE, FINEST_LENGTH = 9, 4  # decimals
# LAS's own dimensions, each with the other names that it goes by and its largest value.
STANDARD = {
    "intensity": ("i", 65535),
    "classification": ("class", 255),
    "return_number": ("", 15),
    "number_of_returns": ("", 15),
    "user_data": ("", 255),
    "point_source_id": ("", 65535),
    "red": ("r", 65535),
    "green": ("g", 65535),
    "blue": ("b", 65535),
    "gps_time": ("time", np.inf),
}


def _plain(name: str) -> str:
    """CloudCompare and MeshLab put a word before a field's name."""
    return re.sub(r"^(scalar|diffuse)_|[^a-z0-9]", "", name.lower())


class _Spool:
    """The points on disk, with what must be known of each column before any is written."""

    def __init__(
        self, batches: Iterable[Batch], path: Path, folder: Path, progress: Progress
    ) -> None:
        self._values = ScratchArray(folder / "columns", np.float64)
        self.names: list[str] = []
        self.count = skipped = 0
        lows, highs, decimals = [], [], []
        for batch in batches:
            progress.check()
            plain = {_plain(name): name for name in reversed(batch)}
            if not plain.keys() >= set("xyz") or len(batch) > MOST_COLUMNS:
                raise BareEarthError(
                    f"{path} has no fields x, y and z, or has over {MOST_COLUMNS}. Export it again."
                )
            axes = [plain[axis] for axis in "xyz"]
            self.names = axes + [name for name in batch if name not in axes]
            with np.errstate(all="ignore"):
                table = np.column_stack([batch[name].astype(np.float64) for name in self.names])
                is_point = np.isfinite(table[:, :3]).all(axis=1)
                table, skipped = table[is_point], skipped + int((~is_point).sum())
                if not len(table):
                    continue
                is_exact = [
                    (np.round(table, each) == table).all(axis=0) for each in range(FINEST_DEGREE)
                ]
            decimals.append(np.argmax([*is_exact, np.ones(table.shape[1], bool)], axis=0))
            lows.append(table.min(axis=0))
            highs.append(table.max(axis=0))
            self._values.write(self.count * len(self.names), table.ravel())
            self.count += len(table)
        if not self.count:
            raise BareEarthError(f"{path} has no points. Choose another cloud.")
        if skipped:
            progress.warn(f"{skipped:,} rows of {path.name} lack a coordinate, and are left out.")
        self.low, self.high, self.decimals = np.min(lows, 0), np.max(highs, 0), np.max(decimals, 0)

    def tables(self) -> Iterator[np.ndarray]:
        width = len(self.names)
        for done in range(0, self.count, BATCH):
            yield self._values.read(done * width, min(BATCH, self.count - done) * width).reshape(
                -1, width
            )


def _standard_columns(spool: _Spool) -> dict[str, tuple[int, float]]:
    """Each LAS dimension's column and factor, where its values fit."""
    found = {}
    for dimension, (other, most) in STANDARD.items():
        for column, name in enumerate(spool.names):
            if column < 3 or _plain(name) not in (_plain(dimension), other or None):
                continue
            low, high, is_whole = spool.low[column], spool.high[column], spool.decimals[column] == 0
            if dimension == "gps_time" or (is_whole and 0 <= low <= high <= most):
                found[dimension] = column, 1.0
            elif dimension in COLOUR and 0 <= low <= high <= 1:
                found[dimension] = column, float(most)
    return found


def _extra_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """QGIS fails on one that starts with a digit, or that a dimension of LAS has."""
    used = {_plain(name) for name in (*taken, "infrared", "scananglerank")}
    chosen: list[str] = []
    for name in names:
        name = re.sub(r"^scalar_|[^A-Za-z0-9_]", "", name)[:24]
        name = name if name[:1].isalpha() and _plain(name) not in used else f"Raw{name}"
        name += str(len(chosen)) * (_plain(name) in used)
        used.add(_plain(name))
        chosen.append(name)
    return chosen


@on_own_thread
def _header(spool: _Spool, has_colour: bool, wkt: str, path: Path) -> laspy.LasHeader:
    low, high = spool.low[:3], spool.high[:3]
    if not np.abs([low, high]).max() < 1e9:
        raise BareEarthError(
            f"{path} has coordinates that lie nowhere on Earth. Correct them, or export it again."
        )
    header = laspy.LasHeader(point_format=7 if has_colour else 6, version="1.4")
    finest = np.full(3, FINEST_LENGTH)
    finest[:2] = FINEST_DEGREE if np.abs([low[:2], high[:2]]).max() <= 360 else FINEST_LENGTH
    fitting = np.floor(np.log10(2e9 / ((high - low) / 2 + 1)))
    header.scales = 10.0 ** -np.minimum(np.clip(spool.decimals[:3], 2, finest), fitting)
    header.offsets, header.generating_software = np.round((low + high) / 2), "Bare Earth"
    if wkt:
        header.add_crs(CRS(wkt))
    return header


def write_as_las(
    batches: Iterable[Batch], path: Path, wkt: str, las: Path, progress: Progress
) -> None:
    """A column that LAS has no place for becomes an extra dimension."""
    spool = _Spool(batches, path, las.parent, progress)
    standard = _standard_columns(spool)
    header = _header(spool, bool(standard.keys() & set(COLOUR)), wkt, path)
    others = sorted(set(range(3, len(spool.names))) - {column for column, _ in standard.values()})
    names = _extra_names(
        (spool.names[column] for column in others), [*header.point_format.dimension_names, *COLOUR]
    )
    added = np.dtype([(name, np.float64) for name in names])
    with open_with_dimensions(header, added, las, path) as write:
        for table in spool.tables():
            progress.check()
            records = laspy.ScaleAwarePointRecord.zeros(len(table), header=header)
            records.x, records.y, records.z = table.T[:3]
            records.classification[:] = UNCLASSIFIED
            records.return_number[:] = records.number_of_returns[:] = 1
            for dimension, (column, factor) in standard.items():
                values = table[:, column] * factor
                records[dimension] = (
                    values if dimension == "gps_time" else np.rint(values).astype(np.uint16)
                )
            write(records.array, np.ascontiguousarray(table[:, others]))
