"""Time and peak memory of whole processes, taking turns with PDAL's SMRF."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from . import peers


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak resident memory in MB."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read()}")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def commands(source: Path, folder: Path) -> dict[str, list[str]]:
    def ours(name: str, **outputs: str) -> list[str]:
        files = [f"{key}={folder / file}" for key, file in outputs.items()]
        return ["qgis_process", "run", f"bareearth:{name}", "--", f"INPUT={source}", *files]

    return {
        "pdal smrf": peers.smrf(source, folder / "smrf.laz"),
        "classifyground": ours("classifyground", OUTPUT="ours.laz"),
        "terrainfromcloud": ours(
            "terrainfromcloud",
            OUTPUT_CLOUD="all.laz",
            OUTPUT_DTM="all.tif",
            OUTPUT_CONTOURS="all.gpkg",
        ),
        "QGIS's start-up alone": ["qgis_process", "help", "bareearth:classifyground"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clouds", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=3, help="after one that warms the caches")
    arguments = parser.parse_args()
    for source in arguments.clouds:
        with tempfile.TemporaryDirectory() as folder:
            table = commands(source.resolve(), Path(folder))
            runs = [[measure(each) for each in table.values()] for _ in range(arguments.runs + 1)]
        medians = np.median(runs[1:], axis=0)
        print(f"{source.name}: medians of {arguments.runs}, start-up included")
        for name, (seconds, megabytes) in zip(table, medians, strict=True):
            ratio = medians[0, 0] / seconds
            print(f"  {name:24}{seconds:7.2f} s{megabytes:7.0f} MB{ratio:7.2f} x SMRF's speed")


if __name__ == "__main__":
    main()
