"""Time the main job beside PDAL's SMRF."""

import argparse
import tempfile
from pathlib import Path

from ..core.cloud.reading import CloudFile
from . import peers
from .timing import compare, our_command


def commands(source: Path, folder: Path) -> dict[str, list[str]]:
    return {
        "pdal smrf": peers.smrf(
            source, folder / "smrf.laz", CloudFile(source).units.horizontal.metres
        ),
        "classifyground": our_command("classifyground", INPUT=source, OUTPUT=folder / "ours.laz"),
        "terrainfromcloud": our_command(
            "terrainfromcloud",
            INPUT=source,
            OUTPUT_CLOUD=folder / "all.laz",
            OUTPUT_DTM=folder / "all.tif",
            OUTPUT_CONTOURS=folder / "all.gpkg",
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clouds", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=3, help="after one that warms the caches")
    arguments = parser.parse_args()
    for source in arguments.clouds:
        with tempfile.TemporaryDirectory() as folder:
            compare(source.name, commands(source.resolve(), Path(folder)), arguments.runs)


if __name__ == "__main__":
    main()
