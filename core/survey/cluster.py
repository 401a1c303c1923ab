"""The executor on a Dask cluster. Dask places the tasks, and repeats those of a lost worker."""

import sysconfig
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import distributed

from ..digests import engine_digest
from ..errors import Interrupted
from ..progress import Progress
from .executor import Executor, Result, Task

PYTHON = sysconfig.get_python_version()
CONNECT_SECONDS = 10
PATIENCE = 0.1  # seconds between looks at Cancel


class _Sealed:
    """Dask would look into a tuple or a list for tasks of its own."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _checked(work: _Sealed, engine: str, shared: _Sealed) -> _Sealed:
    if engine != engine_digest():
        raise Interrupted(
            "A worker of the cluster has another version of Bare Earth. Install this one on all."
        )
    if unseen := [path for path in shared.content if not path.exists()]:
        raise Interrupted(
            f"A worker of the cluster cannot see {unseen[0]}. Put the cloud and the working "
            "folder on storage that every machine has under the same path."
        )
    return work


def _perform(work: _Sealed, task: _Sealed) -> Any:
    return work.content(task.content)


class _Cluster(Executor):
    def __init__(self, client: Any, shared: Sequence[Path], progress: Progress) -> None:
        super().__init__(client, 1)
        self._shared, self._progress = shared, progress

    def _submitter(self, work: Callable[[Task], Result]) -> Callable[[Task], Any]:
        self._threads = max(sum(self._pool.nthreads().values()), 1)
        submit = partial(self._pool.submit, pure=False)
        # As a task, not as scattered data: it is then sent once, and outlives any worker.
        sent = submit(_checked, _Sealed(work), engine_digest(), _Sealed(self._shared))
        return lambda task: submit(_perform, sent, _Sealed(task))

    def _result(self, future: Any) -> Any:
        while True:
            self._progress.check()
            try:
                return future.result(PATIENCE)
            except TimeoutError:
                self._threads = max(sum(self._pool.nthreads().values()), 1)


def _check_python(client: Any, address: str) -> None:
    """Tasks travel as bytecode, which only one version of Python can read."""
    versions = client.get_versions()
    for each in (versions["scheduler"], *versions["workers"].values()):
        if (theirs := ".".join(each["host"]["python"].split(".")[:2])) != PYTHON:
            raise Interrupted(
                f"The cluster at {address} runs Python {theirs}, and this job runs {PYTHON}. "
                f"Start its scheduler and workers with Python {PYTHON}."
            )


@contextmanager
def open_cluster(address: str, shared: Sequence[Path], progress: Progress) -> Iterator[Executor]:
    """Workers must see the `shared` paths. Dask's own configuration gives any certificates."""
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise Interrupted(
            f"No Dask scheduler answers at {address} ({error}). Check the address and any "
            "certificates, or leave the scheduler empty to work on this machine."
        ) from error
    with client:
        _check_python(client, address)
        workers = client.nthreads()
        progress.say(
            f"The cluster has {len(workers)} workers, with {sum(workers.values())} threads."
            if workers
            else "The cluster has no workers yet. Waiting for one."
        )
        try:
            yield _Cluster(client, shared, progress)
        except (
            distributed.KilledWorker,
            distributed.comm.CommClosedError,
            CancelledError,
        ) as error:
            raise Interrupted(
                f"The cluster at {address} lost a task ({error}). Check that its scheduler runs, "
                "and that each worker has Bare Earth and enough memory. Then run again."
            ) from error
