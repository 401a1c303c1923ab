"""Holes the size of buildings, cut in known ground."""

import numpy as np

SIDES = 8.0, 40.0  # metres
SHARE = 0.15  # of the area


def in_holes(xy: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Which points lie in some rectangles, turned any way, that keep clear of the edge."""
    low, high = xy.min(axis=0), xy.max(axis=0)
    is_cut, area = np.zeros(len(xy), bool), 0.0
    while area < SHARE * np.prod(high - low):
        sides = np.minimum(
            np.exp(rng.uniform(np.log(SIDES[0]), np.log(SIDES[1]), 2)), (high - low).min() / 2
        )
        clearance = np.hypot(*sides) / 2
        centre, angle = rng.uniform(low + clearance, high - clearance), rng.uniform(0, np.pi)
        turned = ((xy - centre) @ [1, 1j]) * np.exp(1j * angle)
        is_cut |= (np.abs(turned.real) < sides[0] / 2) & (np.abs(turned.imag) < sides[1] / 2)
        area += np.prod(sides)
    return is_cut
