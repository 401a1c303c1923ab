"""A survey in many tiles, or in no order, gives the answer of one small file."""

import json
import tracemalloc
from functools import partial

import laspy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import (
    QgsPointCloudLayer,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)

import tiling
from bareearth.core.cloud import reading
from bareearth.core.cloud.reading import CloudFile
from bareearth.core.progress import Progress
from bareearth.core.survey import loading, shuffle
from bareearth.core.survey.file_order import FileOrder
from bareearth.core.survey.loading import load_survey
from bareearth.core.survey.resources import Resources
from bareearth.core.survey.survey import Keep
from bareearth.core.survey.workspace import open_workspace
from bareearth.core.terrain.ground_index import index_ground
from running import Log, features_in, read_raster, run
from support import ORIGIN, SHARED, assert_only_classes_differ, write_las

pytestmark = pytest.mark.usefixtures("qgis")


@pytest.fixture(scope="module")
def site():
    return tiling.site()


def terrain_of(source, folder, ending=".vpc", **more):
    paths = [folder / name for name in (f"out{ending}", "dtm.tif", "lines.gpkg")]
    names = "OUTPUT_CLOUD", "OUTPUT_DTM", "OUTPUT_CONTOURS"
    run("terrainfromcloud", INPUT=source, **dict(zip(names, paths, strict=True)), **more)
    return tiling.classes_by_number(paths[0]), read_raster(paths[1])[2], len(features_in(paths[2]))


