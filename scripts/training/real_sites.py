"""Labelled clouds, and varied cuts of them to train on."""

from dataclasses import replace
from pathlib import Path

import laspy
import numpy as np
from scipy.spatial import KDTree

from ...core.cloud.classes import GROUND, HIGH_NOISE, LOW_NOISE, WATER
from ...core.simulation import flaws
from ...core.simulation.cloud import LabelledCloud
from ...core.simulation.land import Land

UNDERGROUND = -0.7  # metres; producers leave some noise unclassified, or use classes of their own


def clouds_in(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in (".las", ".laz"))
    if not paths:
        raise SystemExit(f"{folder} holds no LAS or LAZ file. Give a folder of labelled clouds.")
    return paths


def load_site(path: Path) -> LabelledCloud:
    """In metres from its own corner, sorted from west to east."""
    las = laspy.read(path)
    crs = las.header.parse_crs()
    xyz = las.xyz * (crs.axis_info[0].unit_conversion_factor if crs and crs.is_projected else 1)
    xyz -= xyz.min(axis=0)
    label = np.array(las.classification)
    is_ground = (label == GROUND) | (label == WATER)
    ground, others = xyz[is_ground], xyz[~is_ground]
    distance, nearest = KDTree(ground[:, :2], balanced_tree=False).query(others[:, :2], k=3)
    around = ground[nearest, 2]
    height = np.zeros(len(xyz), np.float32)
    # Zero between the lowest and highest ground nearby: on a slope the height is in doubt.
    height[~is_ground] = others[:, 2] - np.clip(others[:, 2], around.min(1), around.max(1))
    # Low, unclassified and far from any ground: probably water, so it is in doubt too.
    height[~is_ground] *= (distance[:, 0] < 3) | (height[~is_ground] > 0) | (label[~is_ground] != 1)
    is_noise = np.isin(label, (LOW_NOISE, HIGH_NOISE, 65))  # 65: IGN's artefacts
    label[is_noise] = HIGH_NOISE
    label[(height < UNDERGROUND) & (is_noise | (height < -3))] = LOW_NOISE

    returns = np.column_stack([las.return_number, las.number_of_returns]).astype(np.uint8)
    colour = np.zeros((len(xyz), 3), np.uint8)
    if "red" in las.point_format.dimension_names:
        bands = np.column_stack([las.red, las.green, las.blue])
        colour = (bands >> 8 if bands.max() > 255 else bands).astype(np.uint8)
    return LabelledCloud(xyz, label, height, returns, colour).select(np.argsort(xyz[:, 0]))


def cut(site: LabelledCloud, seed: int, size: float, density: float) -> LabelledCloud:
    """A square of the site, turned, thinned towards `density`, and perhaps bent and spoiled."""
    land = Land(np.random.default_rng(seed), size, step=2.0)
    rng = land.rng
    # Centring on what is not ground spends the training on buildings and trees, not bare fields.
    candidates = rng.integers(len(site), size=3)
    centre = site.xyz[candidates[np.argmax(site.height[candidates] > 1)], :2]
    west, east = np.searchsorted(site.xyz[:, 0], centre[0] + np.array([-0.8, 0.8]) * size)
    near = west + np.flatnonzero(np.abs(site.xyz[west:east, 1] - centre[1]) < 0.8 * size)
    if land.chance(0.3):
        near = near[site.returns[near, 0] >= site.returns[near, 1]]
    area = max(float(np.prod(np.ptp(site.xyz[near[::20], :2], axis=0))), 1)
    cloud = site.select(near[rng.random(len(near)) < density * area / len(near)])

    angle = land.between(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    xy = (cloud.xyz[:, :2] - centre) @ turn * land.between(0.9, 1.15) + size / 2
    z = cloud.xyz[:, 2]
    if land.chance(0.35):  # few labelled sites are steep
        wavelength = land.scale(80, 400)
        land.ground += land.noise(wavelength) * wavelength * land.scale(0.01, 0.12)
        z = z + land.terrain(xy[:, 0], xy[:, 1])
    inside = (xy.min(axis=1) >= 0) & (xy.max(axis=1) < size)
    cloud = replace(cloud, xyz=np.column_stack([xy, z])).select(inside)
    return flaws.add_noise(land, cloud) if land.chance(0.5) else cloud
