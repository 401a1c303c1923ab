from collections import Counter

import numpy as np
import pytest
import shapely
from contourpy import contour_generator
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from bareearth.core.contours import contours
from bareearth.core.contours.levels import choose_interval
from bareearth.core.contours.spot_heights import Spot, SpotHeights
from bareearth.core.errors import BareEarthError
from bareearth.core.progress import Progress
from bareearth.core.survey.executor import open_executor
from bareearth.core.terrain.raster import RasterGrid
from support import Raster


def raster_of(heights):
    """With cell centres at x = column, y = row."""
    return Raster(RasterGrid(*heights.shape, (-0.5, 1, 0, -0.5, 0, 1), ""), heights)


def trace(heights, interval, tolerance=0, mask=None, piece=contours.PIECE):
    source = heights if isinstance(heights, Raster) else raster_of(heights)
    with open_executor() as executor, pytest.MonkeyPatch.context() as patch:
        patch.setattr(contours, "PIECE", piece)
        return list(
            contours.trace_contours(source, interval, tolerance, executor, Progress(), mask)
        )


def length(xy):
    return np.hypot(*np.diff(xy, axis=0).T).sum()


def test_a_cone_over_many_pieces_gives_one_ring_to_a_level():
    row, column = np.mgrid[:700, :700]
    lines = trace(np.maximum(32 - np.hypot(row - 350, column - 340) / 10, 1), 5)
    assert sorted(line.height for line in lines) == [5, 10, 15, 20, 25, 30]
    assert [line.height for line in lines if line.is_index] == [25]
    for line in lines:
        assert tuple(line.xy[0]) == tuple(line.xy[-1])
        radii = np.hypot(*(line.xy - [340, 350]).T)
        np.testing.assert_allclose(radii, (32 - line.height) * 10, atol=0.02)


@st.composite
def terrains(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    heights = ndimage.gaussian_filter(rng.normal(0, 15, (45, 38)), 2)
    heights += rng.normal(0, draw(st.sampled_from([0, 0.1, 0.4, 3])), heights.shape)
    if draw(st.booleans()):  # flats exactly at the levels
        heights = np.round(heights)
    if draw(st.booleans()):
        heights[rng.random(heights.shape) < 0.03] = np.nan
    return heights


def heights_along(line, heights):
    """Just inside each segment's ends, which may lie on the edge of nodata."""
    shares = np.linspace(1e-4, 1 - 1e-4, 40)[:, None, None]
    x, y = (line.xy[:-1] + shares * np.diff(line.xy, axis=0)).reshape(-1, 2).T
    return ndimage.map_coordinates(heights, [y, x], order=1, mode="nearest")


@given(terrains(), st.integers(2, 20))
def test_pieces_join_into_the_lines_of_the_whole(heights, piece):
    lines, whole = trace(heights, 1, piece=piece), trace(heights, 1)
    assert Counter(line.height for line in lines) == Counter(line.height for line in whole)
    assert sum(length(line.xy) for line in lines) == pytest.approx(
        sum(length(line.xy) for line in whole)
    )


def test_exact_contours_are_contourpys():
    heights = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 90, (60, 60)), 5)
    whole = contour_generator(z=heights)
    theirs = shapely.MultiLineString([xy for level in range(-30, 30) for xy in whole.lines(level)])
    ours = shapely.MultiLineString([line.xy for line in trace(heights, 1)])
    assert shapely.hausdorff_distance(theirs, ours) < 1e-3


@settings(max_examples=60)
@given(terrains(), st.integers(5, 50), st.sampled_from([0.05, 0.25, 0.45]))
def test_smooth_lines_never_meet_and_keep_to_their_height(heights, piece, tolerance):
    lines = trace(heights, 1, tolerance, piece=piece)
    drawn = np.array([shapely.LineString(line.xy) for line in lines])
    assert shapely.is_simple(drawn).all()
    assert shapely.STRtree(drawn).query(drawn, "intersects").shape[1] == len(drawn)
    for line in lines:
        assert np.abs(heights_along(line, heights) - line.height).max() <= tolerance + 1e-5


