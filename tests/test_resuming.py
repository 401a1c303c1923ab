"""A job that is killed, cancelled or spread over a cluster gives the same outputs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException

import tiling
from bareearth.core.survey import loading
from bareearth.core.survey.journal import FILE, open_journal
from bareearth.core.survey.resources import Resources
from running import Log, features_in, killed_run, polygons, read_raster, run

pytestmark = pytest.mark.usefixtures("qgis")


@pytest.fixture(scope="module")
def site():
    return tiling.site()


@pytest.fixture(scope="module")
def tiles(site, tmp_path_factory):
    return tiling.squares(tmp_path_factory.mktemp("resuming") / "tiles", site)


def job(source, folder, **more):
    return {
        "INPUT": source,
        "SCRATCH": folder / "work",
        "OUTPUT_CLOUD": folder / "out.vpc",
        "OUTPUT_DTM": folder / "dtm.tif",
        "OUTPUT_CONTOURS": folder / "lines.gpkg",
        "OUTPUT_REVIEW": folder / "review.gpkg",
        **more,
    }


def outcome(source, folder, log=None, **more):
    parameters = job(source, folder, **more)
    run("terrainfromcloud", feedback=log, **parameters)
    return (
        [tile.read_bytes() for tile in tiling.tiles_of(parameters["OUTPUT_CLOUD"])],
        read_raster(parameters["OUTPUT_DTM"])[2].tobytes(),
        features_in(parameters["OUTPUT_CONTOURS"]),
        features_in(parameters["OUTPUT_REVIEW"]),
    )


@pytest.fixture(scope="module")
def expected(qgis, tiles, tmp_path_factory):
    return outcome(tiles, tmp_path_factory.mktemp("expected"))


def reused(log):
    return {step: int(share) for step, share in re.findall(r"(.*): reusing (\d+)%", log.text)}


def cancel_at(percent, source, folder, **more):
    log = Log(lambda done: done >= percent and log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("terrainfromcloud", feedback=log, **job(source, folder, **more))
    assert "Run the same job again" in log.text


def test_a_killed_run_goes_on_where_it_stopped(tiles, expected, tmp_path):
    assert killed_run(30, job(tiles, tmp_path)) == -9
    log = Log()
    assert outcome(tiles, tmp_path, log) == expected
    assert reused(log)["Reading"] == 100
    assert 0 < reused(log)["Finding the ground"] < 100
    assert not [*(tmp_path / "work").iterdir(), *tmp_path.glob(".*")]


@pytest.mark.parametrize("percent", [10, 50, 70, 90])
def test_a_cancelled_run_does_too(tiles, expected, tmp_path, percent):
    cancel_at(percent, tiles, tmp_path)
    log = Log()
    assert outcome(tiles, tmp_path, log) == expected
    assert reused(log)["Reading"] > 0


@pytest.mark.parametrize(
    "change", ["tile", "RECLASSIFY", "MODEL", "MARKS", "RESOLUTION", "GROUND_CLASSES"]
)
def test_no_work_is_reused_from_another_job(site, tiles, expected, tmp_path, change):
    source = Path(shutil.copytree(tiles, tmp_path / "tiles"))
    before = {
        "RECLASSIFY": True,
        "MODEL": Path(__file__).parent / "models" / "v1-staged.bem",
        "MARKS": polygons([((440, 510, 540, 610), "not ground")]),
        "RESOLUTION": 2,
        "GROUND_CLASSES": "1, 2",
    }
    if change == "tile":
        tiling.write_part(source / "tile 0.laz", site, slice(5000))
    cancel_at(93, source, tmp_path, **({} if change == "tile" else {change: before[change]}))
    shutil.copy(tiles / "tile 0.laz", source) if change == "tile" else None
    log = Log()
    assert outcome(source, tmp_path, log) == expected
    assert "Making the terrain model" not in reused(log)
    assert ("Finding the ground" in reused(log)) == (change in ("RESOLUTION", "GROUND_CLASSES"))


def test_damaged_tiles_are_named_and_the_rest_is_kept(tiles, expected, tmp_path):
    source = Path(shutil.copytree(tiles, tmp_path / "tiles"))
    for name in ("tile 1.laz", "tile 2.las"):
        os.truncate(source / name, 9000)
    with pytest.raises(QgsProcessingException, match=r"tile 1\.laz.*tile 2\.las"):
        outcome(source, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["tiles", "work"]
    for name in ("tile 1.laz", "tile 2.las"):
        shutil.copy(tiles / name, source)
    log = Log()
    assert outcome(source, tmp_path, log) == expected
    assert reused(log) == {"Reading": 75}  # the ninth tile lies in the lake


def test_lost_working_files_end_in_a_fresh_start(tiles, expected, tmp_path):
    cancel_at(30, tiles, tmp_path)
    os.truncate(next(tmp_path.glob("work/*/1/*.points")), 100)
    with pytest.raises(QgsProcessingException, match="starts afresh"):
        outcome(tiles, tmp_path)
    assert outcome(tiles, tmp_path) == expected


def test_room_is_checked_before_any_work(tiles, tmp_path, monkeypatch):
    monkeypatch.setattr(loading.Keep, "scratch_bytes", lambda *_: 1e18)
    with pytest.raises(QgsProcessingException, match=r"GB of working space.*Make room"):
        outcome(tiles, tmp_path)
    assert not list((tmp_path / "work").iterdir())


def test_jobs_never_share_a_folder_and_old_work_is_removed(tmp_path):
    def abandon():
        with open_journal(tmp_path, "old") as journal:
            journal["task"] = {"value": np.arange(3)}
            with open_journal(tmp_path, "old") as twin:
                assert twin.is_empty()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        abandon()
    (kept,) = tmp_path.iterdir()
    assert kept.stat().st_mode & 0o077 == 0
    os.utime(kept / FILE, (0, 0))
    with open_journal(tmp_path, None):
        assert not kept.exists()


def test_memory_limits_the_threads():
    assert [Resources(threads=64, memory=gb).thread_count() for gb in (1, 2, 4)] == [1, 3, 8]


WITHOUT_QGIS = """
import sys
sys.modules["qgis"] = sys.modules["osgeo"] = None
from distributed.cli.dask_worker import main
main()
"""


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler, and its two worker processes."""
    import distributed

    file = tmp_path / "scheduler.json"
    common = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"]
    scheduler = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", "0", *common]
    scheduler += ["--dashboard-address", "127.0.0.1:0"]
    worker = [sys.executable, "-c", WITHOUT_QGIS, "--no-nanny", "--nthreads", "1", *common]
    processes = [subprocess.Popen(each, cwd=tmp_path) for each in (scheduler, worker, worker)]
    try:
        with distributed.Client(scheduler_file=str(file), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_on_another_python_is_refused(tiles, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("bareearth.core.survey.cluster.PYTHON", "3.1")
    with pytest.raises(QgsProcessingException, match=r"workers with Python 3\.1\."):
        outcome(tiles, tmp_path, SCHEDULER=cluster[0])


def test_a_cluster_gives_the_same_outputs_also_when_it_loses_a_worker(
    tiles, expected, cluster, tmp_path
):
    address, (scheduler, first, _) = cluster
    log = Log()
    assert outcome(tiles, tmp_path / "calm", log, SCHEDULER=address) == expected
    assert "The cluster has 2 workers" in log.text

    log = Log(lambda done: done > 22 and first.kill())
    assert outcome(tiles, tmp_path / "rough", log, SCHEDULER=address) == expected
    assert first.wait() == -9

    log = Log(lambda done: done > 22 and scheduler.kill())
    with pytest.raises(QgsProcessingException, match="cluster"):
        outcome(tiles, tmp_path / "lost", log, SCHEDULER=address)
    log = Log()
    assert outcome(tiles, tmp_path / "lost", log) == expected
    assert reused(log)["Reading"] == 100
