"""A job's working folder, with a record of its finished tasks, so that a later run can resume."""

import io
import os
import shutil
import sqlite3
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from ..errors import BareEarthError, Interrupted

Arrays = dict[str, np.ndarray]

FILE, PREFIX, ONCE = "journal.sqlite", "bareearth-work-", "once-"
KEPT_DAYS = 7


class Journal:
    """It holds SQLite's lock on the folder, which the system releases however the job ends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._base = sqlite3.connect(folder / FILE, timeout=0, isolation_level=None)
        try:
            self._base.executescript(
                "PRAGMA page_size = 16384; PRAGMA locking_mode = EXCLUSIVE;"
                "PRAGMA synchronous = OFF; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS done (task TEXT PRIMARY KEY, result BLOB); COMMIT"
            )
        except sqlite3.Error:
            self._base.close()
            raise

    def __contains__(self, task: str) -> bool:
        return bool(self._base.execute("SELECT 1 FROM done WHERE task = ?", [task]).fetchone())

    def __getitem__(self, task: str) -> Arrays:
        (stored,) = self._base.execute("SELECT result FROM done WHERE task = ?", [task]).fetchone()
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            return dict(arrays)

    def __setitem__(self, task: str, result: Arrays) -> None:
        np.savez(stored := io.BytesIO(), **result)  # type: ignore[arg-type]
        self._base.execute("REPLACE INTO done VALUES (?, ?)", [task, stored.getbuffer()])

    def is_empty(self) -> bool:
        return not self._base.execute("SELECT 1 FROM done").fetchone()

    def clear(self) -> None:
        with suppress(sqlite3.Error):  # on a full disk
            self._base.execute("DELETE FROM done")
        for entry in self.folder.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry, ignore_errors=True)

    def close(self, *, keep: bool) -> None:
        if not keep:
            self.clear()
        self._base.close()
        if not keep:
            shutil.rmtree(self.folder, ignore_errors=True)


def _is_ours(folder: Path) -> bool:
    return not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid()


def _remove_abandoned(parent: Path) -> None:
    for pattern, seconds in ((f"{PREFIX}*", KEPT_DAYS * 86_400), (f"{PREFIX}{ONCE}*", 60)):
        for folder in parent.glob(pattern):
            with suppress(OSError, sqlite3.Error):  # another job has it, or has just removed it
                if _is_ours(folder) and time.time() - (folder / FILE).stat().st_mtime > seconds:
                    Journal(folder).close(keep=False)


def _claim(stem: Path, number: int = 0) -> Journal:
    """The name can be guessed, so the folder must be shown to be the user's own."""
    folder = stem.with_name(f"{stem.name}-{number}")
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BareEarthError(
            f"Working files cannot be put in {stem.parent} ({error.strerror}). Choose another "
            "working folder."
        ) from error
    try:
        if _is_ours(folder):
            return Journal(folder)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:  # the same job, running now
            raise
    except sqlite3.DatabaseError:  # a power cut has spoiled the record
        shutil.rmtree(folder)
    return _claim(stem, number + 1)


@contextmanager
def open_journal(scratch: Path | None, job: str | None) -> Iterator[Journal]:
    """The work of a `job` that is interrupted stays for the next job of that name."""
    parent = (scratch or Path(tempfile.gettempdir())).resolve()
    _remove_abandoned(parent)
    try:
        journal, keep = _claim(parent / f"{PREFIX}{job or ONCE + uuid.uuid4().hex}"), False
        try:
            yield journal
        except BaseException as error:
            is_refusal = isinstance(error, BareEarthError) and not isinstance(error, Interrupted)
            keep = bool(job) and not is_refusal and not journal.is_empty()
            raise
        finally:
            journal.close(keep=keep)
    except sqlite3.Error as error:
        raise OSError(f"{parent}: {error}") from error