@pytest.fixture(scope="module")
def whole(qgis, site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return terrain_of(tiling.write_part(folder / "site.laz", site, slice(None)), folder, ".laz")


@pytest.fixture(scope="module")
def tiles(site, tmp_path_factory):
    return tiling.squares(tmp_path_factory.mktemp("squares") / "tiles", site)


def shuffled(folder, site):
    order = np.random.default_rng(1).permutation(len(site[0]))
    return tiling.write_part(folder / "shuffled.laz", site, order)


def overlapping(folder, site):
    return tiling.squares(folder, site, overlap=25)


@pytest.mark.parametrize("cut", [tiling.squares, overlapping, tiling.strips, shuffled])
def test_any_cut_gives_the_answer_of_the_whole(site, whole, cut, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_POINTS", 30_000)
    monkeypatch.setattr(shuffle, "GROUP_POINTS", 40_000)
    (numbers, classes), heights, lines = terrain_of(cut(tmp_path / "in", site), tmp_path)
    assert len(set(numbers)) == len(site[0])
    np.testing.assert_array_equal(classes, whole[0][1][numbers])
    np.testing.assert_allclose(heights, whole[1], atol=1e-4, rtol=0)
    assert lines == whole[2] > 20
    assert np.isfinite(heights[len(heights) // 2, 20:-20]).all()  # across the lake


@pytest.mark.parametrize("parts", [0, 100])
def test_points_that_two_tiles_hold_count_once(site, parts, tmp_path, monkeypatch):
    monkeypatch.setattr(shuffle, "PARTS_PER_TILE", parts)
    monkeypatch.setattr(shuffle, "GROUP_POINTS", 40_000)
    found = []
    for number, source in enumerate((shuffled(tmp_path, site), overlapping(tmp_path / "in", site))):
        paths = tmp_path / f"{number}.vpc", tmp_path / f"{number}.tif"
        outputs = {"OUTPUT_CLOUD": paths[0], "OUTPUT_DENSITY": paths[1]}
        density = run("terrainfromcloud", INPUT=source, CONFIDENCE=True, **outputs)["DENSITY"]
        confidence = np.zeros(len(site[0]))
        for cloud in map(laspy.read, tiling.tiles_of(paths[0])):
            confidence[cloud.gps_time.astype(int)] = cloud["Confidence"]
        found.append((density, confidence, read_raster(paths[1])[2]))
    np.testing.assert_equal(*found)


@given(st.integers(0, 999), st.integers(1, 400), st.sampled_from([3, 50, 1000]))
def test_values_find_their_way_back_to_the_file(tmp_path_factory, seed, count, size):
    rng = np.random.default_rng(seed)
    xyz, withheld = rng.uniform(-300, 300, (count, 3)).round(), rng.random(count) < 0.2
    withheld[0] = False
    path = write_las(tmp_path_factory.mktemp("back") / "a.las", xyz, withheld=withheld)
    with pytest.MonkeyPatch.context() as patch, open_workspace() as work:
        patch.setattr(reading, "CHUNK_POINTS", int(rng.choice([20, 1000])))
        patch.setattr(loading, "SPAN_POINTS", 70)
        patch.setattr(loading, "LONGEST_RUN", 9)
        patch.setattr(shuffle, "GROUP_POINTS", size)
        patch.setattr(shuffle, "PARTS_PER_TILE", 100 * (seed % 2))
        survey = load_survey(cloud := CloudFile(path), work, Progress(), Keep(records=True))
        eastings = survey.new_values("eastings", np.float64)
        for (column, row), runs in survey.runs.items():
            for each in runs:
                points = survey.read(each)
                assert (points["x"] // 128 == column).all()
                assert (points["y"] // 128 == row).all()
                eastings.write(each, points["x"])
        chunks = FileOrder(survey, [eastings], work, Progress()).chunks(cloud, Progress())
        found = np.concatenate([values for _, values in chunks])
    np.testing.assert_array_equal(found, (xyz[:, 0] + ORIGIN[0]) * ~withheld)


def test_tiles_keep_their_names_and_points_under_a_list_that_qgis_opens(site, tiles, tmp_path):
    log, output = Log(), tmp_path / "classified.vpc"
    run(
        "classifyground", feedback=log, INPUT=tiles / "tile 0.laz", WHOLE_FOLDER=True, OUTPUT=output
    )
    for tile in tiles.iterdir():
        assert_only_classes_differ(tile, tmp_path / "classified" / tile.name)
    assert not laspy.read(tmp_path / "classified" / "tile 2.las").header.are_points_compressed
    layer = QgsPointCloudLayer(str(output), "tiles", "vpc")
    assert (layer.pointCount(), layer.crs().authid()) == (len(site[0]), "EPSG:32632")
    assert layer.extent().width() == pytest.approx(tiling.SIZE, abs=3)
    assert "Writing: 9 of 9 tiles done. About" in log.text
    assert sorted(path.name for path in tmp_path.iterdir()) == ["classified", "classified.vpc"]


def test_a_temporary_output_of_tiles_is_a_list_that_chains(tiles, tmp_path):
    context = QgsProcessingContext()
    temporary = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
    output = run("classifyground", context, INPUT=tiles, OUTPUT=temporary)["OUTPUT"]
    assert output.endswith(".vpc")
    assert list(context.layersToLoadOnCompletion()) == [output]
    layer = QgsPointCloudLayer(output, "tiles", "vpc")
    run("createdtm", INPUT=layer, OUTPUT=tmp_path / "dtm.tif")
    found = run(
        "compareterrain", INPUT=tmp_path / "dtm.tif", REFERENCE=output, OUTPUT="TEMPORARY_OUTPUT"
    )
    assert found["RMSE"] < 1e-3
    assert (
        run("assessclassification", INPUT=output, REFERENCE=layer, OUTPUT="TEMPORARY_OUTPUT")[
            "TOTAL_ERROR"
        ]
        == 0
    )
    run("trainmodel", INPUT=output, FOLDS=2, OUTPUT=tmp_path / "model.bem")
    assert (tmp_path / "model.bem").stat().st_size > 100_000


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("computefeatures", {}),
        ("clusterpoints", {}),
        ("thincloud", {}),
        ("removeoutliers", {}),
        ("splitcloud", {"METHOD": 4, "OUTPUT_TEST": "TEMPORARY_OUTPUT"}),
    ],
)
def test_the_other_algorithms_treat_tiles_as_one_cloud(site, tiles, tmp_path, name, settings):
    tables, whole = [], tiling.write_part(tmp_path / "site.laz", site, slice(None))
    for source, output in ((whole, tmp_path / "one.laz"), (tiles, tmp_path / "many.vpc")):
        run(name, INPUT=source, OUTPUT=output, **settings)
        clouds = [laspy.read(tile) for tile in tiling.tiles_of(output)]
        added = [n for n in clouds[0].point_format.extra_dimension_names if n != "ExtraBytes"]
        table = np.vstack(
            [np.column_stack([each[n] for n in ("gps_time", *added)]) for each in clouds]
        )
        tables.append(table[np.argsort(table[:, 0])])
    np.testing.assert_allclose(*tables, atol=1e-3)


def test_a_folder_is_read_without_its_indexes_and_with_its_empty_tiles(farm, tmp_path):
    (folder := tmp_path / "in").mkdir()
    write_las(folder / "a.LAZ", farm.xyz)
    write_las(folder / "a.copc.laz", farm.xyz)
    write_las(folder / "empty.laz", farm.xyz[:0])
    (folder / "._a.laz").write_text("a resource fork")
    found = run("classifyground", INPUT=folder, OUTPUT=tmp_path / "out.vpc")
    assert found["POINTS"] == len(farm.xyz)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.LAZ", "empty.laz"]


def test_tiles_of_one_name_stay_apart(site, tmp_path):
    is_west = site[0][:, 0] < 200
    tiling.write_part(tmp_path / "west" / "a.laz", site, is_west)
    east = tiling.write_part(tmp_path / "east" / "a.laz", site, ~is_west)
    source = tiling.write_list(tmp_path / "in.vpc", ["west\\a.laz", east.as_uri(), "./west/a.laz"])
    run("classifyground", INPUT=source, OUTPUT=tmp_path / "out.vpc")
    assert sorted(tiling.classes_by_number(tmp_path / "out.vpc")[0]) == list(range(len(is_west)))


@pytest.mark.parametrize(
    ("first", "second"), [("EPSG:32632", "EPSG:25832"), ("EPSG:25832+7837", "EPSG:25832+5783")]
)
def test_mixed_systems_are_refused_by_name(farm, tmp_path, first, second):
    write_las(tmp_path / "a.laz", farm.xyz, crs=first)
    write_las(tmp_path / "b.laz", farm.xyz, crs=second)
    with pytest.raises(
        QgsProcessingException, match=r"different coord(?=.*a\.laz)(?=.*b\.laz).*UTM"
    ):
        run("createdtm", INPUT=tmp_path, OUTPUT="TEMPORARY_OUTPUT")


@pytest.mark.parametrize(
    ("output", "message"),
    [("in.vpc", "would replace"), ("other.vpc", "would replace"), ("one.laz", "ends in .vpc")],
)
def test_outputs_that_would_lose_something_are_refused(farm, tmp_path, output, message):
    for folder in ("in", "other"):
        (tmp_path / folder).mkdir()
        write_las(tmp_path / folder / "a.laz", farm.xyz)
    with pytest.raises(QgsProcessingException, match=message):
        run("classifyground", INPUT=tmp_path / "in", OUTPUT=tmp_path / output)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a virtual point cloud"),
        ('{"features": [{}]}', "does not list its tiles"),
        ('{"features": []}', "no LAS or LAZ tile"),
        (json.dumps({"features": [{"assets": {"a": {"href": "s3://b/c.laz"}}}]}), "not on a disk"),
        (json.dumps({"features": [{"assets": {"a": {"href": "gone.laz"}}}]}), "gone.laz does not"),
    ],
)
def test_a_bad_list_is_explained(tmp_path, content, message):
    (tmp_path / "bad.vpc").write_text(content)
    with pytest.raises(QgsProcessingException, match=message):
        run("createdtm", INPUT=tmp_path / "bad.vpc", OUTPUT="TEMPORARY_OUTPUT")


def test_indexing_the_ground_holds_only_a_few_tiles(tmp_path):
    xyz = np.random.default_rng(0).uniform(0, [2000, 2000, 1], (400_000, 3))
    cloud = CloudFile(write_las(tmp_path / "wide.las", xyz, classification=2))
    with open_workspace(Resources(threads=1)) as work:
        survey = load_survey(cloud, work, Progress())
        index = partial(index_ground, survey, survey.classes, work.executor, Progress())
        index()  # compiles
        tracemalloc.start()
        count, (_, peak) = index().count, tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert count == len(xyz)
    assert peak < xyz.nbytes / 5


def test_empty_space_takes_no_room(farm, tmp_path):
    (folder := tmp_path / "in").mkdir()
    write_las(folder / "here.laz", farm.xyz)
    write_las(folder / "there.laz", farm.xyz, origin=ORIGIN + np.array([90_000, 90_000, 0]))
    outputs = {"OUTPUT_DTM": tmp_path / "dtm.tif", "OUTPUT_CONTOURS": tmp_path / "lines.gpkg"}
    run("terrainfromcloud", INPUT=folder, RESOLUTION=1, OUTPUT_REVIEW="memory:", **outputs)
    assert outputs["OUTPUT_DTM"].stat().st_size < 3e6  # of eight billion cells
    lengths = [each["shape"].length for each in features_in(outputs["OUTPUT_CONTOURS"])]
    assert 0 < max(lengths) < 2000


@pytest.mark.skipif(not SHARED.exists(), reason="needs the reference data")
def test_a_list_that_pdal_made(tmp_path):
    log, source = Log(), SHARED / "formats" / "stac" / "wrench.vpc"
    found = run("classifyground", feedback=log, INPUT=source, OUTPUT=tmp_path / "out.vpc")
    assert found["POINTS"] == 111_065
    assert "simple.laz states no coordinate system" in log.text
