"""The steps from a cloud to its ground and terrain, over one decoding of the file."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from .cloud.reading import CloudFile
from .cloud.writing import check_copyable
from .ground.classified_cloud import write_classified
from .ground.classify import ClassCounts, classify_survey
from .ground.marks import Marks
from .learning.model import Model, PaperModel
from .progress import Progress
from .survey.executor import Executor
from .survey.survey import Survey
from .survey.workspace import open_workspace
from .terrain.dtm import check_resolution, plan_dtm
from .terrain.landxml import write_landxml
from .terrain.layers import write_layers
from .terrain.raster import RasterGrid, RasterSink
from .terrain.settings import Layer, TerrainSettings

if TYPE_CHECKING:
    from .quality.review import Place


@dataclass(frozen=True)
class Classifying:
    model: Model
    output: Path | None
    afresh: bool = False  # also decide points that have a class other than 0, 1 or 2
    marks: Marks | None = None
    with_confidence: bool = False


@dataclass(frozen=True)
class Gridding:
    """The expected error and the review need the probabilities that classifying gives."""

    rasters: Mapping[Layer, Callable[[RasterGrid], AbstractContextManager[RasterSink]]]
    settings: TerrainSettings = field(default_factory=TerrainSettings)
    landxml: Path | None = None
    landxml_tolerance: float = 0.0  # in the unit of the heights
    with_review: bool = False


@dataclass
class Summary:
    counts: ClassCounts | None = None
    resolution: float | None = None
    review: list["Place"] = field(default_factory=list)


def _make_terrain(
    survey: Survey, gridding: Gridding, summary: Summary, executor: Executor, progress: Progress
) -> None:
    has_doubts = gridding.with_review or Layer.ERROR in gridding.rasters
    indexing, doubting, reviewing, drawing, thinning = progress.split(
        1,
        6 * has_doubts,
        gridding.with_review,
        3 * bool(gridding.rasters),
        10 * bool(gridding.landxml),
    )
    plan, errors = plan_dtm(survey, gridding.settings, executor, indexing), None
    summary.resolution = plan.resolution
    if has_doubts:
        from .quality.uncertainty import Uncertainty

        uncertainty = Uncertainty(plan, executor, doubting)
        errors = uncertainty.errors
        if gridding.with_review:
            from .quality.review import places_to_review

            summary.review = places_to_review(uncertainty, reviewing)
    if gridding.rasters:
        unitless = replace(plan.grid, height_unit="")
        with ExitStack() as files:
            sinks = {
                layer: files.enter_context(create(plan.grid if layer.is_height else unitless))
                for layer, create in gridding.rasters.items()
            }
            write_layers(plan, sinks, errors, executor, drawing)
    if gridding.landxml:
        write_landxml(plan, gridding.landxml_tolerance, gridding.landxml, thinning)


def process_cloud(
    cloud: CloudFile,
    progress: Progress,
    *,
    classifying: Classifying | None = None,
    gridding: Gridding | None = None,
    scratch: Path | None = None,
    threads: int | None = None,
) -> Summary:
    """Classify, make terrain, or both. Working files go in a folder under `scratch`."""
    output, summary = classifying.output if classifying else None, Summary()
    if output:
        check_copyable(cloud)
    reading, finding, writing, making = progress.split(
        3, 5 * bool(classifying), 2 * bool(output), 5 * bool(gridding)
    )
    with open_workspace(scratch, threads) as work:
        executor, afresh = work.executor, bool(classifying and classifying.afresh)
        survey = work.load(
            cloud,
            reading,
            keep_records=bool(output),
            keep_noise=afresh,
            keep_details=bool(classifying and isinstance(classifying.model, PaperModel)),
        )
        if gridding and gridding.rasters:
            check_resolution(survey, gridding.settings)
        if classifying:
            counts = summary.counts = classify_survey(
                survey, classifying.model, executor, finding, afresh=afresh, marks=classifying.marks
            )
            progress.say(
                f"Ground: {counts.ground:,} points ({counts.ground / counts.points:.1%}). "
                f"Noise found: {counts.noise:,}. Left in their own class: {counts.kept:,}."
            )
            if output:
                write_classified(survey, output, classifying.with_confidence, executor, writing)
        if gridding:
            _make_terrain(survey, gridding, summary, executor, making)
    return summary
