"""Decode a cloud once, and lay it out on disk as a survey."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..cloud.points import DETAIL, POINT
from ..cloud.reading import CHUNK_POINTS, Cloud, CloudFile
from ..errors import BareEarthError
from ..progress import Progress
from .journal import Arrays
from .scratch import save
from .shuffle import Shuffle
from .survey import Chunk, Survey
from .tiles import Run, Tile, occupied_bits, order_by_tile, tile_of
from .workspace import FAILED, Step, Workspace

SPAN_POINTS = 2 * CHUNK_POINTS  # that one task reads
LONGEST_RUN = 250_000  # points

Span = tuple[str, int, int]  # a file's fingerprint, and from and to which point


@dataclass(frozen=True)
class Keep:
    records: bool = False  # saves decoding the cloud again when it is to be written out
    noise: bool = False
    details: bool = False

    def scratch_bytes(self, cloud: Cloud) -> float:
        """At the most, which is while each point is both in its chunk and in its tile."""
        each = 2 * (POINT.itemsize + self.details * DETAIL.itemsize) + 7
        return each * cloud.count + self.records * cloud.plain_size


def _spans(file: CloudFile) -> list[Span]:
    step = SPAN_POINTS if file.can_seek else max(file.count, 1)
    return [(file.fingerprint, at, min(at + step, file.count)) for at in range(0, file.count, step)]


def _chunk_path(folder: Path, fingerprint: str, start: int) -> Path:
    return folder / f"{fingerprint}-{start}"


def _store_chunks(
    file: CloudFile, span: Span, keep: Keep, folder: Path, progress: Progress
) -> Arrays:
    """Each chunk's start and size, and under that start its tiles' keys and sizes."""
    tables, chunks, start, brightest = {}, [], span[1], 0
    for records in file.chunks(*span[1:], whole=keep.records or keep.details):
        progress.check()
        path, points = _chunk_path(folder, span[0], start), file.usable_points(records, keep.noise)
        order, *table = order_by_tile(points)
        points = points.take(order)
        save(path.with_suffix(".points"), points)
        if keep.records:
            save(path.with_suffix(".records"), records.array)
            save(path.with_suffix(".places"), points["index"])
        if keep.details:
            details = file.details(records).take(points["index"])
            save(path.with_suffix(".details"), details)
            brightest = max(brightest, int(details["colour"].max(initial=0)))
        chunks.append((start, len(records)))
        tables[str(start)], start = np.array(table), start + len(records)
    return {**tables, "chunks": np.array(chunks), "brightest": np.array(brightest)}


def _read_chunks(
    cloud: Cloud, keep: Keep, folder: Path, work: Workspace, progress: Progress
) -> tuple[list[Chunk], Shuffle, int]:
    files = {file.fingerprint: file for file in cloud.files}
    spans, damage = [span for file in cloud.files for span in _spans(file)], list(cloud.damage)

    def store(span: Span) -> Arrays:
        try:
            return _store_chunks(files[span[0]], span, keep, folder, progress)
        except BareEarthError as error:
            if not cloud.is_tiled:
                raise
            return {FAILED: np.array(str(error))}

    shares = [(stop - start) / files[name].count for name, start, stop in spans]
    step = Step("Reading", "tiles" if cloud.is_tiled else "parts", folder.name)
    chunks, brightest = [], 0
    results = work.run(step, store, spans, progress, shares if cloud.is_tiled else None)
    for (name, _, _), result in zip(spans, results, strict=True):
        if FAILED in result:
            damage.append(str(result[FAILED]))
            continue
        brightest = max(brightest, int(result["brightest"]))
        for start, count in result["chunks"].tolist():
            chunks.append(Chunk(name, _chunk_path(folder, name, start), count))
    cloud.refuse(damage)

    def tables() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """From the journal again, since a cloud in no order has every tile in every table."""
        for result in work.results(step, spans):
            progress.check()
            yield from (tuple(result[str(start)]) for start, _ in result["chunks"])

    return chunks, Shuffle(tables), brightest


def _gather(survey: Survey, group: int, keep: Keep) -> Arrays:
    def of_group(ending: str, dtype: np.dtype) -> np.ndarray:
        return survey.shuffle.of_group(
            group, lambda chunk: survey.chunks[chunk].path.with_suffix(ending), dtype
        )

    points = of_group(".points", POINT)
    order, keys, counts = order_by_tile(points)
    points = points.take(order)
    points["index"] = order  # for the way back
    save(survey.group_file(group, "points"), points)
    if keep.details:
        save(survey.group_file(group, "details"), of_group(".details", DETAIL).take(order))

    runs, bits, first = [], [], int(survey.shuffle.starts[group])
    for key, end, count in zip(
        keys.tolist(), counts.cumsum().tolist(), counts.tolist(), strict=True
    ):
        for start in range(end - count, end, LONGEST_RUN):
            own = points[start : min(start + LONGEST_RUN, end)]
            survey.classes.write(Run(first + start, len(own)), own["label"])
            runs.append((key, first + start, len(own)))
            bits.append(occupied_bits(own))
    return {"runs": np.array(runs), "bits": np.array(bits)}


def load_survey(
    cloud: Cloud, work: Workspace, progress: Progress, keep: Keep | None = None, room: float = 0
) -> Survey:
    """`room` is how many bytes the whole job needs at the most, if that is more than this step."""
    keep, (reading, sorting) = keep or Keep(), progress.split(5, 1)
    progress.say(f"Reading {cloud.describe()} {cloud.units.describe()}")
    work.require_room(max(keep.scratch_bytes(cloud), room), cloud.path)
    folder = work.new_folder()
    chunks, shuffle, brightest = _read_chunks(cloud, keep, folder, work, reading)
    if not shuffle.groups:
        raise BareEarthError(
            f"Every point of {cloud.path} is withheld or marked as noise, so it has no "
            "ground. Choose another cloud."
        )

    work.commit_to([file.fingerprint for file in cloud.files])
    survey = Survey(cloud, folder, chunks, shuffle, brightest)
    runs: dict[Tile, list[Run]] = defaultdict(list)
    occupied: dict[Tile, np.ndarray] = {}
    step = Step("Sorting", "parts", folder.name)
    for result in work.run(
        step, lambda group: _gather(survey, group, keep), shuffle.groups, sorting
    ):
        for (key, start, count), bits in zip(result["runs"].tolist(), result["bits"], strict=True):
            tile = tile_of(key)
            runs[tile].append(Run(start, count))
            occupied[tile] = occupied.get(tile, 0) | bits
    survey.set_tiles(dict(runs), occupied)
    survey.discard(".points", ".details")
    return survey
