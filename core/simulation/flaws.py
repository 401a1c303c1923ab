"""What goes wrong in any survey: false points, gaps and ragged edges."""

from dataclasses import replace

import numpy as np

from ..cloud.classes import HIGH_NOISE, LOW_NOISE
from .cloud import LabelledCloud
from .land import Land


def _ghosts(cloud: LabelledCloud, which: np.ndarray, height: np.ndarray) -> LabelledCloud:
    """False points over or under some true ones, at `height` above the ground."""
    copies = cloud.select(which)
    xyz = copies.xyz.copy()
    xyz[:, 2] += height - copies.height
    label = np.where(height < 0, LOW_NOISE, HIGH_NOISE).astype(np.uint8)
    returns = np.repeat(copies.returns[:, 1:], 2, axis=1)
    return LabelledCloud(xyz, label, height.astype(np.float32), returns, copies.colour)


def add_noise(land: Land, cloud: LabelledCloud) -> LabelledCloud:
    """Multipath echoes under the ground, singly and in clumps, and birds or haze above it."""
    rng, added = land.rng, []
    if not len(cloud):
        return cloud
    keep = np.ones(len(cloud), bool)
    if land.chance(0.45):
        which = rng.integers(len(cloud), size=len(land.several(land.scale(0.5, 25))))
        added.append(_ghosts(cloud, which, -0.7 * 80 ** rng.random(len(which))))
    for _ in range(rng.poisson(2.5) * land.chance(0.35)):
        offset = cloud.xyz[:, :2] - cloud.xyz[rng.integers(len(cloud)), :2]
        heading, radius, stretch = land.between(0, np.pi), land.scale(1, 9), land.scale(1, 4)
        along = offset @ [np.cos(heading), np.sin(heading)] / stretch
        across = offset @ [-np.sin(heading), np.cos(heading)]
        near = np.flatnonzero(along**2 + across**2 < radius**2)
        which = near[rng.random(len(near)) < land.scale(0.08, 2)]
        depth = land.scale(2.5, 40)
        scatter = rng.normal(0, depth * land.scale(0.004, 0.2), len(which))
        added.append(_ghosts(cloud, which, np.minimum(scatter - depth, -1)))
        if depth > 8 and land.chance(0.4):  # the false echoes came instead of the true ones
            keep[which] = False
    if land.chance(0.2):
        which = rng.integers(len(cloud), size=len(land.several(land.scale(0.5, 10))))
        added.append(_ghosts(cloud, which, rng.uniform(70, 400, len(which))))
    return cloud.select(keep).joined(*added)


def cut_gaps(land: Land, cloud: LabelledCloud) -> LabelledCloud:
    """Take out a band between strips, an edge, or patches of dark roof and asphalt."""
    missing = np.zeros(len(land.ground), bool)
    if land.chance(0.18):
        missing[land.corridor(land.route(), land.scale(2, 30)).cells] = True
    if land.chance(0.2):
        beyond = land.corridor(land.route(), land.size)
        missing[beyond.cells[beyond.v > land.size / 4]] = True
    if land.chance(0.05):
        missing |= land.regions(land.scale(60, 200), land.between(0.1, 0.6)) > 0.5
    if land.chance(0.15):
        missing |= land.regions(land.scale(10, 60), land.scale(0.01, 0.15)) > 0.5
    return cloud.select(~missing[land.cell(cloud.xyz[:, 0], cloud.xyz[:, 1])])


def drape_colour(land: Land, cloud: LabelledCloud) -> LabelledCloud:
    """Colour from a photograph taken above: ground under a tree is as green as the tree."""
    cells = land.cell(cloud.xyz[:, 0], cloud.xyz[:, 1])
    lawn = land.between(-0.3, 1.2) + 0.4 * land.noise(land.scale(15, 120))
    lush = np.where(land.paved, 0, lawn)
    lush = np.where(land.scrub > 0.2, land.between(0.2, 1.2), lush)
    lush = np.where(land.solid > land.ground, 0.3 * land.noise(12) - 0.1, lush)
    lush = np.where(land.canopy > np.maximum(land.solid, land.ground), land.between(0, 1.2), lush)
    green = lush[cells] + land.rng.normal(land.between(-0.2, 0.2), 0.2, len(cells))
    light = 120 + 25 * land.noise(6)[cells]
    colour = light[:, None] * (1 + green[:, None] * [-0.1, 0.2, -0.2])
    return replace(cloud, colour=np.clip(colour, 1, 255).astype(np.uint8))
