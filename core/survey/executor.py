"""Run tasks on threads. Processes are no option: inside QGIS they would start more of QGIS."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from ..progress import Progress

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_THREADS = 8  # each holds a block in memory


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


class Executor:
    def __init__(self, pool: ThreadPoolExecutor, threads: int) -> None:
        self._pool, self._ahead = pool, 2 * threads

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """The results in order. Only a few tasks are taken ahead, which bounds the memory."""
        waiting: deque[Future[Result]] = deque()
        for task in tasks:
            waiting.append(self._pool.submit(work, task))
            if len(waiting) >= self._ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def map_with(
        self, progress: Progress, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Iterator[Result]:
        """The same, moving the progress bar as results arrive."""
        for done, result in enumerate(self.map(work, tasks), 1):
            progress.advance(done / len(tasks))
            yield result


@contextmanager
def open_executor(threads: int | None = None) -> Iterator[Executor]:
    """No task outlives this context, so their files may be removed after it."""
    threads = threads or thread_count()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="bareearth")
    try:
        yield Executor(pool, threads)
    finally:
        pool.shutdown(cancel_futures=True)
