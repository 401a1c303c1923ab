"""How far a classification, and the terrain that it makes, are from a reference."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import KDTree, QhullError

GROSS = 0.3  # metres off the other side's terrain, from where a wrong point is not in doubt
REACH = 5.0  # metres from reference ground, within which terrain is compared


@dataclass(frozen=True)
class Errors:
    """In percent, but for the last."""

    total: float
    type1: float  # of the ground, rejected
    type2: float  # of the rest, accepted
    gross: float
    dtm_rmse: float  # metres, on a 1 m grid


def _surface(ground: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """SciPy's TIN rather than ours, so that the measure shares no fault with what it measures."""
    heights = np.full(len(xy), np.nan)
    # Its search starts from the last triangle, so it is quick only along a path.
    path = np.lexsort((xy[:, 1], np.floor(xy[:, 0])))
    if len(ground) > 2:
        with suppress(QhullError):
            heights[path] = LinearNDInterpolator(ground[:, :2], ground[:, 2])(xy[path])
    beyond = np.isnan(heights)
    heights[beyond] = ground[KDTree(ground[:, :2]).query(xy[beyond])[1], 2]
    return heights


def measure_errors(xyz: np.ndarray, is_ground: np.ndarray, found: np.ndarray) -> Errors:
    """`xyz` is (n, 3) in metres. Each of the two masks must have a ground point."""
    xyz = xyz - xyz.min(axis=0)
    axes = [np.arange(0.5, edge) for edge in xyz[:, :2].max(axis=0)]
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    grid = grid[KDTree(xyz[is_ground, :2]).query(grid)[0] <= REACH]

    terrains, gross, wrong = [], 0, []
    for own, other in ((found, is_ground), (is_ground, found)):
        disputed = xyz[other & ~own]
        heights = _surface(xyz[own], np.concatenate([grid, disputed[:, :2]]))
        terrains.append(heights[: len(grid)])
        gross += int((np.abs(heights[len(grid) :] - disputed[:, 2]) > GROSS).sum())
        wrong.append(len(disputed))
    return Errors(
        total=100 * sum(wrong) / len(xyz),
        type1=100 * wrong[0] / int(is_ground.sum()),
        type2=100 * wrong[1] / max(int((~is_ground).sum()), 1),
        gross=100 * gross / len(xyz),
        dtm_rmse=float(np.sqrt(np.mean((terrains[0] - terrains[1]) ** 2))),
    )
