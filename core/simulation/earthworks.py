"""Ground that people shaped: roads, dikes, ditches and squares, and the bridges between them."""

import numpy as np

from ..cloud.classes import BRIDGE, UNCLASSIFIED
from . import vegetation
from .land import Frame, Land, Route
from .street_objects import vehicle

WALL = 60.0  # the slope of a retaining wall


def bank_slope(land: Land, wall_chance: float) -> float:
    return WALL if land.chance(wall_chance) else land.scale(0.4, 1.6)


def road(land: Land, route: Route, width: float, wall_chance: float, lift: float = 0.0) -> None:
    """A road `lift` metres above the smoothed terrain, on a bank or in a cutting."""
    patch = land.corridor(route, width / 2 + 30)
    u, level = land.profile(route, land.scale(8, 50))
    if lift and land.chance(0.6):  # it climbs or dives, and comes back to the terrain
        level = level + lift * np.exp(-(((u - land.between(-60, 60)) / land.scale(40, 160)) ** 2))
    else:
        level = level + lift
    beyond = np.abs(patch.v) - width / 2
    surface = np.interp(patch.u, u, level) - 0.02 * np.minimum(np.abs(patch.v), width / 2)
    _grade_fading(land, patch.cells, surface, beyond, bank_slope(land, wall_chance))
    land.road[patch.cells[beyond < 0]] = land.paved[patch.cells[beyond < 0]] = True
    land.water[patch.cells[beyond < 2]] = False


def _grade_fading(
    land: Land, cells: np.ndarray, level: np.ndarray, beyond: np.ndarray, slope: float
) -> None:
    """Grade a corridor whose banks steepen far out, so they meet even a mountainside."""
    land.grade(cells, level, beyond + np.maximum(beyond - 12, 0) ** 2 / 4, slope)


def dike(land: Land, route: Route | None = None) -> None:
    route, height, crest = route or land.route(), land.between(0.8, 9), land.scale(0.5, 12)
    slope = land.between(0.35, 1.1)
    patch = land.corridor(route, crest / 2 + height / slope + 1)
    beyond = np.maximum(np.abs(patch.v) - crest / 2, 0)
    if land.chance(0.3):  # it ends within the scene
        beyond = np.hypot(beyond, np.maximum(patch.u, 0))
    rise = np.maximum(height - beyond * slope, 0)
    if land.chance(0.35):  # one side is steeper, or held by a wall
        toe = crest / 2 + land.between(0, 0.7) * height / slope
        past = patch.v * (1 if land.chance(0.5) else -1) - toe
        rise = np.maximum(rise - np.maximum(past, 0) * land.scale(1, 20), 0)
    land.ground[patch.cells] += np.where(land.road[patch.cells], 0, rise)
    if land.chance(0.2):  # a fence or screen along the crest
        top = patch.cells[(np.abs(patch.v) < land.between(0.3, 1)) & (beyond < 1)]
        land.place(top, land.ground[top] + land.between(1, 3), UNCLASSIFIED)
    if land.chance(0.45):
        vegetation.overgrow(land, patch.cells[beyond < land.scale(1, 10)])


def ditch(land: Land) -> None:
    depth, floor, slope = land.scale(0.4, 3), land.scale(0.3, 3), land.scale(0.5, 2)
    patch = land.corridor(land.route(), floor / 2 + depth / slope)
    beyond = np.maximum(np.abs(patch.v) - floor / 2, 0)
    land.ground[patch.cells] -= np.maximum(depth - beyond * slope, 0)


def river(land: Land, wall_chance: float) -> Route:
    route, width = land.route(), land.scale(5, 45)
    patch = land.corridor(route, width / 2 + 30)
    u, level = land.profile(route, 60)
    beyond = np.abs(patch.v) - width / 2
    surface = np.interp(patch.u, u, level) - land.scale(0.8, 5)
    _grade_fading(land, patch.cells, surface, beyond, bank_slope(land, wall_chance))
    land.water[patch.cells[beyond < 0]] = land.road[patch.cells[beyond < 0]] = True
    return route