def test_specks_go_but_a_boulder_stays_and_few_vertices_are_left():
    row, column = np.mgrid[:200, :200]
    heights = (
        0.02 * column + np.sin(row / 20) + np.random.default_rng(0).uniform(-0.1, 0.1, row.shape)
    )
    heights[63, 115] = 3.3
    exact, smooth = trace(heights, 1), trace(heights, 1, 0.25)
    assert sum(line.encloses != 0 for line in exact) > 100
    (ring,) = [line for line in smooth if line.encloses]
    assert shapely.Polygon(ring.xy).distance(shapely.Point(115, 63)) < 0.3
    assert sum(len(line.xy) for line in smooth) < sum(len(line.xy) for line in exact) / 10


def test_a_lake_near_a_level_has_no_ring_unless_it_has_an_island():
    row, column = np.mgrid[:120, :120]
    distance = np.hypot(row - 60, column - 60)
    lake = np.clip(9.95 + (distance - 40) / 10, 9.95, 10.8)
    assert trace(lake, 1, 0.25) == []
    assert sorted(line.encloses for line in trace(lake + 0.9 * (distance < 9), 1, 0.25)) == [-1, 1]


def test_a_slope_stays_straight_up_to_nodata():
    row, column = np.mgrid[:60, :60]
    heights = np.where(
        np.hypot(row - 30, column - 30) < 25, 0.1 * column + 0.03 * row + 0.005, np.nan
    )
    for line in trace(heights, 1, 0.25):
        np.testing.assert_allclose(line.xy @ [0.1, 0.03] + 0.005, line.height, atol=1e-6)


@pytest.mark.parametrize("down", [1, -1])
def test_high_ground_is_on_the_left_and_summits_and_hollows_are_told_apart(down):
    row, column = np.mgrid[:80, :160]
    hill, hollow = (np.maximum(3.2 - np.hypot(row - 40, column - x) / 11, 0) for x in (40, 120))
    source = Raster(RasterGrid(80, 160, (-0.5, 1, 0, -down / 2, 0, down), ""), 10.5 + hill - hollow)
    spots = SpotHeights(source, 1)
    for line in trace(source, 1, 0.25):
        is_hill = line.xy[0, 0] < 80
        assert (line.encloses, shapely.LinearRing(line.xy).is_ccw) == (2 * is_hill - 1, is_hill)
        spots.look_inside(line)
    assert set(spots.found) == {
        Spot(40, 40 * down, 13.7, "summit"),
        Spot(120, 40 * down, 7.3, "hollow"),
    }


def test_a_line_knows_where_it_runs_over_filled_ground():
    row, column = np.mgrid[:101, :40]
    mask = raster_of(np.where(column < 20, (row < 20) | (row > 50), row < 20) * 1.0)
    west, east = sorted(trace(0.5 + column / 20, 1, mask=mask), key=lambda line: line.height)
    np.testing.assert_allclose(west.unseen, [[0.5, 0.8]], atol=0.01)
    assert (west.is_approximate, east.is_approximate) == (False, True)


def test_levels_have_no_rounding_noise():
    lines = trace(np.tile(np.linspace(0.05, 0.35, 4), (2, 1)), 0.1)
    assert sorted(line.height for line in lines) == [0.1, 0.2, 0.3]


def test_a_flat_at_a_level_has_no_contours():
    assert trace(np.full((9, 9), 10.0), 1) == []


@pytest.mark.parametrize(("relief", "expected"), [(2, 0.25), (30, 1), (600, 20)])
def test_default_interval_follows_relief(relief, expected):
    source = raster_of(np.tile(np.linspace(0, relief, 100), (20, 1)))
    assert choose_interval(source, None, Progress()) == expected


@pytest.mark.parametrize(
    ("heights", "cause"),
    [([[np.nan] * 2] * 2, "only nodata"), ([[1, 2], [3, -3e38]], "nodata value")],
)
def test_unusable_heights_are_refused(heights, cause):
    with pytest.raises(BareEarthError, match=cause):
        choose_interval(raster_of(np.array(heights)), 1, Progress())
