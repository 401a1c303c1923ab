"""The algorithms in real QGIS: direct, as a background task, in a model and from the shell."""

import json
import subprocess
import sys
from pathlib import Path

import laspy
import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterNumber,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsRasterRange,
)
from qgis.PyQt.QtCore import QEventLoop, QTimer

import scenes
from running import algorithm, cloud_layer, run
from support import ORIGIN, classes_in, write_las

pytestmark = pytest.mark.usefixtures("qgis")
CHECKOUT = Path(__file__).resolve().parents[1]


def three_outputs(folder):
    names = {"OUTPUT_CLOUD": "points.laz", "OUTPUT_DTM": "dtm.tif", "OUTPUT_CONTOURS": "lines.gpkg"}
    return {key: str(folder / name) for key, name in names.items()}


def lines_in(path):
    with ogr.Open(str(path)) as file:
        return [(line["ELEV"], line.geometry().GetPoints()) for line in file.GetLayer(0)]


def heights_in(path):
    with gdal.Open(str(path)) as file:
        return file.ReadAsArray()


def assert_same_outputs(first, second):
    for key, read in (("OUTPUT_CLOUD", classes_in), ("OUTPUT_DTM", heights_in)):
        np.testing.assert_array_equal(read(first[key]), read(second[key]))
    assert lines_in(first["OUTPUT_CONTOURS"]) == lines_in(second["OUTPUT_CONTOURS"])


@pytest.fixture(scope="module")
def made(qgis, farm_file, tmp_path_factory):
    return run(
        "terrainfromcloud", INPUT=farm_file, **three_outputs(tmp_path_factory.mktemp("made"))
    )


def test_everything_has_help_and_every_number_has_bounds():
    algorithms = QgsApplication.processingRegistry().providerById("bareearth").algorithms()
    assert len(algorithms) == 20
    for each in algorithms:
        assert each.shortHelpString()
        for parameter in each.parameterDefinitions():
            assert parameter.help()
            if isinstance(parameter, QgsProcessingParameterNumber):
                assert -1e9 <= parameter.minimum() < parameter.maximum() <= 1e9


def test_loading_the_plugin_imports_no_heavy_library():
    script = "import sys, bareearth.plugin; print({'numba', 'laspy', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_main_job_needs_only_input_and_outputs(farm, farm_file, made):
    assert ((classes_in(made["OUTPUT_CLOUD"]) == 2) == farm.is_ground).mean() > 0.995
    assert (made["POINTS"], made["RESOLUTION"], made["INTERVAL"]) == (len(farm.xyz), 0.5, 0.25)
    with gdal.Open(made["OUTPUT_DTM"]) as file:
        assert file.GetSpatialRef().GetAuthorityCode(None) == "32632"
        assert file.GetRasterBand(1).GetNoDataValue() == -9999
        assert file.GetGeoTransform() == (ORIGIN[0], 0.5, 0, ORIGIN[1] + 120, 0, -0.5)
    lines = lines_in(made["OUTPUT_CONTOURS"])
    assert len({height for height, _ in lines}) > 10
    for height, xy in lines:
        true = farm.terrain(*(np.array(xy) - ORIGIN).T[:2]) + ORIGIN[2]
        assert np.abs(true - height).max() < 0.3
    assert len(list(Path(made["OUTPUT_DTM"]).parent.iterdir())) == 3
    assert not list(farm_file.parent.glob("*.copc.laz"))


def test_a_model_of_the_three_steps_gives_the_same(farm_file, made, tmp_path):
    source, model = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm("chain")
    feed, outputs, parameters = source.fromStaticValue(str(farm_file)), three_outputs(tmp_path), {}
    for name, key in zip(("classifyground", "createdtm", "createcontours"), outputs, strict=True):
        child, output = (
            QgsProcessingModelChildAlgorithm(f"bareearth:{name}"),
            QgsProcessingModelOutput(key),
        )
        child.setChildId(name)
        child.addParameterSources("INPUT", [feed])
        output.setChildId(name)
        output.setChildOutputName("OUTPUT")
        child.setModelOutputs({key: output})
        model.addChildAlgorithm(child)
        feed, parameters[f"{name}:{key}"] = source.fromChildOutput(name, "OUTPUT"), outputs[key]
    model.updateDestinationParameters()
    model.run(parameters, QgsProcessingContext(), QgsProcessingFeedback(), {}, False)
    assert_same_outputs(made, outputs)


