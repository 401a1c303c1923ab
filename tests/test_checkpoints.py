import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from pyproj import Transformer
from qgis.core import QgsProcessingException

from bareearth.core.evidence.checkpoints import check_points
from bareearth.core.evidence.point_lists import read_point_list
from bareearth.core.terrain.raster import RasterGrid
from running import features_in, run, write_raster
from support import ORIGIN, Raster

pytestmark = pytest.mark.usefixtures("qgis")
PLACES = np.array([[10.25, 20.5], [80.125, 15], [35, 70.75], [60.5, 45.25], [90, 88]])
RESIDUALS = np.array([0.03, -0.04, 0, 0.1, -0.2])
COVERS = "Asphalt", "Non-vegetated", "asphalt", "Forest", "Tall grass"


def slope(x, y):
    return 300 + 0.1 * x - 0.07 * y


XYZ = np.column_stack([PLACES + ORIGIN[:2], slope(*PLACES.T) - RESIDUALS])


def check(folder, xyz=XYZ, header="Name,Easting,Northing,Elevation,Cover", more="", **settings):
    lines = [
        f"<P{n}>,{x},{y},{z},{c}" for n, ((x, y, z), c) in enumerate(zip(xyz, COVERS, strict=True))
    ]
    (folder / "points.csv").write_text("\n".join([header, *lines, more]))
    inputs = {"INPUT": write_raster(folder / "dtm.tif", slope), "POINTS": folder / "points.csv"}
    return run("checkpoints", OUTPUT=folder / "report.html", **inputs | settings)


def test_accuracy_matches_a_case_worked_by_hand(tmp_path):
    more = f"Far,100,200,5,\nBlank,{XYZ[0, 0]},{XYZ[0, 1]},,\nMean,{XYZ[0, 0]},{XYZ[0, 1]},9,"
    made = check(tmp_path, more=more, SURVEY_ERROR=0.02, OUTPUT_RESIDUALS=tmp_path / "off.gpkg")
    expected = (0.0025 / 3 + 0.0004) ** 0.5, (0.025 + 0.0004) ** 0.5, -0.022, 5
    assert [made[name] for name in ("NVA", "VVA", "BIAS", "POINTS_USED")] == pytest.approx(expected)
    for notice in ("off the terrain model: Far", "no height: Blank", "asks for 30"):
        assert notice in made["NOTICES"]
    rows = features_in(made["OUTPUT_RESIDUALS"])
    assert [row["RESIDUAL"] for row in rows] == [*RESIDUALS, None, None]
    assert "&lt;P3&gt;" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("xyz", "notice"),
    [
        (XYZ[:, [1, 0, 2]], "axes are swapped"),
        (XYZ / [1, 1, 0.3048], "heights are in feet"),
        (XYZ * 3937 / 1200, "coordinates are in US survey feet"),
    ],
)
def test_swapped_axes_and_wrong_units_are_noticed_and_put_right(tmp_path, xyz, notice):
    made = check(tmp_path, xyz)
    assert notice in made["NOTICES"]
    assert made["BIAS"] == pytest.approx(RESIDUALS.mean(), abs=1e-6)


def test_a_constant_offset_is_noticed_and_left_in(tmp_path):
    made = check(tmp_path, XYZ + np.array([0, 0, 47.3]))
    assert "constant offset of -47.300" in made["NOTICES"]
    assert made["BIAS"] == pytest.approx(RESIDUALS.mean() - 47.3)


