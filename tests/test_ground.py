"""The shipped model, on scenes unlike those that it was trained on."""

import numpy as np
import pytest
from scipy import ndimage

import scenes
from bareearth.core.cloud import reading
from bareearth.core.ground import cell_blocks
from support import ORIGIN, classes_in, classify, dtm_of, write_las

ABUTMENTS = "a few metres at each end of the deck pass as ground; see the model card"


@pytest.mark.parametrize("density", [1.0, 6.0])
def test_a_bridge_is_not_ground_between_its_ends(tmp_path, density):
    scene = scenes.bridge(density=density)
    is_wrong = (
        classes_in(classify(write_las(tmp_path / "in.laz", scene.xyz))) == 2
    ) != scene.is_ground
    assert is_wrong.mean() <= 0.01
    assert not is_wrong[np.abs(scene.xyz[:, 0] - 80) < 22].any()


@pytest.mark.parametrize("density", [1.0, 6.0])
@pytest.mark.parametrize(
    "make",
    [
        scenes.large_flat_roof,
        scenes.cliff,
        scenes.sharp_ridge,
        scenes.dike,
        pytest.param(scenes.bridge, marks=pytest.mark.xfail(strict=True, reason=ABUTMENTS)),
        scenes.raised_courtyard,
        scenes.underground_clump,
    ],
)
def test_hard_scene_is_right_and_leaves_no_spike_or_pit(tmp_path, make, density):
    scene = make(density=density)
    output = classify(write_las(tmp_path / "scene.laz", scene.xyz))
    assert ((classes_in(output) == 2) == scene.is_ground).mean() >= 0.99

    # Beside the terrain that perfect classes would give, since hidden ground is not our error.
    perfect = dtm_of(write_las(tmp_path / "true.las", scene.xyz[scene.is_ground], classification=2))
    ours = dtm_of(output).heights
    # At a wall, one point more or less moves the step sideways by a cell or two.
    known = np.nan_to_num(perfect.heights, nan=ORIGIN[2])
    low, high = ndimage.minimum_filter(known, 5), ndimage.maximum_filter(known, 5)
    assert np.maximum(low - ours, ours - high)[4:-4, 4:-4].max() < 0.5


@pytest.mark.parametrize(("point_format", "high_class"), [(6, 18), (1, 7)])
def test_noise_gets_its_own_classes(farm, tmp_path, point_format, high_class):
    noise = [[20, 20, -9], [100, 30, -25], [40, 90, 120]]
    source = write_las(
        tmp_path / "noisy.laz", np.vstack([noise, farm.xyz]), point_format=point_format
    )
    classes = classes_in(classify(source))
    assert classes[:3].tolist() == [7, 7, high_class]
    assert set(classes[3:]) == {1, 2}


def test_order_chunks_threads_and_old_classes_change_nothing(
    farm, farm_file, tmp_path, monkeypatch
):
    expected = classes_in(classify(farm_file, threads=1))
    order = np.random.default_rng(0).permutation(len(farm.xyz))
    monkeypatch.setattr(reading, "CHUNK_POINTS", 7000)
    shuffled = write_las(tmp_path / "shuffled.laz", farm.xyz[order], classification=order % 3)
    np.testing.assert_array_equal(classes_in(classify(shuffled, threads=3)), expected[order])


def test_doubled_points_get_the_same_classes(farm, farm_file, tmp_path):
    doubled = classes_in(classify(write_las(tmp_path / "twice.laz", np.vstack([farm.xyz] * 2))))
    np.testing.assert_array_equal(doubled, np.tile(classes_in(classify(farm_file)), 2))


def test_a_roof_across_blocks_leaves_no_seam(tmp_path, monkeypatch):
    source = write_las(tmp_path / "hall.laz", scenes.large_flat_roof(density=1).xyz)
    whole = classes_in(classify(source))
    monkeypatch.setattr(cell_blocks, "BLOCK_CELLS", 128)
    assert (classes_in(classify(source)) != whole).mean() < 0.001


def test_a_stray_point_far_away_is_not_ground(farm, tmp_path):
    output = classify(write_las(tmp_path / "stray.laz", np.vstack([[4e5, 3e5, 0], farm.xyz])))
    assert classes_in(output)[0] != 2
    assert dtm_of(output).heights.shape == (120, 160)
