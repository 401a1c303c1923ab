"""The plan that takes points from the chunks they were read in to groups of whole tiles, and back.

Each chunk is sorted by tile, so what it gives to one group is one piece. Even a billion points in
no order then move in reads of a useful size. Most clouds are in good enough order to stay as they
are, with each chunk as a group.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from .scratch import load_into

GROUP_POINTS = 1_000_000  # and up to a chunk more
# A cloud stays in place if its chunks cut its tiles into no more parts than these two allow.
PARTS_PER_TILE, POINTS_PER_PART = 3, 10_000

PIECE = np.dtype([(name, np.int32) for name in ("chunk", "group", "in_chunk", "in_group", "count")])

# Gives anew, for each chunk, the sorted keys of its tiles and their numbers of points.
Tables = Callable[[], Iterable[tuple[np.ndarray, np.ndarray]]]


def _whole_chunks(tables: Tables) -> np.ndarray:
    sizes = [counts.sum() for _, counts in tables()]
    return np.array([(at, at, 0, 0, size) for at, size in enumerate(sizes) if size], PIECE)


def _pieces(tables: Tables, totals: Counter[int]) -> np.ndarray:
    all_keys, sizes = np.array(sorted(totals.items()), np.int64).reshape(-1, 2).T.copy()
    reached = sizes.cumsum() - sizes  # in the survey, by each tile so far
    filled, parts = np.zeros(sizes.sum() // GROUP_POINTS + 1, np.int64), []
    for chunk, (keys, counts) in enumerate(tables()):
        tiles = np.searchsorted(all_keys, keys)
        groups, firsts = np.unique(reached[tiles] // GROUP_POINTS, return_index=True)
        starts = np.r_[0, counts.cumsum()][[*firsts, -1]]
        pieces = np.empty(len(groups), PIECE)
        pieces["chunk"], pieces["group"], pieces["in_group"] = chunk, groups, filled[groups]
        pieces["in_chunk"], pieces["count"] = starts[:-1], np.diff(starts)
        reached[tiles] += counts
        filled[groups] += pieces["count"]
        parts.append(pieces)
    return np.concatenate([np.empty(0, PIECE), *parts])


def _joined(
    pieces: np.ndarray, side: str, path: Callable[[int], Path], dtype: DTypeLike
) -> np.ndarray:
    out, at = np.empty(pieces["count"].sum(), dtype), 0
    for number, start, count in pieces[[side, f"in_{side}", "count"]].tolist():
        load_into(out[at : at + count], path(number), start)
        at += count
    return out


def _span(numbers: np.ndarray, number: int) -> slice:
    return slice(*numbers.searchsorted(np.array([number, number + 1], numbers.dtype)))


class Shuffle:
    def __init__(self, tables: Tables) -> None:
        totals, parts = Counter[int](), 0
        for keys, counts in tables():
            totals.update(dict(zip(keys.tolist(), counts.tolist(), strict=True)))
            parts += len(keys)
        self.is_in_place = parts <= PARTS_PER_TILE * len(totals) + totals.total() / POINTS_PER_PART
        self._pieces = _whole_chunks(tables) if self.is_in_place else _pieces(tables, totals)
        self._by_group = np.argsort(self._pieces["group"], kind="stable")
        self._chunks, self._groups = self._pieces["chunk"].copy(), np.sort(self._pieces["group"])
        self._is_last = np.diff(self._chunks, append=-1) != 0  # of its chunk
        sizes = np.bincount(self._pieces["group"], self._pieces["count"]).astype(np.int64)
        self.groups: list[int] = np.flatnonzero(sizes).tolist()
        self.starts = np.r_[0, sizes.cumsum()]  # of each group in the survey, and then its end

    def used_up_by(self, group: int) -> list[int]:
        """The chunks that nothing later needs."""
        own = self._by_group[_span(self._groups, group)]
        return [] if self.is_in_place else self._chunks[own[self._is_last[own]]].tolist()

    def chunks_at(self, group: int, places: np.ndarray) -> np.ndarray:
        """Where these values of `of_group` came from."""
        own = self._pieces[self._by_group[_span(self._groups, group)]]
        return own["chunk"][own["in_group"].searchsorted(places, "right") - 1]

    def of_group(
        self, group: int, chunk_file: Callable[[int], Path], dtype: DTypeLike
    ) -> np.ndarray:
        """A group's values, chunk after chunk."""
        own = _span(self._groups, group)
        return _joined(self._pieces[self._by_group[own]], "chunk", chunk_file, dtype)

    def of_chunk(
        self, chunk: int, group_file: Callable[[int], Path], dtype: DTypeLike
    ) -> np.ndarray:
        """The reverse, from files that are laid out as `of_group` gives."""
        own = _span(self._chunks, chunk)
        return _joined(self._pieces[own], "group", group_file, dtype)
