"""Run tasks on threads. Processes are no option: inside QGIS they would start more of QGIS."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from ..progress import Progress
from .resources import Resources

Task = TypeVar("Task")
Result = TypeVar("Result")


def _taken(waiting: deque[Task]) -> Task | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


class Executor:
    def __init__(self, pool: Any, threads: int) -> None:
        self._pool, self._threads = pool, threads

    def __reduce__(self) -> tuple[type, tuple]:
        """On a cluster, a task has only its own thread."""
        return Executor, (None, 1)

    def _submitter(self, work: Callable[[Task], Result]) -> Callable[[Task], Any]:
        return partial(self._pool.submit, work)

    def _result(self, future: Any) -> Any:
        return future.result()

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """The results in order. Only a few tasks are taken ahead, which bounds the memory."""
        submit, waiting = self._submitter(work), deque[Any]()
        for task in tasks:
            waiting.append(submit(task))
            if len(waiting) >= 3 * self._threads:
                yield self._result(waiting.popleft())
        while waiting:
            yield self._result(waiting.popleft())

    def shared(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        """From inside a task, in any order. Threads that have nothing else to do join in."""
        waiting, results = deque(partial(work, task) for task in tasks), []

        def drain() -> None:
            while (job := _taken(waiting)) is not None:
                results.append(job())

        helpers = [self._pool.submit(drain) for _ in range(self._threads - 1)]
        try:
            drain()
        finally:
            waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return results

    def map_with(
        self, progress: Progress, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Iterator[Result]:
        """The same, moving the progress bar as results arrive."""
        for done, result in enumerate(self.map(work, tasks), 1):
            progress.advance(done / len(tasks))
            yield result


@contextmanager
def open_executor(resources: Resources | None = None) -> Iterator[Executor]:
    """No task outlives this context, so their files may be removed after it."""
    threads = (resources or Resources()).thread_count()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="bareearth")
    try:
        yield Executor(pool, threads)
    finally:
        pool.shutdown(cancel_futures=True)
