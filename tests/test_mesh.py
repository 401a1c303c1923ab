"""The thinned triangulation that LandXML holds."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull, Delaunay

from bareearth.core.progress import Progress
from bareearth.core.terrain.mesh import thin_mesh
from support import ORIGIN


def rough_ground(seed, step):
    rng = np.random.default_rng(seed)
    xy = np.unique((rng.uniform(0, 20, (500, 2)) / step).round() * step, axis=0)
    points = np.column_stack([xy, np.sin(xy[:, 0] / 3) + rng.normal(0, 0.1, len(xy))]) + ORIGIN
    return points, points[ConvexHull(xy).vertices]


@given(st.integers(0, 999), st.sampled_from([0.001, 0.3, 1]), st.sampled_from([0.001, 0.2]))
def test_it_covers_the_hull_once_and_keeps_to_every_point(seed, step, tolerance):
    points, hull = rough_ground(seed, step)  # coarse steps put points on edges and circles
    mesh = thin_mesh(points, hull, tolerance, 10_000, Progress())
    corners, points = mesh.vertices[mesh.faces] - ORIGIN, points - ORIGIN
    faces = shapely.polygons(corners[..., :2])
    assert shapely.area(faces).sum() == pytest.approx(ConvexHull(points[:, :2]).volume)
    point, face = shapely.STRtree(faces).query(shapely.points(points[:, :2]), "dwithin", 1e-8)
    a, b, c = corners[face].transpose(1, 0, 2)
    normal = np.cross(b - a, c - a)
    off = ((points[point] - a) * normal).sum(axis=1) / normal[:, 2]
    assert len(set(point)) == len(points)
    assert normal[:, 2].min() > 0
    edges = np.sort([mesh.faces, np.roll(mesh.faces, 1, axis=1)], axis=0).reshape(2, -1).T
    edges, uses = np.unique(edges, axis=0, return_counts=True)
    rim = shapely.linestrings(mesh.vertices[edges[uses == 1], :2])
    assert shapely.length(rim).sum() == pytest.approx(ConvexHull(points[:, :2]).area)  # no cracks
    assert np.abs(off).max() <= tolerance + 1e-6


def test_its_faces_are_qhulls():
    mesh = thin_mesh(*rough_ground(1, 1e-6), 0.1, 10_000, Progress())
    theirs = Delaunay((mesh.vertices - ORIGIN)[:, :2]).simplices
    assert 50 < len(mesh.vertices) < 400
    assert sorted(np.sort(mesh.faces).tolist()) == sorted(np.sort(theirs).tolist())


def test_it_gives_up_at_the_limit():
    assert thin_mesh(*rough_ground(1, 0.001), 0.001, 100, Progress()) is None
