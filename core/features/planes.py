"""Planes through the lowest points round each cell."""

import numpy as np

from ..kernels import fast_kernel

HEIGHT, EAST_SLOPE, NORTH_SLOPE, ROUGHNESS, SUPPORT = range(5)


@fast_kernel
def _add_neighbour(
    sums: np.ndarray,
    east: np.ndarray,
    north: np.ndarray,
    z: np.ndarray,
    weight: np.ndarray,
    base: np.ndarray,
    right: np.float32,
    up: np.float32,
    nearness: np.float32,
) -> None:
    # Three short loops, because the compiler vectorises none that writes ten rows.
    for i in range(len(base)):
        w, x, y = weight[i] * nearness, east[i] + right, north[i] + up
        sums[0, i] += w
        sums[1, i] += w * x
        sums[2, i] += w * y
    for i in range(len(base)):
        w, x, y = weight[i] * nearness, east[i] + right, north[i] + up
        sums[3, i] += w * x * x
        sums[4, i] += w * x * y
        sums[5, i] += w * y * y
    for i in range(len(base)):
        lifted = weight[i] * nearness * (z[i] - base[i])
        sums[6, i] += lifted
        sums[7, i] += lifted * (east[i] + right)
        sums[8, i] += lifted * (north[i] + up)
        sums[9, i] += lifted * (z[i] - base[i])


@fast_kernel
def fit_planes(filled: np.ndarray, weight: np.ndarray, reach: int, own: float) -> np.ndarray:
    """(5, rows, columns): weighted least-squares planes over the cells within `reach`.

    `filled` comes from `fill_gaps`. The cell's own point counts `own` times. HEIGHT is at the
    cell's centre, slopes are in metres per cell, ROUGHNESS is the RMS residual, and SUPPORT is the
    total weight.
    """
    rows, columns = weight.shape
    planes = np.empty((5, rows, columns), np.float32)
    sums = np.empty((10, columns), np.float32)
    padded = np.zeros((4, rows, columns + 2 * reach), np.float32)
    for row in range(rows):
        for column in range(columns):
            for layer in range(3):
                padded[layer, row, column + reach] = filled[layer, row, column]
            padded[3, row, column + reach] = weight[row, column]
    for row in range(rows):
        sums[:] = 0
        base = filled[2, row]
        for r in range(max(row - reach, 0), min(row + reach + 1, rows)):
            for start in range(2 * reach + 1):
                right, up = start - reach, r - row
                apart = right * right + up * up
                if apart > reach * reach + 1:
                    continue
                _add_neighbour(
                    sums,
                    padded[0, r, start:],
                    padded[1, r, start:],
                    padded[2, r, start:],
                    padded[3, r, start:],
                    base,
                    np.float32(right),
                    np.float32(up),
                    np.float32(own if apart == 0 else 1 / np.sqrt(apart)),
                )
        for i in range(columns):
            share = 1 / (sums[0, i] + 1e-6)
            x, y, z = sums[1, i] * share, sums[2, i] * share, sums[6, i] * share
            # The small constant levels a plane that its points do not determine.
            xx, yy = sums[3, i] * share - x * x + 0.01, sums[5, i] * share - y * y + 0.01
            xy = sums[4, i] * share - x * y
            xz, yz = sums[7, i] * share - x * z, sums[8, i] * share - y * z
            inverse = 1 / (xx * yy - xy * xy)
            east, north = (xz * yy - yz * xy) * inverse, (yz * xx - xz * xy) * inverse
            left = sums[9, i] * share - z * z - east * xz - north * yz
            left -= 0.01 * (east * east + north * north)
            planes[HEIGHT, row, i] = base[i] + z - east * x - north * y
            planes[EAST_SLOPE, row, i], planes[NORTH_SLOPE, row, i] = east, north
            planes[ROUGHNESS, row, i] = np.sqrt(max(left, 0))
            planes[SUPPORT, row, i] = sums[0, i]
    return planes


def height_above(planes: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Of each cell's point above the cell's plane."""
    east, north, z = filled
    return z - planes[HEIGHT] - planes[EAST_SLOPE] * east - planes[NORTH_SLOPE] * north
