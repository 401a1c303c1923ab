"""The learned gap filler: the ground's height under roofs and dense canopy.

Eight lines through a cell each cross its gap from rim to rim. A cubic along each carries the
slopes outside into the gap. A small network, trained on holes cut in known ground, blends
several means of those cubics. It sees only differences from the TIN, over their own spread.
"""

from functools import cache
from pathlib import Path

import numpy as np

from ..features.morphology import smooth
from ..kernels import kernel
from ..learning.model_file import load_part
from ..learning.shapes import Layers

SHIPPED_FILLER = Path(__file__).parents[2] / "resources" / "gap_filler.zip"
LONGEST_RAY = 64  # cells
LINES = 8
RUNS = (0, 2, 5, 11)  # cells beyond the rim that a slope is taken over; none gives a chord
MEANS = 3  # by shortness; by its square; and by how well the two ends agree
GUESSES = len(RUNS) * MEANS
FEATURES = GUESSES + len(RUNS) + 4
FILLER_MARGIN = LONGEST_RAY + RUNS[-1] + 8
LEAST_SPREAD = 0.02  # metres


@kernel
def _height(heights: np.ndarray, x: float, y: float) -> float:
    column, row = int(np.floor(x)), int(np.floor(y))
    if not (0 <= row < heights.shape[0] - 1 and 0 <= column < heights.shape[1] - 1):
        return np.nan
    x, y = x - column, y - row
    south = heights[row, column] * (1 - x) + heights[row, column + 1] * x
    return (
        south * (1 - y)
        + (heights[row + 1, column] * (1 - x) + heights[row + 1, column + 1] * x) * y
    )


@kernel
def _ray(
    heights: np.ndarray, is_gap: np.ndarray, row: int, column: int, angle: float, out: np.ndarray
) -> float:
    """The distance to the rim, or NaN. `out` gets its height, and then the outward slopes."""
    east, north = np.cos(angle), np.sin(angle)
    for step in range(1, LONGEST_RAY):
        r, c = int(np.rint(row + step * north)), int(np.rint(column + step * east))
        if not (0 <= r < is_gap.shape[0] and 0 <= c < is_gap.shape[1]):
            break
        if not is_gap[r, c]:
            x, y = column + (step + 0.5) * east, row + (step + 0.5) * north
            out[0] = _height(heights, x, y)
            for index in range(1, len(RUNS)):
                run = RUNS[index]
                out[index] = (_height(heights, x + run * east, y + run * north) - out[0]) / run
            return step + 0.5 if np.isfinite(out[0]) else np.nan
    return np.nan


@kernel
def describe_gaps(
    heights: np.ndarray, is_gap: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each (row, column), FEATURES, and the spread in metres that they are divided by.

    The spread is zero where no line reaches a rim at both ends.
    """
    table, spreads = np.zeros((len(cells), FEATURES), np.float32), np.zeros(len(cells))
    one, other = np.empty(len(RUNS)), np.empty(len(RUNS))
    sums, squares, weights = np.empty((len(RUNS), MEANS)), np.empty(len(RUNS)), np.empty(MEANS)
    for index in range(len(cells)):
        row, column = cells[index]
        sums[:], squares[:], weights[:] = 0, 0, 0
        nearest, shortest, longest = np.inf, np.inf, 0.0
        for line in range(LINES):
            a = _ray(heights, is_gap, row, column, np.pi * line / LINES, one)
            b = _ray(heights, is_gap, row, column, np.pi * (line / LINES + 1), other)
            if np.isnan(a + b):
                continue
            length, share, rise = a + b, a / (a + b), other[0] - one[0]
            nearest, shortest, longest = (
                min(nearest, a, b),
                min(shortest, length),
                max(longest, length),
            )
            chord, weight = one[0] + share * rise - heights[row, column], 1 / (a * b)
            # A ditch or a bank runs on where a line finds the same height at both ends.
            shares = weight, weight * weight, weight / (abs(rise) / length + 0.01) ** 2
            for run in range(len(RUNS)):
                bulge = (-one[run] * length - rise) * (1 - share) - (
                    other[run] * length - rise
                ) * share
                guess = chord + (share * (1 - share) * bulge if run and np.isfinite(bulge) else 0)
                squares[run] += weight * guess * guess
                for mean in range(MEANS):
                    sums[run, mean] += shares[mean] * guess
            for mean in range(MEANS):
                weights[mean] += shares[mean]
        if not longest:
            continue
        spread = spreads[index] = np.sqrt(squares.mean() / weights[0]) + LEAST_SPREAD
        out = table[index]
        for run in range(len(RUNS)):
            for mean in range(MEANS):
                out[run * MEANS + mean] = sums[run, mean] / weights[mean] / spread
            out[GUESSES + run] = np.sqrt(squares[run] / weights[0]) / spread - 1
        out[-4], out[-3] = np.log(nearest) - 1, np.log(shortest) - 2.5
        out[-2], out[-1] = np.log(longest) - 3, np.log(spread) / 2 + 1
    return table, spreads


@cache
def shipped_filler() -> Layers:
    return load_part(SHIPPED_FILLER, Layers)


def fill_heights(heights: np.ndarray, is_gap: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The TIN's `heights`, with better ones in the `wanted` cells of the gaps."""
    cells = np.argwhere(is_gap & wanted & np.isfinite(heights))
    table, spreads = describe_gaps(heights, is_gap, cells)
    filled = heights.copy()
    filled[tuple(cells.T)] += spreads * shipped_filler().scores(table)
    # A ray jumps where it slips past a corner, which would show as a streak.
    smoothed = smooth(filled, 1)
    return np.where(is_gap & np.isfinite(smoothed), smoothed, filled)
