"""The main job on whole surveys: its seams, its cost by size and layout, and resuming."""

import argparse
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import laspy
import numpy as np
from osgeo import gdal, ogr

from ..core.cloud.reading import CloudFile
from .timing import FILES, grown, in_turns, main_job, measure

OVERLAP = 0.05  # of the site's width
LAYOUTS = {"file": ["in.laz"], "tiles": ["in"], "shuffled": ["in.laz", "--shuffled"]}


def _cuts(las: laspy.LasData) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Each with the numbers of its tiles' points."""
    x, y = ((axis - axis.min()) / np.ptp(axis) * 0.999 for axis in (las.X, las.Y))
    for name, extra in (("squares", 0), ("overlapping squares", OVERLAP)):
        columns, rows = (
            [(axis >= part / 3 - extra) & (axis < (part + 1) / 3 + extra) for part in range(3)]
            for axis in (x, y)
        )
        yield name, [np.flatnonzero(column & row) for column in columns for row in rows]
    strip = (0.8 * x + 0.6 * y) // 0.3
    yield "turned strips", [np.flatnonzero(strip == each) for each in np.unique(strip)]
    yield "shuffled", [np.random.default_rng(0).permutation(len(x))]


def _terrain_in(folder: Path) -> tuple[np.ndarray, int]:
    with (
        gdal.Open(str(folder / FILES["OUTPUT_DTM"])) as dtm,
        ogr.Open(str(folder / FILES["OUTPUT_CONTOURS"])) as lines,
    ):
        return dtm.ReadAsArray(), len(lines.GetLayer(0))


def _show_difference(name: str, is_other: np.ndarray, first: Path, second: Path) -> None:
    (before, lines), (after, count) = _terrain_in(first), _terrain_in(second)
    classes, cells = is_other.mean(), (abs(after - before) > 0.001).mean()
    print(f"  {name:22}Other classes {classes:.4%}, cells {cells:.4%}. Lines: {lines} and {count}")


def _classes_in(path: Path) -> np.ndarray:
    return np.concatenate([np.array(each.classification) for each in CloudFile(path).chunks()])


def seams(site: Path, folder: Path) -> None:
    las = laspy.read(source := grown(site, CloudFile(site).count / 1e6, folder / "whole.laz"))
    measure(main_job(source, folder))
    whole = _classes_in(folder / FILES["OUTPUT_CLOUD"])
    for name, tiles in _cuts(las):
        (tiled := folder / name / "in").mkdir(parents=True)
        for number, chosen in enumerate(tiles):
            las[chosen].write(tiled / f"{number}.laz")
        measure(main_job(tiled, out := tiled.parent))
        found = [_classes_in(out / "points" / f"{number}.laz") for number in range(len(tiles))]
        _show_difference(name, np.concatenate(found) != whole[np.concatenate(tiles)], folder, out)


def resuming(site: Path, millions: float, folder: Path) -> None:
    source, (first, second) = grown(site, millions, folder / "in.laz"), (folder / n for n in "ab")
    whole = measure(main_job(source, first)).seconds
    with subprocess.Popen(main_job(source, second), stdout=subprocess.DEVNULL) as process:
        time.sleep(whole / 2)
        process.send_signal(signal.SIGKILL)
    rest = measure(main_job(source, second)).seconds
    print(f"  In one go {whole:.1f} s. Killed after {whole / 2:.1f} s, it needs {rest:.1f} s more.")
    before, after = (_classes_in(each / FILES["OUTPUT_CLOUD"]) for each in (first, second))
    _show_difference("resumed", before != after, first, second)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["seams", "resuming", *LAYOUTS])
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--millions", type=float, default=100, help="of points, but for seams")
    given = parser.parse_args()
    gdal.UseExceptions()
    for site in given.sites:
        print(site.stem, flush=True)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            if given.what == "seams":
                seams(site, folder)
            elif given.what == "resuming":
                resuming(site, given.millions, folder)
            else:
                file, *options = LAYOUTS[given.what]
                source = grown(site, given.millions, folder / file, *options)
                print(in_turns({"": main_job(source, folder)}, 1)[""])


if __name__ == "__main__":
    main()
