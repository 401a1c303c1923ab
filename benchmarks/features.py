"""Time Compute features beside PDAL's covariance features, at the same radius."""

import argparse
import tempfile
from pathlib import Path

from ..core.cloud.reading import CloudFile
from ..core.features.names import LOCAL, PAPER_RADIUS
from ..core.survey.resources import Resources
from . import peers
from .timing import compare, our_command

SAME_AS_PDAL = "Linearity", "Planarity", "Sphericity", "Verticality"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clouds", type=Path, nargs="+")
    parser.add_argument("--radius", type=float, default=PAPER_RADIUS, help="in metres")
    parser.add_argument("--runs", type=int, default=3, help="after one that warms the caches")
    arguments = parser.parse_args()
    for source in map(Path.resolve, arguments.clouds):
        with tempfile.TemporaryDirectory() as folder:
            output, radius = Path(folder) / "out.laz", arguments.radius
            ours = our_command("computefeatures", INPUT=source, OUTPUT=output, RADIUS=radius)
            in_own_unit = radius / CloudFile(source).units.horizontal.metres
            same = ",".join(str(LOCAL.index(name)) for name in SAME_AS_PDAL)
            commands = {
                "pdal": peers.covariance(
                    source, output.with_stem("pdal"), in_own_unit, Resources().thread_count()
                ),
                "the same four features": [*ours, f"FEATURES={same}"],
                "the paper's features": ours,
            }
            compare(source.name, commands, arguments.runs)


if __name__ == "__main__":
    main()
