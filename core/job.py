"""The steps from a cloud to its ground and terrain, over one decoding of the file."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from .cloud.reading import CloudFile
from .cloud.writing import check_copyable, write_with_classes
from .ground.classify import ClassCounts, classify_survey
from .learning.model import Model, PaperModel
from .progress import Progress
from .survey.workspace import open_workspace
from .terrain.dtm import plan_dtm, write_dtm
from .terrain.raster import RasterGrid, RasterSink


@dataclass(frozen=True)
class Classifying:
    model: Model
    output: Path | None
    afresh: bool = False  # also decide points that have a class other than 0, 1 or 2


@dataclass(frozen=True)
class Gridding:
    create_raster: Callable[[RasterGrid], AbstractContextManager[RasterSink]]
    resolution: float | None = None  # in the map's unit


@dataclass(frozen=True)
class Summary:
    counts: ClassCounts | None
    resolution: float | None


def process_cloud(
    cloud: CloudFile,
    progress: Progress,
    *,
    classifying: Classifying | None = None,
    gridding: Gridding | None = None,
    scratch: Path | None = None,
    threads: int | None = None,
) -> Summary:
    """Classify, make a terrain model, or both. Working files go in a folder under `scratch`."""
    output = classifying.output if classifying else None
    if output:
        check_copyable(cloud)
    reading, finding, writing, indexing, drawing = progress.split(
        3, 5 * bool(classifying), 2 * bool(output), bool(gridding), 3 * bool(gridding)
    )
    counts = resolution = None
    with open_workspace(scratch, threads) as work:
        executor, afresh = work.executor, bool(classifying and classifying.afresh)
        survey = work.load(
            cloud,
            reading,
            keep_records=bool(output),
            keep_noise=afresh,
            keep_details=bool(classifying and isinstance(classifying.model, PaperModel)),
        )
        if classifying:
            counts = classify_survey(survey, classifying.model, executor, finding, afresh=afresh)
            progress.say(
                f"Ground: {counts.ground:,} points ({counts.ground / counts.points:.1%}). "
                f"Noise found: {counts.noise:,}. Left in their own class: {counts.kept:,}."
            )
        if output:
            write_with_classes(
                cloud, survey.records_with(survey.classes, executor, writing), output
            )
        if gridding:
            plan = plan_dtm(survey, gridding.resolution, executor, indexing)
            with gridding.create_raster(plan.grid) as sink:
                write_dtm(plan, sink, executor, drawing)
            resolution = plan.resolution
    return Summary(counts, resolution)
