"""Write a classified survey back as its own files."""

import shutil
import uuid
from pathlib import Path

import numpy as np

from ..cloud.classes import GROUND
from ..cloud.destination import each_file
from ..cloud.endings import LAS
from ..cloud.reading import CloudFile
from ..cloud.splicing import NOTHING_ADDED, STUB
from ..cloud.writing import set_classes
from ..progress import Progress
from ..survey.file_order import FileOrder
from ..survey.journal import Arrays
from ..survey.scratch import lost
from ..survey.survey import Survey
from ..survey.workspace import Step, Workspace

CONFIDENCE = np.dtype([("Confidence", np.float32)])


def _confidence(classes: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The probability that a point is rightly called ground, or not."""
    return (np.where(classes == GROUND, chances, 255 - chances) / 255).astype(np.float32)


def _restamped(
    file: CloudFile, raw: np.ndarray, classes: np.ndarray, chances: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    if raw.dtype == STUB:
        raw["classification"] = classes
    else:
        set_classes(file, raw, classes)
    return raw, np.empty(0, NOTHING_ADDED) if chances is None else _confidence(classes, chances)


def _size_of(folder: Path) -> int:
    return sum(part.stat().st_size for part in folder.glob("*"))


def write_classified(
    survey: Survey, path: Path, with_confidence: bool, work: Workspace, progress: Progress
) -> None:
    """By way of the working folder, which a cluster can reach and a later run can reuse."""
    cloud, (sorting, writing) = survey.cloud, progress.split(1, 15)
    order = FileOrder(
        survey, [survey.classes, survey.chances][: 1 + with_confidence], work, sorting
    )

    def write_file(file: CloudFile, path: Path) -> None:
        chunks = order.chunks(file, writing.held() if cloud.is_tiled else writing)
        added = CONFIDENCE if with_confidence else NOTHING_ADDED
        order.write(file, (_restamped(file, *chunk) for chunk in chunks), added, path)

    def write(number: int) -> Arrays:
        file, folder = cloud.files[number], survey.folder / uuid.uuid4().hex
        ending = file.stored_as.suffix if cloud.is_tiled else path.suffix
        folder.mkdir()
        write_file(file, folder / ("cloud.las" if ending.lower() == ".las" else "cloud.laz"))
        return {"folder": np.array(folder.name), "size": np.array(_size_of(folder))}

    step = Step("Writing", "tiles" if cloud.is_tiled else "files", is_local=not cloud.is_tiled)
    results = work.run(step, write, range(len(cloud.files)), writing)
    for (_, target), result in zip(each_file(cloud, path), results, strict=True):
        folder = survey.folder / str(result["folder"])
        if _size_of(folder) != result["size"]:
            raise lost(folder)
        for part in folder.iterdir():  # the points, and any waveforms
            shutil.copyfile(part, target if part.suffix in LAS else target.with_suffix(part.suffix))
    for chunk in survey.chunks:
        chunk.discard(".records", ".places")
