"""Grow a real site to any size, by mirroring it so that the terrain joins at every edge."""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path

import laspy
import numpy as np

from ..core.cloud.classes import UNCLASSIFIED
from ..core.cloud.writing import copied_header, open_writer


def _copies(las: laspy.LasData, points: int) -> Iterator[np.ndarray]:
    """In a square. The last copy is cut to a corner of itself, which keeps its density."""
    raw = las.points.array
    x, y = (raw[axis] - raw[axis].min() for axis in "XY")
    width, height, count = int(x.max()) + 1, int(y.max()) + 1, math.ceil(points / len(raw))
    for number in range(count):
        row, column = divmod(number, math.ceil(math.sqrt(count)))
        east, north = (width - 1 - x if column % 2 else x), (height - 1 - y if row % 2 else y)
        copy, share = raw.copy(), points / len(raw) - number
        copy["X"] += east - x + column * width
        copy["Y"] += north - y + row * height
        if share < 1:
            reach = np.maximum(east / width, north / height)
            copy = copy[reach <= np.quantile(reach, share)]
        yield copy


def grow(site: Path, points: int, output: Path, *, shuffled: bool = False) -> Path:
    """Without its classes. An `output` with no ending is a folder, with a tile for each copy."""
    las = laspy.read(site)
    las.classification[:] = UNCLASSIFIED
    copies = _copies(las, points)
    if not output.suffix:
        output.mkdir()
        for number, copy in enumerate(copies):
            with open_writer(copied_header(las.header), output / f"{number}.laz") as write:
                write(copy)
        return output
    if shuffled:
        whole = np.concatenate(list(copies))
        np.random.default_rng(0).shuffle(whole.view(f"V{whole.itemsize}"))
        copies = iter(np.array_split(whole, len(whole) // 1_000_000 + 1))
    with open_writer(copied_header(las.header), output) as write:
        for copy in copies:
            write(copy)
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("millions", type=float, help="of points")
    parser.add_argument("output", type=Path, help="a LAZ file, or a new folder for tiles")
    parser.add_argument("--shuffled", action="store_true", help="one file in no spatial order")
    given = parser.parse_args()
    grow(given.site, round(given.millions * 1e6), given.output, shuffled=given.shuffled)


if __name__ == "__main__":
    main()
