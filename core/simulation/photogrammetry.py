"""Image matching: one melted skin over everything, and no ground under trees."""

import numpy as np
from scipy import ndimage

from ..cloud.classes import GROUND, HIGH_VEGETATION, LOW_VEGETATION, WATER
from .cloud import LabelledCloud
from .land import Land

GRASS = 0.22  # metres; a skin this close to the terrain is the terrain


def match_images(land: Land, density: float) -> LabelledCloud:
    rng = land.rng
    # A low sward that hides all the ground is, to a camera and its user, the ground.
    scrub = np.where(
        land.water | (land.blurred(land.scrub, 6) > 0.7 * land.scrub) & (land.scrub < 0.8),
        0,
        land.scrub,
    )
    above = np.maximum(
        np.maximum(land.solid, land.canopy) - land.ground, scrub * land.between(0.45, 1)
    )
    above += (land.canopy > land.ground) * land.noise(2) * np.minimum(0.1 * above, 0.5)
    melted = ndimage.gaussian_filter(land.square(above), land.scale(0.15, 1.1) / land.step)
    terrain = ndimage.gaussian_filter(land.square(land.ground), land.scale(0.1, 0.5) / land.step)
    error = land.square(land.fractal(land.scale(2, 8), 1, 0.5) * land.scale(0.015, 0.1))

    # Matching finds more points on steep faces than a view from straight above would.
    steep = np.minimum(np.hypot(*np.gradient(melted + terrain, land.step)).ravel(), 3)
    weight = 1 + land.between(-0.3, 0.7) * steep
    weight *= np.where(land.water, land.scale(0.01, 1), 1)
    if land.chance(0.2):  # none on tall trees, which look different in every photograph
        weight *= (land.canopy < land.ground) | (melted.ravel() < land.scale(0.5, 4))
    if land.chance(0.5):  # and none in deep shade
        weight *= (land.noise(land.scale(5, 20)) < land.between(0, 1.5)) | (melted.ravel() < 0.3)
    cells = np.repeat(np.arange(len(weight)), rng.poisson(weight * density * land.step**2))
    x, y = (
        axis[cells] + rng.uniform(-0.5, 0.5, len(cells)) * land.step for axis in (land.x, land.y)
    )

    places = [y / land.step, x / land.step]
    height = ndimage.map_coordinates(melted, places, order=1, mode="nearest")
    z = ndimage.map_coordinates(terrain + error, places, order=1, mode="nearest") + height
    z += rng.normal(0, land.scale(0.01, 0.08), len(z))
    is_leafy = (height > GRASS) & (np.maximum(land.canopy, land.ground) > land.solid)[cells]
    z += is_leafy * rng.normal(0, land.scale(0.03, 0.2), len(z))
    plant = np.where(height > 2, HIGH_VEGETATION, LOW_VEGETATION)
    raised = np.where(land.solid[cells] > land.canopy[cells], land.solid_class[cells], plant)
    label = np.where(height > GRASS, raised, np.where(land.water[cells], WATER, GROUND))
    return LabelledCloud(
        np.column_stack([x, y, z]),
        label.astype(np.uint8),
        height,
        np.ones((len(z), 2), np.uint8),
        np.zeros((len(z), 3), np.uint8),
    )
