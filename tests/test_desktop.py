"""What a user of the desktop meets: the correction loop, the layers, the help and its texts."""

import subprocess
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

import numpy as np
import pytest
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QCoreApplication

from bareearth.algorithms import translation
from bareearth.scripts import reference, texts
from bareearth.scripts.headless import new_algorithms
from running import Log, algorithm, cloud_layer, features_in, read_raster, run
from scenes import is_platform, village, within
from support import ORIGIN, write_las

pytestmark = pytest.mark.usefixtures("qgis")


def test_one_mark_in_the_review_layer_changes_the_terrain(tmp_path):
    source = write_las(tmp_path / "site.laz", village().xyz)
    outputs = {"OUTPUT_DTM": tmp_path / "first.tif", "OUTPUT_REVIEW": tmp_path / "review.gpkg"}
    first = run("terrainfromcloud", INPUT=source, RESOLUTION=1, **outputs)
    review = QgsVectorLayer(first["OUTPUT_REVIEW"])
    review.startEditing()  # and never saved
    mark, outline = QgsFeature(review.fields()), QgsGeometry.fromRect(QgsRectangle(15, 15, 35, 35))
    outline.translate(*ORIGIN[:2])
    mark.setGeometry(outline)
    mark["ground"] = "ground"
    assert review.addFeature(mark)

    second = run(
        "correctterrain",
        INPUT=source,
        MARKS=review,
        RESOLUTION=1,
        learned_model=tmp_path / "site.bem",
        corrected_terrain=tmp_path / "second.tif",
        still_to_review=tmp_path / "next.gpkg",
    )
    (x, y, before), after = (
        read_raster(first["OUTPUT_DTM"]),
        read_raster(tmp_path / "second.tif")[2],
    )
    rise, is_marked = after - before, within(x, y, 25, 25, 12, 12)
    assert rise[is_marked].min() > 1
    assert np.nanmedian(np.abs(rise[~is_platform(x, y)])) < 0.001
    assert second["GROUND_POINTS"] > first["GROUND_POINTS"]
    assert [each["ground"] for each in features_in(tmp_path / "next.gpkg")].count("ground") == 1

    again = run(
        "terrainfromcloud",
        INPUT=source,
        MODEL=tmp_path / "site.bem",
        MATCH=first["OUTPUT_DTM"],
        OUTPUT_DTM=tmp_path / "third.tif",
    )
    assert np.median((read_raster(again["OUTPUT_DTM"])[2] - before)[is_marked]) > 1


def test_results_arrive_named_in_order_and_ready_for_a_profile(farm_file):
    project, context, log = QgsProject(), QgsProcessingContext(), Log()
    context.setProject(project)
    keys = "OUTPUT_CLOUD", "OUTPUT_DTM", "OUTPUT_CONTOURS", "OUTPUT_REVIEW"
    outputs = {key: QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project) for key in keys}
    results = run("terrainfromcloud", context, log, INPUT=farm_file, **outputs)
    details = [context.layerToLoadOnCompletionDetails(results[key]) for key in keys]
    titles = "Classified points", "Terrain model", "Contours", "Places to review"
    assert [each.name for each in details] == [f"{title} \N{EN DASH} farm" for title in titles]
    assert (np.diff([each.layerSortKey for each in details]) > 0).all()
    terrain = QgsProcessingUtils.mapLayerFromString(results["OUTPUT_DTM"], context)
    details[1].postProcessor().postProcessLayer(terrain, context, log)
    assert terrain.elevationProperties().isEnabled()
    assert [line.partition(":")[0] for line in log.text.splitlines()[-6:]] == [
        *("Points", "Ground", "Density", "Cell size", "Places to review", "Time")
    ]


def test_the_raw_cloud_does_not_hide_the_classes_in_a_profile(farm_file):
    project, context, raw = QgsProject(), QgsProcessingContext(), cloud_layer(farm_file)
    context.setProject(project)
    project.addMapLayer(raw)
    output = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
    path = run("classifyground", context, INPUT=raw.id(), OUTPUT=output)["OUTPUT"]
    classified, details = cloud_layer(path), context.layerToLoadOnCompletionDetails(path)
    project.addMapLayer(classified)
    details.postProcessor().postProcessLayer(classified, context, Log())
    shown = [each.customProperty("_include_in_elevation_profiles") for each in (raw, classified)]
    assert shown == [False, None]


def test_every_algorithm_can_be_found_has_help_and_returns_figures():
    for each in new_algorithms():
        link = urlsplit(each.helpUrl())
        assert f'id="{link.fragment}"' in Path(link.path).read_text(encoding="utf-8")
        assert len(each.tags()) > 3
        assert not each.icon().isNull()
        assert len(each.outputDefinitions()) > len(each.destinationParameterDefinitions())


def test_the_reference_says_what_the_dialogs_say():
    for path, page in reference.pages(new_algorithms()).items():
        assert path.read_text(encoding="utf-8") == page, "run bareearth.scripts.reference"


def test_a_translation_reaches_every_text_of_the_dialogs(tmp_path):
    texts.write_texts(path := tmp_path / "bareearth_de.ts", "de")
    tree = ElementTree.parse(path)
    for message in tree.iter("message"):
        message[1].clear()
        message[1].text = f"»{message[0].text}"
    tree.write(path, "utf-8")
    texts.write_texts(path, "de")  # again, as after a change to the dialogs
    subprocess.run(["lrelease", "-silent", path], check=True)
    translator = translation.install("de_AT", tmp_path)
    try:
        for each in new_algorithms():
            shown = [each.displayName(), each.shortHelpString()]
            for parameter in each.parameterDefinitions():
                shown += [parameter.description(), parameter.help()]
            assert [text for text in shown if not text.startswith("»")] == []
    finally:
        QCoreApplication.removeTranslator(translator)
    assert algorithm("createdtm").displayName() == "Create terrain model"
