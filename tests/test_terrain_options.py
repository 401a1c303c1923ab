"""The terrain model's surfaces, constraints and companions, on ground with a known answer."""

from xml.etree import ElementTree

import laspy
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsProcessingException

from bareearth.core.terrain import layers
from running import features_in, polygons, read_raster, run, shapes, write_raster
from scenes import within
from support import ORIGIN, dtm_of, write_las

pytestmark = pytest.mark.usefixtures("qgis")


def ground(folder, surface, count=20_000, keep=lambda x, y: x >= 0, side=100, **options):
    x, y = np.random.default_rng(0).uniform(0, side, (2, count))
    xyz = np.column_stack([x, y, surface(x, y)])[keep(x, y)]
    return write_las(folder / "ground.las", xyz, **{"classification": 2, **options})


def make(source, **settings):
    """x, y and heights from the origin."""
    output = source.with_name("dtm.tif")
    run("createdtm", INPUT=source, OUTPUT=output, **{"RESOLUTION": 1, **settings})
    x, y, heights = read_raster(output)
    return x, y, heights - ORIGIN[2]


def plane(x, y):
    return 0.1 * x - 0.05 * y


def outside_hole(x, y):
    return ~within(x, y, 50, 50, 30, 20)


def voronoi_cells(xy):
    box = shapely.box(-1e4, -1e4, 1e4, 1e4)
    return shapely.get_parts(
        shapely.voronoi_polygons(shapely.multipoints(xy), extend_to=box, ordered=True)
    )


@given(st.integers(0, 999))
def test_natural_neighbour_weighs_by_the_area_taken(tmp_path_factory, seed):
    xyz = np.random.default_rng(seed).uniform(0, [20, 20, 5], (150, 3))
    source = write_las(tmp_path_factory.mktemp("sibson") / "in.las", xyz, classification=2)
    raster, xyz = dtm_of(source, natural_neighbour=True), laspy.read(source).xyz - ORIGIN
    cells = voronoi_cells(xyz[:, :2])
    for at in ((6, 7), (10, 10), (13, 5)):
        own = voronoi_cells(np.vstack([xyz[:, :2], [axis[at] for axis in raster.centres()]]))[-1]
        expected = shapely.area(shapely.intersection(cells, own)) @ xyz[:, 2] / own.area
        assert raster.heights[at] - ORIGIN[2] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("step", [1, 0.5, 0.3])
def test_natural_neighbour_keeps_a_plane_of_gridded_points(tmp_path, step):
    x, y = np.mgrid[0.5:40, 0.5:40].reshape(2, -1)
    xyz = np.column_stack([x, y, plane(x, y)])[~within(x, y, 20, 20, 12, 9)]
    x, y, z = make(write_las(tmp_path / "in.las", xyz, classification=2), METHOD=1, RESOLUTION=step)
    assert np.nanmax(np.abs(z - plane(x, y))) < 1e-3


def test_the_filler_carries_a_hill_through_a_hole_and_changes_nothing_else(tmp_path, monkeypatch):
    def hill(x, y):
        return 6 * np.exp(-((x - 48) ** 2 + (y - 53) ** 2) / 900)

    source = ground(tmp_path, hill, 60_000, outside_hole)
    x, y, tin = make(source, OUTPUT_MASK=tmp_path / "mask.tif")
    filled, mask = make(source, LEARNED_FILL=True)[2], read_raster(tmp_path / "mask.tif")[2]
    np.testing.assert_array_equal(mask[2:-2, 2:-2], outside_hole(x, y)[2:-2, 2:-2])
    np.testing.assert_array_equal(filled[mask != 0], tin[mask != 0])
    errors = [np.sqrt(np.mean((each - hill(x, y))[mask == 0] ** 2)) for each in (tin, filled)]
    assert errors[1] < 0.6 * errors[0]
    monkeypatch.setattr(layers, "PIECE", 16)
    np.testing.assert_allclose(make(source, LEARNED_FILL=True)[2], filled, atol=1e-4)


def test_a_breakline_keeps_a_ridge_sharp(tmp_path):
    def ridge(x, y):
        return 10 - 0.5 * np.abs(x - 40 - 0.2 * y)

    source = ground(tmp_path, ridge, 1000)
    crest = shapes("LineStringZ", ["LineString Z (38 -10 10, 62 110 10)"])
    x, y, plain = make(source)
    inner, held = within(x, y, 50, 50, 80, 80), make(source, BREAKLINES=crest)[2]
    assert (
        np.abs(held - ridge(x, y))[inner].max()
        < 0.002
        < 0.5
        < np.abs(plain - ridge(x, y))[inner].max()
    )


