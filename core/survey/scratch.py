"""Arrays kept on disk, so that memory follows the block and not the survey."""

from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike


class ScratchArray:
    """A flat array in a file. Threads may read and write different parts of it at once."""

    def __init__(self, path: Path, dtype: DTypeLike) -> None:
        self.path, self.dtype = path, np.dtype(dtype)
        path.touch()

    def write(self, start: int, values: np.ndarray) -> None:
        with self.path.open("r+b") as file:
            file.seek(start * self.dtype.itemsize)
            file.write(np.ascontiguousarray(values).view(np.uint8).data)

    def read(self, start: int, count: int) -> np.ndarray:
        size = self.dtype.itemsize
        return np.fromfile(self.path, np.uint8, count * size, offset=start * size).view(self.dtype)

    def mapped(self) -> np.ndarray:
        """All of it, paged in as it is touched, and released with the array."""
        return np.asarray(np.memmap(self.path, self.dtype, "r"))
