"""The commands of the tools that we measure against."""

from pathlib import Path


def smrf(source: Path, output: Path) -> list[str]:
    """PDAL's SMRF with its defaults, keeping the file's scale and format."""
    return ["pdal", "translate", str(source), str(output), "smrf", "--writers.las.forward=all"]
