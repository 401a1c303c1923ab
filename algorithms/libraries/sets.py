"""The sets of libraries that can be installed, each listed in one requirements file."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[2]
IMPORTED_AS = {
    "open3d-cpu": "open3d",
    "scikit-learn": "sklearn",
    "xgboost-cpu": "xgboost",
}


@dataclass(frozen=True)
class LibrarySet:
    title: str
    file: Path

    def modules(self) -> list[str]:
        """An extra counts too, as in dask[distributed]: ours are named for the library they add."""
        lines = re.findall(r"^([\w-]+)(?:\[(\w+)\])?", self.file.read_text("utf-8"), re.MULTILINE)
        return sorted({IMPORTED_AS.get(name, name) for line in lines for name in line if name})

    def missing(self) -> list[str]:
        """Found without importing any, which would slow QGIS's start."""
        return [module for module in self.modules() if find_spec(module) is None]


MAIN = LibrarySet("The main job", ROOT / "requirements.txt")

# By the name of the parameter that asks for each.
ON_REQUEST = {
    "OPTIONAL": LibrarySet("Training, reports and DXF", ROOT / "requirements-optional.txt"),
    "OPEN3D": LibrarySet("Outliers and sampling (Open3D)", ROOT / "requirements-open3d.txt"),
    "DASK": LibrarySet("Several machines (Dask)", ROOT / "requirements-dask.txt"),
}
