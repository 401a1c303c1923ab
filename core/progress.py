"""How the engine reports to whoever runs it, and learns that they want it to stop."""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Protocol

from .errors import Cancelled


class Listener(Protocol):
    def advance(self, fraction: float) -> None: ...

    def say(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def is_cancelled(self) -> bool:
        """May be called from any thread."""


class Silent:
    def advance(self, fraction: float) -> None:
        pass

    def say(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        pass

    def is_cancelled(self) -> bool:
        return False


@dataclass(frozen=True)
class Progress:
    """One step's stretch of the progress bar."""

    listener: Listener = field(default_factory=Silent)
    start: float = 0.0
    end: float = 1.0

    def split(self, *shares: float) -> list["Progress"]:
        """Consecutive steps, in proportion to their shares."""
        marks = [self._at(sum(shares[:count]) / sum(shares)) for count in range(len(shares) + 1)]
        return [replace(self, start=a, end=b) for a, b in pairwise(marks)]

    def held(self) -> "Progress":
        """For a part that may be cancelled, but should not move the bar."""
        return replace(self, start=math.nan)

    def _at(self, fraction: float) -> float:
        return self.start + (self.end - self.start) * fraction

    def advance(self, fraction: float) -> None:
        self.check()
        if not math.isnan(self.start):
            self.listener.advance(self._at(fraction))

    def say(self, message: str) -> None:
        self.listener.say(message)

    def warn(self, message: str) -> None:
        self.listener.warn(message)

    def check(self) -> None:
        if self.listener.is_cancelled():
            raise Cancelled
