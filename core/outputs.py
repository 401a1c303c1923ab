"""Output files that appear whole, all together, or not at all."""

import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .errors import BareEarthError

# What GDAL and SQLite keep beside a file. Left over, it would be applied to the new one.
STALE_ENDINGS = (".aux.xml", ".ovr", "-wal", "-shm")


def _identities(path: Path) -> set[object]:
    """Two names of one file have one of these in common, even where letter case does not count."""
    if not path.exists():
        return {path.resolve()}
    found = path.stat()
    return {path.resolve(), (found.st_dev, found.st_ino or path)}


class Outputs:
    """Hands out a hidden place beside each output, from where it is moved in at the end."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._taken: set[object] = set()
        self._folders: dict[Path, Path] = {}
        self._stale: list[Path] = []

    def protect(self, source: Path) -> Path:
        """Note an input, before any output is staged, so that none can replace it."""
        self._taken |= _identities(source)
        return source

    def scratch(self, parent: Path) -> Path:
        """A new folder that lasts as long as the job."""
        parent.mkdir(parents=True, exist_ok=True)
        return Path(
            self._cleanup.enter_context(
                tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)
            )
        )

    def stage(self, path: Path, outdates: Sequence[Path] = (), brings: Sequence[Path] = ()) -> Path:
        """Where to write `path`, and beside that the files that it `brings`.

        The files that it `outdates` are removed when it arrives.
        """
        for lost in (path, *outdates, *brings):
            if _identities(lost) & self._taken:
                raise BareEarthError(
                    f"{lost} is already an input or output of this job, and would be lost. "
                    "Give the output another name."
                )
        if path.is_dir():
            raise BareEarthError(f"{path} is a folder. Give the output a file name.")
        for each in (path, *brings):
            self.protect(each)
        prefix = f".bareearth-{zlib.crc32(os.fsencode(path.name)):08x}-"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            for killed in path.parent.glob(f"{prefix}*"):
                shutil.rmtree(killed, ignore_errors=True)
            folder = tempfile.TemporaryDirectory(
                prefix=prefix, dir=path.parent, ignore_cleanup_errors=True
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
            # The deepest first, so that a list of tiles arrives after them.
            for file in sorted(folder.rglob("*"), key=lambda each: -len(each.parts)):
                if file.is_file():
                    (target := path.parent / file.relative_to(folder)).parent.mkdir(
                        parents=True, exist_ok=True
                    )
                    os.replace(file, target)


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
