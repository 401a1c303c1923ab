import laspy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import KDTree

from bareearth.core.errors import BareEarthError
from scenes import rolling, within
from support import ORIGIN, dtm_of, write_las


def scatter(seed, count, size):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, size, (2, count))
    return np.column_stack([x, y, rolling(x, y) + rng.normal(0, 0.5, count)])


def ground_file(folder, xyz, **options):
    return write_las(folder / "ground.las", xyz, classification=2, **options)


def scipy_tin(path, raster):
    xyz = laspy.read(path).xyz - ORIGIN
    return LinearNDInterpolator(xyz[:, :2], xyz[:, 2] + ORIGIN[2])(*raster.centres())


def test_one_triangle_gives_its_plane(tmp_path):
    raster = dtm_of(ground_file(tmp_path, np.array([[0, 0, 0], [3, 0, 3], [0, 3, 6.0]])))
    expected = [[5.5, np.nan, np.nan], [3.5, 4.5, np.nan], [1.5, 2.5, 3.5]]
    np.testing.assert_allclose(raster.heights - ORIGIN[2], expected, atol=1e-4)


@given(st.integers(0, 999), st.integers(100, 3000), st.floats(5, 300), st.floats(-300, 300))
def test_equals_scipy_at_cell_centres(tmp_path_factory, seed, count, size, shift):
    path = ground_file(tmp_path_factory.mktemp("tin"), scatter(seed, count, size) + shift)
    raster = dtm_of(path, size / 70)
    expected, made = scipy_tin(path, raster), np.isfinite(raster.heights)
    assert made.mean() > 0.5
    np.testing.assert_allclose(raster.heights[made], expected[made], atol=1e-3, rtol=0)


def test_a_lake_wider_than_several_tiles_is_filled_exactly(tmp_path):
    xyz = scatter(1, 60_000, 700)
    path = ground_file(tmp_path, xyz[np.hypot(xyz[:, 0] - 350, xyz[:, 1] - 330) > 280])
    raster = dtm_of(path, 2.0)
    inner = np.s_[5:-5, 5:-5]
    np.testing.assert_allclose(
        raster.heights[inner], scipy_tin(path, raster)[inner], atol=1e-3, rtol=0
    )


def test_nothing_is_invented_in_the_notch_of_an_l_shaped_survey(tmp_path):
    xyz = scatter(2, 80_000, 300)
    xyz = xyz[(xyz[:, 0] < 100) | (xyz[:, 1] < 100)]
    raster = dtm_of(ground_file(tmp_path, xyz))
    x, y = raster.centres()
    distance = KDTree(xyz[:, :2]).query(np.dstack([x, y]))[0]
    assert distance[np.isfinite(raster.heights)].max() < 10
    assert np.isfinite(
        raster.heights[(np.minimum(x, y) < 97) & within(x, y, 150, 150, 290, 290)]
    ).all()


def test_ground_under_a_roof_at_the_edge_is_filled(tmp_path):
    xyz = scatter(3, 40_000, 200)
    classes = np.where(within(*xyz.T[:2], 100, 30, 100, 70), 6, 2)
    raster = dtm_of(write_las(tmp_path / "roof.las", xyz, classification=classes))
    assert np.isfinite(raster.heights[within(*raster.centres(), 100, 35, 100, 60)]).all()


def test_gridded_points_give_the_same_surface_in_any_order(tmp_path):
    x, y = np.mgrid[0.5:150:2, 0.5:150:2].reshape(2, -1)
    xyz = np.column_stack([x, y, np.random.default_rng(0).uniform(0, 5, len(x))])
    first = dtm_of(ground_file(tmp_path, xyz)).heights
    second = dtm_of(ground_file(tmp_path, np.random.default_rng(1).permutation(xyz))).heights
    assert np.isfinite(first).all()
    np.testing.assert_allclose(first, second, atol=1e-4, rtol=0)
    nodes = first[::-1][::2, ::2].T - ORIGIN[2]
    np.testing.assert_allclose(nodes.ravel(), xyz[:, 2], atol=1e-3)
    # The middle of each square lies on one of its two diagonals.
    middles = first[::-1][1::2, 1::2].T - ORIGIN[2]
    diagonals = (nodes[:-1, :-1] + nodes[1:, 1:]) / 2, (nodes[1:, :-1] + nodes[:-1, 1:]) / 2
    assert np.abs(middles - diagonals).min(axis=0).max() < 1e-3


def test_of_points_at_one_place_the_lowest_counts(tmp_path):
    xyz = scatter(4, 500, 30)
    alone = dtm_of(ground_file(tmp_path, xyz)).heights
    higher = xyz + np.array([0, 0, 3])
    np.testing.assert_array_equal(
        dtm_of(ground_file(tmp_path, np.vstack([higher, xyz, higher]))).heights, alone
    )


@pytest.mark.parametrize(("density", "expected"), [(0.15, 2), (1, 1), (4, 0.5), (50, 0.25)])
def test_default_resolution_follows_density(tmp_path, density, expected):
    raster = dtm_of(ground_file(tmp_path, scatter(5, int(density * 64**2), 64)), None)
    west, step, _, north, _, _ = raster.grid.transform
    assert (step, west % step, north % step) == (expected, 0, 0)


@pytest.mark.parametrize(
    ("xyz", "resolution", "cause"),
    [
        (np.array([[0, 0, 0.0]]), 1, "fewer than three"),
        (np.outer(np.arange(9.0), [1, 1, 0]), 1, "on one line"),
        (scatter(6, 100, 500), 0.0005, "coarser resolution"),
        (scatter(6, 100, 20), 1000, "finer resolution"),
    ],
)
def test_what_makes_no_raster_is_refused(tmp_path, xyz, resolution, cause):
    with pytest.raises(BareEarthError, match=cause):
        dtm_of(ground_file(tmp_path, xyz), resolution)
