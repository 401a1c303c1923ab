"""Only classes change, units are understood, and bad files are explained."""

import laspy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from laspy.vlrs.known import GeoKeyEntryStruct
from laspy.vlrs.vlrlist import VLRList
from pyproj import CRS, Transformer

import scenes
from bareearth.core.cloud import reading
from bareearth.core.cloud.reading import CloudFile
from bareearth.core.errors import BareEarthError
from support import (
    ORIGIN,
    assert_only_classes_differ,
    classes_in,
    classify,
    dtm_of,
    make_las,
    write_las,
)

FIELD = scenes.scan(30, 30, scenes.rolling).xyz
US_FOOT = 1200 / 3937


@given(st.integers(0, 999), st.integers(0, 10), st.sampled_from([".las", ".LAZ"]))
def test_only_classes_change(tmp_path_factory, seed, point_format, ending):
    rng = np.random.default_rng(seed)
    las = make_las(FIELD, point_format=point_format)
    las.add_extra_dim(laspy.ExtraBytesParams("echo_width", "u2"))
    raw = las.points.array.view(np.uint8).reshape(len(FIELD), -1)
    raw[:, 12:] = rng.integers(0, 256, raw[:, 12:].shape)
    las.classification = rng.choice([0, 1, 2, 6, 9], len(FIELD))
    las.vlrs.append(laspy.VLR("surveyor", 7, "notes", b"kept"))
    if point_format >= 6:
        las.evlrs = VLRList([laspy.VLR("surveyor", 8, "more", b"kept too")])
    source = tmp_path_factory.mktemp("copy") / "relevé 測量.laz"
    las.write(source, laz_backend=laspy.LazBackend.Laszip)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "CHUNK_POINTS", 1000)
        output = classify(source, ending=ending)
    assert_only_classes_differ(source, output)
    kept = (np.array(las.classification) > 2) | np.array(las.withheld, bool)
    np.testing.assert_array_equal(classes_in(output)[kept], np.array(las.classification)[kept])
    assert (classes_in(output)[~kept] != 0).all()


def test_names_that_are_not_ascii_come_through(tmp_path):
    las = make_las(FIELD)
    las.header.system_identifier = "Geometre"
    las.vlrs.append(laspy.VLR("surveyor", 7, "Geometre", b""))
    las.evlrs = VLRList([laspy.VLR("surveyor", 8, "Geometre", b"")])
    source, name = tmp_path / "accents.las", "Géomètre".encode("latin-1")
    las.write(source)
    source.write_bytes(source.read_bytes().replace(b"Geometre", name))
    assert classify(source).read_bytes().count(name) == 3


def test_reclassifying_decides_every_class(tmp_path):
    source = write_las(tmp_path / "water.laz", FIELD, classification=9)
    with pytest.raises(BareEarthError, match="Reclassify all points"):
        classify(source)
    assert (classes_in(classify(source, afresh=True)) == 2).mean() > 0.99


@pytest.mark.parametrize(
    ("crs", "horizontal", "vertical"),
    [("EPSG:2246", US_FOOT, US_FOOT), ("EPSG:32616+6360", 1, US_FOOT), (None, 1, 1)],
)
def test_units_change_neither_classes_nor_terrain(farm, tmp_path, crs, horizontal, vertical):
    xyz = farm.xyz / [horizontal, horizontal, vertical]
    output = classify(write_las(tmp_path / "farm.laz", xyz, crs=crs))
    assert ((classes_in(output) == 2) == farm.is_ground).mean() > 0.995
    raster = dtm_of(output, 2)
    x, y = raster.centres()
    error = (raster.heights - ORIGIN[2]) * vertical - farm.terrain(x * horizontal, y * horizontal)
    assert np.nanmedian(np.abs(error)) < 0.03
    assert raster.grid.transform[1] == 2
    assert CRS(raster.grid.wkt).equals(CRS(crs)) if crs else not raster.grid.wkt


def test_a_cloud_in_degrees_gets_its_terrain_in_utm(farm, tmp_path):
    x, y, z = (farm.xyz + ORIGIN).T
    xyz = np.column_stack([*Transformer.from_crs(32632, 4326, always_xy=True).transform(x, y), z])
    options = {"crs": "EPSG:4326", "origin": [9, 48, 0], "scales": np.array([1e-8, 1e-8, 1e-3])}
    raster = dtm_of(classify(write_las(tmp_path / "degrees.laz", xyz - [9, 48, 0], **options)))
    assert CRS(raster.grid.wkt).to_epsg() == 32632
    assert np.nanmedian(np.abs(raster.heights - ORIGIN[2] - farm.terrain(*raster.centres()))) < 0.03


def test_geotiff_unit_keys_outrank_the_epsg_code(tmp_path):
    las = make_las(FIELD, point_format=1)
    directory = las.vlrs.get("GeoKeyDirectoryVlr")[0]
    directory.geo_keys += [GeoKeyEntryStruct(3076, 0, 1, 9003), GeoKeyEntryStruct(4099, 0, 1, 9002)]
    directory.geo_keys_header.number_of_keys += 2
    las.write(tmp_path / "keys.las")
    units = CloudFile(tmp_path / "keys.las").units
    assert (units.horizontal.metres, units.vertical.metres) == pytest.approx((US_FOOT, 0.3048))
    assert CRS(units.wkt).axis_info[0].unit_conversion_factor == pytest.approx(US_FOOT)


@pytest.mark.parametrize(
    ("ending", "lost_bytes", "cause"),
    [(".las", 300, "cut short"), (".las", 301, "not a readable"), (".laz", 3000, "not a readable")],
)
def test_a_file_cut_short_is_refused(tmp_path, ending, lost_bytes, cause):
    path = write_las(tmp_path / f"short{ending}", FIELD)
    path.write_bytes(path.read_bytes()[:-lost_bytes])
    with pytest.raises(BareEarthError, match=f"short{ending} .*{cause}"):
        classify(path)


def test_metres_that_claim_to_be_degrees_are_refused(tmp_path):
    with pytest.raises(BareEarthError, match="says that it is in degrees"):
        CloudFile(write_las(tmp_path / "wrong.las", FIELD, crs="EPSG:4326"))
