"""An airborne laser scanner flown over a landscape."""

import numpy as np

from ..cloud.classes import GROUND, HIGH_VEGETATION, LOW_VEGETATION, WATER
from ..kernels import kernel
from .cloud import LabelledCloud
from .land import Land

MOST_RETURNS = 5
TALLEST_SOLID = 45.0  # metres above the ground, where a ray starts
ALL_RETURNS, FIRST_AND_LAST, LAST_ONLY, FIRST_ONLY = range(4)


@kernel
def _surface(layer: np.ndarray, column: float, row: float, sharpest: float) -> float:
    """Bilinear, but for the nearest node across a step, so that walls stay upright."""
    left, below = int(column), int(row)
    east, north = column - left, row - below
    a, b = layer[below, left], layer[below, left + 1]
    c, d = layer[below + 1, left], layer[below + 1, left + 1]
    if max(a, b, c, d) - min(a, b, c, d) > sharpest:
        return layer[int(row + 0.5), int(column + 0.5)]
    return (a + (b - a) * east) * (1 - north) + (c + (d - c) * east) * north


@kernel
def _trace(
    pulses: np.ndarray,
    ground: np.ndarray,
    solid: np.ndarray,
    hollow: np.ndarray,
    step: float,
    sharpest: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Where each slanting pulse (x, y, lean east, lean north) stops: x, y, z, ground height."""
    hits = np.empty((len(pulses), 4))
    edge = ground.shape[0] - 1.001
    for index in range(len(pulses)):
        x, y, east, north = pulses[index]
        column, row = min(x / step, edge), min(y / step, edge)
        floor = _surface(ground, column, row, sharpest)
        z = max(floor, _surface(solid, column, row, 3 * step))
        stride = min(step / max(np.hypot(east, north), 1e-3), TALLEST_SOLID)
        open_below = hollow[int(row + 0.5), int(column + 0.5)]
        if open_below and stride < 10:
            z = floor
        up = stride * int(TALLEST_SOLID / stride)
        while up > -stride / 2:
            across = min(max(column + east * up / step, 0), edge)
            along = min(max(row + north * up / step, 0), edge)
            node = int(along + 0.5), int(across + 0.5)
            if solid[node] > floor + up:
                top = _surface(solid, across, along, 3 * step)
                is_wall = top > floor + up + 1.5 * stride
                if not (is_wall and hollow[node]):
                    column, row = across, along
                    z = floor + up + stride * rng.random() if is_wall else top
                    floor = _surface(ground, column, row, sharpest)
                    break
            up -= stride
        hits[index] = column * step, row * step, max(z, floor), floor
    return hits


@kernel
def _echoes(
    hits: np.ndarray,
    plants: np.ndarray,
    labels: np.ndarray,
    mode: int,
    dead_zone: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Rows of pulse, z, class, return number and number of returns.

    `plants` has, for each pulse, the top of the canopy, the chance of getting through it, the
    height of the scrub and the chance of getting through that.
    """
    rows = np.empty((len(hits) * (MOST_RETURNS if mode == ALL_RETURNS else 2), 5), np.float32)
    heights, classes = np.empty(MOST_RETURNS), np.empty(MOST_RETURNS)
    count = 0
    for pulse in range(len(hits)):
        stop, floor = hits[pulse, 2], hits[pulse, 3]
        canopy, through_canopy, scrub, through_scrub = plants[pulse]
        found, passes = 0, True
        if canopy > stop + 0.5 and rng.random() > 0.35 * through_canopy:
            passes = rng.random() < through_canopy
            z = canopy - min(rng.exponential(0.08), 0.8) * (canopy - stop)
            while found < MOST_RETURNS - 2 and z > stop + 0.4:
                heights[found], classes[found] = z, HIGH_VEGETATION
                found += 1
                if rng.random() < 0.4:
                    break
                z -= dead_zone + rng.random() * 0.85 * (z - stop)
            passes = passes or found == 0
        if passes and floor + scrub > stop + 0.05 and rng.random() > through_scrub:
            z = stop + (floor + scrub - stop) * (1 - 0.7 * rng.random() ** 2)
            heights[found], classes[found] = z, LOW_VEGETATION
            found += 1
            passes = z - stop > dead_zone and rng.random() < through_scrub
        if passes:
            heights[found], classes[found] = stop, labels[pulse]
            found += 1
        for echo in range(found):
            wanted_first = echo == 0 and mode != LAST_ONLY
            wanted_last = echo == found - 1 and mode != FIRST_ONLY
            if mode == ALL_RETURNS or wanted_first or wanted_last:
                rows[count, 0], rows[count, 1], rows[count, 2] = pulse, heights[echo], classes[echo]
                rows[count, 3], rows[count, 4] = echo + 1, found
                count += 1
    return rows[:count]


def _pulses(land: Land, density: float, heading: float) -> np.ndarray:
    """One pass of the scanner: rows of x, y, lean east and lean north."""
    rng, reach = land.rng, land.size * 0.71
    stretch = land.scale(1, 1.8)
    along = np.arange(-reach, reach, stretch / np.sqrt(density), dtype=np.float32)
    across = np.arange(-reach, reach, 1 / stretch / np.sqrt(density), dtype=np.float32)
    u, v = np.meshgrid(along, across, indexing="ij")
    spacing = stretch / np.sqrt(density)
    if land.chance(0.5):  # an oscillating mirror draws zigzags
        u[::2] += spacing * (land.between(-0.5, 0.5) + v[::2] / reach * land.between(0, 0.4))
    v += rng.random((len(along), 1), np.float32) * spacing
    jitter = spacing * land.scale(0.02, 0.6)
    u, v = (axis.ravel() + jitter * rng.standard_normal(axis.size, np.float32) for axis in (u, v))
    cos, sin = float(np.cos(heading)), float(np.sin(heading))
    x, y = land.size / 2 + u * cos - v * sin, land.size / 2 + u * sin + v * cos
    inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < land.size)
    lean = land.between(-0.3, 0.3) + v[inside] / max(land.between(700, 2000), 3 * land.size)
    return np.column_stack([x[inside], y[inside], lean * sin, -lean * cos]).astype(np.float64)


