"""The points that overlapping tiles hold twice, which would otherwise leave a seam."""

from functools import partial

import numpy as np

from ..cloud.draws import draw_for
from ..progress import Progress
from .journal import Arrays
from .survey import Survey
from .tiles import Tile, by_run
from .workspace import Step, Workspace


def _flag_repeats(survey: Survey, tile: Tile) -> Arrays:
    """What one file holds twice is the same however the survey is cut, and so is no repeat."""
    runs, keys, files = survey.runs[tile], [], []
    for run in runs:
        points = survey.read(run)
        keys.append(draw_for(points, 0))
        files.append(survey.files_of(run, points))
    key, file = np.concatenate(keys), np.concatenate(files)
    is_repeat = np.zeros(len(key), bool)
    if not np.diff(np.sort(key)).all():  # quick, and most tiles only touch
        _, firsts, places = np.unique(key, return_index=True, return_inverse=True)
        is_repeat = file != file[firsts][places]
    flags = by_run(is_repeat, runs)
    for run, own in zip(runs, flags, strict=True):
        if own.any():
            survey.repeats.write(run, own)
    return {"counts": np.array([own.sum() for own in flags])}


def find_repeats(survey: Survey, tiles: list[Tile], work: Workspace, progress: Progress) -> None:
    """In the `tiles` that have points of several files."""
    step = Step("Looking for overlaps", "squares", survey.folder.name)
    results = work.run(step, partial(_flag_repeats, survey), tiles, progress)
    survey.repeat_counts = {
        run: count
        for tile, result in zip(tiles, results, strict=True)
        for run, count in zip(survey.runs[tile], result["counts"].tolist(), strict=True)
        if count
    }
