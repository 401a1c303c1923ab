"""The engine's job on a cloud, set up from the parameters that the algorithms share."""

from functools import partial
from pathlib import Path

from ..core.job import Classifying, Gridding, process_cloud
from ..core.learning.model_file import load_model
from ..core.progress import Progress
from .rasters import create_geotiff
from .run import GROUND_POINTS, MODEL, POINTS, RECLASSIFY, RESOLUTION, Run


class CloudJob:
    def __init__(self, run: Run) -> None:
        self._run, self._cloud = run, run.input_cloud()
        self._classifying: Classifying | None = None
        self._gridding: Gridding | None = None

    def classify(self, output_name: str) -> None:
        model = load_model(self._run.input_file(MODEL))
        output = self._run.output_cloud(output_name)
        self._classifying = Classifying(model, output, self._run.flag(RECLASSIFY))

    def make_dtm(self, path: Path | None) -> None:
        if path:
            self._gridding = Gridding(partial(create_geotiff, path), self._run.number(RESOLUTION))

    def finish(self, progress: Progress) -> None:
        summary = process_cloud(
            self._cloud,
            progress,
            classifying=self._classifying,
            gridding=self._gridding,
            scratch=self._run.scratch_folder(),
        )
        results = self._run.results
        if summary.counts:
            results[POINTS], results[GROUND_POINTS] = summary.counts.points, summary.counts.ground
        if summary.resolution:
            results[RESOLUTION] = summary.resolution
