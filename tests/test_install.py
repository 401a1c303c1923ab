"""The zip, the wheel, and installing libraries: real pip, offline, on tiny wheels of our own."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from qgis.core import QgsProcessingException

import bareearth
from bareearth.algorithms.libraries import folders, isolation
from bareearth.algorithms.libraries.installing import install
from bareearth.algorithms.libraries.pip import interpreter
from bareearth.algorithms.libraries.sets import MAIN, ON_REQUEST, LibrarySet
from bareearth.core.errors import BareEarthError, Cancelled
from bareearth.core.progress import Progress, Silent
from bareearth.scripts import package
from running import run

CHECKOUT = Path(__file__).resolve().parents[1]
SETTINGS = r"""
[PythonPlugins]
bareearth=true
[fonts]
downloadMissingFonts=false
[app]
news-feed\items\httpsfeedqgisorg\disabled=true
"""


def tracked(*paths):
    listed = subprocess.check_output(["git", "ls-files", *paths], cwd=CHECKOUT, text=True)
    return {name for name in listed.splitlines() if (CHECKOUT / name).exists()}


def names_in(archive):
    with zipfile.ZipFile(archive) as file:
        return {name.removeprefix("bareearth/") for name in file.namelist()}


def write_wheel(folder, name, version, *requires):
    info = f"{name}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {each}" for each in requires]
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}/__init__.py", "")
        wheel.writestr(f"{info}/METADATA", "\n".join(metadata))
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture(scope="module")
def plugin_zip(tmp_path_factory):
    target = tmp_path_factory.mktemp("dist") / "bareearth.zip"
    package.build(target)
    return target


@pytest.fixture
def wheels(tmp_path):
    """The newest tinytool would need another numpy, and one is on offer."""
    folder = tmp_path / "tiny wheels é"
    folder.mkdir()
    write_wheel(folder, "tinytool", "1", "numpy", "tinyhelper")
    write_wheel(folder, "tinytool", "2", "numpy>=99")
    write_wheel(folder, "tinyhelper", "1")
    write_wheel(folder, "tinyextra", "1", "tinyhelper")
    write_wheel(folder, "numpy", "99")
    return folder


@pytest.fixture
def profile(qgis, tmp_path, monkeypatch):
    folder = tmp_path / "profile"
    folder.mkdir()
    monkeypatch.setattr(folders, "profile", lambda: folder)
    yield folder
    folders.detach()


@pytest.fixture
def asking(tmp_path):
    def sets(text):
        (tmp_path / "wanted.txt").write_text(text)
        return [LibrarySet("Tiny", tmp_path / "wanted.txt")]

    return sets


@pytest.fixture
def bare(plugin_zip, tmp_path):
    """Runs a QGIS program in a fresh profile, with a zip whose main job needs tinytool."""
    default = tmp_path / "settings" / "profiles" / "default"
    shutil.unpack_archive(plugin_zip, default / "python" / "plugins")
    (default / "python" / "plugins" / "bareearth" / "requirements.txt").write_text("tinytool\n")
    (default / "QGIS").mkdir()
    (default / "QGIS" / "QGIS3.ini").write_text(SETTINGS)

    def launch(*command, **variables):
        path = os.environ["PYTHONPATH"].split(os.pathsep)
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(p for p in path if not Path(p, "bareearth").exists()),
            "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path / "settings"),
            "QT_QPA_PLATFORM": "offscreen",
            "PIP_NO_INDEX": "1",
        }
        return subprocess.run(
            command, env=environment | variables, capture_output=True, text=True, timeout=60
        )

    return launch


def test_the_zip_holds_the_whole_plugin_and_nothing_else(plugin_zip):
    left_out = re.compile(
        r"\.|(tests|scripts|benchmarks)/|(api|cli|sinks)\.py|pyproject|requirements-(cli|dev|train)"
    )
    names = names_in(plugin_zip)
    assert {name for name in tracked() if not left_out.match(name)} <= names
    assert not [name for name in names if left_out.match(name) or name.endswith(".pyc")]
    assert plugin_zip.stat().st_size < 25e6


def test_bandit_finds_nothing_in_the_zip(plugin_zip, tmp_path):
    shutil.unpack_archive(plugin_zip, tmp_path)
    command = [sys.executable, "-m", "bandit", "--quiet", "--recursive", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_wheel_holds_the_whole_engine_and_needs_no_qgis(tmp_path):
    source = tmp_path / "source"
    for name in tracked():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, source / name)
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(command, check=True, capture_output=True)
    wheel = tmp_path / f"bareearth-{bareearth.__version__}-py3-none-any.whl"
    names = names_in(wheel)
    assert tracked("core", "resources", "metadata.txt", ":(glob)*.py") <= names
    assert not names & tracked("algorithms", "tests", "scripts", "benchmarks")
    metadata = zipfile.Path(wheel, f"bareearth-{bareearth.__version__}.dist-info/METADATA")
    for pattern in "numba", "rasterio", 'ezdxf.*"optional"', 'open3d.*"open3d"', 'dask.*"dask"':
        assert re.search(f"Requires-Dist: {pattern}", metadata.read_text("utf-8"))


def test_every_set_is_recognised_once_installed_and_brings_no_second_gdal():
    for libraries in MAIN, *ON_REQUEST.values():
        assert libraries.modules()
        assert not libraries.missing()
        assert not {"gdal", "rasterio", "pyogrio"} & set(libraries.modules())


def test_the_plugin_loads_without_any_library():
    blocked = {name for each in (MAIN, *ON_REQUEST.values()) for name in each.modules()}
    script = f"import sys; sys.modules.update(dict.fromkeys({blocked})); import bareearth.plugin"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_libraries_arrive_at_once_and_never_replace_or_shadow_numpy(profile, wheels, asking):
    before = list(sys.path)
    assert install(asking("tinytool"), wheels, Progress()) == {"tinytool": "1", "tinyhelper": "1"}
    assert sys.path == [*before, str(folders.home() / "1")]
    assert Path(find_spec("tinytool").origin).is_relative_to(profile)
    assert not list(folders.home().glob("*/numpy*"))
    assert np.__version__ in folders.home().name

    assert install(asking("tinytool\ntinyextra"), wheels, Progress()) == {"tinyextra": "1"}
    assert install(asking("tinytool\ntinyextra"), wheels, Progress()) == {}
    folders.detach()
    assert sys.path == before


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [("tinytool>=2", "never replaced"), ("tinyhelper\ntinyabsent", "pip failed.*tinyabsent")],
)
def test_a_failed_install_leaves_nothing(profile, wheels, asking, wanted, reason):
    with pytest.raises(BareEarthError, match=reason):
        install(asking(wanted), wheels, Progress())
    assert not list(profile.iterdir())


@pytest.mark.parametrize("moment", ["Processing", "Installing collected"])
def test_a_cancelled_install_leaves_nothing(profile, wheels, asking, moment):
    class Impatient(Silent):
        has_seen = False

        def say(self, message):
            self.has_seen |= message.startswith(moment)

        def is_cancelled(self):
            return self.has_seen

    with pytest.raises(Cancelled):
        install(asking("tinytool"), wheels, Progress(Impatient()))
    assert not list(profile.iterdir())
    assert find_spec("tinytool") is None


def test_libraries_for_another_numpy_stay_unseen(profile):
    (folders.home().with_name(f"{folders.home().name}0") / "1").mkdir(parents=True)
    before = list(sys.path)
    folders.attach()
    assert sys.path == before


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux mixes up the names.")
def test_an_installed_pyproj_is_bound_to_its_own_proj(profile):
    pyproj = folders.home() / "1" / "pyproj"
    pyproj.mkdir(parents=True)
    (pyproj / "_crs.so").touch()
    folders.attach()
    spec = PathFinder.find_spec("pyproj._crs", [str(pyproj)])
    assert isinstance(spec.loader, isolation.OwnNamesFirst)


def test_pip_runs_in_python_where_the_executable_is_qgis(monkeypatch):
    expected = Path(sys.executable).resolve()
    monkeypatch.setattr(sys, "executable", shutil.which("qgis"))
    assert interpreter().resolve() == expected


def test_a_folder_of_wheels_must_be_named_and_filled(profile, tmp_path):
    with pytest.raises(QgsProcessingException, match="no folder to fill"):
        run("installdependencies", DOWNLOAD_ONLY=True)
    with pytest.raises(QgsProcessingException, match="holds no wheels"):
        run("installdependencies", WHEELS=tmp_path)


def test_a_missing_library_names_its_set(qgis, farm_file, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    monkeypatch.delitem(sys.modules, "bareearth.core.preparation.outliers", raising=False)
    monkeypatch.delattr("bareearth.core.preparation.outliers", raising=False)
    with pytest.raises(QgsProcessingException, match=r"open3d.*installdependencies.*OPEN3D=true"):
        run("removeoutliers", INPUT=farm_file, OUTPUT=tmp_path / "out.laz")


def test_the_shell_fills_a_folder_and_installs_from_it(bare, wheels, tmp_path):
    sample = "qgis_process", "run", "bareearth:createsample", "--SIZE=50"
    refused = bare(*sample, f"--OUTPUT={tmp_path / 'sample.laz'}")
    assert re.search("lacks: tinytool.*installdependencies", refused.stdout + refused.stderr)

    installer = "qgis_process", "run", "bareearth:installdependencies", "--json"
    carried = tmp_path / "carried"
    write_wheel(wheels, "numpy", np.__version__)
    bare(*installer, f"--WHEELS={carried}", "--DOWNLOAD_ONLY=true", PIP_FIND_LINKS=wheels.as_uri())
    done = bare(*installer, f"--WHEELS={carried}")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["results"]["INSTALLED"] == "tinyhelper 1, tinytool 1"
    assert json.loads(bare(*installer).stdout)["results"]["INSTALLED"] == ""


def test_the_desktop_offers_asks_installs_and_unloads_cleanly(bare, wheels, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(dedent(IN_THE_DESKTOP))
    command = "qgis", "--nologo", "--noversioncheck", "--code", script
    # QGIS insists on the variable, even off screen.
    done = bare(*command, DISPLAY="", PIP_FIND_LINKS=wheels.as_uri())
    assert done.returncode == 0, done.stderr


IN_THE_DESKTOP = """
    import gc, os, sys, traceback
    from importlib.util import find_spec
    from qgis import utils
    from qgis.core import QgsApplication, QgsProject
    from qgis.PyQt.QtCore import QTimer
    from qgis.PyQt.QtWidgets import QMessageBox, QPushButton

    def notices():
        return [each for each in utils.iface.messageBar().items() if each.title() == "Bare Earth"]

    def unload():
        project = QgsProject.instance()
        connected = project.receivers(project.layerWasAdded)
        assert utils.unloadPlugin("bareearth")
        assert project.receivers(project.layerWasAdded) == connected - 1
        assert not notices()
        assert not [each for each in sys.path if "bareearth-libraries" in each]
        assert not [name for name in sys.modules if name.startswith("bareearth")]
        assert not QgsApplication.processingRegistry().providerById("bareearth")

    def click_and_answer(answer):
        timer, question = QTimer(), QgsApplication.activeModalWidget
        timer.timeout.connect(lambda: question() and question().button(answer).click())
        timer.start(20)
        notices()[0].findChild(QPushButton).click()
        timer.stop()
        gc.collect()
        while QgsApplication.taskManager().countActiveTasks():
            QgsApplication.processEvents()
        QgsApplication.processEvents()

    try:
        assert "tinytool" in notices()[0].text()
        unload()
        assert utils.loadPlugin("bareearth") and utils.startPlugin("bareearth")
        click_and_answer(QMessageBox.StandardButton.No)
        assert len(notices()) == 1 and not find_spec("tinytool")
        click_and_answer(QMessageBox.StandardButton.Yes)
        assert not notices() and find_spec("tinytool")
        unload()
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(1)
    os._exit(0)
"""
