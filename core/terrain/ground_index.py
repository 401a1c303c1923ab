"""A survey's ground points on disk, in buckets, so that any of them is quick to find."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..cloud.classes import GROUND
from ..cloud.points import xyz_of
from ..errors import BareEarthError
from ..kernels import kernel
from ..progress import Progress
from ..survey.executor import Executor
from ..survey.scratch import RunValues, ScratchArray
from ..survey.survey import Survey
from ..survey.tiles import TILE, Tile

if TYPE_CHECKING:
    from .constraints import GroundEdits

POINTS_PER_BUCKET = 1.5
ROWS_AT_ONCE = 500  # of buckets
WIDEST_SURVEY = 1_000_000  # metres

# A tile's buckets are squares of `size` metres, in rows from its south-west corner.
TILE_BUCKETS = np.dtype(
    [
        ("west", np.float64),
        ("south", np.float64),
        ("size", np.float64),
        ("columns", np.int64),
        ("rows", np.int64),
        ("first_point", np.int64),
        ("first_bucket", np.int64),
    ]
)


@dataclass(frozen=True)
class GroundIndex:
    xyz: ScratchArray  # three numbers to a point
    starts: ScratchArray  # of each bucket, counted from its tile's first point
    tiles: np.ndarray  # TILE_BUCKETS
    directory: np.ndarray  # (rows, columns): one more than the place in `tiles`, or zero
    corner: Tile  # of the directory
    hull: np.ndarray  # (n, 3), anticlockwise
    count: int

    def mapped(self) -> tuple[np.ndarray, np.ndarray]:
        """The points and the buckets' starts. What is paged in goes with the arrays."""
        return self.xyz.mapped().reshape(-1, 3), self.starts.mapped()

    @property
    def corners(self) -> np.ndarray:
        """The least and greatest x and y."""
        return np.array([self.hull[:, :2].min(axis=0), self.hull[:, :2].max(axis=0)])


