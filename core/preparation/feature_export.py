"""A cloud with its features as extra dimensions, and as a table."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

import laspy
import numpy as np

from ..cloud.classes import GROUND
from ..cloud.reading import Cloud, CloudFile
from ..cloud.writing import check_copyable
from ..features.local_features import LocalFeatures
from ..features.names import HEIGHT_ABOVE_GROUND
from ..progress import Progress
from ..survey.file_order import FileOrder
from ..survey.loading import load_survey
from ..survey.scratch import RunValues
from ..survey.survey import Keep, Survey
from ..survey.workspace import Workspace

TABLE_ROWS = 20_000  # formatted at once


def _add_heights(survey: Survey, values: RunValues, work: Workspace, progress: Progress) -> None:
    from ..ground.classify import classify_survey
    from ..learning.model_file import load_model
    from ..quality.assessment import Terrain

    finding, indexing, measuring = progress.split(2, 1, 3)
    if not survey.has_class(survey.classes, GROUND):
        progress.say("The cloud has no ground points, so the shipped model finds the ground.")
        classify_survey(survey, load_model(), work, finding)
    terrain = Terrain(survey, survey.classes, work.executor, indexing)

    def measure(tile: tuple[int, int]) -> None:
        for run in survey.runs[tile]:
            progress.check()
            points, rows = survey.read(run), values.read(run)
            ground = terrain.heights(np.column_stack([points["x"], points["y"]]), tile)
            rows[HEIGHT_ABOVE_GROUND] = survey.read_details(run)["z"] - ground
            values.write(run, rows)

    list(work.executor.map_with(measuring, measure, sorted(survey.runs)))


def _tabulate(
    cloud: CloudFile, raw: np.ndarray, values: np.ndarray, file: TextIO, progress: Progress
) -> None:
    header, names = cloud.header, values.dtype.names or ()
    records = laspy.ScaleAwarePointRecord(raw, header.point_format, header.scales, header.offsets)
    columns = [records.x, records.y, records.z, records.classification, *(values[n] for n in names)]
    table = np.column_stack([np.asarray(column, np.float64) for column in columns])
    line = ",".join(["%.14g"] * 3 + ["%d"] + ["%.7g"] * len(names)) + "\n"
    for start in range(0, len(table), TABLE_ROWS):
        progress.check()
        rows = table[start : start + TABLE_ROWS]
        file.write(line * len(rows) % tuple(rows.ravel().tolist()))


def export_features(
    cloud: Cloud,
    names: Sequence[str],
    radius: float,
    output: Path,
    table: Path | None,
    work: Workspace,
    progress: Progress,
) -> tuple[str, ...]:
    """`names` may be empty for the paper's, less those of colour if the cloud has none.

    Gives the names written. Withheld points and noise take no part, and get zeros.
    """
    check_copyable(cloud)
    has_heights = HEIGHT_ABOVE_GROUND in names
    reading, measuring, raising, writing = progress.split(
        1, 4, 3 * has_heights, 2 + 6 * bool(table)
    )
    keep = Keep(records=True, details=True)  # a table needs whole records
    survey = load_survey(
        cloud, work, reading, keep if table else keep.to_write(output, adding=True)
    )
    if names:
        features = LocalFeatures(
            tuple(name for name in names if name != HEIGHT_ABOVE_GROUND), radius
        )
    else:
        features = LocalFeatures(radius=radius)
        features = features if survey.brightest else features.without_colour()
    written = features.names + (HEIGHT_ABOVE_GROUND,) * has_heights
    progress.say(f"Computing {', '.join(written)}, within {radius:g} m.")
    values = survey.new_values("features", [(name, np.float32) for name in written])
    for run, rows in features.tables(survey, work.executor, measuring):
        values.write(run, np.pad(rows, ((0, 0), (0, int(has_heights)))).ravel())
    if has_heights:
        _add_heights(survey, values, work, raising)

    def chunks(source: CloudFile, step: Progress) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for raw, rows in order.chunks(source, step):
            if file:
                _tabulate(source, raw, rows, file, step)
            yield raw, rows

    order = FileOrder(survey, [values], work, writing.held())
    with ExitStack() as files:
        file = files.enter_context(table.open("w", encoding="utf-8")) if table else None
        if file:
            file.write(",".join(["X", "Y", "Z", "Classification", *written]) + "\n")
        for source, target, step in order.files(output, writing):
            order.write(source, chunks(source, step), values.dtype, target)
    return written
