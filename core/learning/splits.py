"""Divide points into those that are trained on and those that are held out."""

import numpy as np

from .choices import Split

USUAL_BLOCKS = 60  # to a cloud
BLOCK_SIDES = 2.0 ** np.arange(9, 0, -0.5)  # metres, from the largest
RANDOM_TEST_SHARE = 0.3
TUNING_SHARE = 0.2


def spatial_blocks(xy: np.ndarray) -> np.ndarray:
    """A number for each point's block: the largest squares that give USUAL_BLOCKS or more."""
    probe = xy[:: len(xy) // 20_000 + 1]
    for side in BLOCK_SIDES:
        if len(np.unique(np.floor(probe / side) @ [1, 1j])) >= USUAL_BLOCKS:
            break
    return np.unique(np.floor(xy / side) @ [1, 1j], return_inverse=True)[1]


def stratified_places(
    groups: np.ndarray, is_ground: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A random place from 0 to 1 for each point's group. Any stretch of places holds about
    its share of the groups that are mostly ground, and of the others."""
    _, own, size = np.unique(groups, return_inverse=True, return_counts=True)
    mostly_ground = np.bincount(own, is_ground) > size / 2
    places = np.empty(len(size))
    for kind in (mostly_ground, ~mostly_ground):
        places[kind] = (rng.permutation(kind.sum()) + rng.random()) / max(kind.sum(), 1)
    return places[own]


def held_out_parts(
    groups: np.ndarray, is_ground: np.ndarray, split: Split, folds: int, seed: int
) -> list[np.ndarray]:
    """A mask for each fold. The random split is drawn anew for each, so its masks overlap."""
    rng = np.random.default_rng(seed)
    if split is Split.RANDOM:
        return [stratified_places(groups, is_ground, rng) < RANDOM_TEST_SHARE for _ in range(folds)]
    fold = (stratified_places(groups, is_ground, rng) * folds).astype(int)
    return [fold == each for each in np.unique(fold)]


def stratified_sample(
    is_ground: np.ndarray, most: int, rng: np.random.Generator, *, balanced: bool = False
) -> np.ndarray:
    """The places of about `most` rows at most: the classes in their shares, or else equal."""
    classes = np.flatnonzero(is_ground), np.flatnonzero(~is_ground)
    counts = np.array([len(each) for each in classes])
    counts = np.full(2, counts.min()) if balanced else counts
    counts = np.ceil(counts * min(most / counts.sum(), 1)).astype(int)
    picked = [rng.permutation(each)[:count] for each, count in zip(classes, counts, strict=True)]
    return np.sort(np.concatenate(picked))