@kernel
def _into_buckets(
    xyz: np.ndarray, west: float, south: float, size: float, columns: int, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """The points by bucket, only the lowest at each place, and where each bucket starts."""
    bucket = np.empty(len(xyz), np.int32)
    ends = np.zeros(columns * rows + 1, np.int32)
    for index in range(len(xyz)):
        column, row = int((xyz[index, 0] - west) / size), int((xyz[index, 1] - south) / size)
        bucket[index] = row * columns + column
        ends[bucket[index] + 1] += 1
    for index in range(columns * rows):
        ends[index + 1] += ends[index]
    order = np.empty(len(xyz), np.int32)
    for index in range(len(xyz)):
        order[ends[bucket[index]]] = index
        ends[bucket[index]] += 1

    kept, starts = np.empty_like(xyz), np.zeros(columns * rows + 1, np.int32)
    count = taken = 0
    for index in range(columns * rows):
        while taken < ends[index]:
            x, y, z = xyz[order[taken], 0], xyz[order[taken], 1], xyz[order[taken], 2]
            taken += 1
            twin = starts[index]
            while twin < count and (kept[twin, 0] != x or kept[twin, 1] != y):
                twin += 1
            if twin == count or z < kept[twin, 2]:
                kept[twin, 0], kept[twin, 1], kept[twin, 2] = x, y, z
            count = max(count, twin + 1)
        starts[index + 1] = count
    return kept[:count], starts


def _rim(xyz: np.ndarray, starts: np.ndarray, columns: int) -> np.ndarray:
    """Less the points of buckets that have others beyond all four corners, and so no hull."""
    counts = np.diff(starts).reshape(-1, columns)
    is_inside = np.ones(counts.shape, bool)
    for up, right in product((1, -1), repeat=2):
        seen = np.pad(counts[::up, ::right] > 0, (1, 0))[:-1, :-1]
        is_inside &= np.logical_or.accumulate(np.logical_or.accumulate(seen), axis=1)[::up, ::right]
    return xyz.compress(np.repeat(~is_inside.ravel(), counts.ravel()), axis=0)


def _outline(xyz: np.ndarray) -> np.ndarray:
    """The corners of the convex hull, anticlockwise; only the two ends if it has no area."""
    try:
        return xyz[ConvexHull(xyz[:, :2] - xyz[0, :2]).vertices]
    except QhullError:
        return xyz[np.lexsort(xyz[:, :2].T)[[0, -1]]]


@kernel
def _slices(box: np.ndarray, tiles: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """(n, 2): from and to which point each row of buckets reaches into a box."""
    found, count = np.empty((tiles["rows"].sum(), 2), np.int64), 0
    for tile in tiles:
        west, east = (box[::2] - tile["west"]) / tile["size"]
        south, north = (box[1::2] - tile["south"]) / tile["size"]
        first, last = (
            int(min(max(west, 0), tile["columns"])),
            int(min(max(east + 1, 0), tile["columns"])),
        )
        for row in range(
            int(min(max(south, 0), tile["rows"])), int(min(max(north + 1, 0), tile["rows"]))
        ):
            bucket = tile["first_bucket"] + row * tile["columns"]
            found[count, 0] = tile["first_point"] + starts[bucket + first]
            found[count, 1] = tile["first_point"] + starts[bucket + last]
            count += 1
    return found[:count]


@kernel
def _clipped(box: np.ndarray, slices: np.ndarray, xyz: np.ndarray) -> np.ndarray:
    kept, count = np.empty(((slices[:, 1] - slices[:, 0]).sum(), 3)), 0
    for number in range(len(slices)):
        for at in range(slices[number, 0], slices[number, 1]):
            x, y = xyz[at, 0], xyz[at, 1]
            kept[count, 0], kept[count, 1], kept[count, 2] = x, y, xyz[at, 2]
            count += box[0] <= x <= box[2] and box[1] <= y <= box[3]
    return kept[:count]


def _slices_within(index: GroundIndex, box: np.ndarray) -> np.ndarray:
    (west, south), (east, north) = (box.reshape(2, 2) // TILE).astype(int) - index.corner
    numbers = index.directory[max(south, 0) : max(north + 1, 0), max(west, 0) : max(east + 1, 0)]
    return _slices(box, index.tiles[numbers[numbers > 0] - 1], index.starts.mapped())


def count_within(index: GroundIndex, box: np.ndarray) -> int:
    """Roughly. A box is west, south, east and north metres."""
    return int(np.diff(_slices_within(index, box)).sum())


def ground_within(index: GroundIndex, box: np.ndarray) -> np.ndarray:
    return _clipped(box, _slices_within(index, box), index.mapped()[0])


def ground_in_parts(index: GroundIndex, box: np.ndarray) -> Iterator[np.ndarray]:
    """The same, for a box that may hold more points than memory does."""
    slices = _slices_within(index, box)
    for start in range(0, len(slices), ROWS_AT_ONCE):
        yield _clipped(box, slices[start : start + ROWS_AT_ONCE], index.mapped()[0])


def _by_tile(xyz: np.ndarray) -> dict[Tile, list[np.ndarray]]:
    keys = np.floor(xyz[:, :2] / TILE) @ [1, 1j]
    order = np.argsort(keys, kind="stable")
    tiles, starts = np.unique(keys[order], return_index=True)
    parts = np.split(xyz[order], starts[1:])
    return {
        (int(tile.real), int(tile.imag)): [part] for tile, part in zip(tiles, parts, strict=False)
    }


def index_ground(
    survey: Survey,
    classes: RunValues,
    executor: Executor,
    progress: Progress,
    wanted: Sequence[int] = (GROUND,),
    edits: "GroundEdits | None" = None,
) -> GroundIndex:
    """An index lasts until another is made of the same `classes`."""
    is_wanted = np.isin(np.arange(256), wanted)
    added = _by_tile(edits.added) if edits else {}

    def ground_of(tile: Tile) -> list[np.ndarray]:
        return [is_wanted[classes.read(run)] for run in survey.runs_in([tile])]

    def points_of(tile: Tile) -> np.ndarray:
        runs = zip(survey.runs_in([tile]), ground_of(tile), strict=True)
        parts = [survey.read(run).compress(mask) for run, mask in runs]
        xyz = np.concatenate([np.empty((0, 3)), *map(xyz_of, parts)])
        return np.vstack([xyz[edits.keeps(xyz)], *added.get(tile, ())]) if edits else xyz

    has_ground = {tile for tile in survey.runs if any(mask.any() for mask in ground_of(tile))}
    if not has_ground:
        raise BareEarthError(
            f"{survey.cloud.path} has no ground points (class {' or '.join(map(str, wanted))}). "
            "Run Classify ground on it first."
        )
    if edits:
        has_ground = {tile for tile in has_ground | set(added) if len(points_of(tile))}
    ordered = sorted(has_ground)
    places = np.array(ordered)
    corner, spread = places.min(axis=0), np.ptp(places, axis=0) + 1
    if spread.max() * TILE > WIDEST_SURVEY:
        raise BareEarthError(
            f"The ground of {survey.cloud.path} spans over {WIDEST_SURVEY // 1000:,} km. "
            "Clip it to the area that you want, and run again."
        )

    def index_tile(tile: Tile) -> tuple[tuple, np.ndarray, np.ndarray, np.ndarray]:
        progress.check()
        xyz = points_of(tile)
        x, y, _ = xyz.T
        west, south = x.min(), y.min()
        width, height = x.max() - west, y.max() - south
        share = POINTS_PER_BUCKET / len(x)
        size = max(np.sqrt(width * height * share), max(width, height) * share, 1e-3)
        grid = west, south, size, int(width / size) + 1, int(height / size) + 1
        xyz, starts = _into_buckets(xyz, *grid)
        diagonal = [(tile[0] + east, tile[1] + north) for east in (-1, 1) for north in (-1, 1)]
        if has_ground.issuperset(diagonal):  # so it has no part in the hull
            return grid, xyz, starts, np.empty((0, 3))
        return grid, xyz, starts, _outline(_rim(xyz, starts, grid[3]))

    all_xyz = ScratchArray(classes.folder / "ground", np.float64)
    all_starts = ScratchArray(classes.folder / "buckets", np.int32)
    tiles, outlines, points, buckets = [], [], 0, 0
    for grid, xyz, starts, outline in executor.map(index_tile, ordered):
        all_xyz.write(3 * points, xyz)
        all_starts.write(buckets, starts)
        tiles.append((*grid, points, buckets))
        outlines.append(outline)
        points, buckets = points + len(xyz), buckets + len(starts)
        progress.advance(len(tiles) / len(ordered))

    hull = _outline(np.concatenate(outlines))
    if len(hull) < 3:
        raise BareEarthError(
            f"The ground points of {survey.cloud.path} lie on one line or are fewer than three, "
            "so they make no surface. Use a cloud that covers an area."
        )
    directory = np.zeros(spread[::-1], np.int32)
    directory[tuple((places - corner).T[::-1])] = np.arange(len(tiles)) + 1
    table = np.array(tiles, TILE_BUCKETS)
    return GroundIndex(all_xyz, all_starts, table, directory, tuple(corner.tolist()), hull, points)
