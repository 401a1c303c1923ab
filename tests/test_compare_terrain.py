import numpy as np
import pytest
from osgeo import gdal
from pyproj import Transformer
from qgis.core import QgsProcessingException

from bareearth.core.evidence.statistics import Errors
from running import features_in, read_raster, run, write_raster
from support import ORIGIN, write_las

pytestmark = pytest.mark.usefixtures("qgis")


def slope(x, y):
    return 100.02 + 0.1 * x + 0.05 * y


def compare(dtm, reference, **settings):
    return run(
        "compareterrain",
        INPUT=dtm,
        REFERENCE=reference,
        OUTPUT=dtm.with_name("report.html"),
        **settings,
    )


@pytest.fixture
def dtm(tmp_path):
    return write_raster(tmp_path / "<dtm>.tif", lambda x, y: slope(x, y) + 0.25)


def test_statistics_match_a_case_worked_by_hand():
    errors = Errors.of(np.array([-2.0, 0, 1, 1, 5]))
    expected = 5, 1, 6.5**0.5, 6.2**0.5, 1, 1.4826, 4.4, -2, 5
    assert tuple(vars(errors).values()) == pytest.approx(expected)


def test_cut_fill_and_every_output(tmp_path):
    def changed(x, y):
        return slope(x, y) + 2 * ((x < 20) & (y < 10)) - 0.5 * (x > 60)

    outputs = {
        "OUTPUT_DIFFERENCE": tmp_path / "difference.tif",
        "OUTPUT_CONTOURS": tmp_path / "red.gpkg",
        "OUTPUT_REFERENCE_CONTOURS": tmp_path / "black.gpkg",
    }
    ours, theirs = (
        write_raster(tmp_path / f"<{f.__name__}>.tif", f, step=2) for f in (changed, slope)
    )
    made = compare(ours, theirs, INTERVAL=1, **outputs)
    names = "FILL", "CUT", "BIAS", "RMSE", "NMAD", "P95"
    assert [made[name] for name in names] == pytest.approx(
        [400, 2000, -0.16, 0.18**0.5, 0, 0.5], abs=1e-6
    )
    x, y, difference = read_raster(made["OUTPUT_DIFFERENCE"])
    np.testing.assert_allclose(difference, changed(x, y) - slope(x, y), atol=1e-6)
    for line in features_in(made["OUTPUT_REFERENCE_CONTOURS"]):
        xyz = np.array(line["shape"].coords) - ORIGIN
        np.testing.assert_allclose(slope(*xyz.T[:2]), line["ELEV"], atol=1e-3)
    assert features_in(made["OUTPUT_CONTOURS"])
    page = (tmp_path / "report.html").read_text()
    assert (page.count("data:image/png"), "&lt;changed&gt;.tif" in page) == (3, True)


def in_degrees_and_feet(folder):
    west, north = Transformer.from_crs(32632, 4326, always_xy=True).transform(
        ORIGIN[0] - 20, ORIGIN[1] + 120
    )
    row, column = np.mgrid[:60, :80] + 0.5
    x, y = Transformer.from_crs(4326, 32632, always_xy=True).transform(
        west + column * 3e-5, north - row * 3e-5
    )
    heights = slope(x - ORIGIN[0], y - ORIGIN[1]) / 0.3048
    return write_raster(
        folder / "r.tif", heights, step=3e-5, corner=(west, north), crs="EPSG:4326", unit="ft"
    )


def as_cloud(folder):
    x, y = np.random.default_rng(0).uniform(-10, 110, (2, 3000))
    is_tree = np.arange(3000) % 3 == 0
    xyz = np.column_stack([x, y, slope(x, y) - ORIGIN[2] + 9 * is_tree])
    return write_las(folder / "r.laz", xyz, classification=2 + 3 * is_tree)


def as_contours(folder):
    run(
        "createcontours",
        INPUT=write_raster(folder / "r.tif", slope),
        INTERVAL=2,
        OUTPUT=folder / "r.gpkg",
    )
    gdal.VectorTranslate(
        str(folder / "r.shp"), str(folder / "r.gpkg"), dstSRS="EPSG:3857", dim="XY"
    )
    return folder / "r.shp"


@pytest.mark.parametrize("make", [in_degrees_and_feet, as_cloud, as_contours])
def test_a_reference_of_any_kind_system_and_unit(dtm, tmp_path, make):
    made = compare(dtm, make(tmp_path))
    assert [made[name] for name in ("BIAS", "RMSE", "P95")] == pytest.approx([0.25] * 3, abs=0.002)
    assert not list(tmp_path.glob("*.copc.laz"))


def test_vertical_datums_are_transformed_or_refused(tmp_path):
    def raster(name, crs):
        return write_raster(tmp_path / name, slope, crs=crs, corner=(400_000, 4_470_000))

    # The Caspian datum lies 28 m under the Baltic one, and needs no grid.
    caspian, baltic = raster("c.tif", "EPSG:32639+5611"), raster("d.tif", "EPSG:32639+5705")
    assert compare(caspian, baltic)["BIAS"] == pytest.approx(-28)
    (tmp_path / "report.html").unlink()
    with pytest.raises(QgsProcessingException, match=r"b\.tif.*a\.tif.*geoid grid"):
        compare(raster("a.tif", "EPSG:32632+5703"), raster("b.tif", "EPSG:32632+5711"))
    assert not (tmp_path / "report.html").exists()


def test_terrain_elsewhere_is_refused(dtm, tmp_path):
    with pytest.raises(QgsProcessingException, match="no place in common"):
        compare(dtm, write_raster(tmp_path / "far.tif", slope, corner=(1e5, 1e5)))
