"""Small things that stand on the ground: vehicles, walls and clutter."""

import numpy as np

from ..cloud.classes import UNCLASSIFIED
from .land import Frame, Land, Route


def box(land: Land, frame: Frame, length: float, width: float, height: float) -> None:
    patch = land.rectangle(frame, length, width)
    land.place(patch.cells, land.height(frame) + height, UNCLASSIFIED)


def vehicle(land: Land, frame: Frame) -> None:
    if not land.holds(frame, 0):
        return
    is_lorry = land.chance(0.1)
    length = land.between(6, 16) if is_lorry else land.between(3.8, 5)
    patch = land.rectangle(frame, length, 2.5 if is_lorry else 1.8)
    if is_lorry:
        body = np.full(len(patch.cells), land.between(2.3, 4))
    else:
        body = np.clip(2.5 - 0.85 * np.abs(patch.u + 0.3), 0.8, land.between(1.3, 1.9))
    centre = land.cell(frame.x, frame.y)
    on_deck = land.hollow[centre]
    floor = land.solid[centre] if on_deck else land.ground[patch.cells]
    land.place(patch.cells, floor + body, UNCLASSIFIED, hollow=bool(on_deck))


def traffic(land: Land, route: Route, width: float) -> None:
    """Vehicles along both kerbs."""
    busy = land.scale(0.02, 0.7)
    for u in np.arange(-land.size, land.size, 5.8):
        for side in (-1, 1):
            if land.chance(busy):
                vehicle(land, route.at(u, side * (width / 2 - 1.2)))


def car_park(land: Land, frame: Frame, length: float, width: float) -> None:
    land.paved[land.rectangle(frame, length, width).cells] = True
    full = land.between(0.2, 0.95)
    for row, v in enumerate(np.arange(-width / 2 + 3, width / 2 - 2, 5.3)):
        for u in np.arange(-length / 2 + 2, length / 2 - 1, 2.6):
            if row % 3 != 1 and land.chance(full):
                vehicle(land, frame.moved(u, v, np.pi / 2))


def wall(land: Land, frame: Frame, length: float) -> None:
    patch = land.rectangle(frame, length, land.between(0.3, 0.8))
    cells = patch.cells[~land.road[patch.cells]]
    land.place(cells, land.ground[cells] + land.scale(0.6, 3), UNCLASSIFIED)


def clutter(land: Land, per_hectare: float) -> None:
    """Bins, benches, people, kiosks, bales and containers."""
    for _ in land.several(per_hectare):
        length = land.scale(0.5, 3) if land.chance(0.85) else land.scale(3, 12)
        height = land.scale(0.5, 3) if length < 3 else land.between(1.5, 4)
        box(land, land.anywhere(), length, min(length, land.scale(0.5, 3.5)), height)


def power_line(land: Land) -> None:
    route = Route(land.anywhere(), 0, 1)
    patch = land.corridor(route, 5)
    u, terrain = land.profile(route, 40)
    wire = patch.where((np.abs(patch.v) % 4 < 0.4) & (land.rng.random(len(patch.v)) < 0.5))
    top = np.interp(wire.u, u, terrain) + land.between(9, 30) - 3 * np.abs(np.sin(wire.u / 50))
    land.place(wire.cells, top, UNCLASSIFIED, hollow=True)