def test_qgis_process_gives_the_same(farm_file, made, tmp_path):
    outputs = three_outputs(tmp_path)
    arguments = [f"{key}={value}" for key, value in {"INPUT": farm_file, **outputs}.items()]
    command = ["qgis_process", "--json", "run", "bareearth:terrainfromcloud", "--", *arguments]
    assert json.loads(subprocess.check_output(command))["results"]["POINTS"] == made["POINTS"]
    assert_same_outputs(made, outputs)


@pytest.mark.parametrize("attempt", range(3))  # QGIS reuses its threads
def test_as_a_background_task_it_loads_three_styled_layers(farm_file, attempt):
    project, context, feedback = QgsProject(), QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(project)
    keys = "OUTPUT_CLOUD", "OUTPUT_DTM", "OUTPUT_CONTOURS"
    parameters = {
        key: QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project) for key in keys
    }
    main_job = algorithm("terrainfromcloud")
    task = QgsProcessingAlgRunnerTask(
        main_job, {"INPUT": str(farm_file), **parameters}, context, feedback
    )
    loop, results, steps = QEventLoop(), {}, []
    task.executed.connect(lambda _, values: (results.update(values), loop.quit()))
    feedback.progressChanged.connect(steps.append)
    QTimer.singleShot(120_000, loop.quit)
    QgsApplication.taskManager().addTask(task)
    loop.exec()

    assert steps == sorted(steps)
    assert len(set(steps)) > 5
    assert results["OUTPUT_CLOUD"].endswith(".laz")
    assert set(context.layersToLoadOnCompletion()) == {results[key] for key in keys}
    for key, renderer in zip(
        keys, ("classified", "singlebandpseudocolor", "RuleRenderer"), strict=True
    ):
        if key == "OUTPUT_CLOUD":
            layer = cloud_layer(results[key])
        else:
            layer = QgsProcessingUtils.mapLayerFromString(results[key], context)
        details = context.layerToLoadOnCompletionDetails(results[key])
        details.postProcessor().postProcessLayer(layer, context, feedback)
        assert layer.renderer().type() == renderer
        assert layer.crs().authid() == "EPSG:32632"
        assert layer.extent().contains(ORIGIN[0] + 80, ORIGIN[1] + 60)


def test_contours_alone_as_a_shapefile(farm_file, made, tmp_path):
    results = run("terrainfromcloud", INPUT=farm_file, OUTPUT_CONTOURS=tmp_path / "only.shp")
    assert lines_in(results["OUTPUT_CONTOURS"]) == lines_in(made["OUTPUT_CONTOURS"])
    assert {path.stem for path in tmp_path.iterdir()} == {"only"}


def test_contours_join_other_layers_in_a_geopackage(made, tmp_path):
    for table in ("first", "second"):
        target = f"ogr:dbname='{tmp_path / 'plan.gpkg'}' table=\"{table}\" (geom)"
        run("createcontours", INPUT=made["OUTPUT_DTM"], OUTPUT=target)
    with ogr.Open(str(tmp_path / "plan.gpkg")) as file:
        assert [len(layer) for layer in file] == [len(lines_in(made["OUTPUT_CONTOURS"]))] * 2


def test_a_layers_own_nodata_is_honoured(made, tmp_path):
    layer = QgsRasterLayer(made["OUTPUT_DTM"])
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(201.5, 300)])
    run("createcontours", INPUT=layer, INTERVAL=1, OUTPUT=tmp_path / "low.gpkg")
    assert max(height for height, _ in lines_in(tmp_path / "low.gpkg")) == 201


