"""The commands of the tools that we measure against."""

from pathlib import Path


def smrf(source: Path, output: Path) -> list[str]:
    """PDAL's SMRF with its defaults, keeping the file's scale and format."""
    return ["pdal", "translate", str(source), str(output), "smrf", "--writers.las.forward=all"]


def covariance(source: Path, output: Path, radius: float, threads: int) -> list[str]:
    """PDAL's four default eigen features, written as extra dimensions."""
    options = f"radius={radius}", f"threads={threads}"
    return [
        *("pdal", "translate", str(source), str(output), "covariancefeatures"),
        *(f"--filters.covariancefeatures.{option}" for option in options),
        *("--writers.las.forward=all", "--writers.las.extra_dims=all"),
    ]
