"""Find each point of a cloud in a reference cloud, whatever their order and scale."""

import numpy as np
from scipy.spatial import KDTree

from ..cloud.classes import GROUND, KEY_POINT, UNCLASSIFIED, WATER
from ..cloud.points import POINT, xyz_of
from ..progress import Progress
from ..survey.executor import Executor
from ..survey.scratch import RunValues
from ..survey.survey import Survey
from ..survey.tiles import TILE, Tile

SAME_POINT = 0.02  # metres; more than rounding to centimetres can move one
UNMATCHED, LEFT_OUT = 0, WATER  # water is ground to some producers and not to others


def points_near(
    survey: Survey, tile: Tile, reach: float, ground_in: RunValues | None = None
) -> np.ndarray:
    """Within `reach` metres of a tile; if classes are given, only their ground."""
    around = [(tile[0] + east, tile[1] + north) for east in (-1, 0, 1) for north in (-1, 0, 1)]
    parts = [np.empty(0, POINT)]
    for run in survey.runs_in(around):
        points = survey.read(run)
        keep = np.abs(points["x"] - (tile[0] + 0.5) * TILE) <= TILE / 2 + reach
        keep &= np.abs(points["y"] - (tile[1] + 0.5) * TILE) <= TILE / 2 + reach
        if ground_in:
            keep &= ground_in.read(run) == GROUND
        parts.append(points.compress(keep))
    return np.concatenate(parts)


def _simplified(classes: np.ndarray) -> np.ndarray:
    is_ground = np.isin(classes, (GROUND, KEY_POINT))
    return np.select([is_ground, classes == WATER], [GROUND, LEFT_OUT], UNCLASSIFIED).astype(
        np.uint8
    )


def match_classes(
    survey: Survey, reference: Survey, executor: Executor, progress: Progress
) -> tuple[RunValues, int]:
    """The reference's class for each point of the survey, and how many points have one.

    Afterwards the survey's own classes say GROUND only of points that are to be scored.
    """
    truth = survey.new_values("truth", np.uint8)

    def match(tile: Tile) -> int:
        tree, matched = None, 0
        for run in survey.runs[tile]:
            progress.check()
            points = survey.read(run)
            twins = reference.read(run) if run in reference.runs.get(tile, ()) else points[:0]
            if np.array_equal(xyz_of(points), xyz_of(twins)):
                true = _simplified(twins["label"])
            else:
                if tree is None:
                    near = points_near(reference, tile, SAME_POINT)
                    tree = KDTree(xyz_of(near), balanced_tree=False, compact_nodes=False)
                    classes = np.append(_simplified(near["label"]), np.uint8(UNMATCHED))
                true = classes[tree.query(xyz_of(points), distance_upper_bound=SAME_POINT)[1]]
            truth.write(run, true)
            is_scored = (true != UNMATCHED) & (true != LEFT_OUT)
            survey.classes.write(run, _simplified(points["label"]) * is_scored)
            matched += int((true != UNMATCHED).sum())
        return matched

    return truth, sum(executor.map_with(progress, match, sorted(survey.runs)))
