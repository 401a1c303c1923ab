import numpy as np
import pytest
from osgeo import ogr
from qgis.core import QgsProcessingException

from running import run
from support import ORIGIN, write_las

pytestmark = pytest.mark.usefixtures("qgis")


@pytest.fixture
def lawn():
    """Level ground with 100 points of a shed 3 m high and 50 of water, and its true classes."""
    xyz = np.random.default_rng(0).uniform(0, [200, 50, 0], (2050, 3))
    xyz[:100, 2] = 3
    return xyz, np.repeat([6, 9, 2], [100, 50, 1900])


def assess(folder, cloud, reference):
    return run(
        "assessclassification",
        INPUT=write_las(folder / "<b>.laz", cloud[0], classification=cloud[1], scales=0.01),
        REFERENCE=write_las(folder / "true.laz", reference[0], classification=reference[1]),
        OUTPUT=folder / "report.html",
        OUTPUT_ERRORS=folder / "errors.gpkg",
    )


def test_errors_are_counted_and_placed_in_any_order(lawn, tmp_path):
    xyz, found = lawn[0], np.repeat([2, 1, 2, 1, 2], [10, 90, 50, 38, 1862])
    made = assess(tmp_path, (xyz[::-1], found[::-1]), lawn)
    names = "POINTS", "TOTAL_ERROR", "TYPE_I_ERROR", "TYPE_II_ERROR"
    assert [made[name] for name in names] == pytest.approx([2000, 2.4, 2, 10])
    assert 0.5 <= made["GROSS_ERROR"] < 0.6  # the roof, and any missed ground under its spikes
    assert 0.05 < made["DTM_RMSE"] < 0.3
    with ogr.Open(made["OUTPUT_ERRORS"]) as file:
        rows = [(row["ERROR"], row["OFF_M"], row.geometry().GetPoint()) for row in file.GetLayer(0)]
    assert [row[:2] for row in rows[:10]] == [("false ground", 3.0)] * 10
    assert [row[0] for row in rows[10:]] == ["missed ground"] * 38
    places = sorted(row[2] for row in rows[:10])
    np.testing.assert_allclose(places, sorted((xyz[:10] + ORIGIN).tolist()), atol=0.01, rtol=0)
    assert "&lt;b&gt;.laz" in (tmp_path / "report.html").read_text()


def test_a_part_of_the_reference_is_scored_alone(lawn, tmp_path):
    west = lawn[0][:, 0] < 60
    made = assess(tmp_path, (lawn[0][west], lawn[1][west]), lawn)
    assert (made["TOTAL_ERROR"], made["DTM_RMSE"], made["KAPPA"]) == (0, 0, 100)


def test_another_place_or_no_ground_is_refused(lawn, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"are also in .*true\.laz"):
        assess(tmp_path, (lawn[0] + 500, lawn[1]), lawn)
    with pytest.raises(QgsProcessingException, match=r"true\.laz has no ground"):
        assess(tmp_path, lawn, (lawn[0], 1))
    assert not (tmp_path / "report.html").exists()


def test_errors_of_a_case_worked_by_hand(tmp_path):
    x, y = np.mgrid[:5, :5].reshape(2, -1)
    xyz = np.vstack([np.column_stack([x, y, 0 * x]), [1.5, 1.5, 2], [3.2, 3.5, 5]])
    truth, found = np.arange(27) < 25, (np.arange(27) < 26) & (np.arange(27) != 18)
    made = assess(tmp_path, (xyz, 1 + found), (xyz, 1 + truth))
    # Only the spike is off the other terrain, and it lifts one of the 16 cells by 2 m.
    names = "TOTAL_ERROR", "TYPE_I_ERROR", "TYPE_II_ERROR", "GROSS_ERROR", "DTM_RMSE"
    assert [made[name] for name in names] == pytest.approx([200 / 27, 4, 50, 100 / 27, 0.5])
