"""A list of surveyed points, as rows of text and numbers."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import BareEarthError
from ..formats.text_layout import as_number, decimal_mark, lay_out

LARGEST_FILE = 20_000_000  # bytes


@dataclass(frozen=True)
class Row:
    where: str  # such as "line 7"
    cells: list[str]
    numbers: list[float | None]


@dataclass(frozen=True)
class PointList:
    name: str
    header: list[str]  # empty if there is none
    rows: list[Row]


def as_point_list(name: str, header: list[str], rows: list[tuple[str, list[str]]]) -> PointList:
    mark = decimal_mark([cells for _, cells in rows])
    return PointList(
        name,
        header,
        [Row(where, cells, [as_number(c, mark) for c in cells]) for where, cells in rows],
    )


def read_point_list(path: Path) -> PointList:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise BareEarthError(
                f"{path} is over {LARGEST_FILE // 10**6} MB, far more than any list of "
                "checkpoints. To compare with a whole survey, use Compare terrain."
            )
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise BareEarthError(
            f"{path} cannot be opened ({error.strerror}). Check its name."
        ) from error
    layout = lay_out(text.split("\n"), path)
    rows = [(f"line {at + 1}", cells) for at, cells in layout.points.items()]
    return as_point_list(path.name, layout.header, rows)