def scan(land: Land, density: float) -> LabelledCloud:
    """Fly one to three overlapping strips, for about `density` pulses per square metre."""
    rng = land.rng
    openness = land.scale(0.015, 0.15) if land.chance(0.2) else land.between(0.15, 0.85)
    through_canopy = np.clip(openness * np.exp(0.7 * land.fractal(30, 4, 0.2)), 0, 0.95)
    through_scrub = np.clip(land.between(0.15, 0.75) + 0.2 * land.noise(15), 0, 0.9)
    plants = np.column_stack([land.canopy, through_canopy, land.scrub * ~land.water, through_scrub])
    mode = int(rng.choice(4, p=[0.45, 0.15, 0.33, 0.07]))
    # Sparse scans are flown higher, or with older instruments, and are less exact.
    vagueness = float(np.clip(density**-0.4, 0.5, 1.3))
    precision, dead_zone = land.scale(0.02, 0.1) * vagueness, land.scale(0.6, 3)
    sideways = land.scale(0.04, 0.3) * vagueness
    sharpest = land.step * land.scale(4, 60)
    water_echoes = land.scale(0.005, 1) * land.chance(0.6)
    surfaces = land.square(land.ground), land.square(land.solid), land.square(land.hollow)

    count, heading = int(rng.choice([1, 2, 3], p=[0.45, 0.4, 0.15])), land.between(0, np.pi)
    strips = []
    for strip in range(count):
        is_partial = strip > 0 and land.chance(0.6)
        pulses = _pulses(land, density / (1 + 0.6 * (count - 1)), heading + rng.normal(0, 0.1))
        if is_partial:
            covered = np.zeros(len(land.ground), bool)
            covered[land.corridor(land.route(), land.scale(12, 120)).cells] = True
            pulses = pulses[covered[land.cell(pulses[:, 0], pulses[:, 1])]]
        hits = _trace(pulses, *surfaces, land.step, sharpest, rng)
        cells = land.cell(hits[:, 0], hits[:, 1])
        bare = np.where(land.water[cells], WATER, GROUND)
        labels = np.where(hits[:, 2] > hits[:, 3], np.maximum(land.solid_class[cells], 1), bare)
        rows = _echoes(hits, plants[cells], labels, mode, dead_zone, rng)
        rows = rows[(rows[:, 2] != WATER) | (rng.random(len(rows)) < water_echoes)]

        pulse = rows[:, 0].astype(np.intp)
        xyz = np.column_stack([hits[pulse, :2], rows[:, 1]])
        xyz[:, :2] += pulses[pulse, 2:] * (rows[:, 1] - hits[pulse, 2])[:, None]
        blur = np.array([sideways, sideways, precision])
        misfit = rng.normal(0, 1.3, 3) * blur * (strip > 0)
        if strip and land.chance(0.2):  # nobody adjusted this strip to the others
            misfit[2] = land.between(-0.3, 0.3) * vagueness
        xyz += rng.standard_normal(xyz.shape, np.float32) * blur + misfit
        height = (rows[:, 1] - hits[pulse, 3]).astype(np.float32)
        label, returns = rows[:, 2].astype(np.uint8), rows[:, 3:].astype(np.uint8)
        strips.append(LabelledCloud(xyz, label, height, returns, np.zeros((len(xyz), 3), np.uint8)))
    return strips[0].joined(*strips[1:])