def test_points_in_degrees_as_text_or_as_a_layer(tmp_path):
    lon, lat = Transformer.from_crs(32632, 4326, always_xy=True).transform(*XYZ.T[:2])
    as_text = check(
        tmp_path, np.column_stack([lat, lon, XYZ[:, 2]]), "ID,Lat,Lon,Z,Code", CRS="EPSG:4326"
    )
    options = ["X_POSSIBLE_NAMES=Lon", "Y_POSSIBLE_NAMES=Lat"]
    table = gdal.OpenEx(str(tmp_path / "points.csv"), gdal.OF_VECTOR, open_options=options)
    gdal.VectorTranslate(str(tmp_path / "layer.gpkg"), table, dstSRS="EPSG:4326", reproject=False)
    for made in (as_text, check(tmp_path, POINTS=tmp_path / "layer.gpkg")):
        assert (made["NVA"], made["VVA"]) == pytest.approx(
            ((0.0025 / 3) ** 0.5, 0.025**0.5), abs=1e-5
        )


@given(
    st.sampled_from([",", ", ", ";", "\t", " ", "   ", "|"]),
    st.sampled_from(["PNEZD", "PENZD", "PNEZ", "ENZ", "NEZ", "ENZD"]),
    st.sampled_from(["", "Site 12, surveyed 3 May 2026\n\n", "# exported\n", "\ufeff"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.lists(st.booleans(), min_size=4, max_size=4),
)
def test_every_usual_way_of_saving_reads_alike(
    tmp_path_factory, separator, order, title, end, flags
):
    has_header, has_commas, is_quoted, is_numbered = flags
    heads = {"P": "Pt", "N": "NORTHING", "E": "easting", "Z": "Elev(m)", "D": "Code"}
    rows = [[heads[each] for each in order]] * has_header
    for number, (x, y, z) in enumerate(XYZ, 101):
        cells = {key: f"{value:.4f}" for key, value in zip("ENZ", (x, y, z), strict=True)}
        cells = {key: text.replace(".", ",") if has_commas else text for key, text in cells.items()}
        cells |= {"P": str(number) if is_numbered else f"CP{number}", "D": "road"}
        rows.append([cells[each] for each in order])
    quote = '"' * (is_quoted or (has_commas and "," in separator))
    text = title + "".join(
        separator.join(quote + cell + quote for cell in row) + end for row in rows
    )
    path = tmp_path_factory.mktemp("saved") / "points.txt"
    path.write_bytes(text.encode())
    row, column = np.mgrid[:100, :100] + 0.5
    dtm = Raster(
        RasterGrid(100, 100, (ORIGIN[0], 1, 0, ORIGIN[1] + 100, 0, -1), ""),
        slope(column, 100 - row),
    )
    result = check_points(dtm, read_point_list(path), "", 0, ())
    np.testing.assert_allclose(result.residuals, RESIDUALS, atol=1e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "No line of .*bad.csv has three numbers"),
        ("1,2,3".encode("utf-16"), "Save it as CSV in UTF-8"),
        (b"1,2,3\n4,5,6", "No point of bad.csv lies on"),
        (b"A,512010,5400980,300\nB,512020,5400980,3O1\nC,512030,5400980,302", 'line 2 has "3O1"'),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.csv").write_bytes(text)
    with pytest.raises(QgsProcessingException, match=cause):
        check(tmp_path, POINTS=tmp_path / "bad.csv")
    assert not (tmp_path / "report.html").exists()


def test_a_local_grid_that_fits_either_way_round_asks_for_a_header(tmp_path):
    (tmp_path / "local.txt").write_text("10.5 20.5 7.01\n30.5 60.5 6.99\n70.5 40.5 7.02")
    flat = write_raster(tmp_path / "flat.tif", np.full((100, 100), 7.0), corner=(0, 100))
    with pytest.raises(QgsProcessingException, match="Add a header line"):
        check(tmp_path, INPUT=flat, POINTS=tmp_path / "local.txt")


def test_a_name_that_looks_like_a_formula_stays_text_in_a_csv(tmp_path):
    check(
        tmp_path, more=f"=1+1,{XYZ[0, 0]},{XYZ[0, 1]},300,", OUTPUT_RESIDUALS=tmp_path / "off.csv"
    )
    assert "'=1+1" in (tmp_path / "off.csv").read_text()