@pytest.mark.parametrize("settings", [{}, {"METHOD": 1, "LEARNED_FILL": True, "LARGEST_GAP": 10}])
def test_water_is_flat_round_its_island(tmp_path, settings):
    source = ground(tmp_path, plane)
    lake = "Polygon ((20 20, 80 20, 80 60, 20 60, 20 20), (45 35, 55 35, 55 45, 45 45, 45 35))"
    x, y, z = make(source, WATER=shapes("Polygon", [lake]), **settings)
    is_wet = within(x, y, 50, 40, 60, 40) & ~within(x, y, 50, 40, 10, 10)
    assert np.ptp(z[is_wet]) < 1e-4
    assert plane(20, 60) <= z[is_wet][0] <= plane(20, 40)
    dry = within(x, y, 50, 40, 4, 4) | (
        within(x, y, 50, 50, 90, 90) & ~within(x, y, 50, 40, 66, 46)
    )
    assert np.abs(z - plane(x, y))[dry].max() < 0.002


def test_a_river_with_heights_slopes_and_may_leave_the_survey(tmp_path):
    source = ground(tmp_path, plane, keep=lambda x, y: np.abs(y - 50) > 25)
    river = "Polygon Z ((-50 25 0, 150 25 2, 150 75 2, -50 75 0, -50 25 0))"
    x, y, z = make(source, WATER=shapes("PolygonZ", [river]))
    np.testing.assert_allclose(
        z[np.abs(y - 50) < 25], (x[np.abs(y - 50) < 25] + 50) / 100, atol=0.002
    )


def test_boundary_largest_gap_and_classes(tmp_path):
    source = ground(tmp_path, plane, keep=outside_hole, classification=8)
    x, y, z = make(source, BOUNDARY=polygons([((10, 20, 90, 70), None)]), LARGEST_GAP=8)
    assert z.shape == (50, 80)
    assert np.isnan(z[within(x, y, 50, 50, 22, 12)]).all()
    assert np.isfinite(z[outside_hole(x, y) & ~within(x, y, 50, 50, 34, 24)]).all()
    with pytest.raises(QgsProcessingException, match=r"no ground points \(class 2 or 9\)"):
        make(source, GROUND_CLASSES="2; 9")


def test_another_rasters_grid_is_matched(tmp_path):
    corner = ORIGIN[0] + 10.3, ORIGIN[1] + 120.1
    other = write_raster(tmp_path / "other.tif", np.zeros((70, 50)), step=1.3, corner=corner)
    x, y, z = make(ground(tmp_path, plane), MATCH=other)
    np.testing.assert_array_equal([x, y], read_raster(other)[:2])
    assert np.nanmax(np.abs(z - plane(x, y))) < 0.002
    assert np.isnan(z[y > 100]).all()


