import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from bareearth.core.cloud.points import EARLY_ECHO, LAST_ECHO, ONLY_ECHO, make_points
from bareearth.core.features import isolation, planes, surfaces
from bareearth.core.features.cells import cell_features
from bareearth.core.features.lowest import Window, add_points, empty_cells, fill_gaps
from bareearth.core.features.morphology import openings

WINDOW = Window(2.0, -8, 4, 16, 16)
seeds = st.integers(0, 999)


def scatter(seed, count=700):
    rng = np.random.default_rng(seed)
    return make_points(*np.round(rng.uniform([-16, 8, 0], [15.9, 39.9, 3], (count, 3)), 1).T)


def cells_of(points, window=WINDOW):
    cells = empty_cells(window)
    add_points(cells, points, window.placement)
    return cells


def test_echo_and_colour():
    number, count = np.array([[0, 1, 1, 2, 1], [0, 1, 2, 2, 0]])
    colour = np.array([[0, 10, 2570, 0, 9], [0, 10, 2570, 7, 0], [0, 20, 5140, 0, 0]])
    points = make_points(*np.zeros((3, 5)), returns=(number, count), colour=tuple(colour))
    assert points["echo"].tolist() == [ONLY_ECHO, ONLY_ECHO, EARLY_ECHO, LAST_ECHO, ONLY_ECHO]
    assert points["green"].tolist() == [0, 64, 64, 255, 1]


@given(seeds)
def test_lowest_points_match_numpy_in_any_order_and_doubled(seed):
    points = scatter(seed)
    expected = np.full(WINDOW.shape, np.inf, np.float32)
    places = (points["y"] // 2 - 4).astype(int), (points["x"] // 2 + 8).astype(int)
    np.minimum.at(expected, places, points["z"])
    cells, again = cells_of(points), cells_of(np.tile(points[::-1], 2))
    np.testing.assert_array_equal(cells["z"], expected)
    np.testing.assert_array_equal(cell_features(cells, 2.0), cell_features(again, 2.0))


@given(seeds)
def test_features_do_not_depend_on_place_or_height(seed):
    points = scatter(seed)
    points["x"] += 0.013
    points["z"] = np.round(points["z"] * 64) / 64
    moved = points.copy()
    moved["x"] += 640_000
    moved["z"] += 1024
    there = cells_of(moved, Window(2.0, 319_992, 4, 16, 16))
    np.testing.assert_allclose(
        cell_features(there, 2.0), cell_features(cells_of(points), 2.0), atol=1e-3
    )


@given(seeds)
def test_gaps_take_about_the_nearest_point(seed):
    points = scatter(seed, 12)
    cells = cells_of(points)
    known = np.isfinite(cells["z"])
    east, north, _ = fill_gaps(cells, known)
    row, column = np.indices(WINDOW.shape)
    x, y = (column + cells["east"])[known], (row + cells["north"])[known]
    nearest = np.hypot(column[..., None] - x, row[..., None] - y).min(axis=-1)
    np.testing.assert_allclose(np.hypot(east, north)[~known], nearest[~known], atol=0.6)


@given(seeds, st.integers(1, 70), st.integers(1, 70))
def test_openings_match_scipy(seed, rows, columns):
    grid = np.random.default_rng(seed).random((rows, columns), np.float32)
    for reach, opened in zip((1, 3, 8, 16), openings(grid, (1, 3, 8, 16)), strict=True):
        expected = ndimage.grey_opening(grid, 2 * reach + 1, mode="nearest")
        np.testing.assert_array_equal(opened, expected)


@pytest.mark.parametrize("reach", [1, 2, 3])
def test_planes_recover_a_slope(reach):
    points = scatter(0, 5000)
    points["z"] = 0.3 * points["x"] - 0.1 * points["y"]
    filled = fill_gaps(cells_of(points), np.ones(WINDOW.shape, bool))
    fitted = planes.fit_planes(filled, np.ones(WINDOW.shape, np.float32), reach, 0.0)
    inner = np.s_[1:-1, 1:-1]
    np.testing.assert_allclose(fitted[planes.EAST_SLOPE][inner], 0.6, atol=0.02)
    np.testing.assert_allclose(fitted[planes.NORTH_SLOPE][inner], -0.2, atol=0.02)
    np.testing.assert_allclose(planes.height_above(fitted, filled)[inner], 0, atol=0.01)


@given(seeds)
def test_surfaces_match_scipy_labels(seed):
    raised = np.random.default_rng(seed).random((20, 30)) < 0.55
    filled = np.zeros((3, 20, 30), np.float32)
    filled[2] = 3 * raised
    found = surfaces.connect(filled, np.ones_like(raised), 0.1, 0.1)[raised]
    labels, count = ndimage.label(raised)
    assert len(set(found)) == len(set(zip(found, labels[raised], strict=True))) == count


def test_a_bird_is_isolated_and_a_wire_is_not():
    wire = np.column_stack([np.arange(-15, 15, 3.0), np.full(10, 20), np.full(10, 40)])
    points = make_points(*np.vstack([wire, [0, 20, 90]]).T)
    voxels = isolation.empty_voxels(WINDOW)
    isolation.add_voxels(voxels, points, WINDOW.placement)
    assert isolation.is_isolated(voxels, points, WINDOW.placement).tolist() == [False] * 10 + [True]
