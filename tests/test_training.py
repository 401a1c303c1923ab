"""Train model and Compare models, in QGIS."""

import csv
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsVectorLayer,
)

import scenes
from bareearth.core.errors import BareEarthError
from bareearth.core.ground.mark_words import read_mark
from bareearth.core.learning.choices import FeatureSet, Learner
from bareearth.core.learning.model_file import load_model
from running import polygons, run
from support import classes_in, classify, write_las

pytestmark = pytest.mark.usefixtures("qgis")
PAPER = list(FeatureSet).index(FeatureSet.PAPER)
STORED = Path(__file__).parent / "models"


def write_scene(path, scene, is_ground=None):
    """Green ground, and red everything else."""
    is_ground = scene.is_ground if is_ground is None else is_ground
    noise = np.random.default_rng(0).integers(0, 150, (2, len(scene.xyz)))
    colour = {"red": noise[0] + 100 * ~scene.is_ground, "green": noise[1] + 100 * scene.is_ground}
    return write_las(path, scene.xyz, point_format=7, classification=1 + is_ground, **colour)


@pytest.fixture(scope="module")
def village(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("village") / "village.laz", scenes.village())


def train(source, folder, **settings):
    return run("trainmodel", INPUT=source, OUTPUT=folder / "model.bem", **settings)


def ground_by(model, source):
    return classes_in(classify(source, model=Path(model))) == 2


def test_it_learns_a_convention_and_carries_it_elsewhere(tmp_path):
    """This producer counts flat platforms as ground, which the shipped model takes for roofs."""

    def site(seed):
        scene = scenes.village(seed)
        is_ground = scene.is_ground | scenes.is_platform(*scene.xyz.T[:2])
        return write_scene(tmp_path / f"site{seed}.laz", scene, is_ground), is_ground

    (taught, _), (other, truth) = site(0), site(1)
    made = train(taught, tmp_path, OUTPUT_REPORT=tmp_path / "report.html")
    assert made["IS_BETTER"]
    assert made["ERROR_AFTER"] < 1 < 4 < made["ERROR_BEFORE"]
    assert (ground_by(made["OUTPUT"], other) != truth).mean() < 0.01
    assert (tmp_path / "report.html").read_text().count("data:image/png") == 2
    assert load_model(Path(made["OUTPUT"])).notes["lessons"][0]["trained_on"] == "site0.laz"


def test_a_mark_overrules_a_whole_surface_and_the_rest_is_not_forgotten(farm, farm_file, tmp_path):
    scene = scenes.village()
    source = write_las(tmp_path / "raw.laz", scene.xyz)
    x, y, _ = scene.xyz.T
    marked = scenes.within(x, y, 25, 25, 20, 20) & scenes.is_platform(x, y)
    marks = polygons([((15, 15, 35, 35), "Ground"), ((60, 60, 90, 90), None)])
    model = train(source, tmp_path, MARKS=marks)["OUTPUT"]

    found = ground_by(model, source)
    assert (classes_in(classify(source))[marked] == 2).mean() < 0.1
    assert found[marked].mean() > 0.95
    assert (found == scene.is_ground)[~scenes.is_platform(x, y)].mean() > 0.99
    assert (ground_by(model, farm_file) == farm.is_ground).mean() > 0.995


def test_marks_in_degrees_reject_ground_and_a_second_lesson_keeps_the_first(tmp_path):
    scene = scenes.dike(density=1)
    source = write_las(tmp_path / "raw.laz", scene.xyz)
    x, y, _ = scene.xyz.T
    marks = polygons([((70, 73, 90, 79), 0)], field="GROUND:integer")
    degrees = QgsVectorLayer("Polygon?crs=EPSG:4326&field=GROUND:integer", "marks", "memory")
    crs = QgsCoordinateReferenceSystem("EPSG:4326")
    for feature in marks.getFeatures():
        outline = feature.geometry()
        outline.transform(QgsCoordinateTransform(marks.crs(), crs, QgsProject()))
        feature.setGeometry(outline)
        degrees.dataProvider().addFeature(feature)
    first = Path(train(source, tmp_path, MARKS=degrees)["OUTPUT"]).rename(tmp_path / "first.bem")
    more = polygons([((10, 120, 40, 150), "yes")])
    second = train(source, tmp_path, MARKS=more, MODEL=first)["OUTPUT"]
    for model in (first, second):
        found = ground_by(model, source)
        assert found[scenes.within(x, y, 80, 76, 20, 6)].mean() < 0.1
        assert found[np.abs(y - 60 - 0.2 * x) > 15].mean() > 0.99


def test_it_says_so_when_it_is_no_better(tmp_path):
    own = classify(write_las(tmp_path / "farm.laz", scenes.farm(80, 80).xyz))
    feedback = QgsProcessingFeedback()
    assert not train(own, tmp_path, feedback=feedback)["IS_BETTER"]
    assert "no better than the starting model" in feedback.textLog()


@pytest.mark.parametrize(
    "settings", [{}, {"FEATURES": PAPER, "LEARNER": 3, "SELECTION": [0, 1, 2]}]
)
def test_the_same_seed_gives_the_same_model(village, tmp_path, settings):
    models = [
        Path(train(village, tmp_path, FOLDS=2, SEED=seed, **settings)["OUTPUT"]).read_bytes()
        for seed in (1, 1, 2)
    ]
    assert models[0] == models[1] != models[2]