@pytest.mark.parametrize(
    ("name", "make_value", "cause"),
    [
        ("GROUND_CLASSES", lambda _: "ground", "no list of classes"),
        ("BREAKLINES", lambda _: shapes("LineString", ["LineString (0 0, 50 50)"]), "no heights"),
        (
            "BREAKLINES",
            lambda _: shapes("LineStringZ", ["LineString Z (0 0 -200, 50 50 -200)"]),
            "far from",
        ),
        ("BOUNDARY", lambda _: polygons([((500, 500, 600, 600), None)]), "boundary lies off"),
        (
            "MATCH",
            lambda folder: write_raster(folder / "o.tif", plane, crs="EPSG:32633"),
            "Reproject",
        ),
    ],
)
def test_a_setting_that_cannot_hold_is_refused(tmp_path, name, make_value, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        make(ground(tmp_path, plane, 500), **{name: make_value(tmp_path)})
    assert not (tmp_path / "dtm.tif").exists()


def test_companions_come_from_the_same_pass(tmp_path):
    x, y = np.mgrid[0.25:300:0.5, 0.25:100:0.5].reshape(2, -1)
    classes = np.where(outside_hole(x, y), 2, 6)
    classes[5000], z = 18, np.where(classes == 6, 12, plane(x, y))
    z[5000] = 300
    source = write_las(
        tmp_path / "in.las",
        np.column_stack([x, y, z]),
        classification=classes,
        crs="EPSG:25832+7837",
    )
    paths = {
        f"OUTPUT_{name}": tmp_path / f"{name}.tif"
        for name in ("DSM", "HEIGHT", "DENSITY", "HILLSHADE")
    }
    x, y, dtm = make(source, **paths)
    dsm, height, density, shade = (read_raster(path)[2] for path in paths.values())
    is_roof = ~outside_hole(x, y)
    np.testing.assert_allclose(dsm - ORIGIN[2], np.where(is_roof, 12, plane(x, y)), atol=0.04)
    np.testing.assert_allclose(height, dsm - ORIGIN[2] - dtm, atol=1e-4)
    assert (np.median(density), density[is_roof].max()) == (4, 0)
    gdals = gdal.DEMProcessing(
        "", str(tmp_path / "dtm.tif"), "hillshade", format="MEM"
    ).ReadAsArray()
    assert np.abs(shade - gdals)[1:-1, 1:-1].max() <= 2
    with gdal.Open(str(tmp_path / "dtm.tif")) as file:
        band = file.GetRasterBand(1)
        assert (band.GetBlockSize(), band.GetOverviewCount(), band.GetUnitType()) == (
            [256, 256],
            1,
            "metre",
        )
        assert file.GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] == "DEFLATE"
        assert file.GetSpatialRef().GetAuthorityCode("VERT_CS") == "7837"


@pytest.mark.parametrize(("crs", "unit"), [("EPSG:32632", "meter"), ("EPSG:2246", "USSurveyFoot")])
def test_landxml_read_back_is_within_its_tolerance(tmp_path, crs, unit):
    source = ground(
        tmp_path, lambda x, y: 3 * np.sin(x / 9) * np.cos(y / 13) + 2 * (x > 60), crs=crs
    )
    source = source.rename(tmp_path / 'a<b>&".las')
    make(source, OUTPUT_LANDXML=tmp_path / "tin.xml", TIN_TOLERANCE=0.08)
    root = ElementTree.parse(tmp_path / "tin.xml").getroot()
    points = {each.get("id"): each.text.split() for each in root.iterfind(".//{*}P")}
    faces = np.array(
        [[points[n] for n in each.text.split()] for each in root.iterfind(".//{*}F")], float
    )
    faces, xyz = faces[..., [1, 0, 2]] - ORIGIN, laspy.read(source).xyz - ORIGIN
    tree = shapely.STRtree(shapely.polygons(faces))
    point, face = tree.query(shapely.points(xyz), "dwithin", 1e-6)
    a, b, c = faces[face].swapaxes(0, 1)
    normal = np.cross(b - a, c - a)
    assert len(set(point)) == len(xyz)
    assert 0.07 < np.abs(((xyz[point] - a) * normal).sum(axis=1) / normal[:, 2]).max() <= 0.08
    assert len(points) < len(xyz) / 8
    assert root.find("{*}Units")[0].get("linearUnit") == unit
    assert root.find(".//{*}Surface").get("name") == 'a<b>&"'


def test_gdal_reads_the_drawing_back_with_its_heights(tmp_path):
    dtm = write_raster(tmp_path / "hill.tif", lambda x, y: 12.3 - np.hypot(x - 50.5, y - 40.5) / 7)
    paths = {"OUTPUT": "lines.gpkg", "OUTPUT_SPOTS": "spots.gpkg", "OUTPUT_DXF": "plan.dxf"}
    paths = {key: tmp_path / name for key, name in paths.items()}
    run("createcontours", INPUT=dtm, INTERVAL=1, **paths)
    lines, (spot,), (*drawn, dot) = map(features_in, paths.values())
    for line, twin in zip(lines, drawn, strict=True):
        xyz = shapely.get_coordinates(line["shape"], include_z=True)
        assert (xyz[:, 2] == line["ELEV"]).all()
        np.testing.assert_allclose(twin["shape"].coords, xyz, atol=1e-5, rtol=0)
        assert twin["Layer"] == ("CONTOUR_MINOR" if line["ELEV"] % 5 else "CONTOUR_INDEX")
    assert (spot["ELEV"], spot["KIND"]) == (12.3, "summit")
    assert dot["shape"].coords[0] == (ORIGIN[0] + 50.5, ORIGIN[1] + 40.5, 12.3)
