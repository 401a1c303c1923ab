"""The steps from a cloud to its ground and terrain, over one decoding of its files."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from .cloud.points import POINT
from .cloud.reading import Cloud
from .cloud.writing import check_copyable
from .digests import digest, engine_digest
from .ground.classified_cloud import write_classified
from .ground.classify import classify_survey
from .ground.marks import Marks
from .learning.model import Model, PaperModel
from .progress import Progress
from .summary import Summary
from .survey.executor import Executor
from .survey.loading import load_survey
from .survey.resources import Resources
from .survey.survey import Keep, Survey
from .survey.workspace import Workspace, open_workspace
from .terrain.raster import RasterGrid, RasterSink, RasterSource
from .terrain.scratch_raster import ScratchRaster
from .terrain.settings import Layer, TerrainSettings

GROUND_BYTES = 30  # of working space for a point in one index of the ground
RASTER_BYTES = 16  # for a point, in the terrain model and its mask at the usual cell size

# Given the terrain model and its mask.
Contouring = Callable[[RasterSource, RasterSource, Executor, Progress], None]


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
    contouring: Contouring | None = None

    @property
    def has_doubts(self) -> bool:
        return self.with_review or Layer.ERROR in self.rasters

    @property
    def shares(self) -> list[float]:
        """Of its steps in the time, where classifying takes ten."""
        draws, traces = bool(self.rasters or self.contouring), bool(self.contouring)
        return [
            1,
            9 * self.has_doubts,
            self.with_review,
            4 * draws,
            2 * traces,
            30 * bool(self.landxml),
        ]


def _make_terrain(
    survey: Survey, gridding: Gridding, summary: Summary, work: Workspace, progress: Progress
) -> None:
    from .terrain.dtm import plan_dtm
    from .terrain.layers import write_layers

    indexing, doubting, reviewing, drawing, tracing, thinning = progress.split(*gridding.shares)
    plan, errors = plan_dtm(survey, gridding.settings, work.executor, indexing), None
    summary.resolution = plan.resolution
    if gridding.has_doubts:
        from .quality.uncertainty import Uncertainty

        uncertainty = Uncertainty(plan, work, doubting)
        errors = uncertainty.errors
        if gridding.with_review:
            from .quality.review import places_to_review

            summary.review = places_to_review(uncertainty, reviewing)

    name, unitless = f"The terrain of {survey.cloud.path.name}", replace(plan.grid, height_unit="")
    traced = {
        layer: ScratchRaster(name, plan.grid, work.new_folder())
        for layer in (Layer.DTM, Layer.MASK)
        if gridding.contouring
    }
    with ExitStack() as files:
        sinks = [
            (layer, files.enter_context(create(plan.grid if layer.is_height else unitless)))
            for layer, create in gridding.rasters.items()
        ]
        if sinks or traced:
            write_layers(plan, [*sinks, *traced.items()], errors, work, drawing)
    if gridding.contouring:
        gridding.contouring(traced[Layer.DTM], traced[Layer.MASK], work.executor, tracing)
    if gridding.landxml:
        from .terrain.landxml import write_landxml

        write_landxml(plan, gridding.landxml_tolerance, gridding.landxml, thinning)


def _job_name(cloud: Cloud, classifying: Classifying | None) -> str:
    """The files' contents and the terrain's settings are in the names of their own tasks."""
    output, units = classifying.output if classifying else None, cloud.units
    return digest(
        engine_digest(),
        cloud.path.resolve(),
        (units.wkt, units.own_wkt(), units.horizontal, units.vertical),
        classifying and replace(classifying, output=None),
        output and output.suffix.lower(),
    )


def _room_needed(cloud: Cloud, keep: Keep, gridding: Gridding | None) -> float:
    """Bytes of working space after reading, if every point is ground. Cells are guessed at."""
    indexes = 1 + 2 * gridding.has_doubts if gridding else 0
    each = POINT.itemsize + 4 + indexes * GROUND_BYTES + bool(gridding) * RASTER_BYTES
    on_disk = sum(file.stored_as.stat().st_size for file in cloud.files)
    return each * cloud.count + keep.records * on_disk


def process_cloud(
    cloud: Cloud,
    progress: Progress,
    *,
    classifying: Classifying | None = None,
    gridding: Gridding | None = None,
    resources: Resources | None = None,
) -> Summary:
    """Classify, make terrain, or both. A run that was interrupted goes on where it stopped."""
    output = classifying.output if classifying else None
    if output:
        check_copyable(cloud)
    reading, finding, writing, making = progress.split(
        8, 10 * bool(classifying), 5 * bool(output), sum(gridding.shares) if gridding else 0
    )
    keep = Keep(
        noise=bool(classifying and classifying.afresh),
        details=bool(classifying and isinstance(classifying.model, PaperModel)),
    )
    if classifying and output:
        keep = keep.to_write(output, adding=classifying.with_confidence)
    inputs = [file.stored_as for file in cloud.files]
    with open_workspace(resources, progress, _job_name(cloud, classifying), inputs) as work:
        if not cloud.damage:
            work.forget_unless([file.fingerprint for file in cloud.files])
        survey = load_survey(cloud, work, reading, keep, _room_needed(cloud, keep, gridding))
        summary = Summary(survey.density())
        if gridding and (gridding.rasters or gridding.contouring):
            from .terrain.dtm import check_resolution

            check_resolution(survey, gridding.settings)
        if classifying:
            summary.counts = classify_survey(
                survey, classifying.model, work, finding, afresh=keep.noise, marks=classifying.marks
            )
            if output:
                write_classified(survey, output, classifying.with_confidence, work, writing)
        if gridding:
            _make_terrain(survey, gridding, summary, work, making)
    return summary
