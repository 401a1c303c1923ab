"""The terrain that each learner's ground makes, beside the reference's."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from ..cloud.classes import GROUND
from ..errors import BareEarthError
from ..ground.marks import YES
from ..progress import Progress
from ..quality.assessment import REACH
from ..terrain.ground_index import index_ground
from ..terrain.round_numbers import round_step
from ..terrain.tin import tin_heights
from .sample import SitePicks
from .study import Study, Trial

MOST_CELLS = 400  # across
DRAWN_LEVELS = 16


@dataclass
class Overlay:
    """Of a study's first cloud, from its sampled points. Everything is in metres."""

    study: Study
    progress: Progress
    x: np.ndarray = field(init=False)
    y: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self._own = SitePicks(self.study.picks, 0)
        is_ground = self.study.labels == YES
        ground = self.study.picks["xy"][self._own.rows][is_ground[self._own.rows]]
        low, high = ground.min(axis=0), ground.max(axis=0)
        self.cell_size = max(float((high - low).max()) / MOST_CELLS, 1)
        self.x, self.y = (
            np.arange(a, max(b, a + 2 * self.cell_size), self.cell_size) + self.cell_size / 2
            for a, b in zip(low, high, strict=True)
        )
        self._xy = np.stack(np.meshgrid(self.x, self.y), axis=-1)
        self._is_near = KDTree(ground).query(self._xy, distance_upper_bound=REACH + 1)[0] <= REACH
        self.reference = self._heights(is_ground)
        known = np.nan_to_num(self.reference[np.isfinite(self.reference)])
        bottom, top = (known.min(), known.max()) if len(known) else (0, 0)
        self.interval = round_step((top - bottom) / DRAWN_LEVELS)
        first, last = bottom // self.interval, top // self.interval
        # Levels go on above the ground, to show the roofs and trees that a learner lets through.
        self.levels = np.arange(first, last + 2 * DRAWN_LEVELS) * self.interval

    def _heights(self, is_ground: np.ndarray) -> np.ndarray:
        survey, x, y = self.study.sites[0].survey, self._xy[..., 0], self._xy[..., 1]
        for run in survey.all_runs():
            rows, places = self._own.within(run)
            classes = np.zeros(run.count, np.uint8)
            classes[places[is_ground[rows]]] = GROUND
            survey.classes.write(run, classes)
        try:
            index = index_ground(survey, survey.classes, self.study.executor, self.progress)
        except BareEarthError:  # a learner may find no surface at all
            return np.full(x.shape, np.nan)
        return tin_heights(index, x.ravel(), y.ravel()).reshape(x.shape)

    def terrain(self, trial: Trial) -> tuple[np.ndarray, float]:
        """Heights and their RMSE. A point is judged by a fit that had not seen it, if any has."""
        study, held_out = self.study, trial.held_out
        found, never_held = np.zeros(len(study.picks), bool), np.ones(len(study.picks), bool)
        never_held[held_out.rows] = False
        for judged in (
            held_out,
            study.judge(trial.fits[0], study.tables[0], never_held, self.progress),
        ):
            found[judged.rows] = judged.found
        heights = self._heights(found)
        off = (heights - self.reference)[self._is_near]
        off = off[np.isfinite(off)]
        return heights, float(np.sqrt(np.mean(off**2))) if len(off) else float("nan")
