"""The way back: a survey's values in the order of the points in its files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ..cloud.destination import each_file
from ..cloud.extra_dimensions import write_with_dimensions
from ..cloud.reading import CloudFile
from ..cloud.splicing import STUB, write_spliced
from ..cloud.writing import open_copy
from ..progress import Progress
from .journal import Arrays
from .scratch import RunValues, load_into, save
from .survey import Survey
from .workspace import Step, Workspace


class FileOrder:
    """Of a survey that kept its records."""

    def __init__(
        self, survey: Survey, columns: list[RunValues], work: Workspace, progress: Progress
    ) -> None:
        self._survey, self._columns = survey, columns
        self._chunks, runs = defaultdict(list), defaultdict(list)
        for number, chunk in enumerate(survey.chunks):
            self._chunks[chunk.fingerprint].append(number)
        for run in sorted(survey.all_runs(), key=lambda run: run.start):
            runs[survey.group_of(run)[0]].append(run)

        def unsort(group: int) -> Arrays:
            places: slice | np.ndarray = slice(None)
            if not survey.shuffle.is_in_place:
                places = np.concatenate([survey.read(run)["index"] for run in runs[group]])
            for column in columns:
                values = np.empty(sum(run.count for run in runs[group]), column.dtype)
                values[places] = np.concatenate([column.read(run) for run in runs[group]])
                save(self._file(column, group), values)
            return {}

        step = Step("Sorting back", "parts", [str(column.folder) for column in columns])
        list(work.run(step, unsort, survey.shuffle.groups, progress))

    def _file(self, column: RunValues, group: int) -> Path:
        return self._survey.group_file(group, column.folder.name)

    def _values(self, number: int, column: RunValues, raw: np.ndarray) -> np.ndarray:
        survey, ordered = self._survey, np.zeros(len(raw), column.dtype)
        values = survey.shuffle.of_chunk(number, lambda at: self._file(column, at), column.dtype)
        if column is survey.classes and len(values) < len(raw):
            is_modern = "classification" in (raw.dtype.names or ())
            ordered[:] = raw["classification"] if is_modern else raw["raw_classification"] & 31
        places = survey.chunks[number].path.with_suffix(".places")
        ordered[load_into(np.empty(len(values), np.uint32), places)] = values
        return ordered

    def files(self, path: Path, progress: Progress) -> Iterator[tuple[CloudFile, Path, Progress]]:
        """`each_file`, with its stretch of the progress bar."""
        cloud = self._survey.cloud
        steps = progress.split(*(file.count for file in cloud.files))
        for (file, target), step in zip(each_file(cloud, path), steps, strict=True):
            yield file, target, step

    def chunks(self, file: CloudFile, progress: Progress) -> Iterator[list[np.ndarray]]:
        """The file's raw records, chunk by chunk, and then each column's values for them.

        A point that is not usable has its own class among the classes, and elsewhere zero.
        """
        numbers, kept = self._chunks[file.fingerprint], self._survey.keep.record_type(file)
        for done, number in enumerate(numbers):
            progress.advance(done / len(numbers))
            chunk = self._survey.chunks[number]
            raw = load_into(np.empty(chunk.count, kept), chunk.path.with_suffix(".records"))
            yield [raw, *(self._values(number, column, raw) for column in self._columns)]

    def write(
        self, file: CloudFile, batches: Iterable[Sequence[np.ndarray]], added: np.dtype, path: Path
    ) -> None:
        """Raw records as `chunks` gave them, perhaps with other classes, and `added` values."""
        if self._survey.keep.record_type(file) == STUB:
            chunks = self._survey.chunks
            ends = np.array([chunks[at].bounds for at in self._chunks[file.fingerprint]])
            bounds = np.array([ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)])
            write_spliced(file, batches, bounds, path, added)
        elif added.itemsize:
            write_with_dimensions(file, added, batches, path)
        else:
            with open_copy(file, path) as write:
                for raw, _ in batches:
                    write(raw)
