"""Buildings, from sheds to halls."""

import numpy as np

from ..cloud.classes import BUILDING
from . import earthworks
from .land import NOTHING, Frame, Land, Patch
from .street_objects import box


def _roof(land: Land, patch: Patch, length: float, width: float, flat_chance: float) -> np.ndarray:
    """Heights above the eaves."""
    inward = -patch.outside(length, width)
    if land.chance(flat_chance):
        parapet = (inward < 0.6) * land.between(0.2, 1) * land.chance(0.4)
        return parapet + (patch.v + width / 2) * land.between(0, 0.03) * land.chance(0.5)
    pitch = min(land.between(0.2, 1.2), land.between(6, 16) / width)
    from_eaves = width / 2 - np.abs(patch.v)
    kind = land.rng.random()
    if width > 25 and kind < 0.45:  # sawtooth, or rows of gables
        bay = land.scale(4, 20)
        phase = patch.v / bay % 1
        return (phase if kind < 0.2 else 1 - np.abs(2 * phase - 1)) * bay * land.between(0.1, 0.35)
    if kind < 0.55:
        return from_eaves * pitch
    if kind < 0.83:
        return np.minimum(inward * pitch, land.between(2, 9))
    if kind < 0.93:
        return (patch.v + width / 2) * pitch * 0.35
    return np.sqrt(np.maximum(1 - (2 * patch.v / width) ** 2, 0)) * width * land.between(0.1, 0.35)


def wing(
    land: Land, frame: Frame, length: float, width: float, eaves: float, flat_chance: float
) -> None:
    """One rectangular part of a building. `eaves` is a height above the datum."""
    patch = land.rectangle(frame, length, width)
    if not patch or land.road[patch.cells].mean() > 0.3 or land.water[patch.cells].mean() > 0.3:
        return
    if land.chance(0.03):
        patch = patch.where(np.hypot(patch.u / length, patch.v / width) < 0.5)
    top = eaves + _roof(land, patch, length, width, flat_chance)
    for _ in range(min(land.rng.poisson(length * width / 250 * land.between(0, 1.5)), 30)):
        u, v = land.between(-0.5, 0.5) * length, land.between(-0.5, 0.5) * width
        half_length, half_width = land.scale(0.4, 2 + length / 12), land.scale(0.4, 1 + width / 12)
        fitting = (np.abs(patch.u - u) < half_length) & (np.abs(patch.v - v) < half_width)
        top = top + fitting * land.scale(0.4, 3.5)
    # Where the hillside would bury the roof, it was dug away.
    land.ground[patch.cells] = np.minimum(land.ground[patch.cells], top - 2)
    land.place(patch.cells, top, BUILDING)
    for _ in range(land.rng.poisson(0.6) * (length > 9)):
        _ledge(land, frame.moved(0, 0, np.pi * land.chance(0.5)), length, width, eaves)


def _ledge(land: Land, frame: Frame, length: float, width: float, eaves: float) -> None:
    """A balcony, awning or lean-to along one wall."""
    depth = land.scale(1, 5)
    middle = frame.moved(land.between(-0.3, 0.3) * length, (width + depth) / 2 - 0.2)
    patch = land.rectangle(middle, length * land.between(0.15, 0.9), depth)
    lowest = land.height(middle) + 2.4
    if eaves > lowest:
        top = lowest + (eaves - lowest) * land.between(0, 1) ** 2
        land.place(patch.cells, top, BUILDING, hollow=land.chance(0.6))


def building(
    land: Land, frame: Frame, length: float, width: float, height: float, flat_chance: float
) -> None:
    """A main body with lower or higher wings."""
    floor = land.height(frame)
    wing(land, frame, length, width, floor + height, flat_chance)
    if height > 7 and land.chance(0.25):  # a wider podium, whose roof makes a terrace
        extra = land.scale(2, 14), land.scale(2, 14)
        podium = frame.moved(*(each * land.between(-0.5, 0.5) for each in extra))
        eaves = floor + land.between(3, height - 2.5)
        wing(land, podium, length + extra[0], width + extra[1], eaves, 1)
    for _ in range(land.rng.poisson(0.9 + length / 50)):
        annex = frame.moved(
            land.between(-0.6, 0.6) * length,
            land.between(-0.7, 0.7) * width,
            np.pi / 2 * land.chance(0.5),
        )
        eaves = floor + max(height * land.between(0.25, 1.25), 2.3)
        size = max(length * land.between(0.2, 0.8), 3), max(width * land.between(0.3, 0.8), 2.5)
        wing(land, annex, *size, eaves, max(flat_chance, 0.45))


