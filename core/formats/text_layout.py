"""Points in text, as people save them: with any separator, decimal mark, title and header."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..errors import BareEarthError

LONGEST_LINE = 10_000
SEPARATORS = "\t", ";", ",", "|", " "
COMMENT = "#", "//"
SPREADSHEET_ERROR = re.compile(r"\s*#(N/A|[A-Z/0]+[!?])")
SUMMARY = re.compile(r"\W*(total|sum|mean|average|median|min|max)(imum|s)?\b", re.IGNORECASE)
# A number may have groups of three digits, and a unit after it.
NUMBER = re.compile(r"([-+]?(?:\d[\d.,' ]*|[.,]\d+)(?:e[-+]?\d+)?) ?(?:m|ft|usft)?", re.ASCII)
GROUPED = {".": r"[-+]?\d{1,3}([,' ]\d{3})+(\.\d*)?", ",": r"[-+]?\d{1,3}([.' ]\d{3})+(,\d*)?"}


def _digits(cell: str) -> str:
    found = NUMBER.fullmatch(
        " ".join(cell.replace("\u2212", "-").replace("\u2019", "'").lower().split())
    )
    return found[1].strip() if found else ""


def as_number(cell: str, mark: str) -> float | None:
    text = _digits(cell)
    if re.fullmatch(GROUPED[mark], text):
        text = re.sub(rf"[^-\d{mark}]", "", text)
    elif mark == "," and "." in text:
        return None
    try:
        return float(text.replace(mark, "."))
    except ValueError:
        return None


def decimal_mark(table: list[list[str]]) -> str:
    """The one that reads more cells. 1,234 alone could be either, and is taken as a decimal."""
    cells = [cell for cells in table[:200] for cell in cells]
    points, commas = (sum(as_number(cell, mark) is not None for cell in cells) for mark in ".,")
    has_point = any("." in _digits(cell) for cell in cells)
    return "." if points > commas or (points == commas and has_point) else ","


def read_number(text: str) -> float | None:
    return as_number(text, decimal_mark([[text]]))


def split_cells(lines: list[str], separator: str) -> list[list[str]]:
    lines = [line[:LONGEST_LINE].rstrip("\n") for line in lines]
    if separator == " ":
        lines = [re.sub(r"[ \t]+", " ", line).strip() for line in lines]
    # Line by line, so that a stray quote in a title cannot swallow the points.
    rows = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines
    )
    return [[cell.strip() for cell in row] for row in rows]


def _numeric(cells: list[str]) -> set[int]:
    return {
        at
        for at, cell in enumerate(cells)
        if as_number(cell, ".") is not None or as_number(cell, ",") is not None
    }


def _separator(lines: list[str], path: Path) -> str:
    scores = {
        each: sum(len(_numeric(cells)) >= 3 for cells in split_cells(lines, each))
        for each in SEPARATORS
    }
    if not (best := max(scores.values())):
        raise BareEarthError(
            f"No line of {path} has three numbers. Save each point on a line, with its easting, "
            "northing and height."
        )
    # Decimal commas also split at the comma, so the others go first.
    likely = [each for each in SEPARATORS if scores[each] > best / 2]
    has_decimal_commas = " " in likely and not re.search(r", |\d\.\d", "\n".join(lines[-3:]))
    return " " if likely[0] == "," and has_decimal_commas else likely[0]


def _point_lines(table: list[list[str]]) -> list[int]:
    """Which lines are points, though a number may be missing; and not titles, notes or totals."""
    numeric = [_numeric(cells) for cells in table]
    counts = Counter(at for each in numeric if len(each) >= 3 for at in each)
    usual = {at for at, count in counts.items() if count > max(counts.values()) / 2}
    whole = [at for at, each in enumerate(numeric) if usual <= each]
    widths = {len(table[at]) for at in whole}
    return [
        at
        for at, each in enumerate(numeric)
        if len(each & usual) >= 2
        and (
            not whole
            or whole[0] <= at <= whole[-1]
            or (len(table[at]) in widths and len(usual - each) == 1)
        )
    ]


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]  # empty if there is none
    points: dict[int, list[str]]  # the cells of each line that is a point


def is_remark(line: str) -> bool:
    is_comment = line.lstrip().startswith(COMMENT) and not SPREADSHEET_ERROR.match(line)
    return is_comment or bool(SUMMARY.match(line))


def lay_out(lines: list[str], path: Path) -> Layout:
    if any("\0" in line for line in lines):
        raise BareEarthError(f"{path} is UTF-16 or is not text. Save it as CSV in UTF-8.")
    separator = _separator([line for line in lines if line.strip()][:200], path)
    table = split_cells(lines, separator)
    kept = [[] if is_remark(line) else cells for line, cells in zip(lines, table, strict=True)]
    points = {at: table[at] for at in _point_lines(kept)}
    first = min(points, default=0)
    above = [
        cells[int(cells[0] in COMMENT and len(cells) > len(table[first])) :]
        for cells in table[:first]
        if cells
    ]
    header = next((cells for cells in reversed(above) if len(columns_named(cells)) >= 2), [])
    return Layout(separator, header, points)


NAMES = {
    "x": "x|e|east|easting|eastings|lon|long|longitude|rechtswert|ost|est|este",
    "y": "y|n|north|northing|northings|lat|latitude|hochwert|nord|norte",
    "z": "z|elev|elevation|el|ortho|orthometric|rl|level|h|ht|height|alt|altitude|höhe|hoehe|cota",
    "cover": "cover|landcover|vegetation|class|category|surface|type|description|desc|code|d",
    "name": "name|id|point|pt|p|pointid|ptid|checkpoint|station|number|no|nr|label|punkt",
}


def columns_named(header: list[str]) -> dict[str, int]:
    """For each of NAMES, the column whose heading is the plainest match."""
    headings = [
        re.findall(r"[^\W\d_]+", re.sub(r"[(\[].*?[)\]]", "", each).lower()) for each in header
    ]
    found: dict[str, int] = {}
    for role, names in NAMES.items():
        matches = [
            (
                bool({"ellipsoid", "ellipsoidal", "antenna", "rod"} & set(words)),
                len(words),
                rank,
                column,
            )
            for column, words in enumerate(headings)
            for rank, name in enumerate(names.split("|"))
            if (name in words or name == "".join(words)) and column not in found.values()
            if not {"rms", "sd", "std", "sigma", "error", "accuracy", "precision"} & set(words)
        ]
        if matches:
            found[role] = min(matches)[-1]
    return found
