"""How far a classification, and the terrain that it makes, are from a reference."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..cloud.classes import GROUND, UNCLASSIFIED
from ..cloud.points import xyz_of
from ..cloud.reading import Cloud
from ..errors import BareEarthError
from ..progress import Progress
from ..survey.executor import Executor
from ..survey.loading import load_survey
from ..survey.scratch import RunValues
from ..survey.survey import Keep, Survey
from ..survey.tiles import TILE, Tile
from ..survey.workspace import Workspace
from ..terrain.ground_index import index_ground
from ..terrain.tin import tin_heights
from .confusion import Confusion
from .matching import match_classes, points_near

GROSS = 0.3  # metres off the other side's terrain, from where a wrong point is not in doubt
REACH = 5.0  # metres from reference ground, within which terrain is compared
MOST_MISTAKES = 200_000  # that are kept, the worst first

MISTAKE = np.dtype([("xyz", np.float64, 3), ("is_ground", bool), ("off", np.float32)])


@dataclass(frozen=True)
class Assessment:
    confusion: Confusion
    gross: float  # percent of the points
    dtm_rmse: float  # metres, on a 1 m grid
    mistakes: np.ndarray  # MISTAKE, in metres
    unscored: int  # water, withheld, or not in the reference


class Terrain:
    """The TIN of a survey's ground by some classes. Beyond its hull, the nearest ground point."""

    def __init__(
        self, survey: Survey, classes: RunValues, executor: Executor, progress: Progress
    ) -> None:
        self._survey, self._classes = survey, classes
        self._index = index_ground(survey, classes, executor, progress)

    def heights(self, xy: np.ndarray, tile: Tile) -> np.ndarray:
        """At places in or beside a tile."""
        heights = tin_heights(self._index, xy[:, 0].copy(), xy[:, 1].copy())
        if (beyond := np.isnan(heights)).any():
            near = xyz_of(points_near(self._survey, tile, TILE / 2, self._classes))
            near = np.vstack([near, self._index.hull])
            tree = KDTree(near[:, :2], balanced_tree=False, compact_nodes=False)
            heights[beyond] = near[tree.query(xy[beyond])[1], 2]
        return heights


def _extent(survey: Survey, truth: RunValues, progress: Progress) -> np.ndarray:
    """The least and greatest x and y of the points that are scored."""
    corners = []
    for run in survey.all_runs():
        progress.check()
        is_scored = np.isin(truth.read(run), (GROUND, UNCLASSIFIED))
        if len(xy := xyz_of(survey.read(run))[is_scored, :2]):
            corners += [xy.min(axis=0), xy.max(axis=0)]
    return np.array([np.min(corners, axis=0), np.max(corners, axis=0)])


def _cell_centres(tile: Tile, extent: np.ndarray) -> np.ndarray:
    """Those in a tile, of a 1 m grid from the corner of the extent."""
    axes = [
        index * TILE + (low + 0.5) % 1 + np.arange(TILE)
        for index, low in zip(tile, extent[0], strict=True)
    ]
    xy = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    return xy[((xy > extent[0]) & (xy < extent[1])).all(axis=1)]


def _worst(parts: Iterable[np.ndarray]) -> np.ndarray:
    mistakes = np.concatenate(list(parts))
    return mistakes[np.argsort(-np.abs(mistakes["off"]), kind="stable")[:MOST_MISTAKES]]


def assess(cloud: Cloud, reference: Cloud, work: Workspace, progress: Progress) -> Assessment:
    """The cloud may be part of the reference, and in any order."""
    first, second, matching, ours, theirs, scoring = progress.split(2, 2, 1, 1, 1, 4)
    survey = load_survey(cloud, work, first, Keep(noise=True))
    labelled = load_survey(reference, work, second, Keep(noise=True))
    truth, matched = match_classes(survey, labelled, work.executor, matching)
    if matched < min(survey.count(), labelled.count()) / 2:
        raise BareEarthError(
            f"Only {matched:,} points of {cloud.path} are also in {reference.path}. Choose a "
            "reference that has the same points, in the same coordinate system."
        )
    for path, classes in ((reference.path, truth), (cloud.path, survey.classes)):
        if not survey.has_class(classes, GROUND):
            raise BareEarthError(
                f"{path} has no ground points (class 2). Choose a classified cloud."
            )
    found_terrain = Terrain(survey, survey.classes, work.executor, ours)
    true_terrain = Terrain(survey, truth, work.executor, theirs)
    extent = _extent(survey, truth, progress)

    def score(tile: Tile) -> tuple[Confusion, list[np.ndarray], np.ndarray]:
        confusion, mistakes = Confusion(), []
        for run in survey.runs_in([tile]):
            progress.check()
            true, found = (each.read(run) for each in (truth, survey.classes))
            is_scored, xyz = np.isin(true, (GROUND, UNCLASSIFIED)), xyz_of(survey.read(run))
            confusion += Confusion.of(true[is_scored] == GROUND, found[is_scored] == GROUND)
            for is_ground, terrain in ((True, found_terrain), (False, true_terrain)):
                wrong = xyz[((true == GROUND) == is_ground) & ((found == GROUND) != is_ground)]
                part = np.empty(len(wrong), MISTAKE)
                part["xyz"], part["is_ground"] = wrong, is_ground
                part["off"] = wrong[:, 2] - terrain.heights(wrong[:, :2], tile)
                mistakes.append(part)
        ground, xy = xyz_of(points_near(survey, tile, REACH, truth)), _cell_centres(tile, extent)
        tree = KDTree(ground[:, :2], balanced_tree=False, compact_nodes=False)
        xy = xy[tree.query(xy, distance_upper_bound=REACH + 1)[0] <= REACH]
        return confusion, mistakes, found_terrain.heights(xy, tile) - true_terrain.heights(xy, tile)

    total, kept, gross, squares, cells = Confusion(), [np.empty(0, MISTAKE)], 0, 0.0, 0
    for confusion, mistakes, off in work.executor.map_with(scoring, score, sorted(survey.runs)):
        total, squares, cells = total + confusion, squares + off @ off, cells + len(off)
        gross += sum(int((np.abs(part["off"]) > GROSS).sum()) for part in mistakes)
        kept += mistakes
        if sum(map(len, kept)) > 2 * MOST_MISTAKES:
            kept = [_worst(kept)]
    rmse = float(np.sqrt(squares / cells)) if cells else float("nan")
    return Assessment(
        total, 100 * gross / total.count, rmse, _worst(kept), cloud.count - total.count
    )
