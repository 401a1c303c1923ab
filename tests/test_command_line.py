"""The command and the Python API, which need no QGIS."""

import os
import pty
import signal
import subprocess
import sys
import termios

import numpy as np
import pytest
from osgeo import gdal

import tiling
from bareearth import api
from running import features_in, read_raster, run
from support import ORIGIN, classes_in, write_las

COMMAND = [
    sys.executable,
    "-c",
    "import sys; sys.modules['qgis'] = sys.modules['osgeo'] = None;"
    "from bareearth.cli import main; sys.exit(main())",
]


def bareearth(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)


def test_terrain_equals_that_of_the_plugin(qgis, tmp_path):
    source, names = tmp_path / "my site.v2.laz", ("classified.laz", "dtm.tif", "contours.gpkg")
    assert bareearth("sample", source).returncode == 0
    done = bareearth("terrain", source, tmp_path / "new")
    assert (done.returncode, done.stdout) == (0, "")
    assert "Cell size: 0.5 m" in done.stderr
    cloud, dtm, lines = (tmp_path / "new" / f"my site.v2_{name}" for name in names)
    theirs = [tmp_path / name for name in names]
    run(
        "terrainfromcloud",
        INPUT=source,
        OUTPUT_CLOUD=theirs[0],
        OUTPUT_DTM=theirs[1],
        OUTPUT_CONTOURS=theirs[2],
    )
    assert cloud.read_bytes() == theirs[0].read_bytes()
    np.testing.assert_array_equal(read_raster(dtm), read_raster(theirs[1]))
    assert features_in(lines) == features_in(theirs[2])
    ours, plugins = (
        gdal.Info(str(each), format="json", extraMDDomains=["BAREEARTH"])
        for each in (dtm, theirs[1])
    )
    for part in ("metadata", "coordinateSystem", "bands"):
        assert ours[part] == plugins[part]


def test_level_ground_with_no_system_has_no_contours(tmp_path):
    x, y = np.mgrid[:60, :60].reshape(2, -1)
    source = write_las(tmp_path / "flat.las", np.column_stack([x, y, 0.1 + 0 * x]), crs=None)
    done = bareearth("terrain", source, tmp_path, "--quiet", "--interval", 1)
    assert (done.returncode, done.stderr) == (0, "")
    assert features_in(tmp_path / "flat_contours.gpkg") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["classify", "gone.laz", "out.laz"], "gone.laz does not exist"),
        (["classify", "{farm}", "{farm}"], "would be lost"),
        (["classify", "{farm}", "out.laz", "--crs", "EPSG:0"], "no known coordinate system"),
        (["terrain", "{farm}", "out", "--resolution", "-1"], "The resolution is -1"),
        (["terrain", "{farm}", "out", "--threads", "0"], "give 1 or more"),
    ],
)
def test_a_mistake_is_one_clear_message(farm_file, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    done = bareearth(*(each.format(farm=farm_file) for each in arguments))
    assert done.returncode
    assert message in done.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_a_terminal_gets_a_bar_and_ctrl_c_stops_the_job(tmp_path):
    tiles = tiling.squares(tmp_path / "tiles", tiling.site())
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    process = subprocess.Popen([*COMMAND, "classify", tiles, tmp_path / "out.vpc"], stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"Finding the ground" not in shown:
        shown += os.read(ours, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert b"%|" in shown
    assert [path.name for path in tmp_path.iterdir()] == ["tiles"]
    assert "Reading: reusing 100%" in bareearth("classify", tiles, tmp_path / "out.vpc").stderr


def test_arrays_give_what_files_give(farm, farm_file, tmp_path):
    xyz = np.round(farm.xyz, 3) + ORIGIN
    classes = api.classify_points(xyz)
    summary = api.classify(farm_file, tmp_path / "out.laz")
    np.testing.assert_array_equal(classes, classes_in(tmp_path / "out.laz"))
    assert summary.counts.ground == (classes == 2).sum()

    terrain = api.terrain_from_points(xyz[classes == 2], 2.0)
    west, step, _, north, _, _ = terrain.transform
    row, column = np.indices(terrain.heights.shape) + 0.5
    truth = farm.terrain(west + column * step - ORIGIN[0], north - row * step - ORIGIN[1])
    assert np.nanmean(np.abs(terrain.heights - ORIGIN[2] - truth)) < 0.05


@pytest.mark.parametrize(
    ("xyz", "more", "message"),
    [
        (np.zeros((3, 200)), {}, "a row for each point"),
        ([[0, 0, 0], [1, np.nan, 1]], {}, "Row 1 of xyz"),
        (np.eye(3), {"returns": [[1, 1]]}, "returns is"),
    ],
)
def test_unusable_arrays_are_explained(xyz, more, message):
    with pytest.raises(api.BareEarthError, match=message):
        api.classify_points(xyz, **more)
