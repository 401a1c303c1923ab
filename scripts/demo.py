"""Make terrain from a synthetic survey or your own cloud, through qgis_process, and draw it."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..core.cloud.classes import GROUND, WATER
from ..core.cloud.reading import CloudFile
from .picture import draw_results, read_heights


def run_algorithm(name: str, **inputs: object) -> dict:
    request = {
        "inputs": {
            key: str(each.resolve()) if isinstance(each, Path) else each
            for key, each in inputs.items()
        }
    }
    command = ["qgis_process", "run", f"bareearth:{name}", "-"]
    done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr.strip() or done.stdout.strip())
    return json.loads(done.stdout)["results"]


def classes_of(path: Path) -> np.ndarray:
    return np.concatenate([np.asarray(chunk.classification) for chunk in CloudFile(path).chunks()])


def terrain_error(dtm: Path, truth: Path) -> np.ndarray:
    heights, (west, east, south, north) = read_heights(dtm)
    rows, columns = heights.shape
    with gdal.Warp(
        "",
        str(truth),
        format="MEM",
        outputBounds=(west, south, east, north),
        width=columns,
        height=rows,
        resampleAlg="bilinear",
    ) as resampled:
        return heights - np.ma.masked_equal(resampled.ReadAsArray(), -9999)


def main() -> None:
    parser = argparse.ArgumentParser(prog="dev.py demo", description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", help="a LAS or LAZ file")
    parser.add_argument("--out", type=Path, default=Path("bareearth-demo"), help="output folder")
    arguments = parser.parse_args()
    gdal.UseExceptions()
    source = arguments.file or arguments.out / "sample.laz"
    reference, truth, cloud, dtm, contours, picture = (
        arguments.out / f"{source.stem}_{ending}"
        for ending in (
            "true_classes.laz",
            "true_terrain.tif",
            "classified.laz",
            "dtm.tif",
            "contours.gpkg",
            "picture.png",
        )
    )
    if not arguments.file:
        print("Simulating a survey.", flush=True)
        run_algorithm("createsample", OUTPUT=source, OUTPUT_REFERENCE=reference, OUTPUT_DTM=truth)
    print("Making terrain. The first run also compiles the engine.", flush=True)
    results = run_algorithm(
        "terrainfromcloud",
        INPUT=source,
        OUTPUT_CLOUD=cloud,
        OUTPUT_DTM=dtm,
        OUTPUT_CONTOURS=contours,
    )
    lines = [
        f"{results['POINTS']:,} points, {results['GROUND_POINTS'] / results['POINTS']:.0%} ground. "
        f"Cell size {results['RESOLUTION']:g}, contour interval {results['INTERVAL']:g}."
    ]
    error = None
    if not arguments.file:
        true, error = classes_of(reference), terrain_error(dtm, truth)
        wrong = ((true == GROUND) != (classes_of(cloud) == GROUND))[true != WATER]
        lines.append(
            f"Against the truth: {wrong.mean():.2%} of points are wrong. The terrain is off by "
            f"{np.ma.median(np.abs(error)):.2f} m in the median cell, with an RMSE of "
            f"{np.sqrt(np.mean(error**2)):.2f} m, counting ground hidden under roofs."
        )
    draw_results(cloud, dtm, contours, error, "\n".join(lines), picture)
    print(*lines, "Written:", *(f"  {path}" for path in (cloud, dtm, contours, picture)), sep="\n")


if __name__ == "__main__":
    main()
