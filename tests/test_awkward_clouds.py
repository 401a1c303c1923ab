"""What breaks other tools."""

import struct
import subprocess

import laspy
import numpy as np
import pytest
from osgeo import gdal
from pyproj import Transformer
from qgis.core import QgsPointCloudLayer, QgsProcessingException, QgsProcessingFeedback, QgsProject

import scenes
from bareearth.core.simulation.scene import simulate
from running import cloud_layer, features_in, run, write_raster
from support import ORIGIN, classes_in, classify, make_las, write_las

pytestmark = pytest.mark.usefixtures("qgis")
FIELD = scenes.scan(30, 30, scenes.rolling).xyz


def classified(source, **settings):
    output = source.with_name("out.laz")
    return classes_in(run("classifyground", INPUT=source, OUTPUT=output, **settings)["OUTPUT"])


@pytest.fixture(scope="module")
def village(tmp_path_factory):
    xyz = simulate(5, 200, 3, landscape="village", gaps=False).cloud.xyz
    return xyz, classes_in(classify(write_las(tmp_path_factory.mktemp("v") / "in.las", xyz)))


def in_degrees(path, xyz, crs="EPSG:4326"):
    lon, lat = Transformer.from_crs(32632, 4326, always_xy=True).transform(*(xyz + ORIGIN).T[:2])
    origin, scales = np.array([9.0, 48, 0]), [1e-9, 1e-9, 1e-3]
    return write_las(
        path,
        np.column_stack([lon, lat, xyz[:, 2] + ORIGIN[2]]) - origin,
        crs=crs,
        origin=origin,
        scales=scales,
    )


def turned(xyz):
    plan = (xyz[:, :2] @ [1, 1j]) * np.exp(0.9j)
    return np.column_stack([plan.real, plan.imag, xyz[:, 2]])


@pytest.mark.parametrize(
    ("write", "least"),
    [
        (
            lambda path, xyz: write_las(
                path,
                (xyz + ORIGIN) / 0.3048 - ORIGIN * 3.28,
                origin=ORIGIN * 3.28,
                crs="EPSG:2222",
                scales=0.003,
            ),
            0.995,
        ),
        (in_degrees, 0.995),
        (lambda path, xyz: write_las(path, xyz + np.array([-8765.43, 123_456.7, 2500])), 0.99),
        (lambda path, xyz: write_las(path, turned(xyz)), 0.99),
    ],
    ids=["feet", "degrees", "moved", "turned"],
)
def test_one_scene_gets_the_same_classes(village, tmp_path, write, least):
    xyz, expected = village
    assert (classified(write(tmp_path / "in.las", xyz)) == expected).mean() >= least


def test_outputs_are_identical_on_any_number_of_threads(tmp_path):
    source = write_las(tmp_path / "in.las", scenes.scan(1500, 60, scenes.rolling, density=1).xyz)
    assert len({classify(source, threads=threads).read_bytes() for threads in (1, 2, 5)}) == 1


def test_returns_of_zero_and_any_depth_of_colour_change_nothing(farm, tmp_path):
    def with_fields(**fields):
        return classified(write_las(tmp_path / "IN.LAS", farm.xyz, point_format=7, **fields))

    plain = with_fields(return_number=1, number_of_returns=1)
    np.testing.assert_array_equal(with_fields(return_number=0, number_of_returns=3), plain)
    np.testing.assert_array_equal(
        classified(write_las(tmp_path / "no colour.las", farm.xyz)), plain
    )
    bands = dict(
        zip(
            ("red", "green", "blue"),
            np.random.default_rng(0).integers(1, 256, (3, len(plain))),
            strict=True,
        )
    )
    deep = with_fields(**{name: band * 256 for name, band in bands.items()})
    np.testing.assert_array_equal(with_fields(**bands), deep)


@pytest.mark.parametrize("stated", [0, 1000])
def test_a_las_header_with_wrong_bounds_and_too_few_points_loses_none(tmp_path, stated):
    source = write_las(tmp_path / "in.las", FIELD, point_format=1)
    expected, data = classified(source), bytearray(source.read_bytes())
    struct.pack_into("<I", data, 107, stated)
    struct.pack_into("<6d", data, 179, 1, 0, 1, 0, 1, 0)
    source.write_bytes(data)
    np.testing.assert_array_equal(classified(source), expected)
    np.testing.assert_allclose(
        laspy.read(tmp_path / "out.laz").header.mins, FIELD.min(0) + ORIGIN, atol=1e-3, rtol=0
    )


def test_a_laz_header_with_too_few_points_is_refused(farm, tmp_path):
    data = bytearray(write_las(tmp_path / "in.laz", farm.xyz, point_format=1).read_bytes())
    struct.pack_into("<I", data, 107, 1000)
    (tmp_path / "in.laz").write_bytes(data)
    with pytest.raises(QgsProcessingException, match="counts 1,000 points, but it holds at least"):
        classified(tmp_path / "in.laz")


