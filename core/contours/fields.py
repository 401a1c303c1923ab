"""Contours as the features of a layer. The styles read this, so it is light."""

import struct
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .lines import Contour

HEIGHT, IS_INDEX, DEPRESSION = "ELEV", "IS_INDEX", "DEPRESSION"
APPROXIMATE, UNSEEN = "APPROX", "UNSEEN"
COLUMNS = {HEIGHT: float, IS_INDEX: int, DEPRESSION: int, APPROXIMATE: int, UNSEEN: str}

WKB_LINE = struct.Struct("<BII")  # little-endian, a line with Z, its number of vertices
MOST_STRETCHES = 18  # as many as a shapefile's text field holds


def as_wkb(line: "Contour") -> bytes:
    return WKB_LINE.pack(1, 1002, len(line.xyz)) + line.xyz.astype("<f8", copy=False).tobytes()


def values_of(line: "Contour") -> tuple[float, int, int, int, str]:
    """For the COLUMNS."""
    unseen = ""
    if len(line.unseen):
        longest = sorted(line.unseen.tolist(), key=lambda span: span[0] - span[1])[:MOST_STRETCHES]
        unseen = " ".join(f"{start:.4f}-{end:.4f}" for start, end in sorted(longest))
    is_approximate = bool(unseen) and line.is_approximate
    return line.height, int(line.is_index), int(line.encloses < 0), int(is_approximate), unseen
