"""How the engine's inner loops are compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .progress import Progress

Function = TypeVar("Function", bound=Callable[..., Any])

# numba's cache records module names, and QGIS names the package after its folder.
_PACKAGE = __name__.partition(".")[0]
_CACHE = Path(__file__).parent / "__pycache__" / f"numba-{_PACKAGE}"


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def compile_lazily(function: Function) -> Function:
        # The setting is global and read at this moment only: other plugins keep their own.
        previous = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(_CACHE)
        try:
            compiled = numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function)
        finally:
            numba.config.CACHE_DIR = previous
        return cast(Function, compiled)

    return compile_lazily


class _Announcer(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress: Progress | None = progress

    def on_start(self, compiling: event.Event) -> None:
        if self._progress and compiling.data["dispatcher"].__module__.startswith(_PACKAGE):
            self._progress.say(
                "Compiling for this machine. Each part needs it once, for under half a minute."
            )
            self._progress = None

    def on_end(self, compiled: event.Event) -> None:
        pass


def telling_of_compiling(progress: Progress) -> AbstractContextManager[object]:
    return event.install_listener("numba:compile", _Announcer(progress))


# Kernels release the GIL and run on our own threads: numba's parallel mode can abort QGIS.
# A kernel calls only kernels of its own file, because the cache watches no other.
kernel = _compiler()

# For sums whose last bits do not matter. NaN and infinity keep their meaning.
fast_kernel = _compiler(fastmath={"contract", "reassoc", "arcp", "nsz"})
