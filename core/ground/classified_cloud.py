"""Write a classified survey back as its own file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..cloud.classes import GROUND
from ..cloud.extra_dimensions import write_with_dimensions
from ..cloud.writing import open_copy, with_classes
from ..progress import Progress
from ..survey.executor import Executor
from ..survey.survey import Survey

CONFIDENCE = np.dtype([("Confidence", np.float32)])


def write_classified(
    survey: Survey, path: Path, with_confidence: bool, executor: Executor, progress: Progress
) -> None:
    """A point's confidence is the probability that it is rightly called ground, or not."""
    cloud, chunks = survey.cloud, survey.records_with(survey.classes, executor, progress)
    if not with_confidence:
        with open_copy(cloud, path) as write:
            for raw, classes in chunks:
                write(with_classes(cloud, raw, classes))
        return

    def confident() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        chances = survey.records_with(survey.chances, executor, progress.held())
        for (raw, classes), (_, chance) in zip(chunks, chances, strict=True):
            confidence = np.where(classes == GROUND, chance, 255 - chance) / np.float32(255)
            yield with_classes(cloud, raw, classes), confidence.astype(np.float32)

    write_with_dimensions(cloud, CONFIDENCE, confident(), path)
