"""What stands on the ground and how densely the ground was measured, cell by cell."""

import numpy as np
from scipy import ndimage

from ..cloud.classes import HIGH_NOISE, LOW_NOISE
from ..survey.survey import Survey
from ..survey.tiles import tiles_over
from .raster import Piece, RasterGrid

LIGHT = np.array([-0.5, 0.5, np.sqrt(0.5)])  # from the north-west, 45 degrees up
BRIGHTEST = 254


def tops_and_ground(
    survey: Survey, classes: tuple[int, ...], grid: RasterGrid, piece: Piece
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's highest point in metres, or NaN; and its number of ground points."""
    (rows, columns), metres = piece, survey.cloud.units.horizontal.metres
    shape = rows.stop - rows.start, columns.stop - columns.start
    edges = (np.array([span.start, span.stop]) - 0.5 for span in (columns, rows))
    (west, east), (south, north) = (np.sort(each) * metres for each in grid.to_map(*edges))
    tops, counts = np.full(np.prod(shape), -np.inf), np.zeros(np.prod(shape))
    for run in survey.runs_in(tiles_over((west, south, east, north))):
        points = survey.less_repeats(run, survey.read(run))
        kinds = survey.less_repeats(run, survey.classes.read(run))
        column, row = np.floor(
            np.add(grid.to_cells(points["x"] / metres, points["y"] / metres), 0.5)
        )
        used = (
            (row >= rows.start)
            & (row < rows.stop)
            & (column >= columns.start)
            & (column < columns.stop)
        )
        used &= (kinds != LOW_NOISE) & (kinds != HIGH_NOISE)
        cell = ((row[used] - rows.start) * shape[1] + column[used] - columns.start).astype(np.intp)
        np.maximum.at(tops, cell, points["z"][used].astype(np.float64))
        counts += np.bincount(cell[np.isin(kinds[used], classes)], minlength=len(counts))
    return np.where(np.isinf(tops), np.nan, tops).reshape(shape), counts.reshape(shape)


def surface_heights(tops: np.ndarray, ground: np.ndarray, reach: int) -> np.ndarray:
    """An empty cell takes the nearest top within `reach` cells, or else the ground."""
    is_empty = np.isnan(tops)
    if not is_empty.all():
        distance, nearest = ndimage.distance_transform_edt(is_empty, return_indices=True)
        tops = np.where(distance <= reach, tops[tuple(nearest)], np.nan)
    return np.where(np.isnan(ground), np.nan, np.fmax(tops, ground))


def gradients(heights: np.ndarray, across: float, down: float) -> list[np.ndarray]:
    """Along x and y, given the signed metres between columns and between rows."""
    slopes = []
    for axis, step in ((1, across), (0, down)):
        before = np.diff(heights, axis=axis, prepend=np.nan)
        after = np.diff(heights, axis=axis, append=np.nan)
        both = (before + after) / 2  # beside nodata, only one side is known
        slopes.append(np.nan_to_num(np.where(np.isnan(both), np.fmax(before, after), both)) / step)
    return slopes


def hillshade(heights: np.ndarray, across: float, down: float) -> np.ndarray:
    """From 0 to BRIGHTEST."""
    east, north = gradients(heights, across, down)
    light = (LIGHT[2] - LIGHT[0] * east - LIGHT[1] * north) / np.sqrt(1 + east**2 + north**2)
    return np.where(np.isnan(heights), np.nan, np.rint(BRIGHTEST * np.maximum(light, 0)))
