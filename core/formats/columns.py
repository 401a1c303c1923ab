"""What every reader gives: batches of points, as a column of float64 for each name."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..cloud.reading import cut_short

COLOUR = "red", "green", "blue"
BATCH = 100_000  # points
MOST_COLUMNS = 200
MOST_HEADER_LINES = 2000

Batch = dict[str, np.ndarray]


def header_lines(file: BinaryIO, last: str) -> Iterator[list[str]]:
    """The words of each line, up to the one that starts with `last`."""
    for _ in range(MOST_HEADER_LINES):
        words = file.readline(10_000).decode("latin-1").split()
        if words:
            yield words
            if words[0].lower() == last:
                return
    raise ValueError("its header does not end")


def binary_records(
    file: BinaryIO, record: np.dtype, count: int, path: Path
) -> Iterator[np.ndarray]:
    if (found := (path.stat().st_size - file.tell()) // record.itemsize) < count:
        raise cut_short(path, found, count)
    for done in range(0, count, BATCH):
        yield np.frombuffer(file.read(min(BATCH, count - done) * record.itemsize), record)


def text_records(file: BinaryIO, names: list[str], count: int, path: Path) -> Iterator[Batch]:
    """As float64 whatever the header says, since the digits are often finer than its type."""
    filled = (line for line in file if line.strip())
    for done in range(0, count, BATCH):
        lines = list(islice(filled, min(BATCH, count - done)))
        if len(lines) < min(BATCH, count - done):
            raise cut_short(path, done + len(lines), count)
        table = np.loadtxt(lines, ndmin=2, comments=None, encoding="latin-1")
        if table.shape[1] != len(names):
            raise ValueError("its lines do not have the columns that its header names")
        yield dict(zip(names, table.T, strict=True))
