"""Scenes with a known answer. They share no code with the simulator that the model learned from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scene:
    xyz: np.ndarray
    is_ground: np.ndarray
    terrain: Callable  # the true height at x, y


def scan(width, height, terrain, objects=None, density=3.0, seed=0):
    """`objects` gives the height of whatever stands at x, y, or NaN."""
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, [width, height], (int(width * height * density), 2)).T
    top = objects(x, y) if objects else np.full(len(x), np.nan)
    z = np.where(np.isnan(top), terrain(x, y), top) + rng.normal(0, 0.03, len(x))
    return Scene(np.column_stack([x, y, z]), np.isnan(top), terrain)


def within(x, y, centre_x, centre_y, width, height):
    return (np.abs(x - centre_x) < width / 2) & (np.abs(y - centre_y) < height / 2)


def rolling(x, y):
    return 0.02 * x + 0.4 * np.sin(x / 23) * np.cos(y / 31)


def farm(width=160, height=120):
    def objects(x, y):
        barn = np.where(within(x, y, 60, 50, 30, 14), 9 - 0.4 * np.abs(y - 50), np.nan)
        crown = 15 - 0.2 * ((x - 120) ** 2 + (y - 80) ** 2) - 2 * (x * 37 % 1)
        return np.where((crown > 8) & (y * 53 % 1 < 0.7), crown, barn)

    return scan(width, height, rolling, objects)


def large_flat_roof(**survey):
    def roof(x, y):
        return np.where(within(x, y, 140, 115, 180, 130), 12.0, np.nan)

    return scan(280, 230, rolling, roof, **survey)


def cliff(**survey):
    def terrain(x, y):
        return rolling(x, y) + 20 * np.clip((x - 80 - 8 * np.sin(y / 25)) / 2, 0, 1)

    return scan(160, 160, terrain, **survey)


def sharp_ridge(**survey):
    def terrain(x, y):
        return 0.03 * y + np.maximum(30 - np.abs(x - 50 - 0.3 * y), 0)

    return scan(160, 160, terrain, **survey)


def dike(**survey):
    def terrain(x, y):
        return rolling(x, y) + np.clip((10 - np.abs(y - 60 - 0.2 * x)) / 2, 0, 4)

    return scan(160, 160, terrain, **survey)


def bridge(**survey):
    def valley(x, y):
        return 0.005 * y - np.clip((30 - np.abs(x - 80)) * 0.6, 0, 8)

    def deck(x, y):
        return np.where(within(x, y, 80, 80, 59, 10), 0.005 * y, np.nan)

    return scan(160, 160, valley, deck, **survey)


def raised_courtyard(**survey):
    """Three metres above the street, with houses all round but for a ramp."""

    def is_ramp(x, y):
        return within(x, y, 80, 45, 8, 30)

    def terrain(x, y):
        return 0.01 * x + np.where(is_ramp(x, y), (y - 30) / 10, 3 * within(x, y, 80, 80, 40, 40))

    def houses(x, y):
        ring = within(x, y, 80, 80, 64, 64) & ~within(x, y, 80, 80, 40, 40) & ~is_ramp(x, y)
        return np.where(ring, 14.0, np.nan)

    return scan(160, 160, terrain, houses, **survey)


def underground_clump(**survey):
    field = scan(120, 120, rolling, **survey)
    near = np.hypot(field.xyz[:, 0] - 60, field.xyz[:, 1] - 60) < 3
    clump = field.xyz[near] + np.random.default_rng(1).normal([0, 0, -5], 0.15, (near.sum(), 3))
    is_ground = np.r_[field.is_ground, np.zeros(len(clump), bool)]
    return Scene(np.vstack([field.xyz, clump]), is_ground, rolling)


def is_platform(x, y):
    return within(x % 50, y % 50, 25, 25, 14, 14)


def village(seed=0, side=150):
    """In each square of 50 m, a flat platform 2.5 m high and a gabled house."""

    def objects(x, y):
        house = np.where(
            within(x % 50, y % 50, 8, 42, 12, 10), 9 - 0.7 * np.abs(y % 50 - 42), np.nan
        )
        return np.where(is_platform(x, y), 2.5, house) + 0.02 * x

    return scan(side, side, rolling, objects, density=1.2, seed=seed)
