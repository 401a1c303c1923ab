"""Arrays kept on disk, so that memory follows the block and not the survey."""

import os
import uuid
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ..errors import BareEarthError
from .tiles import Run


def _bytes_of(values: np.ndarray) -> memoryview:
    return np.ascontiguousarray(values).view(np.uint8).data


def lost(path: Path) -> BareEarthError:
    return BareEarthError(
        f"The working file {path} is missing or cut short, as after a power cut or a clean-up. "
        "Run again, and the job starts afresh."
    )


def save(path: Path, values: np.ndarray) -> None:
    """Whole or not at all: a cluster may run one task twice at once."""
    partial = path.with_name(uuid.uuid4().hex)
    partial.write_bytes(_bytes_of(values))
    os.replace(partial, path)


def load_into(out: np.ndarray, path: Path, start: int = 0) -> np.ndarray:
    """Fills a flat array, from the file's value number `start`."""
    try:
        with path.open("rb") as file:
            file.seek(start * out.itemsize)
            if file.readinto(_bytes_of(out)) == out.nbytes:
                return out
    except FileNotFoundError:
        pass
    raise lost(path)


class RunValues:
    """A value for each point of a survey. Each run has its own file, since machines that write to
    one file over a network can undo each other's bytes."""

    def __init__(self, folder: Path, dtype: DTypeLike) -> None:
        self.folder, self.dtype = folder, np.dtype(dtype)
        folder.mkdir(exist_ok=True)

    def write(self, run: Run, values: np.ndarray) -> None:
        save(self.folder / str(run.start), values)

    def read(self, run: Run) -> np.ndarray:
        return load_into(np.empty(run.count, self.dtype), self.folder / str(run.start))


class ScratchArray:
    """A flat array in a file that only one machine writes."""

    def __init__(self, path: Path, dtype: DTypeLike) -> None:
        self.path, self.dtype = path, np.dtype(dtype)
        path.touch()

    def write(self, start: int, values: np.ndarray) -> None:
        with self.path.open("r+b") as file:
            file.seek(start * self.dtype.itemsize)
            file.write(_bytes_of(values))

    def read(self, start: int, count: int) -> np.ndarray:
        return load_into(np.empty(count, self.dtype), self.path, start)

    def mapped(self) -> np.ndarray:
        """All of it, paged in as it is touched, and released with the array."""
        return np.asarray(np.memmap(self.path, self.dtype, "r"))
