"""Clouds as XYZ, CSV or PTS text."""

import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..cloud.reading import cut_short
from ..errors import BareEarthError
from .columns import BATCH, COLOUR, MOST_COLUMNS, Batch
from .text_layout import (
    Layout,
    as_number,
    columns_named,
    decimal_mark,
    is_remark,
    lay_out,
    split_cells,
)

SAMPLED_LINES = 300
MISSING = re.compile(
    r"[-+]?(nan|inf|infinity|1\.#(qnan|ind|inf)0*)|na|n/a|null|none|", re.IGNORECASE
)


@dataclass(frozen=True)
class _Table:
    path: Path
    layout: Layout
    mark: str
    columns: dict[str, int]  # the numeric ones, by name
    width: int  # of most lines

    def quickly(self, lines: list[str]) -> np.ndarray:
        """Raises ValueError at anything but plain numbers."""
        text, separator = "".join(lines), self.layout.separator
        if self.mark == "," and (separator == "," or "." in text):
            raise ValueError
        words = set(range(self.width)) - set(self.columns.values())
        with warnings.catch_warnings(action="ignore"):  # that the lines are all empty
            table = np.loadtxt(
                io.StringIO(text.replace(self.mark, ".")),
                delimiter=None if separator == " " else separator,
                converters=dict.fromkeys(words, len),
                comments=None,
                quotechar='"',
                ndmin=2,
            )
        if table.shape[1] != self.width:
            raise ValueError
        return table[:, list(self.columns.values())]

    def carefully(self, lines: list[str], first: int) -> np.ndarray:
        rows = []
        for at, cells in enumerate(split_cells(lines, self.layout.separator)):
            filled = [cell for cell in cells if cell]
            is_count = (
                len(filled) == 1 and filled[0].isdigit() and self.path.suffix.lower() == ".pts"
            )
            has_digits = any(map(str.isdigit, lines[at]))
            is_missing = all(MISSING.fullmatch(cell) for cell in cells)
            if not filled or is_count or is_remark(lines[at]) or cells == self.layout.header:
                continue
            if not (has_digits or is_missing):  # a note
                continue
            rows.append(
                [self._value(cells, column, first + at + 1) for column in self.columns.values()]
            )
        return np.array(rows, float).reshape(-1, len(self.columns))

    def _value(self, cells: list[str], column: int, line: int) -> float:
        is_there = column < len(cells)
        if is_there and (value := as_number(cells[column], self.mark)) is not None:
            return value
        if is_there and MISSING.fullmatch(cells[column]):
            return np.nan
        found = f'"{cells[column][:40]}"' if is_there else "nothing"
        raise BareEarthError(
            f"In {self.path}, line {line:,} has {found} in column {column + 1}, where a number "
            "belongs. Correct that line or remove it; if it is the last, the file may be cut short."
        )


def _unnamed(values: np.ndarray, numeric: list[int], path: Path) -> list[str]:
    """The names of the numeric columns of a file with no header."""
    names = ["x", "y", "z"]
    is_counted = len(values) > 2 and (np.diff(values[:, 0]) == 1).all()
    if len(numeric) > 3 and is_counted and np.ptp(values[:, 1]):  # or else it is a row of a grid
        names.insert(0, "Number")
    rest = values[:, len(names) :]
    is_band = ((rest >= 0) & (rest < 2**16) & (rest == np.floor(rest))).all(axis=0).tolist()
    if is_band == [True] * 3:
        names += COLOUR
    elif path.suffix.lower() == ".pts" and len(is_band) in (1, 4):
        names += ["intensity", *COLOUR][: len(is_band)]
    return names + [f"Column{column + 1}" for column in numeric[len(names) :]]


def _describe(sample: list[str], path: Path) -> _Table:
    layout = lay_out(sample, path)
    rows = list(layout.points.values())
    mark, widths = decimal_mark(rows), [len(cells) for cells in rows]
    if not rows or (width := max(set(widths), key=widths.count)) > MOST_COLUMNS:
        raise ValueError(f"it has no points, or over {MOST_COLUMNS} columns")
    values = np.array(
        [[as_number(c, mark) for c in cells] for cells in rows if len(cells) == width], float
    )
    numeric = np.flatnonzero(np.isfinite(values).mean(axis=0) >= 0.5).tolist()
    if len(numeric) < 3:
        raise ValueError("it has no three columns of numbers")
    named = columns_named(layout.header)
    if all(named.get(axis) in numeric for axis in "xyz"):
        columns = {axis: named[axis] for axis in "xyz"}
        for column in sorted(set(numeric) - set(columns.values())):
            heading = layout.header[column] if column < len(layout.header) else ""
            columns[heading if heading and heading not in columns else f"Column{column + 1}"] = (
                column
            )
    else:
        whole = values[:, numeric][np.isfinite(values[:, numeric]).all(axis=1)]
        columns = dict(zip(_unnamed(whole, numeric, path), numeric, strict=True))
    return _Table(path, layout, mark, columns, width)


def read_text(file: BinaryIO, path: Path) -> Iterator[Batch]:
    lines = io.TextIOWrapper(file, "utf-8-sig", errors="replace")
    sample = list(islice(lines, SAMPLED_LINES))
    table = _describe(sample, path)
    # A first point that lacks a number has been taken for a title, and is no point anyway.
    done, count = min(table.layout.points), 0
    stated = [int(line) for line in sample[:done] if re.fullmatch(r"\s*[0-9]{1,12}\s*", line)]
    rest = chain(sample[done:], lines)
    while batch := list(islice(rest, BATCH)):
        parts = []
        for start in range(0, len(batch), 5000):  # so that one odd line does not slow them all
            try:
                parts.append(table.quickly(batch[start : start + 5000]))
            except ValueError:
                parts.append(table.carefully(batch[start : start + 5000], done + start))
        values = np.concatenate(parts)
        done, count = done + len(batch), count + len(values)
        yield dict(zip(table.columns, values.T, strict=True))
    if path.suffix.lower() == ".pts" and stated and count < stated[0]:
        raise cut_short(path, count, stated[0])
