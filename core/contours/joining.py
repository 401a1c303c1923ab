"""Join the lines of a raster's pieces into whole ones."""

from collections import deque
from collections.abc import Iterator

import numpy as np

Tip = tuple[int, float, float]  # level, column, row


class Joiner:
    """Joins lines end to start. All have high ground on one side, so none needs turning."""

    def __init__(self) -> None:
        self._by_start: dict[Tip, deque[np.ndarray]] = {}
        self._by_end: dict[Tip, deque[np.ndarray]] = {}

    @staticmethod
    def _tips(level: int, parts: deque[np.ndarray]) -> tuple[Tip, Tip]:
        first, last = parts[0][0].tolist(), parts[-1][-1].tolist()
        return (level, first[0], first[1]), (level, last[0], last[1])

    def add(self, level: int, line: np.ndarray) -> np.ndarray | None:
        """The ring that this line closes, if it does."""
        parts = deque([line])
        start, end = self._tips(level, parts)
        if before := self._by_end.pop(start, None):
            del self._by_start[self._tips(level, before)[0]]
            before.append(line[1:])
            parts = before
        if after := self._by_start.pop(end, None):
            del self._by_end[self._tips(level, after)[1]]
            after[0] = after[0][1:]
            if len(after) > len(parts):
                after.extendleft(reversed(parts))
                parts = after
            else:
                parts.extend(after)
        start, end = self._tips(level, parts)
        if start == end:
            return np.concatenate(parts)
        self._by_start[start] = self._by_end[end] = parts
        return None

    def release(self, but_on_row: float) -> Iterator[tuple[int, np.ndarray]]:
        """The open lines that can grow no more, having no tip on the row where tracing goes on."""
        for start, parts in list(self._by_start.items()):
            end = self._tips(start[0], parts)[1]
            if but_on_row not in (start[2], end[2]):
                del self._by_start[start], self._by_end[end]
                yield start[0], np.concatenate(parts)
