"""Time every algorithm and its main options on a site that is grown to two sizes."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import ogr

from ..core.cloud.classes import GROUND
from ..core.cloud.reading import CloudFile
from .timing import FILES, Cost, grown, in_turns, main_job, measure, processing


def _inputs(source: Path, folder: Path) -> tuple[Path, Path]:
    """The main job's outputs; and then its worst place as a mark, and some checkpoints."""
    marks, points = folder / "marks.gpkg", folder / "points.csv"
    measure(main_job(source, folder, OUTPUT_REVIEW=marks))
    with ogr.Open(str(marks), update=True) as file:
        file.ExecuteSQL("UPDATE marks SET ground = 'ground' WHERE RANK = 1")
    with points.open("w") as table:
        table.write("X,Y,Z\n")
        for chunk in CloudFile(folder / FILES["OUTPUT_CLOUD"]).chunks():
            ground = chunk[chunk.classification == GROUND][::5000]
            np.savetxt(table, np.column_stack([ground.x, ground.y, ground.z]), "%.3f", ",")
    return marks, points


def commands(source: Path, folder: Path) -> dict[str, list[str]]:
    (marks, points), out = _inputs(source, folder), folder / "out"
    classified, dtm, _ = (folder / name for name in FILES.values())
    laz, tif, gpkg, html, bem = (out / f"a.{end}" for end in ("laz", "tif", "gpkg", "html", "bem"))
    of_raw = partial(processing, INPUT=source, OUTPUT=laz)
    of_classified = partial(processing, INPUT=classified)
    grid = partial(of_classified, "createdtm", OUTPUT=tif)
    rasters = {f"OUTPUT_{name}": out / f"{name}.tif" for name in ("DSM", "DENSITY", "HILLSHADE")}
    plain = "classifyground", "computefeatures", "thincloud", "removeoutliers", "clusterpoints"
    return {
        "terrainfromcloud": main_job(source, out),
        "  with the review": main_job(source, out, OUTPUT_REVIEW=out / "review.gpkg"),
        "bareearth terrain": [
            *(sys.executable, "-m", f"{__package__.partition('.')[0]}.cli", "terrain"),
            *(str(source), str(out)),
        ],
        "correctterrain": processing(
            "correctterrain", INPUT=source, MARKS=marks, learned_model=bem, corrected_terrain=tif
        ),
        "createdtm": grid(),
        "  natural neighbour": grid(METHOD=1),
        "  learned filler": grid(LEARNED_FILL="true"),
        "  further rasters": grid(**rasters),
        "  LandXML": grid(OUTPUT_LANDXML=out / "a.xml"),
        "createcontours": processing("createcontours", INPUT=dtm, OUTPUT=gpkg),
        "  spots and DXF": processing(
            "createcontours",
            INPUT=dtm,
            OUTPUT=gpkg,
            OUTPUT_SPOTS=out / "spots.gpkg",
            OUTPUT_DXF=out / "a.dxf",
        ),
        "compareterrain": processing(
            "compareterrain", INPUT=dtm, REFERENCE=classified, OUTPUT=html
        ),
        "checkpoints": processing("checkpoints", INPUT=dtm, POINTS=points, OUTPUT=html),
        "trainmodel": of_classified("trainmodel", OUTPUT=bem),
        "comparemodels": of_classified("comparemodels", OUTPUT=html),
        "assessclassification": of_classified(
            "assessclassification", REFERENCE=classified, OUTPUT=html
        ),
        **{name: of_raw(name) for name in (*plain, "farthestpointsample")},
        "splitcloud": of_raw("splitcloud", OUTPUT_TEST=out / "test.laz"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("--millions", type=float, nargs=2, default=[1, 10], help="of points")
    given, costs = parser.parse_args(), list[dict[str, Cost]]()
    ogr.UseExceptions()
    for millions in given.millions:
        with tempfile.TemporaryDirectory() as name:
            source = grown(given.site, millions, Path(name) / "source.laz")
            costs.append(in_turns(commands(source, Path(name)), 1))
    print("Small, large, and the large one's time per point over the small one's")
    for name in costs[0]:
        small, large = (each[name] for each in costs)
        growth = large.seconds / given.millions[1] / (small.seconds / given.millions[0])
        print(f"  {name:22}{small}{large}{growth:6.2f}")


if __name__ == "__main__":
    main()
