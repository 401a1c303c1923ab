#!/usr/bin/env python3
"""Try, test and develop Bare Earth in real QGIS, installed on first use outside the checkout.

  dev.py demo [FILE]   make terrain from a synthetic survey, or from your own cloud
  dev.py test [ARG...] run the tests; arguments go to pytest
  dev.py package       build dist/bareearth.zip, which QGIS installs
  dev.py run CMD...    run a command where qgis_process has the plugin and python has QGIS

BAREEARTH_CACHE moves the installation (default: ~/.cache/bareearth).
BAREEARTH_QGIS picks another QGIS version (default: 3.44).
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from typing import NoReturn

CHECKOUT = Path(__file__).resolve().parent.parent
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("BAREEARTH_CACHE") or USER_CACHE / "bareearth").resolve()
QGIS_VERSION = os.environ.get("BAREEARTH_QGIS", "3.44")
PREFIX = CACHE / f"qgis-{QGIS_VERSION}"

# Libraries that share numpy or PROJ with QGIS come from its own solver, so pip leaves them alone.
CONDA_SPECS = [
    f"qgis={QGIS_VERSION}",
    "python>=3.11,<3.13",
    "sqlite>=3.45",  # unbounded, the solver may pick one that overwrites GDAL's newer libsqlite
    "pip",
    "numba",
    "scipy",
    "pyproj",
    "matplotlib-base",
    "scikit-learn",
    "shapely",
    "rasterio",
    "pyogrio",
    *(["libusb"] if sys.platform == "linux" else []),  # Open3D does not load without it
]

# Conda packages set their variables (PROJ's data, QGIS's Python path) in activation scripts.
ACTIVATE_AND_RUN = """
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script" >/dev/null; done
export PROJ_NETWORK=OFF  # conda's PROJ would fetch grids from the internet
exec "$@"
"""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def set_up(*command: str | Path) -> None:
    """Run one step of the installation, keeping its chatter off standard output."""
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        sys.exit("dev.py: setting up failed (see above). Check the network and run it again.")


def install_qgis() -> None:
    print(f"Installing QGIS {QGIS_VERSION} in {PREFIX}. This happens once.", file=sys.stderr)
    shutil.rmtree(PREFIX, ignore_errors=True)
    installer = CACHE / "installer"
    venv.create(installer, with_pip=True, clear=True)
    python = installer / "bin" / "python"
    set_up(python, "-m", "pip", "install", "--quiet", "py-rattler")
    script = CHECKOUT / "scripts" / "install_qgis.py"
    set_up(python, script, PREFIX, CACHE / "downloads", *CONDA_SPECS)


def install_libraries() -> None:
    print("Installing the Python libraries.", file=sys.stderr)
    pip = [str(PREFIX / "bin" / "python"), "-s", "-m", "pip", "install", "--quiet"]
    set_up(*pip, "--root-user-action=ignore", "-r", CHECKOUT / "requirements-dev.txt")


def ensure_installed() -> None:
    """Do each step that has not finished with today's list of packages."""
    requirements = [path.read_text() for path in sorted(CHECKOUT.glob("requirements*.txt"))]
    for step, wanted in ((install_qgis, CONDA_SPECS), (install_libraries, requirements)):
        stamp = PREFIX / f".done-{digest(repr(wanted))}"
        if not stamp.exists():
            step()
            stamp.touch()


def ensure_profile() -> Path:
    """QGIS settings of this checkout's own, with the plugin linked in and enabled."""
    settings = CACHE / "settings" / digest(f"{CHECKOUT} {QGIS_VERSION}")
    plugins = plugin_folder(settings)
    if not (plugins / "bareearth").is_symlink():
        ini = plugins.parent.parent / "QGIS" / "QGIS3.ini"
        for folder in (plugins, ini.parent):
            folder.mkdir(parents=True, exist_ok=True)
        ini.write_text("[PythonPlugins]\nprocessing=true\nbareearth=true\n")
        (plugins / "bareearth").symlink_to(CHECKOUT, target_is_directory=True)
    return settings


def plugin_folder(settings: Path) -> Path:
    return settings / "profiles" / "default" / "python" / "plugins"


def run(command: list[str]) -> NoReturn:
    """Become the command, so that its exit status and signals are the caller's."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        ensure_installed()
        settings = ensure_profile()
    runtime = settings / "runtime"
    runtime.mkdir(mode=0o700, exist_ok=True)
    environment = {
        "XDG_RUNTIME_DIR": str(runtime),  # Qt warns at every start without one
        **os.environ,
        "CONDA_PREFIX": str(PREFIX),
        "PATH": os.pathsep.join([str(PREFIX / "bin"), os.environ.get("PATH", os.defpath)]),
        "PYTHONPATH": str(plugin_folder(settings)),
        "PYTHONNOUSERSITE": "1",
        "PYTHONDONTWRITEBYTECODE": "",  # containers often set it, which slows every start
        "QGIS_CUSTOM_CONFIG_PATH": str(settings),
    }
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & environment.keys():
        environment.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.execvpe("bash", ["bash", "-c", ACTIVATE_AND_RUN, "dev.py", *command], environment)


def main(arguments: list[str]) -> None:
    name, *rest = arguments or [""]
    if name == "demo":
        run(["python", "-m", "bareearth.scripts.demo", *rest])
    elif name == "test":
        os.chdir(CHECKOUT)
        run(["python", "-m", "pytest", *rest])
    elif name == "package" and not rest:
        os.execv(sys.executable, [sys.executable, str(CHECKOUT / "scripts" / "package.py")])
    elif name == "run" and rest:
        run(rest)
    elif name in ("-h", "--help"):
        print(__doc__)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