def bridge(land: Land, over: Route) -> None:
    """A deck across a route, with the banks or ramps that lead up to it."""
    frame = over.at(land.between(-70, 70)).moved(0, 0, np.pi / 2 + land.between(-0.7, 0.7))
    span = land.scale(14, 80) if land.chance(0.8) else land.scale(70, 400)
    width = land.scale(2, 26)
    ends = [land.height(frame.moved(side * span / 2, 0)) for side in (-1, 1)]
    middle = max(np.mean(ends), land.height(frame) + land.between(3.5, 9))
    gradient = np.clip((ends[1] - ends[0]) / span, -0.06, 0.06)

    route = Route(frame, land.between(-25, 25) * land.chance(0.4), land.scale(400, 900))
    patch = land.corridor(route, width / 2 + 30)
    past = np.abs(patch.u) - span / 2
    u, terrain = land.profile(route, 20)
    leeway = np.hypot(np.maximum(past, 0) * land.between(0.04, 0.12), 0.3) - 0.3
    deck = middle + gradient * np.clip(patch.u, -span / 2, span / 2)
    deck -= land.between(0, 1) * np.minimum(np.abs(patch.u) * 2 / span, 1) ** 2
    level = np.clip(np.interp(patch.u, u, terrain), deck - leeway, deck + leeway)
    beside = np.abs(patch.v) - width / 2
    beyond = np.maximum(beside, -past * land.scale(1, 8))
    _grade_fading(land, patch.cells, level, beyond, bank_slope(land, 0.3))

    on_road = beside < 0
    land.road[patch.cells[on_road]] = land.paved[patch.cells[on_road]] = True
    land.water[patch.cells[beyond < 1]] = False
    aloft = on_road & (level > land.ground[patch.cells] + 0.3)
    parapet = (beside > -0.5) * land.between(0, 1.2) * land.chance(0.6)
    land.place(patch.cells[aloft], (level + parapet)[aloft], BRIDGE, hollow=True)
    level_with_deck = on_road & ~aloft & (past > 0)
    land.ground[patch.cells[level_with_deck]] = level[level_with_deck]
    for _ in range(land.rng.poisson(span * width / 400)):
        vehicle(land, route.at(land.between(-span, span) / 2, land.between(-0.3, 0.3) * width))


def platform(land: Land, frame: Frame, length: float, width: float, level: float) -> None:
    """A levelled plot, behind retaining walls or banks."""
    slope = bank_slope(land, 0.55)
    margin = 1 if slope == WALL else 16
    patch = land.rectangle(frame, length + margin, width + margin)
    beyond = patch.outside(length, width)
    keep = ~land.road[patch.cells]
    fall = patch.u * land.between(-0.03, 0.03) + patch.v * land.between(-0.05, 0.05)
    steepening = beyond + np.maximum(beyond - 3, 0) ** 2
    land.grade(patch.cells[keep], (level + fall)[keep], steepening[keep], slope)
    land.water[patch.cells[keep & (beyond < 0)]] = False


def square(land: Land, frame: Frame, length: float, width: float) -> None:
    """A paved square above or below its streets, reached by ramps or stairs."""
    street = land.height(frame.moved(length / 2, 0))
    rise = land.scale(0.8, 7) * (1 if land.chance(0.65) else -1)
    patch = land.rectangle(frame, length, width)
    land.ground[patch.cells] = street + rise + patch.u * land.between(-0.03, 0.03)
    land.paved[patch.cells] = True
    land.water[patch.cells] = False
    for way in range(land.rng.integers(1, 4)):
        turned = way % 2 == 1
        reach, breadth = (width, length) if turned else (length, width)
        run, lane = abs(rise) / land.scale(0.07, 0.55), min(land.scale(3, 40), breadth)
        aside = land.between(-0.5, 0.5) * (breadth - lane)
        start = frame.moved(0, 0, way * np.pi / 2).moved(reach / 2 - 1, aside)
        ramp = land.rectangle(start.moved(run / 2, 0), run, lane)
        share = 0.5 - ramp.u / run
        land.ground[ramp.cells] += share * (land.height(start) - land.ground[ramp.cells])
        land.road[ramp.cells] = land.paved[ramp.cells] = True
    if land.chance(0.4):
        rim = patch.cells[(patch.outside(length, width) > -0.5)]
        land.place(rim, land.ground[rim] + land.between(0.5, 1.2), UNCLASSIFIED)
