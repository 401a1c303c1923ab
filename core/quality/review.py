"""A short, ranked list of the places where the terrain is most likely wrong."""

from dataclasses import dataclass

import numpy as np
import shapely

from ..features.morphology import smooth
from ..progress import Progress
from ..survey.places import Places
from .uncertainty import Reason, Uncertainty

LARGEST_SHARE = 0.049  # of the area; a little under 5%, as the rim has part cells
MOST_PLACES = 100
MOST_CELLS = 500_000
LEAST_RISK = 0.03
LEAST_WRONG = 1.0  # square metres that a place is expected to have wrong
STEPS = 1000

REASONS = {
    Reason.OBJECT: "An object may have been taken for ground",
    Reason.MISSED: "Ground may have been rejected",
    Reason.PIT: "Low noise may have been taken for ground",
    Reason.UNSEEN: "Little ground was seen",
}


@dataclass(frozen=True)
class Place:
    outline: shapely.Polygon  # in metres
    reason: str
    error: float  # the largest expected, in metres
    wrong: float  # square metres that are expected to be over 0.5 m off

    def on_map(self, metres_per_unit: float) -> bytes:
        return shapely.transform(self.outline, lambda xy: xy / metres_per_unit).wkb


def _steps(cells: np.ndarray) -> np.ndarray:
    """Each cell's risk in STEPS, or -1 off the terrain. Spread a little, so places are whole."""
    # Where there are no points, as on a lake, there is nothing to mark.
    risk = cells["risk"].astype(np.float32) * (cells["reason"] != Reason.NO_POINTS)
    spread = (risk + 2 * smooth(np.nan_to_num(risk), 1)) / 3
    return np.nan_to_num(spread * STEPS, nan=-1).astype(int)


def places_to_review(uncertainty: Uncertainty, progress: Progress) -> list[Place]:
    counts, size = np.zeros(STEPS + 2, np.int64), uncertainty.size
    for block in uncertainty.blocks:
        progress.check()
        counts += np.bincount(_steps(uncertainty.read(block)).ravel() + 1, minlength=len(counts))
    at_least = counts[:0:-1].cumsum()[::-1]
    allowed = min(LARGEST_SHARE * at_least[0], MOST_CELLS)
    least = max(np.searchsorted(-at_least, -allowed), LEAST_RISK * STEPS)

    outlines, found = [], []
    for done, block in enumerate(uncertainty.blocks):
        progress.advance(done / len(uncertainty.blocks))
        cells, window = uncertainty.read(block), uncertainty.window(block)
        chosen, (x, y) = _steps(cells) >= least, window.centres()
        row, column = np.nonzero(chosen)
        found.append((x[column], y[row], cells[chosen]))
        row, edge = np.nonzero(np.diff(chosen, axis=1, prepend=False, append=False))
        west, east, south = (
            window.column + edge[::2],
            window.column + edge[1::2],
            window.row + row[::2],
        )
        outlines.append(
            shapely.union_all(shapely.box(*np.array([west, south, east, south + 1]) * size))
        )
    patches = shapely.get_parts(shapely.simplify(shapely.union_all(outlines), 0))
    x, y, cells = map(np.concatenate, zip(*found, strict=True))
    patch, risk = Places(shapely.to_wkb(patches), 1).at(x, y), cells["risk"].astype(float)
    wrong, places = np.bincount(patch, risk) * size**2, []
    for number in np.argsort(-wrong, kind="stable")[:MOST_PLACES]:
        if wrong[number] >= LEAST_WRONG:
            own = patch == number
            votes = np.bincount(cells["reason"][own], risk[own])[: len(REASONS)]
            reason = Reason(int(votes.argmax()))
            error = float(cells["error"][own].max())
            places.append(Place(patches[number], REASONS[reason], error, float(wrong[number])))
    return places
