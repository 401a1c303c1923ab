from collections import Counter

import numpy as np
import pytest
from contourpy import contour_generator
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from bareearth.core.errors import BareEarthError
from bareearth.core.progress import Progress
from bareearth.core.terrain import contours
from bareearth.core.terrain.raster import RasterGrid
from support import Raster


def raster_of(heights):
    """With cell centres at x = column, y = row."""
    return Raster(RasterGrid(*heights.shape, (-0.5, 1, 0, -0.5, 0, 1), ""), heights)


def trace(heights, interval):
    return list(contours.trace_contours(raster_of(heights), interval, Progress()))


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


@given(st.integers(0, 999), st.integers(2, 20), st.booleans(), st.booleans())
def test_pieces_join_into_the_lines_of_the_whole(seed, piece, has_holes, has_flats):
    rng = np.random.default_rng(seed)
    heights = ndimage.gaussian_filter(rng.normal(0, 15, (45, 38)), 2)
    if has_flats:
        heights = np.round(heights)
    if has_holes:
        heights[rng.random(heights.shape) < 0.03] = np.nan
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(contours, "PIECE", piece)
        lines = trace(heights, 1)
    whole = contour_generator(z=np.where(heights % 1 == 0, heights + contours.OFF_LEVEL, heights))
    expected = [(level, xy) for level in range(-20, 20) for xy in whole.lines(level)]
    assert Counter(line.height for line in lines) == Counter(level for level, _ in expected)
    assert sum(length(line.xy) for line in lines) == pytest.approx(
        sum(length(xy) for _, xy in expected)
    )


def test_levels_have_no_rounding_noise():
    lines = trace(np.tile(np.linspace(0.05, 0.35, 4), (2, 1)), 0.1)
    assert sorted(line.height for line in lines) == [0.1, 0.2, 0.3]


def test_a_flat_at_a_level_has_no_contours():
    assert trace(np.full((9, 9), 10.0), 1) == []


@pytest.mark.parametrize(("relief", "expected"), [(2, 0.25), (30, 1), (600, 20)])
def test_default_interval_follows_relief(relief, expected):
    source = raster_of(np.tile(np.linspace(0, relief, 100), (20, 1)))
    assert contours.choose_interval(source, None, Progress()) == expected


@pytest.mark.parametrize(
    ("heights", "cause"),
    [([[np.nan] * 2] * 2, "only nodata"), ([[1, 2], [3, -3e38]], "nodata value")],
)
def test_unusable_heights_are_refused(heights, cause):
    with pytest.raises(BareEarthError, match=cause):
        contours.choose_interval(raster_of(np.array(heights)), 1, Progress())
