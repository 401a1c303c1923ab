"""Each point's height above its Delaunay neighbours, without building the triangulation.

Two points are neighbours where their Voronoi cells share an edge. So each point's cell is cut
down by the points round it, until no point is left that could cut it. Where four points lie on a
circle, either diagonal would be Delaunay, and neither counts.

A cell is an array with a row for each edge, anticlockwise: the neighbour's x, y and z, and then
the x and y of the corner where the edge ends. Places are measured from the cell's own point.
"""

import numpy as np

from ..kernels import kernel
from .point_grid import PointGrid

FAR = 1e7  # metres to the four neighbours that close the cell of a point on the hull
MOST_EDGES = 256
TIE = 1e-9  # square metres
SHORTEST_EDGE = 1e-6  # metres


@kernel
def lowest_at_place(grid: PointGrid) -> np.ndarray:
    """Of points at one place in plan, the lowest stands for all as a neighbour."""
    lowest = grid.z.copy()
    for cell in range(len(grid.starts) - 1):
        for one in range(grid.starts[cell] + 1, grid.starts[cell + 1]):
            for other in range(grid.starts[cell], one):
                if grid.x[one] == grid.x[other] and grid.y[one] == grid.y[other]:
                    lowest[one] = lowest[other] = min(lowest[one], lowest[other])
    return lowest


@kernel
def _corner(ax: float, ay: float, bx: float, by: float) -> tuple[float, float]:
    a, b, half = ax * ax + ay * ay, bx * bx + by * by, 0.5 / (ax * by - ay * bx)
    return (a * by - b * ay) * half, (b * ax - a * bx) * half


@kernel
def _span(cell: np.ndarray, edges: int, south: float, north: float) -> tuple[float, float]:
    """From where to where a point between two northings could cut the cell."""
    west, east = np.inf, -np.inf
    for edge in range(edges):
        x, y = cell[edge, 3], cell[edge, 4]
        nearest = min(max(y, south), north)
        squared = x * x + nearest * (2 * y - nearest)
        if squared >= 0:
            chord = np.sqrt(squared) + 1e-6
            west, east = min(west, x - chord), max(east, x + chord)
    return west, east


@kernel
def _voronoi_cell(grid: PointGrid, lowest: np.ndarray, index: int, cell: np.ndarray) -> int:
    """Fills `cell`, and gives its number of edges."""
    for edge, (x, y) in enumerate(((FAR, 0.0), (0.0, FAR), (-FAR, 0.0), (0.0, -FAR))):
        cell[edge, 0], cell[edge, 1] = x, y
        cell[edge, 3], cell[edge, 4] = (x - y) / 2, (x + y) / 2
    px, py, size, edges, rings = grid.x[index], grid.y[index], grid.size, 4, 1
    home_row, home_column = int(py / size), int(px / size)
    while True:
        for turn in range(2 * rings + 1):  # outward, so that the cell shrinks early
            row = home_row + (turn + 1) // 2 * (1 - turn % 2 * 2)
            if not 0 <= row < grid.rows:
                continue
            first, last = max(home_column - rings, 0), min(home_column + rings + 1, grid.columns)
            if rings > 1:
                west, east = _span(cell, edges, row * size - py, (row + 1) * size - py)
                first = int(min(max((px + west) / size, first), last))
                last = int(max(min((px + east) / size + 1, last), first))
            at = row * grid.columns
            for other in range(grid.starts[at + first], grid.starts[at + last]):
                x, y = grid.x[other] - px, grid.y[other] - py
                limit, cut, start = (x * x + y * y) / 2 + TIE, 0, 0
                was_cut = cell[edges - 1, 3] * x + cell[edges - 1, 4] * y > limit
                for edge in range(edges):
                    is_cut = cell[edge, 3] * x + cell[edge, 4] * y > limit
                    start = edge if is_cut and not was_cut else start
                    cut, was_cut = cut + is_cut, is_cut
                if cut == 0 or cut == edges or edges - cut + 2 > MOST_EDGES:
                    continue
                # Rounding at a far corner can make a neighbour seem to cut its own edge.
                for edge in range(edges):
                    cut *= cell[edge, 0] != x or cell[edge, 1] != y
                if cut == 0:
                    continue
                # The edges from the last cut corner round to the first remain.
                kept, edge = edges - cut + 1, start + cut
                for spare in range(MOST_EDGES, MOST_EDGES + kept):
                    edge = edge - edges if edge >= edges else edge
                    for column in range(5):
                        cell[spare, column] = cell[edge, column]
                    edge += 1
                for edge in range(kept):
                    for column in range(5):
                        cell[edge, column] = cell[MOST_EDGES + edge, column]
                before, edges = kept - 1, kept + 1
                cell[before, 3], cell[before, 4] = _corner(cell[before, 0], cell[before, 1], x, y)
                cell[kept, 0], cell[kept, 1], cell[kept, 2] = x, y, lowest[other]
                cell[kept, 3], cell[kept, 4] = _corner(x, y, cell[0, 0], cell[0, 1])

        # Only a point in the circle round a corner can cut it off.
        needed = 0.0
        for edge in range(edges):
            x, y = cell[edge, 3], cell[edge, 4]
            east, north = (px + x) / size - home_column - 0.5, (py + y) / size - home_row - 0.5
            needed = max(needed, max(abs(east), abs(north)) + np.sqrt(x * x + y * y) / size - 0.5)
        if needed <= rings or rings >= max(grid.rows, grid.columns):
            return edges
        rings = int(min(needed + 1, 3 * rings))


@kernel
def heights_above_neighbours(
    grid: PointGrid,
    begin: int,
    end: int,
    own: int,
    reach: float,
    lowest: np.ndarray,
    out: np.ndarray,
) -> None:
    """For the grid's points from `begin` to `end` whose source is under `own`: `out[source]`."""
    cell = np.zeros((2 * MOST_EDGES, 5))  # the second half is room to work in
    for index in range(begin, end):
        if grid.source[index] >= own:
            continue
        edges, total, count = _voronoi_cell(grid, lowest, index, cell), 0.0, 0
        for edge in range(edges):
            before = edge - 1 if edge else edges - 1
            length = abs(cell[edge, 3] - cell[before, 3]) + abs(cell[edge, 4] - cell[before, 4])
            is_near = cell[edge, 0] ** 2 + cell[edge, 1] ** 2 <= reach * reach + TIE
            if is_near and length > SHORTEST_EDGE:
                total, count = total + cell[edge, 2], count + 1
        out[grid.source[index]] = grid.z[index] - total / count if count else 0.0