def shed(land: Land, frame: Frame) -> None:
    eaves = land.height(frame) + land.between(1.9, 3.2)
    wing(land, frame, land.scale(2.5, 12), land.between(2.5, 6), eaves, 0.65)


def perimeter_block(land: Land, frame: Frame, length: float, width: float) -> None:
    """Houses wall to wall round a courtyard, which may lie above or below the street."""
    depth, height = land.between(8, 17), land.scale(6, 26)
    flat_chance, open_chance = land.between(0, 1), land.between(0, 0.25)
    floor = land.height(frame)
    if land.chance(0.45):
        court = land.rectangle(frame, length - depth, width - depth)
        land.ground[court.cells] = floor + land.between(-4, min(4, height - 4))
    for side in range(4):
        front, reach = (length, width) if side % 2 == 0 else (width, length)
        edge = frame.moved(0, 0, side * np.pi / 2).moved(0, (reach - depth) / 2)
        count = max(1, int(front / land.scale(9, 90)))
        for u in (np.arange(count) + 0.5) * front / count - front / 2:
            if not land.chance(open_chance):
                house = edge.moved(u, 0)
                eaves = max(floor, land.height(house)) + height * land.between(0.75, 1.2)
                wing(land, house, front / count + 0.5, depth, eaves, flat_chance)
    for _ in range(land.rng.poisson(length * width / 1300)):
        u, v = land.between(-0.3, 0.3) * length, land.between(-0.3, 0.3) * width
        inner = frame.moved(u, v, np.pi / 2 * land.chance(0.5))
        eaves = land.height(inner) + land.scale(2.6, max(height, 4))
        wing(land, inner, land.scale(6, 0.7 * length), land.scale(4, 18), eaves, 0.7)


def hall(land: Land, frame: Frame, length: float, width: float) -> None:
    """A warehouse, factory or mall on its own levelled yard."""
    yard = land.scale(4, 50)
    land.road[land.rectangle(frame, length + 6, width + 6).cells] = False
    earthworks.platform(land, frame, length + yard, width + yard, land.height(frame))
    land.paved[land.rectangle(frame, length + yard, width + yard).cells] = True
    height = land.scale(3.5, 20)
    if land.chance(0.35):
        wing(land, frame, length, width, land.height(frame) + height, 0.8)
    else:
        building(land, frame, length, width, height, 0.65)
    if land.chance(0.25):  # a lower roof, shut in by the higher one
        well = land.rectangle(
            frame, length * land.between(0.1, 0.5), width * land.between(0.1, 0.5)
        )
        lowered = land.solid[well.cells] - height * land.between(0.1, 0.5)
        land.solid[well.cells] = np.where(lowered > land.ground[well.cells] + 2.5, lowered, NOTHING)


def rows_of_roofs(land: Land, frame: Frame) -> None:
    """Station platforms with trains between them, greenhouses, garages or solar panels."""
    length, width, gap = land.scale(40, 320), land.scale(3, 14), land.scale(1.5, 12)
    count, height = land.rng.integers(3, 14), land.scale(2.2, 8)
    joined = land.between(0, 1) * land.chance(0.6)
    floor, is_open = land.height(frame), land.chance(0.6)
    yard = land.rectangle(frame, length + 10, count * (width + gap) + 10)
    land.road[yard.cells], land.paved[yard.cells] = False, True
    earthworks.platform(land, frame, length + 10, count * (width + gap) + 10, floor)
    pitch, kerb = land.between(-0.1, 0.5), land.between(0.3, 1) * land.chance(0.5)
    for v in (np.arange(count) - count / 2 + 0.5) * (width + gap):
        row = frame.moved(land.between(-0.08, 0.08) * length, v)
        land.ground[land.rectangle(row, length * 1.2, width).cells] += kerb
        roof = land.rectangle(row, length, width)
        top = land.ground[roof.cells] + height + (width / 2 - np.abs(roof.v)) * pitch
        land.place(roof.cells, top, BUILDING, hollow=is_open)
        if land.chance(joined):  # a lower roof spans the gap to the next row
            link = row.moved(land.between(-0.2, 0.2) * length, (width + gap) / 2)
            cells = land.rectangle(link, length * land.between(0.4, 1), gap + 0.5).cells
            land.place(cells, floor + max(height - land.between(0, 2), 2.2), BUILDING, is_open)
        elif gap > 4 and land.chance(0.4):
            track = row.moved(land.between(-0.5, 0.5) * length, width / 2 + 2)
            box(land, track, land.scale(20, 200), 3, land.between(3.3, 4.3))