@pytest.mark.parametrize("shape", ["two patches", "corridor"])
def test_empty_space_stays_empty_and_small(tmp_path, shape):
    if shape == "corridor":
        xyz = turned(scenes.scan(3000, 20, scenes.rolling, density=1).xyz)
    else:
        xyz = np.vstack([FIELD, FIELD + np.array([4000, 3000, 50])])
    paths = {"OUTPUT_DTM": tmp_path / "dtm.tif", "OUTPUT_CONTOURS": tmp_path / "lines.gpkg"}
    made = run(
        "terrainfromcloud",
        INPUT=write_las(tmp_path / "in.las", xyz),
        RESOLUTION=1,
        INTERVAL=0.5,
        **paths,
    )
    assert made["GROUND_POINTS"] > 0.99 * len(xyz)
    with gdal.Open(made["OUTPUT_DTM"]) as file:
        cells = (file.ReadAsArray() != -9999).sum()
    assert cells == pytest.approx(60_000 if shape == "corridor" else 1800, rel=0.25)
    assert paths["OUTPUT_DTM"].stat().st_size < 1e6
    assert max(line["shape"].length for line in features_in(made["OUTPUT_CONTOURS"])) < 200


@pytest.mark.parametrize(
    ("xyz", "label", "cause"),
    [
        (FIELD * [1, 1, 0], 9, "Reclassify all points"),
        (FIELD, 6, "Reclassify all points"),
        (FIELD[:1], 1, "only 1 usable points"),
        (np.eye(3) * 90, 1, "only 3 usable points"),
    ],
    ids=["all water", "all roof", "one point", "three points"],
)
def test_a_tile_with_no_ground_says_why(tmp_path, xyz, label, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        classified(write_las(tmp_path / "in.las", xyz, classification=label))


def test_with_no_system_metres_are_assumed_unless_they_cannot_be(farm, farm_file, tmp_path):
    expected, feedback = (
        classified(write_las(tmp_path / "m.las", farm.xyz)),
        QgsProcessingFeedback(),
    )
    np.testing.assert_array_equal(
        classified(write_las(tmp_path / "m.las", farm.xyz, crs=None), feedback=feedback), expected
    )
    assert "Assumed unit: metre" in feedback.textLog()
    feet = write_las(tmp_path / "ft.las", farm.xyz / 0.3048, crs=None, origin=[0, 0, 12_000])
    degrees = in_degrees(tmp_path / "deg.las", farm.xyz, None)
    for source, cause, remedy in (
        (feet, "cannot be metres", {"UNIT": 2}),
        (degrees, "like degrees", {"CRS": "EPSG:4326"}),
    ):
        with pytest.raises(QgsProcessingException, match=cause):
            classified(source)
        assert (classified(source, **remedy) == expected).mean() > 0.995


def test_external_waveforms_go_with_the_points(tmp_path):
    las = make_las(FIELD, point_format=9, wavepacket_offset=np.arange(len(FIELD)))
    las.write(tmp_path / "in.las")
    (tmp_path / "in.wdp").write_bytes(b"waves")
    classified(tmp_path / "in.las")
    assert (tmp_path / "out.wdp").read_bytes() == b"waves"
    np.testing.assert_array_equal(
        laspy.read(tmp_path / "out.laz").wavepacket_offset, las.wavepacket_offset
    )


def test_a_layers_filter_is_refused(tmp_path):
    source = write_las(tmp_path / "in.laz", FIELD)
    subprocess.run(["pdal", "translate", source, tmp_path / "in.copc.laz"], check=True)
    layer = QgsPointCloudLayer(str(tmp_path / "in.copc.laz"), "filtered", "copc")
    assert layer.setSubsetString("Z > 200")
    with pytest.raises(QgsProcessingException, match="filtered has a filter"):
        run("classifyground", INPUT=layer, OUTPUT=tmp_path / "out.laz")


def test_a_cloud_that_has_been_on_the_map_is_not_overwritten(tmp_path):
    source = write_las(tmp_path / "in.las", FIELD)
    classified(source)
    QgsProject.instance().addMapLayer(cloud_layer(tmp_path / "out.laz"))
    QgsProject.instance().removeAllMapLayers()
    with pytest.raises(QgsProcessingException, match="showing its old points"):
        classified(source)


@pytest.mark.parametrize(
    ("heights", "interval", "cause"),
    [
        (np.array([[1.0, 2], [3, -9999]]), 5, "must mean nodata"),
        (np.random.default_rng(0).random((200, 200)), 0.0001, "wider interval"),
    ],
)
def test_contours_past_a_limit_are_refused(tmp_path, heights, interval, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run(
            "createcontours",
            INPUT=write_raster(tmp_path / "r.tif", heights),
            INTERVAL=interval,
            OUTPUT=tmp_path / "o.gpkg",
        )


def test_a_resolution_past_the_limit_is_refused_before_classifying(farm_file, tmp_path):
    feedback = QgsProcessingFeedback()
    with pytest.raises(QgsProcessingException, match="coarser resolution"):
        run(
            "terrainfromcloud",
            feedback=feedback,
            INPUT=farm_file,
            RESOLUTION=0.0001,
            OUTPUT_DTM=tmp_path / "o.tif",
        )
    assert "Finding the ground" not in feedback.textLog()
