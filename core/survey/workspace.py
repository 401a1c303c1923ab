"""The threads, the cluster and the working folder that one job has."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np

from ..digests import digest
from ..errors import Interrupted
from ..kernels import telling_of_compiling
from ..progress import Progress, duration
from .executor import Executor, Task, open_executor
from .journal import KEPT_DAYS, Arrays, Journal, open_journal
from .resources import Resources

FAILED = "failed"  # a result with this entry is handed on, but not kept
COMMITTED = "committed"
TELL_EVERY = 10  # seconds


@dataclass(frozen=True)
class Step:
    doing: str  # for the user
    things: str  # that its tasks are counted in
    depends_on: object = None  # besides the job and the task
    is_local: bool = False  # runs on the caller's thread, where it can move the progress bar


def _names(step: Step, tasks: Sequence[object]) -> list[str]:
    prefix = digest(step)
    return [prefix + digest(task) for task in tasks]


class Workspace:
    def __init__(self, journal: Journal, executor: Executor, anywhere: Executor) -> None:
        self.journal, self.executor, self._anywhere = journal, executor, anywhere
        self._started = self._told = time.monotonic()
        self._reused = 0.0  # of the progress bar, by an earlier run's work
        self._folders = 0

    def new_folder(self) -> Path:
        """A job that resumes asks in the same order, and so gets the same folders."""
        self._folders += 1
        (folder := self.journal.folder / str(self._folders)).mkdir(exist_ok=True)
        return folder

    def require_room(self, size: float, needed_for: Path) -> None:
        """`size` is in bytes, and includes what is there already."""
        folder = self.journal.folder
        held = sum(file.stat().st_size for file in folder.rglob("*"))
        if (free := shutil.disk_usage(folder).free + held) < size:
            raise Interrupted(
                f"{needed_for} needs about {size / 1e9:,.1f} GB of working space, and "
                f"{folder.parent} has {free / 1e9:,.1f} GB. Make room, or choose another "
                "working folder."
            )

    def run(
        self,
        step: Step,
        work: Callable[[Task], Arrays],
        tasks: Sequence[Task],
        progress: Progress,
        shares: Sequence[float] | None = None,
    ) -> Iterator[Arrays]:
        """The results in order, from the cluster if there is one, and each worked out only once.

        So `work` may change nothing but its own files. By default a task is one of the step's
        things, or else it is that many `shares` of one.
        """
        names = _names(step, tasks)
        is_done = [name in self.journal for name in names]
        waiting = [task for task, done in zip(tasks, is_done, strict=True) if not done]
        fresh = map(work, waiting) if step.is_local else self._anywhere.map(work, waiting)
        reached = [0.0, *accumulate(shares or [1] * len(tasks))]
        if any(is_done):
            progress.say(f"{step.doing}: reusing {sum(is_done) / len(tasks):.0%} of the work.")
        for number, (name, was_done) in enumerate(zip(names, is_done, strict=True)):
            result = self.journal[name] if was_done else next(fresh)
            if not (was_done or FAILED in result):
                self.journal[name] = result
            before, now = (progress.at(reached[n] / reached[-1]) for n in (number, number + 1))
            self._reused += was_done * float(np.nan_to_num(now - before))
            progress.advance(reached[number + 1] / reached[-1])
            is_last_tile = step.things == "tiles" and number + 1 == len(tasks)
            if is_last_tile or time.monotonic() - self._told > TELL_EVERY:
                counted = f"{int(reached[number + 1] + 1e-6):,} of {reached[-1]:,.0f} {step.things}"
                progress.show(f"{step.doing}: {counted} done.{self._time_left(now)}")
                self._told = time.monotonic()
            yield result

    def results(self, step: Step, tasks: Sequence[object]) -> Iterator[Arrays]:
        """Of a step that has been run, once more."""
        return map(self.journal.__getitem__, _names(step, tasks))

    def commit_to(self, fingerprints: Sequence[str]) -> None:
        """From here on, the work mixes these files, and is of no use if any of them changes."""
        self.journal[COMMITTED] = {"to": np.array(digest(fingerprints))}

    def forget_unless(self, fingerprints: Sequence[str]) -> None:
        if COMMITTED in self.journal and self.journal[COMMITTED]["to"] != digest(fingerprints):
            self.journal.clear()

    def _time_left(self, reached: float) -> str:
        if not (worked := reached - self._reused) > 1e-9:
            return ""
        left = (time.monotonic() - self._started) * (1 - reached) / worked
        return f" About {duration(left, roughly=True)} left."


@contextmanager
def open_workspace(
    resources: Resources | None = None,
    progress: Progress | None = None,
    job: str | None = None,
    inputs: Sequence[Path] = (),
) -> Iterator[Workspace]:
    """A `job` is the digest of all that its results depend on. Without one, nothing resumes."""
    resources, progress, folder = resources or Resources(), progress or Progress(), None
    try:
        with ExitStack() as stack:
            stack.enter_context(telling_of_compiling(progress))
            journal = stack.enter_context(open_journal(resources.scratch, job))
            executor = anywhere = stack.enter_context(open_executor(resources))
            folder = journal.folder
            if resources.scheduler:
                from .cluster import open_cluster

                cluster = open_cluster(resources.scheduler, [folder, *inputs], progress)
                anywhere = stack.enter_context(cluster)
            yield Workspace(journal, executor, anywhere)
    finally:
        if folder and folder.exists():
            progress.say(
                f"The finished work stays in {folder} for {KEPT_DAYS} days. Run the same job "
                "again to go on from there."
            )
