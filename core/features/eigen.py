"""The covariance of the points in a sphere round each point, and its eigenvalues."""

import numpy as np

from ..kernels import fast_kernel
from .point_grid import PointGrid

# The columns that `describe_spheres` fills.
FIRST, SECOND, THIRD, VERTICALITY, OFF_PLANE, COUNT, HEIGHT_SPREAD, ABOVE_MEAN = range(8)
SPHERE_COLUMNS = 8
ON_THE_SPHERE = 1e-9  # square metres; rounding must not decide about gridded points

Symmetric = tuple[float, float, float, float, float, float]  # xx, yy, zz, xy, xz, yz


@fast_kernel
def _eigenvalues(matrix: Symmetric) -> tuple[float, float, float]:
    """Largest first, by the trigonometric solution of the characteristic cubic."""
    xx, yy, zz, xy, xz, yz = matrix
    mean = (xx + yy + zz) / 3
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    spread = np.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6)
    if spread < 1e-30:
        return mean, mean, mean
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    angle = np.arccos(min(max(determinant / (2 * spread**3), -1.0), 1.0)) / 3
    cosine = np.cos(angle)
    first, third = 2 * spread * cosine, -spread * (cosine + np.sqrt(3 - 3 * cosine * cosine))
    return mean + first, max(mean - first - third, 0.0), max(mean + third, 0.0)


@fast_kernel
def _normal(matrix: Symmetric, least: float, largest: float) -> tuple[float, float, float]:
    """The unit eigenvector of `least`. Points on a line have many: then the most upright one."""
    xx, yy, zz, xy, xz, yz = matrix
    a, b, c = xx - least, yy - least, zz - least
    best, longest = (0.0, 0.0, 1.0), 0.0
    for x, y, z in (
        (xy * yz - xz * b, xz * xy - a * yz, a * b - xy * xy),
        (xy * c - xz * yz, xz * xz - a * c, a * yz - xy * xz),
        (b * c - yz * yz, yz * xz - xy * c, xy * yz - b * xz),
    ):
        squared = x * x + y * y + z * z
        if squared > longest:
            best, longest = (x, y, z), squared
    if longest <= 1e-14 * largest**4:
        best = (-xz, -yz, xx + yy) if largest > 0 else (0.0, 0.0, 1.0)
        best = best if best[2] > 1e-12 * largest else (1.0, 0.0, 0.0)
    length = np.sqrt(best[0] ** 2 + best[1] ** 2 + best[2] ** 2)
    return best[0] / length, best[1] / length, best[2] / length


@fast_kernel
def describe_spheres(
    grid: PointGrid, begin: int, end: int, own: int, radius: float, out: np.ndarray
) -> None:
    """For the grid's points from `begin` to `end` whose source is under `own`: `out[source]`.

    A sphere includes its own point. With under three points, all but the count stay as they are.
    """
    limit, per_metre = radius * radius + ON_THE_SPHERE, 1 / grid.size
    reach, xs, ys, zs = radius + 1e-6, grid.x, grid.y, grid.z
    for index in range(begin, end):
        if grid.source[index] >= own:
            continue
        px, py, pz = xs[index], ys[index], zs[index]
        n = sx = sy = sz = xx = yy = zz = xy = xz = yz = 0.0
        first_row, last_row = int(max(py - reach, 0) * per_metre), int((py + reach) * per_metre)
        for row in range(first_row, min(last_row + 1, grid.rows)):
            gap = max(row * grid.size - py, py - (row + 1) * grid.size, 0.0)
            chord = np.sqrt(max(reach * reach - gap * gap, 0.0))
            west = row * grid.columns + int(max(px - chord, 0) * per_metre)
            east = row * grid.columns + min(int((px + chord) * per_metre) + 1, grid.columns)
            for other in range(np.uint64(grid.starts[west]), np.uint64(grid.starts[east])):
                x, y, z = xs[other] - px, ys[other] - py, zs[other] - pz
                inside = 1.0 if x * x + y * y + z * z <= limit else 0.0
                x, y, z = x * inside, y * inside, z * inside
                n, sx, sy, sz = n + inside, sx + x, sy + y, sz + z
                xx, yy, zz = xx + x * x, yy + y * y, zz + z * z
                xy, xz, yz = xy + x * y, xz + x * z, yz + y * z
        at = grid.source[index]
        out[at, COUNT] = n
        if n < 3:
            continue
        x, y, z = sx / n, sy / n, sz / n
        matrix = (
            *(xx / n - x * x, yy / n - y * y, zz / n - z * z),
            *(xy / n - x * y, xz / n - x * z, yz / n - y * z),
        )
        out[at, FIRST], out[at, SECOND], out[at, THIRD] = first, _, third = _eigenvalues(matrix)
        east_part, north_part, up_part = _normal(matrix, third, first)
        out[at, VERTICALITY] = max(1 - abs(up_part), 0.0)
        out[at, OFF_PLANE] = abs(x * east_part + y * north_part + z * up_part)
        out[at, HEIGHT_SPREAD], out[at, ABOVE_MEAN] = np.sqrt(max(matrix[2], 0.0)), -z
