"""A Delaunay triangulation that grows until it is within a height of every ground point.

Qhull would have to start afresh in each of its thirty or so rounds. `faces` are anticlockwise, and
`beyond` has the face across from each of their corners, or NONE.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay

from ..kernels import kernel
from ..progress import Progress

NONE = -1
LEAST_AREA = 1e-9  # square metres, twice over; a thinner triangle is a line
BATCH = 2_000_000  # points between looks at Cancel


@dataclass(frozen=True)
class Mesh:
    vertices: np.ndarray  # (n, 3) metres
    faces: np.ndarray
    holds_points: np.ndarray  # by face, besides its corners


@kernel
def _area(xyz: np.ndarray, a: int, b: int, x: float, y: float) -> float:
    return (xyz[a, 0] - x) * (xyz[b, 1] - y) - (xyz[a, 1] - y) * (xyz[b, 0] - x)


@kernel
def _turned(table: np.ndarray, row: int, first: int) -> tuple[int, int, int]:
    """A face's corners or neighbours, anticlockwise from one of them."""
    return table[row, first % 3], table[row, (first + 1) % 3], table[row, (first + 2) % 3]


@kernel
def _parts(xyz: np.ndarray, a: int, b: int, c: int, x: float, y: float) -> tuple[float, ...]:
    """The area that a place spans with the side across from each corner."""
    return _area(xyz, b, c, x, y), _area(xyz, c, a, x, y), _area(xyz, a, b, x, y)


@kernel
def _face_at(
    x: float, y: float, xyz: np.ndarray, faces: np.ndarray, beyond: np.ndarray, face: int
) -> int:
    """By a walk that tries another side first at each step, so that it cannot circle."""
    for step in range(len(faces)):
        for turn in range(step, step + 3):
            _, a, b = _turned(faces, face, turn)
            onward = beyond[face, turn % 3]
            if onward != NONE and _area(xyz, a, b, x, y) < -LEAST_AREA:
                face = onward
                break
        else:
            break
    return face


@kernel
def _measure(
    points: np.ndarray,
    first: int,
    xyz: np.ndarray,
    faces: np.ndarray,
    beyond: np.ndarray,
    face: int,
    off: np.ndarray,
    worst: np.ndarray,
) -> None:
    """Raises each face's `off` to that of its `worst` point. Each is walked to from the last."""
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        face = _face_at(x, y, xyz, faces, beyond, face)
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        areas = _parts(xyz, a, b, c, x, y)
        rise = areas[0] * (xyz[a, 2] - z) + areas[1] * (xyz[b, 2] - z) + areas[2] * (xyz[c, 2] - z)
        height = abs(rise) / max(areas[0] + areas[1] + areas[2], LEAST_AREA)
        if height > off[face]:
            off[face], worst[face] = height, first + index


@kernel
def _set(table: np.ndarray, row: int, a: int, b: int, c: int) -> None:
    table[row, 0], table[row, 1], table[row, 2] = a, b, c


@kernel
def _relink(beyond: np.ndarray, face: int, old: int, new: int) -> None:
    for side in range(3 * (face != NONE)):
        if beyond[face, side] == old:
            beyond[face, side] = new


@kernel
def _should_flip(xyz: np.ndarray, a: int, b: int, c: int, d: int) -> bool:
    """Whether `d` is clearly within the circle of a face, and would make two sound ones."""
    x, y, inside, size = xyz[d, 0], xyz[d, 1], 0.0, 0.0
    for p, q, r in ((a, b, c), (b, c, a), (c, a, b)):
        term = ((xyz[p, 0] - x) ** 2 + (xyz[p, 1] - y) ** 2) * _area(xyz, q, r, x, y)
        inside, size = inside + term, size + abs(term)
    return inside > 1e-9 * size and min(_area(xyz, a, b, x, y), _area(xyz, c, a, x, y)) > 0


@kernel
def _mend(xyz: np.ndarray, faces: np.ndarray, beyond: np.ndarray, waiting: list[int]) -> None:
    """Flips edges, from these faces on, until it is a Delaunay triangulation again."""
    while waiting:
        f = waiting.pop()
        for k in range(3):
            g = beyond[f, k]
            if g == NONE:
                continue
            j = 0 if beyond[g, 0] == f else 1 if beyond[g, 1] == f else 2
            (a, b, c), d = _turned(faces, f, k), faces[g, j]
            if _should_flip(xyz, a, b, c, d):
                _, ca, ab = _turned(beyond, f, k)
                _, bd, dc = _turned(beyond, g, j)
                _set(faces, f, a, b, d)
                _set(faces, g, a, d, c)
                _set(beyond, f, bd, g, ab)
                _set(beyond, g, dc, ca, f)
                _relink(beyond, bd, g, f)
                _relink(beyond, ca, f, g)
                waiting += [f, g]
                break


@kernel
def _insert(xyz: np.ndarray, near: np.ndarray, faces: np.ndarray, beyond: np.ndarray) -> None:
    """The last vertices, each `near` a face. The last rows of the tables are still free."""
    for number in range(len(near)):
        new, g = len(xyz) - len(near) + number, len(faces) - 2 * (len(near) - number)
        x, y, h = xyz[new, 0], xyz[new, 1], g + 1
        f = _face_at(x, y, xyz, faces, beyond, near[number])
        # The largest part keeps the face's number, so that no walk starts in a line.
        a, b, c = faces[f]
        parts = _parts(xyz, a, b, c, x, y)
        k = 0 if parts[0] == max(parts) else 1 if parts[1] == max(parts) else 2
        a, b, c = _turned(faces, f, k)
        bc, ca, ab = _turned(beyond, f, k)
        _set(faces, f, new, b, c)
        _set(faces, g, new, c, a)
        _set(faces, h, new, a, b)
        _set(beyond, f, bc, g, h)
        _set(beyond, g, ca, h, f)
        _set(beyond, h, ab, f, g)
        _relink(beyond, ca, f, g)
        _relink(beyond, ab, f, h)
        _mend(xyz, faces, beyond, [f, g, h])


def _areas(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = (vertices[corner, :2] for corner in faces.T)
    return (b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]


def thin_mesh(
    points: np.ndarray, hull: np.ndarray, tolerance: float, most: int, progress: Progress
) -> Mesh | None:
    """From the hull on, each round adds to every face the point that is farthest off it.

    None if that takes more than `most` vertices.
    """
    start, vertices, rounds = Delaunay(hull[:, :2] - hull[0, :2]), hull, 0
    faces, beyond = start.simplices.astype(np.int64), start.neighbors.astype(np.int64)
    while len(vertices) <= most:
        off, worst = np.zeros(len(faces)), np.zeros(len(faces), np.int64)
        areas = _areas(vertices, faces)
        for first in range(0, len(points), BATCH):
            progress.advance(1 - 0.9**rounds)
            batch = points[first : first + BATCH]
            _measure(batch, first, vertices, faces, beyond, int(areas.argmax()), off, worst)
        if not len(split := np.flatnonzero(off > tolerance)):
            is_face = areas > LEAST_AREA  # a point on the hull's edge leaves one that is not
            return Mesh(vertices, faces[is_face], off[is_face] > 1e-9)
        vertices, rounds = np.vstack([vertices, points[worst[split]]]), rounds + 1
        faces, beyond = (np.pad(each, ((0, 2 * len(split)), (0, 0))) for each in (faces, beyond))
        _insert(vertices, split, faces, beyond)
    return None
