"""The commands of the tools that we measure against."""

import sys
from pathlib import Path

from .timing import processing

SMRF_METRES = {"cell": 1.0, "window": 18.0, "threshold": 0.5, "scalar": 1.25}


def smrf(source: Path, output: Path, unit: float = 1.0) -> list[str]:
    """PDAL's SMRF with its defaults, keeping the file's scale and format.

    The defaults are in metres. Taken as feet, they would make it ten times slower.
    """
    options = (f"--filters.smrf.{name}={value / unit}" for name, value in SMRF_METRES.items())
    return [
        "pdal",
        "translate",
        str(source),
        str(output),
        "smrf",
        *options,
        "--writers.las.forward=all",
    ]


def covariance(source: Path, output: Path, threads: int) -> list[str]:
    """PDAL's four default eigen features, written as extra dimensions.

    They are of its default ten neighbours, since its search by radius can crash on two threads.
    """
    return [
        *("pdal", "translate", str(source), str(output), "covariancefeatures"),
        f"--filters.covariancefeatures.threads={threads}",
        *("--writers.las.forward=all", "--writers.las.extra_dims=all"),
    ]


def library(
    name: str, source: Path, output: Path, radius: float = 0, threads: int = 1
) -> list[str]:
    script = Path(__file__).with_name("library_peers.py")
    return [sys.executable, "-P", str(script), name, *map(str, (source, output, radius, threads))]


def tin_raster(source: Path, output: Path, resolution: float) -> list[str]:
    ground = "Classification = 2"
    return processing(
        "pdal:exportrastertin",
        INPUT=source,
        RESOLUTION=resolution,
        FILTER_EXPRESSION=ground,
        OUTPUT=output,
    )


def contours(source: Path, output: Path, interval: float) -> list[str]:
    return processing("gdal:contour", INPUT=source, INTERVAL=interval, OUTPUT=output)