@pytest.mark.parametrize("percent", [0, 30, 50, 75, 90])
def test_cancelling_leaves_earlier_files_as_they_were(farm_file, tmp_path, percent):
    outputs, feedback = three_outputs(tmp_path), QgsProcessingFeedback()
    for path in outputs.values():
        Path(path).write_text("earlier")
    feedback.progressChanged.connect(lambda done: done >= percent and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("terrainfromcloud", feedback=feedback, INPUT=farm_file, **outputs)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"] * 3


BAD_CLOUDS = {
    "does not exist": lambda path: None,
    "not a readable LAS": lambda path: path.write_bytes(b""),
    "readable LAS or LAZ": lambda path: path.write_text("x,y,z\n1,2,3\n"),
    "has no points": lambda path: write_las(path, np.zeros((0, 3))),
    "No ground was found": lambda path: write_las(path, scenes.farm(20, 20).xyz, classification=6),
    "withheld or marked as noise": lambda path: write_las(path, np.eye(3), classification=7),
}


@pytest.mark.parametrize("cause", BAD_CLOUDS)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, cause):
    BAD_CLOUDS[cause](tmp_path / "bad.laz")
    with pytest.raises(QgsProcessingException, match=cause) as caught:
        run("terrainfromcloud", INPUT=tmp_path / "bad.laz", **three_outputs(tmp_path))
    assert "bad.laz" in str(caught.value)
    assert {path.name for path in tmp_path.iterdir()} <= {"bad.laz"}


@pytest.mark.parametrize(
    ("name", "output", "cause"),
    [
        ("createdtm", "dtm.tif", "no ground points"),
        ("createdtm", "dtm.png", "ends in .tif"),
        ("createcontours", "lines.gpkg", "not a readable raster"),
        ("classifyground", "out.copc.laz", "pdal:createcopc"),
        ("classifyground", "in.laz", "already an input"),
    ],
)
def test_a_job_that_cannot_work_is_refused(farm_file, tmp_path, name, output, cause):
    source = tmp_path / "in.laz"
    source.write_bytes(farm_file.read_bytes())
    with pytest.raises(QgsProcessingException, match=cause):
        run(name, INPUT=source, OUTPUT=tmp_path / output)
    assert list(tmp_path.iterdir()) == [source]
    assert source.read_bytes() == farm_file.read_bytes()


def test_overwriting_removes_the_old_index_but_no_other_file(farm_file, tmp_path):
    output, index = tmp_path / "out.laz", tmp_path / "out.copc.laz"
    index.write_bytes(farm_file.read_bytes())
    with pytest.raises(QgsProcessingException, match="QGIS would show"):
        run("classifyground", INPUT=farm_file, OUTPUT=output)
    index.rename(output)
    subprocess.run(["pdal", "translate", output, index], check=True)
    run("classifyground", INPUT=farm_file, OUTPUT=output)
    assert list(tmp_path.iterdir()) == [output]


def test_the_sample_matches_its_own_truth(tmp_path):
    paths = {"OUTPUT": "raw.laz", "OUTPUT_REFERENCE": "true.laz", "OUTPUT_DTM": "true.tif"}
    made = run("createsample", SIZE=100, **{key: tmp_path / name for key, name in paths.items()})
    raw, true = laspy.read(made["OUTPUT"]), laspy.read(made["OUTPUT_REFERENCE"])
    np.testing.assert_array_equal(raw.xyz, true.xyz)
    assert set(np.unique(raw.classification)) == {1}
    x, y, z = true.xyz[true.classification == 2].T
    with gdal.Open(made["OUTPUT_DTM"]) as file:
        west, step, _, north, _, _ = file.GetGeoTransform()
        row, column = np.clip([(north - y) // step, (x - west) // step], 0, 200).astype(int)
        assert np.median(np.abs(file.ReadAsArray()[row, column] - z)) < 0.1


def test_the_demo_leaves_three_outputs_and_a_picture(tmp_path):
    command = [sys.executable, CHECKOUT / "scripts" / "dev.py", "demo"]
    assert "Against the truth" in subprocess.check_output(command, cwd=tmp_path, text=True)
    made = {path.name for path in (tmp_path / "bareearth-demo").iterdir()}
    assert made >= {
        f"sample_{name}" for name in ("classified.laz", "dtm.tif", "contours.gpkg", "picture.png")
    }


def test_dev_run_is_silent_and_passes_on_folder_and_status(tmp_path):
    command = [sys.executable, CHECKOUT / "scripts" / "dev.py", "run", "sh", "-c", "pwd -P; exit 7"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (7, str(tmp_path.resolve()), "")
