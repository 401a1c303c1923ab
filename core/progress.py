"""How the engine reports to whoever runs it, and learns that they want it to stop."""

import math
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Protocol

from .errors import Cancelled


def duration(seconds: float, *, roughly: bool = False) -> str:
    if seconds < 59.95:
        return f"{seconds:.{0 if roughly else 1}f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{round(seconds / 60)} min" if roughly else f"{minutes} min {rest} s"


class Listener(Protocol):
    def advance(self, fraction: float) -> None: ...

    def say(self, message: str) -> None: ...

    def show(self, status: str) -> None:
        """How far the job has got, which the next status outdates."""

    def warn(self, message: str) -> None: ...

    def is_cancelled(self) -> bool:
        """May be called from any thread."""


class Silent:
    def advance(self, fraction: float) -> None:
        pass

    def say(self, message: str) -> None:
        pass

    def show(self, status: str) -> None:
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

    def __reduce__(self) -> tuple[type, tuple]:
        """On another machine, nobody listens."""
        return Progress, ()

    def split(self, *shares: float) -> list["Progress"]:
        """Consecutive steps, in proportion to their shares."""
        total = sum(shares)
        marks = [self.at(reached / total) for reached in accumulate(shares, initial=0)]
        return [replace(self, start=a, end=b) for a, b in pairwise(marks)]

    def held(self) -> "Progress":
        """For a part that may be cancelled, but should not move the bar."""
        return replace(self, start=math.nan)

    def at(self, fraction: float) -> float:
        """The place on the whole bar."""
        return self.start + (self.end - self.start) * fraction

    def advance(self, fraction: float) -> None:
        self.check()
        if not math.isnan(self.start):
            self.listener.advance(self.at(fraction))

    def say(self, message: str) -> None:
        self.listener.say(message)

    def show(self, status: str) -> None:
        self.listener.show(status)

    def warn(self, message: str) -> None:
        self.listener.warn(message)

    def check(self) -> None:
        if self.listener.is_cancelled():
            raise Cancelled
