import numpy as np
import pytest

from bareearth.core.simulation.landscapes import LANDSCAPES
from bareearth.core.simulation.scene import simulate


@pytest.mark.parametrize("photogrammetric", [False, True])
@pytest.mark.parametrize("landscape", LANDSCAPES)
def test_labels_agree_with_the_true_terrain(landscape, photogrammetric):
    scene = simulate(3, 100, 4, landscape=landscape, photogrammetric=photogrammetric)
    (x, y, z), label = scene.cloud.xyz.T, scene.cloud.label
    above = z - scene.land.terrain(x, y)
    assert np.median(np.abs(above[label == 2])) < 0.15
    objects = above[~np.isin(label, (2, 7, 9))]  # open country may have none
    assert (objects > 0.5).sum() >= len(objects) / 2
    assert np.median(np.abs(above - scene.cloud.height)) < 0.2


def test_a_seed_gives_one_scene():
    first, again, other = (simulate(seed, 60, 2).cloud.xyz for seed in (5, 5, 6))
    np.testing.assert_array_equal(first, again)
    assert first.shape != other.shape


@pytest.mark.parametrize(("density", "size"), [(0.1, 400), (500, 25)])
def test_density_is_about_what_was_asked(density, size):
    cloud = simulate(1, size, density, landscape="farmland", gaps=False).cloud
    assert 0.5 < len(cloud) / size**2 / density < 3


def test_scenes_hold_every_kind_of_thing():
    labels = {
        label for seed in range(40) for label in np.unique(simulate(seed, 120, 1).cloud.label)
    }
    assert labels == {1, 2, 3, 5, 6, 7, 9, 17, 18}
