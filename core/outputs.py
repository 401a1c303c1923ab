"""Output files that appear whole, all together, or not at all."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .errors import BareEarthError

# What GDAL and SQLite keep beside a file. Left over, it would be applied to the new one.
STALE_ENDINGS = (".aux.xml", ".ovr", "-wal", "-shm")


def _is_same(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()


class Outputs:
    """Hands out a hidden place beside each output, from where it is moved in at the end."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._inputs: list[Path] = []
        self._folders: dict[Path, Path] = {}
        self._stale: list[Path] = []

    def protect(self, source: Path) -> Path:
        """Note an input, before any output is staged, so that none can replace it."""
        self._inputs.append(source)
        return source

    def scratch(self, parent: Path) -> Path:
        """A new folder that lasts as long as the job."""
        return Path(
            self._cleanup.enter_context(
                tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)
            )
        )

    def stage(self, path: Path, outdates: Sequence[Path] = ()) -> Path:
        """Where to write `path`. The files that it `outdates` are removed when it arrives."""
        for lost in (path, *outdates):
            if any(_is_same(lost, other) for other in (*self._inputs, *self._folders)):
                raise BareEarthError(
                    f"{lost} is already an input or output of this job, and would be lost. "
                    "Give the output another name."
                )
        if path.is_dir():
            raise BareEarthError(f"{path} is a folder. Give the output a file name.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            folder = tempfile.TemporaryDirectory(
                prefix=".bareearth-", dir=path.parent, ignore_cleanup_errors=True
            )
        except OSError as error:
            raise BareEarthError(
                f"{path} cannot be written ({error.strerror}). Choose another folder."
            ) from error
        # A folder, since some formats are several files and some record their own name.
        self._folders[path] = Path(self._cleanup.enter_context(folder))
        self._stale += [*outdates, *(path.with_name(path.name + end) for end in STALE_ENDINGS)]
        return self._folders[path] / path.name

    def _move_in(self) -> None:
        for stale in self._stale:
            stale.unlink(missing_ok=True)
        for path, folder in self._folders.items():
            for file in folder.iterdir():
                os.replace(file, path.with_name(file.name))


@contextmanager
def staged_outputs() -> Iterator[Outputs]:
    with ExitStack() as cleanup:
        outputs = Outputs(cleanup)
        try:
            yield outputs
            outputs._move_in()
        except OSError as error:
            raise BareEarthError(
                f"A file could not be written ({error}). Make room in the output and temporary "
                "folders, close any program that has the output open, and run again."
            ) from error
