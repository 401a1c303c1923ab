"""How much Train model gains on the east half of a site, from the west half's labels.

With --marks it learns from ten polygons instead, drawn where the shipped model is most wrong.
The models are thrown away.
"""

import argparse
import tempfile
from pathlib import Path

import laspy
import numpy as np
import shapely

from ..core.cloud.classes import GROUND, WATER
from ..core.cloud.reading import CloudFile
from ..core.ground.marks import Marks
from ..core.job import Classifying, process_cloud
from ..core.learning.choices import Learner
from ..core.learning.model import Model, StagedModel
from ..core.learning.model_file import load_model
from ..core.progress import Progress
from ..core.survey.loading import load_survey
from ..core.survey.places import Places
from ..core.survey.survey import Keep
from ..core.survey.workspace import open_workspace
from ..core.training.recipe import Recipe
from ..core.training.sample import Site
from ..core.training.study import Study
from .accuracy import blind_copy, errors, show

POLYGONS = 10
SPACINGS = 2  # of the points, across a square
REACH = 15.0  # metres from its worst square


def train(source: Path, marks: Marks | None, start: StagedModel) -> Model:
    with open_workspace() as work:
        site = Site(load_survey(CloudFile(source), work, Progress(), Keep(noise=not marks)), marks)
        study = Study([site], Recipe(start, folds=2), work.executor, Progress())
        (trial,) = study.trials([Learner.XGBOOST], Progress())
        return study.trained(trial, Progress())[0]


def classify(source: Path, model: Model) -> Path:
    result = source.with_stem("result")
    process_cloud(CloudFile(source), Progress(), classifying=Classifying(model, result))
    return result


def part_of(source: Path, which: np.ndarray, name: str) -> Path:
    laspy.read(source)[which].write(source.with_stem(name))
    return source.with_stem(name)


def draw_marks(xyz: np.ndarray, is_ground: np.ndarray, wrong: np.ndarray) -> Marks:
    """Each is a patch of small squares, whose lowest points are all ground or all not."""
    side = SPACINGS * np.sqrt(np.prod(np.ptp(xyz[:, :2], axis=0)) / len(xyz))
    order = np.argsort(xyz[:, 2])
    places = np.floor(xyz[order, :2] / side) @ [1, 1j]
    squares, lowest, own = np.unique(places, return_index=True, return_inverse=True)
    has_ground = is_ground[order][lowest]
    mendable = np.bincount(own, wrong[order] & (is_ground[order] == has_ground[own]))
    near = np.abs(squares[:, None] - squares) * side <= REACH
    near &= has_ground[:, None] == has_ground
    outlines: list[bytes] = []
    labels, is_free = [], np.ones(len(squares), bool)
    while len(outlines) < POLYGONS and (left := mendable * is_free).any():
        worst = int(np.argmax((near @ left) * (left > 0)))
        patch = squares[near[worst] & is_free]
        boxes = shapely.box(patch.real, patch.imag, patch.real + 1, patch.imag + 1)
        outlines.append(shapely.union_all(boxes).wkb)
        labels.append(bool(has_ground[worst]))
        is_free &= ~near[worst]
    return Marks("marks", Places(outlines, side), labels)


def from_classes(blind: Path, truth: Path, is_west: np.ndarray, start: StagedModel) -> list[float]:
    taught = train(part_of(truth, is_west, "west"), None, start)
    scores = [
        errors(part_of(classify(blind, model), ~is_west, "east"), truth)
        for model in (start, taught)
    ]
    return [score[column] for column in (0, 3, 4) for score in scores]


def from_marks(blind: Path, truth: Path, is_west: np.ndarray, start: StagedModel) -> list[float]:
    las = laspy.read(truth)
    xy, classes = las.xyz[:, :2], np.asarray(las.classification)

    def wrong_by(model: Model) -> np.ndarray:
        found = np.asarray(laspy.read(classify(blind, model)).classification) == GROUND
        return (found != (classes == GROUND)) & (classes != WATER)

    before = wrong_by(start)
    marks = draw_marks(las.xyz[is_west], classes[is_west] == GROUND, before[is_west])
    after = wrong_by(train(blind, marks, start))
    parts = marks.at(*xy.T) >= 0, ~is_west
    return [100 * wrong[part].mean() for part in parts for wrong in (before, after)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clouds", type=Path, nargs="+", help="with ground in class 2")
    parser.add_argument("--marks", action="store_true")
    arguments, start, rows = parser.parse_args(), load_model(), []
    if not isinstance(start, StagedModel):
        parser.error("the shipped model is not one to build on")
    heads = ["inside", "east"] if arguments.marks else ["total", "gross", "dtm_rmse"]
    show("site", [each for head in heads for each in (head, "after")])
    for path in arguments.clouds:
        with tempfile.TemporaryDirectory() as folder:
            blind, truth = Path(folder) / "blind.las", Path(folder) / "truth.las"
            blind_copy(path, blind, truth, 0, None)
            x = np.asarray(laspy.read(blind).x)
            measure = from_marks if arguments.marks else from_classes
            rows.append(measure(blind, truth, x < np.median(x), start))
        show(path.stem, [f"{value:.3f}" for value in rows[-1]])
    show("mean", [f"{value:.3f}" for value in np.mean(rows, axis=0)])


if __name__ == "__main__":
    main()
