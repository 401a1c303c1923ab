"""Trees, shrubs, hedges and crops."""

import numpy as np

from ..kernels import kernel
from .land import Frame, Land, Route


@kernel
def _stamp_crowns(layer: np.ndarray, step: float, crowns: np.ndarray) -> None:
    """Raise a square layer to each crown: rows of x, y, radius, top, depth and pointedness."""
    last = layer.shape[0] - 1
    for index in range(len(crowns)):
        x, y, radius, top, depth, pointed = crowns[index]
        for row in range(
            max(int((y - radius) / step), 0), min(int((y + radius) / step) + 1, last) + 1
        ):
            first = max(int((x - radius) / step), 0)
            for column in range(first, min(int((x + radius) / step) + 1, last) + 1):
                out = np.hypot(column * step - x, row * step - y) / radius
                if out < 1:
                    drop = pointed * out + (1 - pointed) * (1 - np.sqrt(1 - out * out))
                    layer[row, column] = max(layer[row, column], top - depth * drop)


def _sites(land: Land, per_hectare: float, cover: np.ndarray | float) -> tuple[np.ndarray, ...]:
    x, y = land.rng.uniform(0, land.size, (2, len(land.several(per_hectare))))
    is_free = (land.solid < land.ground) & ~land.water & ~land.road
    welcome = (cover * is_free * np.where(land.paved, 0.25, 1))[land.cell(x, y)]
    keep = land.rng.random(len(x)) < welcome
    return x[keep], y[keep]


def _plant(land: Land, x: np.ndarray, y: np.ndarray, height: float, conifers: float) -> None:
    count, rng = len(x), land.rng
    heights = np.clip(height * rng.lognormal(0, land.between(0.1, 0.45), count), 2.5, 60)
    pointed = rng.random(count) < conifers
    radius = (0.8 + heights * np.where(pointed, 0.13, 0.25)) * rng.uniform(0.7, 1.3, count)
    top = land.ground[land.cell(x, y)] + heights
    depth = heights * rng.uniform(0.3, 0.65, count) * np.where(pointed, 1.35, 1)
    crowns = np.column_stack([x, y, radius, top, depth, pointed])
    _stamp_crowns(land.square(land.canopy), land.step, crowns)


def trees(land: Land, closure: float, cover: np.ndarray | float = 1.0) -> None:
    """Trees whose crowns would cover the ground `closure` times over, where `cover` allows."""
    height, conifers = land.scale(5, 32), float(np.clip(land.between(-0.6, 1.3), 0, 1))
    crown_area = np.pi * (0.8 + height * (0.25 - 0.12 * conifers)) ** 2
    x, y = _sites(land, closure * 1e4 / crown_area, cover)
    _plant(land, x, y, height, conifers)


def avenue(land: Land, route: Route, aside: float) -> None:
    along = np.arange(-land.size, land.size, land.scale(5, 16))
    frames = [route.at(u, aside + land.between(-1, 1)) for u in along if land.chance(0.8)]
    x, y = np.array([(frame.x, frame.y) for frame in frames]).reshape(-1, 2).T
    _plant(land, x, y, land.scale(5, 20), 0)


def shrubs(land: Land, closure: float, cover: np.ndarray | float = 1.0) -> None:
    size = land.scale(0.8, 2.6)
    x, y = _sites(land, closure * 1e4 / (np.pi * size**2), cover)
    radius = size * land.rng.lognormal(0, 0.35, len(x))
    heights = np.clip(radius * land.scale(0.8, 2) * land.rng.lognormal(0, 0.3, len(x)), 0.9, 6)
    crowns = np.column_stack([x, y, radius, heights, 0.7 * heights, np.zeros(len(x))])
    _stamp_crowns(land.square(land.scrub), land.step, crowns)


def undergrowth(land: Land, cover: np.ndarray) -> None:
    """A continuous layer of bracken, brambles or tall grass."""
    height = land.scale(0.5, 2.5) * np.clip(
        1 + 0.4 * land.fractal(land.scale(4, 20), 1.5, 0.4), 0, 3
    )
    np.maximum(land.scrub, height * cover * ~land.paved, out=land.scrub)


def hedge(land: Land, frame: Frame, length: float) -> None:
    patch = land.rectangle(frame, length, land.scale(0.8, 3))
    cells = patch.cells[~land.road[patch.cells]]
    height = land.scale(1.1, 3.5) * land.rng.uniform(0.85, 1.1, len(cells))
    land.scrub[cells] = np.maximum(land.scrub[cells], height)


def crop(land: Land) -> None:
    """A field of maize or grain, or vines in rows."""
    patch = land.rectangle(land.anywhere(), land.scale(30, 200), land.scale(20, 120))
    patch = patch.where(~land.paved[patch.cells])
    if land.chance(0.45):
        patch = patch.where(patch.v % land.between(2, 4) < land.between(0.5, 1.1))
    land.scrub[patch.cells] = land.scale(0.8, 2.8) * land.rng.uniform(0.85, 1.1, len(patch.cells))


def overgrow(land: Land, cells: np.ndarray) -> None:
    cover = np.zeros_like(land.ground)
    cover[cells] = 1
    shrubs(land, land.scale(0.05, 0.8), cover)
    trees(land, land.scale(0.03, 1), cover)
