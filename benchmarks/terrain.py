"""Measure the gap filler, the contours, or the review layer and expected error, site by site."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import laspy
import numpy as np
import shapely
from osgeo import gdal, ogr
from scipy import ndimage
from scipy.spatial import KDTree

from ..core.cloud.classes import GROUND
from ..core.contours.levels import USUAL_TOLERANCE
from ..core.quality.assessment import REACH
from ..core.quality.uncertainty import WRONG
from ..core.terrain.raster import NODATA
from ..scripts.demo import run_algorithm
from ..scripts.training.holes import in_holes
from .accuracy import blind_copy, show

ROUNDS_OF_HOLES = 4


def read(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """x and y of the cell centres, and the values."""
    with gdal.Open(str(path)) as file:
        values, (west, step, _, north, _, _) = (
            file.ReadAsArray().astype(float),
            file.GetGeoTransform(),
        )
    row, column = np.indices(values.shape) + 0.5
    return west + column * step, north - row * step, np.where(values == NODATA, np.nan, values)


def shapes_in(path: Path, field: str) -> tuple[np.ndarray, np.ndarray]:
    with ogr.Open(str(path)) as file:
        rows = [(bytes(each.geometry().ExportToIsoWkb()), each[field]) for each in file.GetLayer(0)]
    return shapely.from_wkb([row[0] for row in rows]), np.array([row[1] for row in rows])


def filler(blind: Path, truth: Path) -> list[float]:
    """RMSE in the holes, where the whole ground was measured."""
    whole, mask, holed, dtm = (truth.with_name(n) for n in ("a.tif", "m.tif", "holed.las", "b.tif"))
    run_algorithm("createdtm", INPUT=truth, OUTPUT=whole, OUTPUT_MASK=mask)
    true, was_measured, las = read(whole)[2], read(mask)[2] == 1, laspy.read(truth)
    ways, squares = ({"METHOD": 0}, {"METHOD": 1}, {"LEARNED_FILL": 1}), []
    for seed in range(ROUNDS_OF_HOLES):
        las[~in_holes(las.xyz[:, :2], np.random.default_rng(seed))].write(holed)
        offs = []
        for way in ways:
            run_algorithm(
                "createdtm", INPUT=holed, MATCH=whole, OUTPUT=dtm, OUTPUT_MASK=mask, **way
            )
            offs.append((read(dtm)[2] - true)[was_measured & (read(mask)[2] == 0)])
        squares.append(np.square(offs))
    tin, natural, learned = np.sqrt(np.nanmean(np.hstack(squares), axis=1))
    return [tin, natural, learned, 100 * (1 - learned / tin)]


def contours(blind: Path, truth: Path) -> list[float]:
    dtm, ours, theirs = (truth.with_name(name) for name in ("a.tif", "ours.gpkg", "gdal.gpkg"))
    made = run_algorithm("terrainfromcloud", INPUT=blind, OUTPUT_DTM=dtm, OUTPUT_CONTOURS=ours)
    interval, step = made["INTERVAL"], made["RESOLUTION"]
    subprocess.run(
        ["gdal_contour", "-q", "-a", "ELEV", "-i", str(interval), dtm, theirs],
        check=True,
        capture_output=True,
    )
    (lines, levels), (exact, exact_levels) = shapes_in(ours, "ELEV"), shapes_in(theirs, "ELEV")
    meetings = (
        shapely.STRtree(lines).query(lines, "intersects").shape[1] - shapely.is_simple(lines).sum()
    )
    (x, y, heights), tolerance = read(dtm), USUAL_TOLERANCE * interval
    xy, own = shapely.get_coordinates(shapely.segmentize(lines, step / 20), return_index=True)
    cells = [(y[0, 0] - xy[:, 1]) / step, (xy[:, 0] - x[0, 0]) / step]
    stray = np.nanmax(
        np.abs(ndimage.map_coordinates(heights, cells, order=1, mode="nearest") - levels[own])
    )

    # A ring is kept if its extreme cell still lies beyond a line of its level.
    lost = 0.0
    for ring, level in zip(
        exact[shapely.is_closed(exact)], exact_levels[shapely.is_closed(exact)], strict=True
    ):
        west, south, east, north = ring.bounds
        box = np.ix_((y[:, 0] >= south) & (y[:, 0] <= north), (x[0] >= west) & (x[0] <= east))
        area = shapely.polygons(shapely.get_coordinates(ring)) if len(ring.coords) > 3 else ring
        rise = np.where(shapely.intersects_xy(area, x[box], y[box]), heights[box] - level, 0)
        if (relief := np.nanmax(np.abs(rise), initial=0)) >= tolerance:
            peak = np.unravel_index(np.nanargmax(np.abs(rise)), rise.shape)
            near = shapely.distance(
                lines[levels == level], shapely.Point(x[box][peak], y[box][peak])
            )
            lost = max(
                lost,
                relief
                * (near.min(initial=np.inf) > np.hypot(east - west, north - south) + 12 * step),
            )
    vertices = shapely.get_num_coordinates(lines).sum() / shapely.get_num_coordinates(exact).sum()
    return [meetings, stray / tolerance, lost, vertices]


def review(blind: Path, truth: Path) -> list[float]:
    """On a 1 m grid, against the reference's TIN, within 5 m of its ground."""
    dtm, error, places, true = (truth.with_name(n) for n in ("a.tif", "e.tif", "r.gpkg", "t.tif"))
    outputs = {"OUTPUT_DTM": dtm, "OUTPUT_ERROR": error, "OUTPUT_REVIEW": places}
    run_algorithm("terrainfromcloud", INPUT=blind, RESOLUTION=1, **outputs)
    run_algorithm("createdtm", INPUT=truth, MATCH=dtm, OUTPUT=true)
    (x, y, heights), las = read(dtm), laspy.read(truth)
    off = np.abs(heights - read(true)[2])
    ground = KDTree(las.xyz[las.classification == GROUND, :2])
    scored = np.isfinite(off) & (ground.query(np.dstack([x, y]))[0] <= REACH)
    polygons = shapes_in(places, "RANK")[0]
    is_listed = shapely.contains_xy(
        shapely.union_all(polygons) if len(polygons) else shapely.Polygon(), x, y
    )
    is_wrong, is_covered = scored & (off > WRONG), off[scored] <= 2 * read(error)[2][scored]
    area = 100 * is_listed.sum() / np.isfinite(heights).sum()
    return [
        len(polygons),
        area,
        is_wrong.sum(),
        (is_wrong & is_listed).sum(),
        100 * is_covered.mean(),
    ]


MEASURES = {
    "filler": (filler, ["tin", "natural", "learned", "gain %"]),
    "contours": (contours, ["meetings", "stray", "lost", "vertices"]),
    "review": (review, ["places", "area %", "wrong", "listed", "within %"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("clouds", type=Path, nargs="+", help="with ground in class 2")
    arguments, rows = parser.parse_args(), []
    gdal.UseExceptions()
    measure, heads = MEASURES[arguments.measure]
    show("site", heads)
    for path in arguments.clouds:
        with tempfile.TemporaryDirectory() as folder:
            blind, truth = Path(folder) / "blind.las", Path(folder) / "truth.las"
            blind_copy(path, blind, truth, 0, None)
            rows.append(measure(blind, truth))
        show(path.stem, [f"{value:.3f}" for value in rows[-1]])
    show("mean", [f"{value:.3f}" for value in np.mean(rows, axis=0)])


if __name__ == "__main__":
    main()
