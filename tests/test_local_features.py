"""The paper's features, against numpy and SciPy."""

import laspy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from scipy.spatial import Delaunay, KDTree

import scenes
from bareearth.core.features import local_features
from bareearth.core.features.names import LOCAL, PAPER
from running import cloud_layer, run
from support import ORIGIN, make_las, write_las

pytestmark = pytest.mark.usefixtures("qgis")
EVERY_FEATURE = list(range(len(LOCAL)))


def features_of(source, **settings):
    output = source.with_name("features.laz")
    return laspy.read(run("computefeatures", INPUT=source, OUTPUT=output, **settings)["OUTPUT"])


def expected_features(xyz, radius):
    starts, around = Delaunay(xyz[:, :2]).vertex_neighbor_vertices
    rows = []
    for index, sphere in enumerate(KDTree(xyz).query_ball_point(xyz, radius)):
        others = xyz[around[starts[index] : starts[index + 1]]] - xyz[index]
        near = others[np.hypot(*others.T[:2]) <= radius]
        row = {"DeltaH": -near[:, 2].mean() if len(near) else 0, "NeighbourCount": len(sphere)}
        if len(sphere) >= 3:
            values, vectors = np.linalg.eigh(np.cov(xyz[sphere].T, bias=True))
            third, second, first = values = np.maximum(values, 1e-30)
            row |= {
                "ThirdEigenvalue": third,
                "Verticality": 1 - abs(vectors[2, 0]),
                "Linearity": (first - second) / first,
                "Planarity": (second - third) / first,
                "Sphericity": third / first,
                "Anisotropy": (first - third) / first,
                "Omnivariance": values.prod() ** (1 / 3),
                "Eigenentropy": -(values / values.sum() * np.log(values / values.sum())).sum(),
                "SurfaceVariation": third / values.sum(),
                "HeightAboveMean": xyz[index, 2] - xyz[sphere, 2].mean(),
            }
        rows.append(row)
    return {name: [row.get(name, 0) for row in rows] for name in max(rows, key=len)}


@given(st.integers(0, 1000), st.sampled_from([15, 40, 90]), st.sampled_from([1.5, 3, 7]))
def test_features_match_numpy_and_scipy(tmp_path_factory, seed, side, radius):
    rng = np.random.default_rng(seed)
    xyz = rng.uniform(0, [side, side, 4], (400, 3)) - [side / 2, 0, 0]  # across a tile's edge
    red, green, blue = colour = rng.integers(1, 65536, (3, 400))
    path = tmp_path_factory.mktemp("features") / "in.las"
    write_las(path, xyz, point_format=7, red=red, green=green, blue=blue)
    found = features_of(path, FEATURES=EVERY_FEATURE, RADIUS=radius)
    expected = expected_features(found.xyz - ORIGIN, radius)
    expected |= zip(("RedRatio", "GreenRatio", "BlueRatio"), colour / colour.sum(0), strict=True)
    expected["Brightness"] = colour.sum(0) / (3 * 65535)
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-4, err_msg=name)


def test_blocks_give_what_the_whole_does(tmp_path, monkeypatch):
    xyz = scenes.cliff(density=1).xyz
    source = write_las(tmp_path / "in.laz", xyz)
    whole = features_of(source).points.array
    monkeypatch.setattr(local_features, "BLOCK_POINTS", 1000)
    in_blocks = features_of(source).points.array
    for name in PAPER[:3]:
        differs = np.abs(in_blocks[name] - whole[name]) > 1e-5
        # On the very rim of a survey, a Delaunay edge can depend on a point beyond the buffer.
        assert np.abs(xyz[differs, :2] - 80).max(axis=1, initial=0).min(initial=80) > 79.8


def test_the_open_cases_are_as_documented(tmp_path):
    xyz = np.array([[0, 0, 0], [1, 0, 2], [50, 50, 9]])
    found = features_of(write_las(tmp_path / "in.las", xyz, point_format=7, red=[0, 0, 200]))
    assert list(found["DeltaH"]) == [-2, 2, 0]
    assert not np.any([found["Verticality"], found["ThirdEigenvalue"]])
    np.testing.assert_allclose(found["RedRatio"], [1 / 3, 1 / 3, 1])


def test_feet_give_the_features_of_metres(tmp_path):
    xyz = scenes.farm(30, 30).xyz
    metres = features_of(write_las(tmp_path / "m.las", xyz, scales=1e-6))
    feet = features_of(write_las(tmp_path / "ft.las", xyz / 0.3048, scales=1e-6, crs="EPSG:2222"))
    np.testing.assert_allclose(feet["DeltaH"], metres["DeltaH"], atol=1e-4)


@pytest.mark.parametrize("point_format", [1, 6])
def test_qgis_opens_the_output_and_nothing_else_changes(tmp_path, point_format):
    las = make_las(scenes.farm(20, 20).xyz, point_format=point_format, intensity=7)
    las.add_extra_dim(laspy.ExtraBytesParams("Amplitude", "u2"))
    las["Amplitude"] = np.arange(len(las))
    las.write(tmp_path / "in.laz")
    found = features_of(tmp_path / "in.laz", OUTPUT_TABLE=tmp_path / "table.csv")
    for name in las.point_format.dimension_names:
        np.testing.assert_array_equal(found[name], las[name])
    layer = cloud_layer(tmp_path / "features.laz")
    assert (layer.isValid(), layer.pointCount()) == (True, len(las))
    table = np.genfromtxt(tmp_path / "table.csv", delimiter=",", names=True)
    assert table.dtype.names == ("X", "Y", "Z", "Classification", *PAPER[:3])
    np.testing.assert_allclose(table["DeltaH"], found["DeltaH"], rtol=1e-6)
    np.testing.assert_allclose(table["Y"], las.y, atol=1e-6, rtol=0)

    again = features_of((tmp_path / "features.laz").rename(tmp_path / "first.laz"))
    assert again.points.array.tobytes() == found.points.array.tobytes()


@pytest.mark.parametrize("is_classified", [True, False])
def test_height_above_ground_is_from_the_terrain(farm, tmp_path, is_classified):
    source = write_las(
        tmp_path / "in.laz", farm.xyz, classification=1 + farm.is_ground * is_classified
    )
    found = features_of(source, FEATURES=[len(LOCAL)])["HeightAboveGround"]
    assert np.abs(found - (farm.xyz[:, 2] - farm.terrain(*farm.xyz.T[:2]))).max() < 0.3


def test_a_colour_feature_needs_colour(farm_file, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"farm\.laz has no colour"):
        run("computefeatures", INPUT=farm_file, FEATURES=[3], OUTPUT=tmp_path / "out.laz")
    assert not list(tmp_path.iterdir())
