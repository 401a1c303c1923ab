"""A guard for every use of pyproj.

QGIS reuses its worker threads, but gives them a new Python state for each task. pyproj frees its
context with the state yet keeps a pointer to it with the thread, and so crashes QGIS on a second
run. Threads that Python starts do not outlive their state.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def on_own_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(function, *args, **kwargs).result()

    return call