@pytest.mark.parametrize("features", FeatureSet)
def test_labels_stay_in_step_with_rows_in_any_order(tmp_path, features):
    scene = scenes.village()
    order = np.random.default_rng(0).permutation(len(scene.xyz))
    shuffled = scenes.Scene(scene.xyz[order], scene.is_ground[order], scene.terrain)
    source = write_scene(tmp_path / "shuffled.laz", shuffled)
    chosen = {"FEATURES": list(FeatureSet).index(features), "FOLDS": 2, "BALANCE": True}
    found = ground_by(train(source, tmp_path, **chosen)["OUTPUT"], source)
    # Zhao's scores say little. Rows out of step with their labels would say nothing.
    assert found[shuffled.is_ground].mean() - found[~shuffled.is_ground].mean() > 0.3


def test_more_clouds_are_learned_from_and_a_test_cloud_is_not(village, tmp_path):
    scene = scenes.village(1)
    backwards = write_scene(tmp_path / "backwards.laz", scene, ~scene.is_ground)
    made = train(village, tmp_path, FEATURES=PAPER, MORE_INPUTS=[str(village)], TEST=backwards)
    assert made["ERROR_AFTER"] > 90
    assert load_model(Path(made["OUTPUT"])).notes["trained_on"] == "village.laz, village.laz"
    with pytest.raises(QgsProcessingException, match=r"lost\.laz does not exist"):
        train(village, tmp_path, MORE_INPUTS=[str(tmp_path / "lost.laz")])


def test_a_model_that_needs_colour_refuses_a_cloud_without(farm_file, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"farm\.laz has no colour"):
        run(
            "classifyground",
            INPUT=farm_file,
            MODEL=STORED / "v1-paper.bem",
            OUTPUT=tmp_path / "o.laz",
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", sorted(STORED.glob("*.bem")), ids=lambda path: path.stem)
def test_a_stored_model_of_each_format_version_gives_what_it_did(village, path):
    recorded = json.loads((STORED / "ground_points.json").read_text())[path.name]
    assert ground_by(path, village).sum() == pytest.approx(recorded, abs=5)


@pytest.mark.parametrize(
    ("marks", "settings", "cause"),
    [
        (None, {}, r"labels of farm\.laz are of one class"),
        ([((0, 0, 50, 50), "no")], {"LEARNER": 4}, "are of one class"),
        ([((900, 900, 950, 950), "no")], {}, "polygons lie on the cloud"),
        ([((0, 0, 50, 50), "roof")], {}, 'Feature 1 of marks is marked "roof"'),
        ([((0, 0, 50, 50), " ")], {}, "no polygons with a value in ground"),
        ([((0, 0, 50, 50), "no")], {"MARK_FIELD": "kind"}, "no field kind.* are: ground"),
        (None, {"MODEL": STORED / "v1-paper.bem"}, "nothing can be built on it"),
    ],
)
def test_labels_that_cannot_teach_are_refused(farm_file, tmp_path, marks, settings, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        train(farm_file, tmp_path, MARKS=marks and polygons(marks), **settings)
    assert not list(tmp_path.iterdir())


def test_marks_are_read_as_people_type_them():
    assert all(read_mark(each, "") for each in (" Ground ", "YES", True, 1, 1.0, "1,0"))
    nos = "Not ground", "non-ground", "not_ground", "not\xa0ground", "N", False, 0, 0.0
    assert {read_mark(each, "") for each in nos} == {False}
    assert {read_mark(each, "") for each in (None, "", "  ")} == {None}
    for unclear in (2, -1, 10, 0.5, "ground?"):
        with pytest.raises(BareEarthError, match="is marked"):
            read_mark(unclear, "")


def test_compare_writes_a_report_a_table_and_the_winner(village, tmp_path):
    paths = {"OUTPUT": "report.html", "OUTPUT_TABLE": "table.csv", "OUTPUT_MODEL": "best.bem"}
    paths = {key: tmp_path / name for key, name in paths.items()}
    learners = [list(Learner).index(each) for each in (Learner.XGBOOST, Learner.BAYES, Learner.SVM)]
    made = run("comparemodels", INPUT=village, LEARNERS=learners, FOLDS=3, **paths)
    with paths["OUTPUT_TABLE"].open() as file:
        rows = list(csv.DictReader(file))
    errors = [float(row["Total error"]) for row in rows]
    assert (len(rows), rows[0]["Learner"], errors) == (3, made["WINNER"], sorted(errors))
    assert errors[0] < 1
    assert float(rows[0]["DTM RMSE (m)"]) < 0.2
    page = paths["OUTPUT"].read_text()
    assert [link[:14] for link in re.findall(r'(?:src|href)="(.*?)"', page)] == [
        "data:image/png"
    ] * 8
    assert "Kruskal-Wallis" in page
    assert load_model(paths["OUTPUT_MODEL"]).lessons[0].points.learner == made["WINNER"]


@pytest.mark.parametrize(
    ("name", "outputs"),
    [
        ("ozen", "features.laz report.html table.csv model.bem dtm.tif contours.gpkg"),
        ("zhao", "clusters.laz axes.gpkg report.html model.bem"),
    ],
)
def test_each_paper_runs_as_a_processing_model(tmp_path, name, outputs):
    scene = scenes.village(side=100)
    source = write_scene(tmp_path / "site.laz", scene)
    named = [f"{file.partition('.')[0]}={tmp_path / file}" for file in outputs.split()]
    command = ["qgis_process", "run", f"bareearth:{name}", "--", f"INPUT={source}", *named]
    subprocess.run(command, check=True, capture_output=True)
    assert {path.name for path in tmp_path.iterdir()} >= set(outputs.split())
    assert (ground_by(tmp_path / "model.bem", source) == scene.is_ground).mean() > 0.7
