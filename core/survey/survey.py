"""A cloud, decoded once and laid out on disk by tile."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import laspy
import numpy as np

from ..cloud.points import DETAIL, POINT
from ..cloud.reading import CloudFile
from ..errors import BareEarthError
from ..progress import Progress
from .executor import Executor
from .scratch import ScratchArray
from .tiles import TILE, Run, Tile, sort_into_tiles

PATCH = 8  # metres; coverage is judged within squares of this size, so that gaps do not count


class Survey:
    """The usable points of a cloud in metres, and their classes, which may be changed."""

    def __init__(self, cloud: CloudFile, folder: Path) -> None:
        self.cloud, self.folder = cloud, folder
        self.runs: dict[Tile, list[Run]] = defaultdict(list)
        self._occupied: dict[Tile, np.ndarray] = {}
        self._chunks: list[tuple[Run, int]] = []  # in the file, and how many of them are usable
        self.points = ScratchArray(folder / "points", POINT)
        self.classes = ScratchArray(folder / "classes", np.uint8)
        # The probability of ground in 255ths, once it is classified.
        self.chances = ScratchArray(folder / "chances", np.uint8)
        self.details = ScratchArray(folder / "details", DETAIL)
        self.brightest = 0  # the greatest value of any colour band, if the details are kept
        self._records = ScratchArray(folder / "records", cloud.header.point_format.dtype())

    def load(
        self,
        executor: Executor,
        progress: Progress,
        *,
        keep_records: bool = False,
        keep_noise: bool = False,
        keep_details: bool = False,
    ) -> None:
        """`keep_records` saves decoding the file again when it is to be written out."""

        def store(task: tuple[int, laspy.ScaleAwarePointRecord]) -> tuple[Run, list, int]:
            start, records = task
            points, tiles = sort_into_tiles(self.cloud.usable_points(records, keep_noise), start)
            self.points.write(start, points)
            self.classes.write(start, points["label"])
            if keep_records:
                self._records.write(start, records.array)
            brightest = 0
            if keep_details:
                details = self.cloud.details(records).take(points["index"])
                self.details.write(start, details)
                brightest = int(details["colour"].max(initial=0))
            return Run(start, len(records)), tiles, brightest

        for chunk, tiles, brightest in executor.map(store, self.cloud.numbered_chunks(progress)):
            self.brightest = max(self.brightest, brightest)
            self._chunks.append((chunk, sum(run.count for _, run, _ in tiles)))
            for tile, run, bits in tiles:
                self.runs[tile].append(run)
                self._occupied[tile] = self._occupied.get(tile, 0) | bits
        if not self.runs:
            raise BareEarthError(
                f"Every point of {self.cloud.path} is withheld or marked as noise, so it has no "
                "ground. Choose another cloud."
            )

    def runs_in(self, tiles: Iterable[Tile]) -> list[Run]:
        return [run for tile in tiles for run in self.runs.get(tile, ())]

    def all_runs(self) -> list[Run]:
        return self.runs_in(sorted(self.runs))

    def count(self) -> int:
        """Of the usable points."""
        return sum(usable for _, usable in self._chunks)

    def read(self, run: Run) -> np.ndarray:
        return self.points.read(run.start, run.count)

    def read_details(self, run: Run) -> np.ndarray:
        return self.details.read(run.start, run.count)

    def has_class(self, classes: ScratchArray, wanted: int) -> bool:
        return any(wanted in classes.read(run.start, run.count) for run in self.all_runs())

    def occupied(self, tile: Tile) -> np.ndarray:
        """(TILE, TILE): which square metres hold a point, in rows from south to north."""
        return np.unpackbits(self._occupied[tile], axis=1).view(bool)

    def patch_coverage(self) -> np.ndarray:
        """How many patches have 0, 1, 2... of their square metres occupied."""
        side = TILE // PATCH
        counts = np.zeros(PATCH**2 + 1, np.int64)
        for tile in self.runs:
            patches = self.occupied(tile).reshape(side, PATCH, side, PATCH).sum(axis=(1, 3))
            counts += np.bincount(patches.ravel(), minlength=len(counts))
        return counts

    def coverage(self) -> float:
        """The share of square metres with a point, in the median patch. Duplicates add nothing."""
        running = np.cumsum(self.patch_coverage()[1:])
        return float(np.searchsorted(running, running[-1] / 2) + 1) / PATCH**2

    def area(self) -> float:
        """Square metres, in whole patches."""
        return float(self.patch_coverage()[1:].sum() * PATCH**2)

    def records_with(
        self, values: ScratchArray, executor: Executor, progress: Progress
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The file's raw records in their own order, chunk by chunk, with a value for each.

        A point that is not usable has its own class if `values` are the classes, or else zero.
        """

        def gather(task: tuple[Run, int]) -> tuple[np.ndarray, np.ndarray]:
            chunk, usable = task
            raw = self._records.read(chunk.start, chunk.count)
            ordered = np.zeros(chunk.count, values.dtype)
            if values is self.classes:
                records = laspy.PackedPointRecord(raw, self.cloud.header.point_format)
                ordered[:] = records.classification
            places = self.points.read(chunk.start, usable)["index"]
            ordered[places] = values.read(chunk.start, usable)
            return raw, ordered

        return executor.map_with(progress, gather, self._chunks)
