"""Where installed libraries lie in the user's profile, and how Python comes to see them.

Each installation adds a numbered folder and changes no earlier one. So it arrives whole, in one
rename, and never touches a file that a running QGIS has open.
"""

import importlib
import sys
import sysconfig
from pathlib import Path

from qgis.core import QgsApplication

from . import isolation


def profile() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath())


def _root() -> Path:
    return profile() / "bareearth-libraries"


def _is_ours(entry: str) -> bool:
    return entry.startswith(str(_root()))


def _numpy_version() -> str:
    """From a folder's name, because importing numpy or importlib.metadata slows QGIS's start."""
    entries = (Path(entry) for entry in sys.path if not _is_ours(entry))
    records = (record for entry in entries for record in entry.glob("numpy-[0-9]*-info"))
    return next((record.stem.split("-")[1] for record in records), "none")


def home() -> Path:
    """Versions of QGIS share a profile, but libraries suit only one Python and one numpy."""
    python = f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"
    return _root() / f"{python}-numpy-{_numpy_version()}"


def _numbered() -> list[Path]:
    found = (each for each in home().glob("*") if each.name.isdecimal())
    return sorted(found, key=lambda each: int(each.name))


def attach() -> None:
    """At the end of the path, so that nothing of QGIS's own is shadowed."""
    for folder in _numbered():
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
            for package in (str(folder / name) for name in isolation.PACKAGES):
                sys.path_importer_cache[package] = isolation.finder(package)


def detach() -> None:
    sys.path[:] = [entry for entry in sys.path if not _is_ours(entry)]
    for entry in list(filter(_is_ours, sys.path_importer_cache)):
        del sys.path_importer_cache[entry]


def move_in(staged: Path) -> None:
    last = max((int(each.name) for each in _numbered()), default=0)
    home().mkdir(parents=True, exist_ok=True)
    staged.rename(home() / str(last + 1))
    attach()
    importlib.invalidate_caches()
