"""Add what QGIS lacks of some sets of libraries, or save their wheels for another machine."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

from ...core.progress import Progress
from . import folders
from .pip import run_pip
from .sets import LibrarySet

# Some Linux packages have versions that pip cannot parse, and one such would spoil every pin.
VALID_VERSION = re.compile(r"\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(\+[a-z\d.]+)?")


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _present() -> dict[str, str]:
    """The version of each library that QGIS would import, which is the first on its path."""
    found = (each.metadata for each in reversed(list(distributions())))
    return {_normalised(each["Name"]): each["Version"] for each in found if "Name" in each}


def _wanted(sets: Sequence[LibrarySet], pins: dict[str, str], scratch: Path) -> list[str]:
    constraints = scratch / "constraints.txt"
    constraints.write_text(
        "".join(f"{name}=={pin}\n" for name, pin in pins.items() if VALID_VERSION.fullmatch(pin))
    )
    return [f"--constraint={constraints}", *(f"--requirement={each.file}" for each in sets)]


@contextmanager
def _scratch() -> Iterator[Path]:
    """In the profile, since only a rename within one disk is all or nothing."""
    with TemporaryDirectory(
        prefix=".bareearth-", dir=folders.profile(), ignore_cleanup_errors=True
    ) as folder:
        yield Path(folder)


def install(sets: Sequence[LibrarySet], wheels: Path | None, progress: Progress) -> dict[str, str]:
    """Returns the version of each library added. With `wheels`, the network is not used."""
    planning, installing = progress.split(1, 1)
    source = ["--no-index", f"--find-links={wheels}"] if wheels else []
    command = ["install", "--no-user", *source]
    present = _present()
    with _scratch() as scratch:
        # With --target, pip overlooks what is installed and would bring a second numpy. So plan
        # without it, and then install that plan alone.
        report, staged = scratch / "plan.json", scratch / "new"
        wanted = _wanted(sets, present, scratch)
        run_pip([*command, "--dry-run", f"--report={report}", *wanted], scratch, planning)
        planned = (each["metadata"] for each in json.loads(report.read_bytes())["install"])
        added = {
            name: each["version"]
            for each in planned
            if (name := _normalised(each["name"])) not in present
        }
        if added:
            plan = [f"{name}=={version}" for name, version in added.items()]
            run_pip([*command, "--no-deps", f"--target={staged}", *plan], scratch, installing)
            folders.move_in(staged)
    return added


def save_wheels(sets: Sequence[LibrarySet], wheels: Path, progress: Progress) -> None:
    """All that the sets need, since the other machine may lack what this one has."""
    pins = {name: pin for name, pin in _present().items() if name in ("numpy", "scipy")}
    wheels.mkdir(parents=True, exist_ok=True)
    with _scratch() as scratch:
        staged = scratch / "new"
        run_pip(["download", f"--dest={staged}", *_wanted(sets, pins, scratch)], scratch, progress)
        for wheel in staged.iterdir():
            shutil.move(wheel, wheels / wheel.name)
