"""A seeded scene: a landscape, and a survey of it."""

from dataclasses import dataclass

import numpy as np

from ..progress import Progress
from . import flaws
from .cloud import LabelledCloud
from .land import Land
from .landscapes import LANDSCAPES
from .lidar import scan
from .photogrammetry import match_images


@dataclass(frozen=True)
class Scene:
    land: Land
    cloud: LabelledCloud


def simulate(
    seed: int,
    size: float,
    density: float,
    *,
    landscape: str | None = None,
    photogrammetric: bool = False,
    gaps: bool = True,
    coloured: bool = True,
    progress: Progress | None = None,
) -> Scene:
    """A square of `size` metres with about `density` pulses per square metre."""
    rng = np.random.default_rng(seed)
    land = Land(rng, size, step=0.5 if density >= 0.4 else 1.0)
    if landscape is None:
        landscape = str(rng.choice(list(LANDSCAPES), p=[share for _, share in LANDSCAPES.values()]))
    draw, _ = LANDSCAPES[landscape]
    drawing, surveying = (progress or Progress()).split(1, 2)
    draw(land)
    drawing.advance(1)
    cloud = match_images(land, density) if photogrammetric else scan(land, density)
    surveying.advance(1)
    if gaps:
        cloud = flaws.cut_gaps(land, cloud)
    if coloured:
        cloud = flaws.drape_colour(land, cloud)
    return Scene(land, flaws.add_noise(land, cloud))
