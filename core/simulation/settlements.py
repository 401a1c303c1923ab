"""How streets and buildings are laid out."""

from collections.abc import Callable

import numpy as np

from . import buildings, earthworks, street_objects, vegetation
from .land import Frame, Land, Route


def _street_grid(
    land: Land, frame: Frame, length: float, width: float
) -> list[tuple[Route, float]]:
    """Streets round blocks of `length` by `width` metres, one of which is centred on `frame`."""
    streets = []
    for turn, spacing in ((0.0, width), (np.pi / 2, length)):
        count = int(land.size * 0.75 / spacing) + 1
        for index in range(-count, count):
            if land.chance(0.8):
                route = Route(frame.moved(0, 0, turn).moved(0, (index + 0.5) * spacing), 0, 1)
                breadth = land.between(6, 14)
                lift = land.between(-6, 5) if land.chance(0.05) else 0.0
                earthworks.road(land, route, breadth, 0.7, lift)
                streets.append((route, breadth))
    return streets


def city(land: Land, cut_through: Callable[[], None]) -> None:
    """Blocks of tall buildings, courtyards and squares on several levels.

    `cut_through` draws the railways and rivers, once there are streets for them to cut.
    """
    centre = Frame(land.size / 2, land.size / 2, land.between(0, np.pi))
    frame = centre.moved(land.between(-40, 40), land.between(-40, 40))
    length, width = land.between(55, 130), land.between(45, 95)
    streets = _street_grid(land, frame, length, width)
    cut_through()
    reach = int(land.size * 0.75 / width) + 1
    blocks = [
        frame.moved(column * length, row * width)
        for column in range(-reach, reach + 1)
        for row in range(-reach, reach + 1)
    ]
    for block in blocks:
        if land.holds(block, width / 2):
            _city_block(land, block, length - 14, width - 14)
    for route, breadth in streets:
        street_objects.traffic(land, route, breadth)
        if land.chance(0.3):
            vegetation.avenue(land, route, breadth / 2)
    street_objects.clutter(land, land.scale(5, 70))


def _city_block(land: Land, frame: Frame, length: float, width: float) -> None:
    kind = land.rng.random()
    if kind < 0.4:
        buildings.perimeter_block(land, frame, length, width)
    elif kind < 0.44:
        buildings.rows_of_roofs(land, frame)
    elif kind < 0.54:
        buildings.hall(land, frame, length * land.between(0.6, 1), width * land.between(0.6, 1))
    elif kind < 0.6:
        earthworks.platform(land, frame, length, width, land.height(frame))
        street_objects.car_park(land, frame, min(length, 60), min(width, 40))
    else:
        if kind < 0.78:
            earthworks.square(
                land, frame, length * land.between(0.4, 1.1), width * land.between(0.4, 1.1)
            )
        for _ in range(land.rng.integers(0, 6)):
            u, v = land.between(-0.45, 0.45) * length, land.between(-0.45, 0.45) * width
            turn = np.pi / 2 * land.chance(0.5) + land.between(-1, 1) * land.chance(0.15)
            size = land.scale(14, length), land.scale(9, 26)
            buildings.building(land, frame.moved(u, v, turn), *size, land.scale(3.5, 35), 0.6)


def suburb(land: Land, share: float) -> None:
    """Houses in gardens on `share` of the land. On a slope their plots become terraces."""
    length, width = land.scale(13, 34), land.scale(16, 36)
    frame = Frame(land.size / 2, land.size / 2, _along_the_slope(land))
    built_up = land.regions(land.scale(150, 400), share)
    streets = []
    for index in range(-int(land.size * 0.75 / width), int(land.size * 0.75 / width) + 1):
        line = frame.moved(0, (index + 0.5) * width)
        if index % 3 == 0 and land.chance(share):
            streets.append((Route(line, land.between(-6, 6), land.scale(150, 500)), 5.5))
            earthworks.road(land, *streets[-1], 0.5)
    lots = [
        lot
        for lot in land.lots(frame, length, width, width * int(land.size * 0.75 / width + 1))
        if built_up[land.cell(lot.x, lot.y)] > 0.5
    ]
    terraced, flat_chance = land.between(0, 1), land.between(0, 1) ** 2
    for lot in lots:
        if land.chance(terraced):
            for part in (-0.25, 0.25) if land.chance(0.5) else (0.0,):
                plot = lot.moved(0, part * width)
                breadth = width * (0.5 if part else 1) * land.between(0.6, 1)
                level = land.height(plot) + land.between(-0.7, 0.9)
                earthworks.platform(land, plot, length * land.between(0.6, 1), breadth, level)
    for lot in lots:
        _garden(land, lot, length, width, flat_chance)
    for street in streets:
        street_objects.traffic(land, *street)
    street_objects.clutter(land, land.scale(3, 40) * min(share, 1))


def _along_the_slope(land: Land) -> float:
    ground = land.square(land.ground)
    north, east = (ground[-1] - ground[0]).mean(), (ground[:, -1] - ground[:, 0]).mean()
    return float(np.arctan2(north, east) + np.pi / 2 + land.rng.normal(0, 0.35))


def _garden(land: Land, lot: Frame, length: float, width: float, flat_chance: float) -> None:
    def somewhere(spread: float) -> Frame:
        u, v = land.between(-spread, spread) * length, land.between(-spread, spread) * width
        return lot.moved(u, v, np.pi / 2 * land.chance(0.3) + land.rng.normal(0, 0.08))

    if land.chance(0.85):
        size = max(length * land.between(0.4, 0.9), 7), land.between(7, 13)
        buildings.building(land, somewhere(0.15), *size, land.scale(2.6, 11), flat_chance)
    if land.chance(0.5):
        buildings.shed(land, somewhere(0.45))
    for side, extent in (
        (lot.moved(0, width / 2), length),
        (lot.moved(length / 2, 0, np.pi / 2), width),
    ):
        if land.chance(0.3):
            vegetation.hedge(land, side, extent)
        elif land.chance(0.2):
            street_objects.wall(land, side, extent)


def industry(land: Land) -> None:
    """A few large roofs among yards."""
    for _ in range(land.rng.integers(1, 4)):
        frame = land.anywhere()
        if land.chance(0.35):
            buildings.rows_of_roofs(land, frame)
            continue
        length = land.between(30, min(320, land.size * 0.95))
        width = length * land.between(0.3, 0.9)
        buildings.hall(land, frame, length, width)
        if land.chance(0.5):
            street_objects.car_park(land, frame.moved(0, width / 2 + 22), min(length, 70), 35)
    street_objects.clutter(land, land.scale(2, 25))


def farms(land: Land) -> None:
    for _ in land.several(land.scale(0.1, 1)):
        frame, length = land.anywhere(), land.scale(7, 45)
        if land.chance(0.6):
            earthworks.platform(land, frame, length + 8, 20, land.height(frame))
        buildings.building(land, frame, length, land.between(6, 16), land.scale(2.6, 8), 0.2)
        buildings.shed(land, frame.moved(land.between(-25, 25), land.between(-25, 25)))
    for _ in land.several(0.15):
        street_objects.wall(land, land.anywhere(), land.scale(15, 120))
    street_objects.clutter(land, land.scale(0.2, 4))
