"""Time the main algorithms beside their peers, on real sites that are grown to each size."""

import argparse
import math
import tempfile
from pathlib import Path

from ..core.cloud.reading import CloudFile
from ..core.features.names import LOCAL
from ..core.survey.resources import Resources
from . import peers
from .library_peers import NAMES
from .timing import FILES, Cost, grown, in_turns, main_job, processing, results_of

JOBS = "classify", "terrain", "features"
NEIGHBOURS = 30  # in plan, round a point whose features are computed


def _show(name: str, ours: Cost, peer_name: str, peer: Cost, copying: Cost | None = None) -> None:
    share = f"{copying.seconds / ours.seconds:6.0%}" if copying else ""
    print(
        f"  {name:18}{ours}  {peer_name:20}{peer}{peer.seconds / ours.seconds:6.1f} x{share}",
        flush=True,
    )


def compare(source: Path, folder: Path, jobs: list[str], runs: int) -> None:
    unit = CloudFile(source).units.horizontal.metres
    laz, dtm, lines = (folder / name for name in FILES.values())
    theirs, whole = folder / "smrf.laz", main_job(source, folder)
    chosen = results_of(whole)  # which also warms the caches
    resolution, interval = chosen["RESOLUTION"], chosen["INTERVAL"]
    commands = {"copy": peers.library("copy", source, laz)}
    if {"classify", "terrain"} & set(jobs):
        commands["smrf"] = peers.smrf(source, theirs, unit)
        commands["classify"] = processing("classifyground", INPUT=source, OUTPUT=laz)
    if "terrain" in jobs:
        commands |= {
            "tin": peers.tin_raster(theirs, folder / "tin.tif", resolution),
            "dtm": processing("createdtm", INPUT=theirs, RESOLUTION=resolution, OUTPUT=dtm),
            "gdal": peers.contours(dtm, lines, interval),
            "contours": processing(
                "createcontours", INPUT=dtm, INTERVAL=interval, SMOOTHING=0, OUTPUT=lines
            ),
            "whole": whole,
        }
    if "features" in jobs:
        radius = math.sqrt(NEIGHBOURS / math.pi / chosen["DENSITY"])
        threads = Resources().thread_count()
        arguments = source, laz, radius / unit, threads
        same = ",".join(str(LOCAL.index(name)) for name in NAMES)
        commands |= {
            "PDAL": peers.covariance(source, laz, threads),
            "features": processing(
                "computefeatures", INPUT=source, OUTPUT=laz, RADIUS=radius, FEATURES=same
            ),
            **{name: peers.library(name, *arguments) for name in ("pgeof", "jakteristics")},
        }

    cost = in_turns(commands, runs)
    if "classify" in cost:
        _show("classifyground", cost["classify"], "SMRF", cost["smrf"], cost["copy"])
    if "terrain" in jobs:
        chain = cost["smrf"].then(cost["tin"]).then(cost["gdal"])
        _show("terrainfromcloud", cost["whole"], "the three in a row", chain, cost["copy"])
        _show("createdtm", cost["dtm"], "exportrastertin", cost["tin"])
        _show("createcontours", cost["contours"], "gdal:contour", cost["gdal"])
    for name in ("PDAL", "pgeof", "jakteristics") if "features" in jobs else ():
        _show("computefeatures", cost["features"], name, cost[name], cost["copy"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--millions", type=float, nargs="+", default=[0.1, 10], help="of points")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    print(
        "Ours, the peer, our speed over the peer's, and laspy's plain copy as a share of our time"
    )
    for site in given.sites:
        for millions in given.millions:
            print(f"{site.stem}, {millions:g} million points", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                source = grown(site, millions, Path(folder) / "source.laz")
                compare(source, Path(folder), given.jobs, given.runs)


if __name__ == "__main__":
    main()
