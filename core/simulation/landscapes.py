"""Whole landscapes, each a random draw of one kind."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from . import earthworks, landforms, settlements, street_objects, vegetation
from .land import Land


def _maybe(land: Land, *options: tuple[float, Callable[[Land], None]]) -> None:
    """Draw each feature the given number of times, on average."""
    for expected, draw in options:
        for _ in range(land.rng.poisson(expected)):
            draw(land)


def _routes(land: Land, roads: float, wall_chance: float) -> None:
    """Roads and perhaps a river, with bridges over the ones that lie low."""
    crossings = []
    if land.chance(0.17):
        crossings.append(earthworks.river(land, wall_chance))
    for _ in range(land.rng.poisson(roads)):
        route, is_major = land.route(), land.chance(0.35)
        width = land.scale(8, 45) if is_major else land.scale(2.5, 8)
        lift = land.between(-9, 7) if is_major and land.chance(0.7) else 0.0
        earthworks.road(land, route, width, wall_chance, lift)
        if is_major:
            crossings.append(route)
            if land.chance(0.35):  # a bank against the noise
                aside = route.frame.moved(0, width / 2 + land.between(6, 16))
                earthworks.dike(land, replace(route, frame=aside))
        if land.chance(0.25):
            vegetation.avenue(land, route, width / 2 + land.between(1, 6))
    for route in crossings:
        for _ in range(land.rng.poisson(1.1)):
            earthworks.bridge(land, route)
        if land.chance(0.5):
            vegetation.overgrow(land, land.corridor(route, land.between(15, 35)).cells)


def _overgrow_banks(land: Land) -> None:
    """Nobody mows a steep bank, so scrub hides the very edges that are hardest to find."""
    north, east = np.gradient(land.square(land.blurred(land.ground, 2)), land.step)
    slope = np.hypot(east, north).ravel()
    vegetation.overgrow(land, np.flatnonzero(slope > max(0.3, np.quantile(slope[::37], 0.75))))


def _greenery(land: Land, most: float) -> None:
    cover = land.regions(land.scale(40, 200), land.between(0.2, 1.2))
    vegetation.trees(land, most * land.scale(0.05, 1), cover)
    vegetation.shrubs(land, most * land.scale(0.01, 0.3), cover)
    vegetation.trees(land, land.scale(0.003, 0.08))
    vegetation.shrubs(land, land.scale(0.0005, 0.015))
    if land.chance(0.25):
        _overgrow_banks(land)


def _woods(land: Land, share: float) -> None:
    cover = land.regions(land.scale(80, 400), share)
    for _ in range(land.rng.integers(1, 3)):
        vegetation.trees(land, land.scale(0.4, 3), cover)
    if land.chance(0.6):
        vegetation.shrubs(land, land.scale(0.03, 1), cover)
    if land.chance(0.3):
        vegetation.undergrowth(land, land.regions(land.scale(20, 150), land.between(0.15, 1.1)))


def city(land: Land) -> None:
    landforms.relief(land, land.scale(0.005, 0.13))
    settlements.city(land, lambda: _routes(land, 1.1, 0.7))
    _maybe(land, (0.25, landforms.hummocks))
    landforms.roughen(land, land.scale(0.02, 0.12))
    _greenery(land, 0.7)


def suburb(land: Land, slope: float | None = None) -> None:
    landforms.relief(land, slope or land.scale(0.01, 0.2))
    _maybe(land, (0.3, landforms.mound), (0.15, earthworks.ditch), (0.1, earthworks.dike))
    if slope and land.chance(0.6):
        landforms.terraces(land, land.scale(3, 12))
    _routes(land, 0.9, 0.35)
    settlements.suburb(land, land.between(0.3, 1.2))
    _maybe(land, (0.4, landforms.hummocks))
    landforms.roughen(land, land.scale(0.03, 0.12) * (1 + 3 * (slope or 0)))
    _greenery(land, 1.1)
    if land.chance(0.3):
        _woods(land, land.between(0.05, 0.4))


def hill_town(land: Land) -> None:
    suburb(land, land.between(0.15, 0.65))


def industry(land: Land) -> None:
    landforms.relief(land, land.scale(0.003, 0.1))
    _maybe(land, (0.8, landforms.mound), (0.3, earthworks.ditch), (0.2, earthworks.dike))
    _maybe(land, (0.15, landforms.cliff), (0.1, landforms.quarry))
    _routes(land, 1.3, 0.4)
    settlements.industry(land)
    landforms.roughen(land, land.scale(0.005, 0.06))
    _greenery(land, 0.4)


def farmland(land: Land) -> None:
    landforms.relief(land, land.scale(0.004, 0.3))
    _maybe(land, (0.25, landforms.terraces), (0.25, landforms.gully), (0.8, landforms.mound))
    _maybe(land, (0.2, landforms.cliff), (1.0, earthworks.dike), (0.9, earthworks.ditch))
    _maybe(land, (0.12, landforms.lake))
    _routes(land, 1.6, 0.1)
    if land.chance(0.25):
        settlements.suburb(land, land.between(0.08, 0.3))
    settlements.farms(land)
    _maybe(land, (0.25, landforms.hummocks))
    landforms.roughen(land, land.scale(0.015, 0.12))
    _maybe(land, (0.6, vegetation.crop), (0.12, street_objects.power_line))
    for _ in land.several(0.35):
        vegetation.hedge(land, land.anywhere(), land.scale(20, 200))
    _greenery(land, 0.3)
    if land.chance(0.45):
        _woods(land, land.between(0.1, 0.6))


def open_country(land: Land) -> None:
    """Wide smooth fields, some above a drop. Only their sheer size tells them from a roof."""
    landforms.relief(land, land.scale(0.003, 0.12), land.scale(300, 2000))
    _maybe(land, (0.5, landforms.cliff), (0.45, landforms.quarry), (0.7, earthworks.dike))
    _maybe(land, (0.3, earthworks.ditch), (0.1, landforms.lake))
    _routes(land, 0.7, 0.2)
    landforms.roughen(land, land.scale(0.004, 0.05))
    if land.chance(0.6):
        vegetation.trees(land, land.scale(0.0005, 0.01))
    if land.chance(0.4):
        _overgrow_banks(land)


def _wild_terrain(land: Land, slope: float, cliffs: float) -> None:
    landforms.relief(land, slope)
    _maybe(land, (cliffs, landforms.cliff), (0.6, landforms.gully), (0.35, landforms.ridge))
    _maybe(land, (0.25, landforms.crags), (0.15, landforms.terraces), (0.6, landforms.mound))
    _maybe(land, (0.08, landforms.lake))
    _routes(land, 0.5, 0.15)
    if land.chance(0.2):
        settlements.farms(land)
    _maybe(land, (0.4, landforms.hummocks))
    landforms.roughen(land, land.scale(0.04, 0.28))


def forest(land: Land) -> None:
    _wild_terrain(land, land.scale(0.03, 0.6) if land.chance(0.5) else land.between(0.3, 1.0), 0.3)
    _woods(land, land.between(0.5, 1.6))


def mountain(land: Land) -> None:
    _wild_terrain(land, land.scale(0.1, 1.1), 1.2)
    _greenery(land, 0.4)


def quarry(land: Land) -> None:
    landforms.relief(land, land.scale(0.02, 0.35))
    landforms.quarry(land)
    _maybe(land, (0.6, landforms.quarry), (3, landforms.mound), (0.4, landforms.cliff))
    _maybe(land, (0.4, landforms.terraces), (0.3, earthworks.dike), (0.15, landforms.lake))
    _routes(land, 0.8, 0.15)
    settlements.farms(land)
    _maybe(land, (1.0, landforms.hummocks), (0.3, landforms.crags))
    landforms.roughen(land, land.scale(0.03, 0.22))
    _greenery(land, 0.25)


def village(land: Land) -> None:
    """A little of everything, for the sample survey."""
    landforms.relief(land, 0.18)
    landforms.cliff(land)
    landforms.gully(land)
    earthworks.bridge(land, earthworks.river(land, 0))
    settlements.suburb(land, 0.3)
    settlements.farms(land)
    landforms.roughen(land, 0.04)
    vegetation.trees(land, 1.2, land.regions(200, 0.35))
    _greenery(land, 0.2)


# Each kind, and how often a random scene is of it.
LANDSCAPES: dict[str, tuple[Callable[[Land], None], float]] = {
    "city": (city, 0.22),
    "suburb": (suburb, 0.07),
    "hill town": (hill_town, 0.17),
    "industry": (industry, 0.1),
    "farmland": (farmland, 0.11),
    "open country": (open_country, 0.08),
    "forest": (forest, 0.11),
    "mountain": (mountain, 0.07),
    "quarry": (quarry, 0.07),
    "village": (village, 0.0),
}
