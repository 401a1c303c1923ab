"""Confidence, the expected error, the review layer, and marks that are obeyed."""

import laspy
import numpy as np
import pytest
import shapely
from qgis.core import QgsProcessingException, QgsVectorLayer

from bareearth.algorithms import styles
from running import cloud_layer, features_in, polygons, read_raster, run
from scenes import is_platform, village, within
from support import ORIGIN, classes_in, write_las

pytestmark = pytest.mark.usefixtures("qgis")


@pytest.fixture(scope="module")
def made(qgis, tmp_path_factory):
    """The sample village, which has places that any model gets wrong."""
    folder = tmp_path_factory.mktemp("review")
    raw, true = folder / "raw.laz", folder / "true.laz"
    run("createsample", DENSITY=0.7, SIZE=400, OUTPUT=raw, OUTPUT_REFERENCE=true)
    names = {"CLOUD": "points.laz", "DTM": "dtm.tif", "ERROR": "error.tif", "REVIEW": "review.gpkg"}
    outputs = {f"OUTPUT_{key}": folder / name for key, name in names.items()}
    results = run("terrainfromcloud", INPUT=raw, CONFIDENCE=True, **outputs)
    perfect = run("createdtm", INPUT=true, MATCH=results["OUTPUT_DTM"], OUTPUT=folder / "true.tif")
    off = np.abs(read_raster(results["OUTPUT_DTM"])[2] - read_raster(perfect["OUTPUT"])[2])
    return results | {"raw": raw, "true": true, "off": off}


def test_wrong_points_have_less_confidence(made):
    points, true = laspy.read(made["OUTPUT_CLOUD"]), classes_in(made["true"])
    is_wrong = ((points.classification == 2) != (true == 2)) & (true != 9)
    assert (
        points["Confidence"][is_wrong].mean() < 0.85 < 0.95 < points["Confidence"][~is_wrong].mean()
    )
    assert cloud_layer(made["OUTPUT_CLOUD"]).isValid()


def test_most_cells_lie_within_twice_their_expected_error(made):
    expected, known = read_raster(made["OUTPUT_ERROR"])[2], np.isfinite(made["off"])
    assert 0.88 < (made["off"] <= 2 * expected)[known].mean() < 0.995
    assert np.median(expected[known]) < 0.1


def test_the_review_is_short_and_holds_much_of_what_is_wrong(made):
    places, (x, y, _) = features_in(made["OUTPUT_REVIEW"]), read_raster(made["OUTPUT_DTM"])
    assert [place["RANK"] for place in places] == list(range(1, made["PLACES_TO_REVIEW"] + 1))
    assert all(place["REASON"] and place["shape"].is_valid for place in places)
    outline = shapely.union_all([place["shape"] for place in places])
    is_listed = shapely.contains_xy(outline, x + ORIGIN[0], y + ORIGIN[1])
    assert is_listed.mean() <= 0.05
    assert is_listed[made["off"] > 0.5].mean() > 0.4


def test_the_review_layer_has_a_drop_down_whose_marks_are_obeyed(made, tmp_path):
    layer = QgsVectorLayer(made["OUTPUT_REVIEW"])
    with pytest.raises(QgsProcessingException, match="no polygons with a value in ground"):
        run("classifyground", INPUT=made["raw"], MARKS=layer, OUTPUT=tmp_path / "out.laz")
    styles.REVIEW.apply(layer)
    column = layer.fields().lookupField("ground")
    choices = layer.editorWidgetSetup(column).config()["map"]
    layer.dataProvider().changeAttributeValues({1: {column: choices[-1]["Not ground"]}})
    run("classifyground", INPUT=made["raw"], MARKS=layer, OUTPUT=tmp_path / "out.laz")
    points = laspy.read(tmp_path / "out.laz")
    inside = shapely.contains_xy(features_in(made["OUTPUT_REVIEW"])[0]["shape"], *points.xyz.T[:2])
    assert inside.any()
    assert 2 not in np.asarray(points.classification)[inside]


def test_a_ground_mark_takes_the_lowest_surface_there_and_nowhere_else(tmp_path):
    scene = village()
    crown = np.random.default_rng(0).uniform([22, 22, 8], [28, 28, 14], (80, 3))
    source = write_las(tmp_path / "raw.laz", np.vstack([scene.xyz, crown]))
    marks = polygons([((15, 15, 35, 35), "ground")])
    run("classifyground", INPUT=source, MARKS=marks, OUTPUT=tmp_path / "out.laz")
    found, (x, y, _) = classes_in(tmp_path / "out.laz") == 2, scene.xyz.T
    marked = within(x, y, 25, 25, 20, 20)
    assert not found[-80:].any()
    assert found[:-80][marked].mean() > 0.97
    assert found[:-80][~marked & is_platform(x, y)].mean() < 0.05
