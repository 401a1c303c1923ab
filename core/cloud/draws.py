"""Random numbers that belong to a place, so that a sample does not depend on the points' order."""

import numpy as np

from ..kernels import kernel


@kernel
def _mixed(state: np.uint64, value: float) -> np.uint64:
    """One step of SplitMix64."""
    state = state + np.uint64(np.int64(np.floor(value))) + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def draw(x: np.ndarray, y: np.ndarray, z: np.ndarray, seed: int) -> np.ndarray:
    """Uniform from 0 to 1, and the same for the same millimetre and seed."""
    drawn = np.empty(len(x))
    for index in range(len(x)):
        state = _mixed(_mixed(np.uint64(0), seed * 1.0), x[index] * 1000 + 0.37)
        state = _mixed(_mixed(state, y[index] * 1000 + 0.37), z[index] * 1000.0 + 0.37)
        drawn[index] = (state >> np.uint64(11)) / 2.0**53
    return drawn


def draw_for(points: np.ndarray, seed: int) -> np.ndarray:
    return draw(points["x"], points["y"], points["z"], seed)
