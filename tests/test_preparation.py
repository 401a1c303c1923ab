"""Removing outliers, sampling, thinning, splitting and clustering."""

import laspy
import numpy as np
import open3d
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr
from qgis.core import QgsProcessingException
from scipy.spatial import KDTree

from bareearth.core.features.principal_axes import Moments
from bareearth.core.preparation import farthest
from running import cloud_layer, polygons, run
from support import ORIGIN, write_las

pytestmark = pytest.mark.usefixtures("qgis")


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """Each point's time is its number."""
    rng = np.random.default_rng(0)
    xyz = rng.uniform(0, [200, 100, 1], (8000, 3))
    xyz[::400, 2] += rng.uniform(10, 40, 20)
    fields = {"gps_time": np.arange(8000), "return_number": 1 + np.arange(8000) % 2}
    return write_las(tmp_path_factory.mktemp("numbered") / "in.laz", xyz, **fields)


def numbers_in(output, source):
    """Checks too that each point is whole, and in its old order."""
    points = laspy.read(output).points
    numbers = points["gps_time"].astype(int)
    assert points.array.tobytes() == laspy.read(source).points.array[np.sort(numbers)].tobytes()
    return numbers


def kept_by(name, source, folder, **settings):
    made = run(name, INPUT=source, OUTPUT=folder / "kept.laz", **settings)
    return numbers_in(made["OUTPUT"], source)


def test_outliers_are_those_of_open3ds_own_filter(numbered, tmp_path):
    points = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(laspy.read(numbered).xyz))
    kept = kept_by("removeoutliers", numbered, tmp_path, NEIGHBOURS=8, DEVIATIONS=1.5)
    assert kept.tolist() == list(points.remove_statistical_outlier(8, 1.5)[1])
    assert (kept % 400).all()


def test_a_stack_of_duplicates_is_no_outlier(tmp_path):
    xyz = np.vstack([np.zeros((30, 3)), np.random.default_rng(0).random((200, 3))])
    source = write_las(tmp_path / "in.las", xyz, gps_time=np.arange(230))
    assert kept_by("removeoutliers", source, tmp_path)[:30].tolist() == list(range(30))


def test_each_sample_is_the_farthest_from_the_earlier_ones(numbered, tmp_path):
    xyz, chosen = laspy.read(numbered).xyz, [0]
    while len(chosen) < 40:
        chosen.append(KDTree(xyz[chosen]).query(xyz)[0].argmax())
    assert kept_by("farthestpointsample", numbered, tmp_path, COUNT=40).tolist() == sorted(chosen)


def test_a_large_cloud_is_still_sampled_evenly(numbered, tmp_path, monkeypatch):
    xyz = laspy.read(numbered).xyz

    def widest_gap():
        kept = kept_by("farthestpointsample", numbered, tmp_path, COUNT=100)
        assert len(kept) == 100
        return KDTree(xyz[kept]).query(xyz)[0].max()

    exact = widest_gap()
    monkeypatch.setattr(farthest, "MOST_PAIRS", 200_000)
    assert widest_gap() < 1.3 * exact


def test_thinning_keeps_one_first_return_in_each_square(numbered, tmp_path):
    kept = kept_by("thincloud", numbered, tmp_path, DENSITY=0.25)
    squares = np.floor(laspy.read(numbered).xyz[:, :2] / 2) @ [1, 1j]
    assert not (kept % 2).any()
    np.testing.assert_array_equal(np.sort(squares[kept]), np.unique(squares[::2]))


def split(source, folder, **settings):
    """The coordinates of the training part and of the test part."""
    paths = {"OUTPUT": folder / "train.laz", "OUTPUT_TEST": folder / "test.laz"}
    run("splitcloud", INPUT=source, **paths, **settings)
    parts = [numbers_in(path, source) for path in paths.values()]
    assert sorted(np.concatenate(parts)) == list(range(8000))
    return [laspy.read(source).xyz[part] - ORIGIN for part in parts]


@pytest.mark.parametrize("method", [0, 1, 2, 4, 5])
def test_a_split_gives_the_share_asked_for(numbered, tmp_path, method):
    training, test = split(numbered, tmp_path, METHOD=method, SHARE=25, BLOCK_SIZE=20)
    assert len(test) == pytest.approx(2000, abs=120)
    if method < 3:
        assert training[:, method].max() < test[:, method].min()
    if method == 4:
        blocks = [set((part + ORIGIN)[:, :2] // 20 @ [1, 1j]) for part in (training, test)]
        assert not blocks[0] & blocks[1]


def test_a_split_at_a_coordinate_or_by_polygons(numbered, tmp_path):
    _, beyond = split(numbered, tmp_path, VALUE=float(ORIGIN[0]) + 150.0005)
    _, inside = split(numbered, tmp_path, POLYGONS=polygons([((150.0005, -1, 300, 300), None)]))
    assert beyond[:, 0].min() == pytest.approx(150, abs=0.2)
    np.testing.assert_array_equal(beyond, inside)


def test_a_split_with_an_empty_side_is_refused(numbered, tmp_path):
    with pytest.raises(QgsProcessingException, match="falls in the test part"):
        split(numbered, tmp_path, VALUE=0)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "settings", [{"CLUSTERS": 2, "SEED": 1}, {"CLUSTER_METHOD": 1, "DISTANCE": 4}]
)
def test_clusters_and_their_axes_are_found(tmp_path, settings):
    rng = np.random.default_rng(0)
    xyz = rng.uniform(-1, 1, (4000, 3)) * [12, 4, 1] + np.repeat([[0, 0, 0], [0, 90, 0]], 2000, 0)
    made = run(
        "clusterpoints",
        INPUT=write_las(tmp_path / "in.laz", xyz),
        OUTPUT=tmp_path / "out.laz",
        OUTPUT_AXES=tmp_path / "axes.gpkg",
        STANDARDISE=False,
        CLUSTER_SAMPLE=1000,
        **settings,
    )
    halves = np.array(laspy.read(made["OUTPUT"])["ClusterID"]).reshape(2, -1)
    assert sorted(np.unique(half).tolist() for half in halves) == [[1], [2]]
    assert cloud_layer(made["OUTPUT"]).isValid()
    with ogr.Open(made["OUTPUT_AXES"]) as file:
        axes = [(line["AXIS"], np.ptp(line.geometry().GetPoints(), 0)) for line in file.GetLayer(0)]
    assert len(axes) == 6
    for rank, span in axes:
        np.testing.assert_allclose(span, np.diag([24, 8, 2])[rank - 1] / np.sqrt(3), atol=0.4)


@given(st.integers(0, 1000), st.integers(1, 12))
def test_axes_are_those_of_the_svd_whatever_the_order_or_size(seed, count):
    rows = np.random.default_rng(seed).normal(size=(count, 3))
    found = []
    for ordered in (rows, rows[::-1]):
        moments = Moments(1, ordered[0])
        moments.add(ordered, np.zeros(count, int))
        found.append(moments.axes(up=2))
    _, singular, directions = np.linalg.svd(rows - rows.mean(axis=0))
    rank = min(count - 1, 3)
    np.testing.assert_allclose(found[0].singular[0], np.r_[singular[:rank], [0] * (3 - rank)])
    upward = directions * np.sign(directions[:, 2:]) * (np.arange(3) < rank)[:, None]
    for axes in found:
        np.testing.assert_allclose(axes.directions[0], upward, atol=1e-6)
