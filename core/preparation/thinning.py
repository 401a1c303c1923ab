"""Thin a cloud to one point, drawn at random, in each square of a grid."""

from pathlib import Path

import numpy as np

from ..cloud.draws import draw
from ..cloud.reading import Cloud
from ..cloud.writing import check_copyable, write_selected
from ..errors import BareEarthError
from ..progress import Progress

ENTRY = np.dtype([("column", np.int64), ("row", np.int64), ("draw", np.float64), ("at", np.int64)])


def _winners(entries: np.ndarray) -> np.ndarray:
    """The entry with the lowest draw in each cell."""
    entries = entries.take(np.lexsort((entries["draw"], entries["column"], entries["row"])))
    is_first = np.ones(len(entries), bool)
    is_first[1:] = (np.diff(entries["column"]) != 0) | (np.diff(entries["row"]) != 0)
    return entries.compress(is_first)


def thin_cloud(
    cloud: Cloud, density: float, first_returns: bool, output: Path, progress: Progress
) -> int:
    """To at most `density` points per square metre. Gives the number kept."""
    check_copyable(cloud)
    reading, writing = progress.split(2, 1)
    parts = [np.empty(0, ENTRY)]
    for start, records in cloud.numbered_chunks(reading):
        is_open = np.asarray(records.withheld) == 0
        if first_returns:
            is_open &= np.asarray(records.return_number) <= 1  # many files say 0 for an only return
        x, y, z = (axis[is_open] for axis in cloud.in_metres(records))
        entries = np.empty(len(x), ENTRY)
        entries["column"], entries["row"] = np.floor(np.array([x, y]) * np.sqrt(density))
        entries["draw"], entries["at"] = draw(x, y, z, 0), start + np.flatnonzero(is_open)
        parts.append(_winners(entries))
        if sum(map(len, parts[1:])) > 2 * len(parts[0]):
            parts = [_winners(np.concatenate(parts))]
    is_kept = np.zeros(cloud.count, bool)
    is_kept[_winners(np.concatenate(parts))["at"]] = True
    if not is_kept.any():
        raise BareEarthError(
            f"Every point of {cloud.path} is withheld or a later return. Choose another cloud, "
            "or keep all returns."
        )
    write_selected(cloud, is_kept, output, writing)
    return int(is_kept.sum())
