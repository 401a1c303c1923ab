"""Decode a cloud once, and lay it out on disk as a survey."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ..cloud.points import DETAIL, POINT
from ..cloud.reading import ALL_LAYERS, CHUNK_POINTS, DETAIL_LAYERS, POINT_LAYERS, Cloud, CloudFile
from ..cloud.splicing import STUB, stubs_of
from ..errors import BareEarthError
from ..progress import Progress
from .journal import Arrays
from .repeats import find_repeats
from .scratch import save
from .shuffle import Shuffle
from .survey import Chunk, Keep, Survey
from .tiles import Run, Tile, occupied_bits, sort_by_tile, tile_of, tile_sizes
from .workspace import FAILED, Step, Workspace

SPAN_POINTS = 2 * CHUNK_POINTS  # that one task reads
LONGEST_RUN = 250_000  # points

Span = tuple[str, int, int]  # a file's fingerprint, and from and to which point


def _spans(file: CloudFile) -> list[Span]:
    step = SPAN_POINTS if file.can_seek else max(file.count, 1)
    return [(file.fingerprint, at, min(at + step, file.count)) for at in range(0, file.count, step)]


def _chunk_path(folder: Path, fingerprint: str, start: int) -> Path:
    return folder / f"{fingerprint}-{start}"


def _store_chunks(
    file: CloudFile, span: Span, keep: Keep, folder: Path, progress: Progress
) -> Arrays:
    """Each chunk's start, size and bounds, and under that start its tiles' keys and sizes."""
    tables, chunks, bounds, start, brightest = {}, [], [], span[1], 0
    kept = keep.record_type(file)
    layers = DETAIL_LAYERS if keep.details else POINT_LAYERS
    for records in file.chunks(*span[1:], ALL_LAYERS if keep.records and kept != STUB else layers):
        progress.check()
        path, (points, ends) = (
            _chunk_path(folder, span[0], start),
            file.usable_points(records, keep.noise),
        )
        points, _, *table = sort_by_tile(points)
        save(path.with_suffix(".points"), points)
        if keep.records:
            raw = records.array
            save(path.with_suffix(".records"), stubs_of(raw) if kept == STUB else raw)
            save(path.with_suffix(".places"), points["index"])
        if keep.details:
            details = file.details(records).take(points["index"])
            save(path.with_suffix(".details"), details)
            brightest = max(brightest, int(details["colour"].max(initial=0)))
        chunks.append((start, len(records)))
        bounds.append(ends)
        tables[str(start)], start = np.array(table), start + len(records)
    facts = {"chunks": chunks, "bounds": bounds, "brightest": brightest}
    return tables | {name: np.array(values) for name, values in facts.items()}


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
        for (start, count), bounds in zip(result["chunks"].tolist(), result["bounds"], strict=True):
            chunks.append(Chunk(name, _chunk_path(folder, name, start), count, bounds))
    cloud.refuse(damage)

    def tables() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """From the journal again, since a cloud in no order has every tile in every table."""
        for result in work.results(step, spans):
            progress.check()
            yield from (tuple(result[str(start)]) for start, _ in result["chunks"])

    return chunks, Shuffle(tables), brightest


def _gather(survey: Survey, group: int) -> Arrays:
    def of_group(ending: str, dtype: np.dtype) -> np.ndarray:
        return survey.shuffle.of_group(
            group, lambda chunk: survey.chunks[chunk].path.with_suffix(ending), dtype
        )

    points = of_group(".points", POINT)
    if survey.shuffle.is_in_place:
        keys, counts = tile_sizes(points)
    else:
        points, order, keys, counts = sort_by_tile(points)
        points["index"] = order  # for the way back
        save(survey.group_file(group, "points"), points)
        if survey.keep.details:
            save(survey.group_file(group, "details"), of_group(".details", DETAIL).take(order))

    runs, bits, first = [], [], int(survey.shuffle.starts[group])
    for key, end, count in zip(
        keys.tolist(), counts.cumsum().tolist(), counts.tolist(), strict=True
    ):
        for start in range(end - count, end, LONGEST_RUN):
            own = points[start : min(start + LONGEST_RUN, end)]
            survey.classes.write(run := Run(first + start, len(own)), own["label"])
            runs.append((key, run.start, run.count, *survey.files_of(run, own[[0, -1]])))
            bits.append(occupied_bits(own))
    return {"runs": np.array(runs), "bits": np.array(bits)}


def load_survey(
    cloud: Cloud, work: Workspace, progress: Progress, keep: Keep | None = None, room: float = 0
) -> Survey:
    """`room` is how many bytes the whole job needs at the most, if that is more than this step."""
    keep, (reading, sorting, comparing) = keep or Keep(), progress.split(10, 2, cloud.is_tiled)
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
    survey = Survey(cloud, keep, folder, chunks, shuffle, brightest)
    runs: dict[Tile, list[Run]] = defaultdict(list)
    files: dict[Tile, set[int]] = defaultdict(set)
    occupied: dict[Tile, np.ndarray] = {}
    step = Step("Sorting", "parts", folder.name)
    results = work.run(step, partial(_gather, survey), shuffle.groups, sorting)
    for group, result in zip(shuffle.groups, results, strict=True):
        for number in shuffle.used_up_by(group):
            chunks[number].discard(".points", ".details")
        for row, bits in zip(result["runs"].tolist(), result["bits"], strict=True):
            key, start, count, *first_and_last_file = row
            runs[tile := tile_of(key)].append(Run(start, count))
            files[tile].update(first_and_last_file)
            occupied[tile] = occupied.get(tile, 0) | bits
    survey.set_tiles(dict(runs), occupied)
    find_repeats(survey, [tile for tile in runs if len(files[tile]) > 1], work, comparing)
    return survey
