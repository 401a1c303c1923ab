"""A cloud, decoded once and laid out on disk by tile."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ..cloud import reading
from ..cloud.points import DETAIL, POINT
from ..cloud.reading import Cloud, CloudFile
from ..cloud.splicing import LAZ_CHUNK, STUB, can_splice
from .scratch import RunValues, load_into
from .shuffle import Shuffle
from .tiles import TILE, Run, Tile

PATCH = 8  # metres; coverage is judged within squares of this size, so that gaps do not count


@dataclass(frozen=True)
class Keep:
    """What a survey holds besides its usable points."""

    records: bool = False  # saves decoding the cloud again when it is to be written out
    noise: bool = False
    details: bool = False
    for_splicing: bool = False  # the records are needed only to be written again, as LAZ
    adding: bool = False  # and then with more dimensions

    def to_write(self, output: Path, *, adding: bool) -> "Keep":
        return replace(
            self, records=True, for_splicing=output.suffix.lower() != ".las", adding=adding
        )

    def record_type(self, file: CloudFile) -> np.dtype:
        is_spliced = (
            self.for_splicing
            and can_splice(file, adding=self.adding)
            and not reading.CHUNK_POINTS % LAZ_CHUNK
        )
        return STUB if is_spliced else file.header.point_format.dtype()

    def scratch_bytes(self, cloud: Cloud) -> float:
        """At the most, which is while each point is both in its chunk and in its tile."""
        each = 2 * (POINT.itemsize + self.details * DETAIL.itemsize) + 7
        records = sum(file.count * self.record_type(file).itemsize for file in cloud.files)
        return each * cloud.count + self.records * records


@dataclass(frozen=True, slots=True)
class Chunk:
    """Points that lie together in one of the cloud's files."""

    fingerprint: str  # of the file
    path: Path  # of its working files, less their endings
    count: int
    bounds: np.ndarray  # (2, 3), in the file's own coordinates

    def discard(self, *endings: str) -> None:
        for ending in endings:
            self.path.with_suffix(ending).unlink(missing_ok=True)


class Survey:
    """The usable points of a cloud in metres, and their classes, which may be changed."""

    def __init__(
        self,
        cloud: Cloud,
        keep: Keep,
        folder: Path,
        chunks: list[Chunk],
        shuffle: Shuffle,
        brightest: int,
    ) -> None:
        self.cloud, self.folder, self.chunks, self.shuffle = cloud, folder, chunks, shuffle
        self.keep = keep
        self.brightest = brightest  # the greatest value of any colour band, if details are kept
        self.runs: dict[Tile, list[Run]] = {}
        self._occupied: dict[Tile, np.ndarray] = {}
        self.classes = self.new_values("labels", np.uint8)
        # The probability of ground in 255ths, once it is classified.
        self.chances = self.new_values("chances", np.uint8)
        # Which points an earlier file holds too, for the runs that have any.
        self.repeats, self.repeat_counts = self.new_values("repeats", bool), dict[Run, int]()
        self._chunk_files = np.unique([each.fingerprint for each in chunks], return_inverse=True)[1]

    def set_tiles(self, runs: dict[Tile, list[Run]], occupied: dict[Tile, np.ndarray]) -> None:
        self.runs, self._occupied = runs, occupied

    def new_values(self, name: str, dtype: DTypeLike) -> RunValues:
        return RunValues(self.folder / name, dtype)

    def group_file(self, group: int, content: str) -> Path:
        stem = self.chunks[group].path if self.shuffle.is_in_place else self.folder / str(group)
        return stem.with_suffix(f".{content}")

    def group_of(self, run: Run) -> tuple[int, int]:
        """The group that holds a run, and where in it the run starts."""
        group = int(self.shuffle.starts.searchsorted(run.start, "right")) - 1
        return group, run.start - int(self.shuffle.starts[group])

    def _read(self, run: Run, content: str, dtype: np.dtype) -> np.ndarray:
        group, start = self.group_of(run)
        return load_into(np.empty(run.count, dtype), self.group_file(group, content), start)

    def read(self, run: Run) -> np.ndarray:
        return self._read(run, "points", POINT)

    def read_details(self, run: Run) -> np.ndarray:
        return self._read(run, "details", DETAIL)

    def less_repeats(self, run: Run, values: np.ndarray) -> np.ndarray:
        return values.compress(~self.repeats.read(run)) if run in self.repeat_counts else values

    def files_of(self, run: Run, points: np.ndarray) -> np.ndarray:
        """A number for the file of each of these points of a run."""
        return self._chunk_files[self.shuffle.chunks_at(self.group_of(run)[0], points["index"])]

    def runs_in(self, tiles: Iterable[Tile]) -> list[Run]:
        return [run for tile in tiles for run in self.runs.get(tile, ())]

    def all_runs(self) -> list[Run]:
        return self.runs_in(sorted(self.runs))

    def count(self) -> int:
        """Of the usable points."""
        return int(self.shuffle.starts[-1])

    def has_class(self, classes: RunValues, wanted: int) -> bool:
        return any(wanted in classes.read(run) for run in self.all_runs())

    def occupied(self, tile: Tile) -> np.ndarray:
        """(TILE, TILE): which square metres hold a point, in rows from south to north."""
        return np.unpackbits(self._occupied[tile], axis=1).view(bool)

    @cached_property
    def patch_coverage(self) -> np.ndarray:
        """How many patches have 0, 1, 2... of their square metres occupied."""
        ones = np.unpackbits(np.arange(256, dtype=np.uint8)).reshape(256, 8).sum(axis=1)
        counts = np.zeros(PATCH**2 + 1, np.int64)
        for bits in self._occupied.values():  # a patch is one byte wide
            patches = ones[bits].reshape(TILE // PATCH, PATCH, -1).sum(axis=1, dtype=np.int64)
            counts += np.bincount(patches.ravel(), minlength=len(counts))
        return counts

    def coverage(self) -> float:
        """The share of square metres with a point, in the median patch. Duplicates add nothing."""
        running = np.cumsum(self.patch_coverage[1:])
        return float(np.searchsorted(running, running[-1] / 2) + 1) / PATCH**2

    def density(self) -> float:
        """Points per square metre."""
        return (self.count() - sum(self.repeat_counts.values())) / self.area()

    def area(self) -> float:
        """Square metres, in whole patches."""
        return float(self.patch_coverage[1:].sum() * PATCH**2)
