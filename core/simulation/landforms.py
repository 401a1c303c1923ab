"""Terrain that nature made, and the large scars of quarrying and farming."""

import numpy as np

from .land import Land


def relief(land: Land, slope: float, wavelength: float | None = None) -> None:
    """Hills whose typical gradient is `slope`, rounded or with sharp crests and valleys."""
    wavelength = wavelength or land.scale(90, 600)
    hills = land.fractal(wavelength, 6, land.between(1.15, 1.9))
    if land.chance(0.45):
        crease = np.hypot(land.fractal(wavelength * land.between(0.6, 1.5), 15, 1.5), 0.003)
        hills += crease * land.between(-2.0, 1.5)
    heading = land.between(0, 2 * np.pi)
    tilt = land.x * np.cos(heading) + land.y * np.sin(heading)
    hills += tilt * land.between(0, 6) / wavelength
    north, east = np.gradient(land.square(hills)[::4, ::4], 4 * land.step)
    hills *= slope / np.hypot(east, north).mean()
    if land.chance(0.25):  # a flood plain or a plateau
        level = np.quantile(hills[::37], land.between(0.2, 0.7))
        side = 1 if land.chance(0.65) else -1
        hills = 0.03 * hills + side * np.hypot(np.maximum(side * (hills - level), 0), 0.2)
    land.ground += hills


def _distance_from_line(land: Land, wavelength: float) -> np.ndarray:
    """Roughly the signed metres from a wandering line, which may close on itself."""
    field = land.noise(wavelength)
    north, east = np.gradient(land.square(field), land.step)
    steepness = np.hypot(np.hypot(east, north).ravel(), 0.7 / wavelength)
    through = field[land.rng.integers(len(field))]
    ragged = land.fractal(land.scale(10, 40), 3, 0.9) * land.scale(0.2, 3)
    return (field - through) / steepness + ragged


def cliff(land: Land) -> None:
    height = land.scale(1.5, 40)
    run = height / land.scale(1.2, 25)
    distance = _distance_from_line(land, land.scale(150, 700))
    varying = np.clip(1 + land.between(0, 0.7) * land.noise(land.scale(80, 300)), 0, 2)
    land.ground += height * varying * np.clip(distance / run, 0, 1)
    if land.chance(0.5):  # scree at its foot
        land.ground += 0.3 * height * varying * np.clip(1 + distance / (0.5 * height), 0, 1)


def gully(land: Land) -> None:
    depth = land.scale(0.7, 12)
    half_width = depth / land.scale(0.4, 2.5)
    distance = np.abs(_distance_from_line(land, land.scale(80, 400)))
    land.ground -= depth * np.clip(1 + land.between(0, 0.4) - distance / half_width, 0, 1)


def ridge(land: Land) -> None:
    height = land.scale(1.5, 25)
    half_width = max(height / land.scale(0.4, 1.8), 2.5)
    distance = np.abs(_distance_from_line(land, land.scale(150, 600)))
    varying = np.clip(1 + 0.4 * land.noise(land.scale(40, 200)), 0, 2)
    land.ground += height * varying * np.maximum(1 - distance / half_width, 0)


def terraces(land: Land, tread: float | None = None) -> None:
    """Steps along the contours, as in vineyards and paddies."""
    north, east = np.gradient(land.square(land.ground)[::4, ::4], 4 * land.step)
    rise = np.clip(np.hypot(east, north).mean() * (tread or land.scale(4, 28)), 0.5, 7)
    steps = land.blurred(land.ground, 5) / rise
    bank = land.scale(0.03, 0.45)
    stepped = np.floor(steps) + np.minimum(steps % 1 / bank, 1) - 0.5 + bank / 2
    share = land.regions(land.scale(120, 400), land.between(0.3, 1.2)) * land.between(0.6, 1)
    land.ground += share * (stepped * rise - land.ground)


def quarry(land: Land) -> None:
    """A pit in benches, or the same upside down: a tip."""
    centre, radius = land.anywhere(), land.scale(20, 140)
    inward = radius - np.hypot(land.x - centre.x, land.y - centre.y)
    inward += land.fractal(radius * 1.5, 4, 1.1) * radius * land.between(0.1, 0.35)
    is_tip = land.chance(0.2)
    face = land.between(0.6, 0.9) if is_tip else land.scale(1.2, 12)
    depth, edge = np.zeros_like(inward), 0.0
    for _ in range(land.rng.integers(1, 5)):
        bench = land.scale(2.5, 20)
        wander = land.noise(land.scale(40, 150)) * land.between(0, 7)
        depth += np.clip((inward - edge + wander) * face, 0, bench)
        edge += bench / face + land.scale(4, 30)
    flatten = np.clip(inward / 25, 0, 1) * land.between(0, 1)
    land.ground += flatten * (land.height(centre) - land.ground) + (depth if is_tip else -depth)


def mound(land: Land) -> None:
    """A heap, barrow or hollow, with flanks no steeper than loose earth stands."""
    radius = land.scale(2.5, 25)
    stretch = land.scale(1, 3)
    patch = land.rectangle(land.anywhere(), 2 * radius * stretch, 2 * radius)
    cone = np.maximum(1 - np.hypot(patch.u / stretch, patch.v) / radius, 0)
    shape = np.minimum(cone, land.between(0.3, 1.2))
    if land.chance(0.5):
        shape = shape**2 * (3 - 2 * shape) / 1.4
    sign = 1 if land.chance(0.7) else -1
    land.ground[patch.cells] += sign * shape * radius * land.between(0.2, 0.8)


def crags(land: Land) -> None:
    """Broken rock: knobs and ledges of a few metres."""
    wavelength = land.scale(8, 35)
    rock = np.abs(land.fractal(wavelength, 2, 1.0)) * wavelength * land.between(0.03, 0.14)
    land.ground += rock * land.blurred(land.regions(land.scale(60, 200), land.between(0.1, 0.7)), 4)


def hummocks(land: Land) -> None:
    """Boulders, spoil heaps and root mounds: small, and yet ground."""
    wavelength = land.scale(4, 14)
    lumps = np.maximum(land.fractal(wavelength, 2, 1.0) - land.between(0.3, 1.8), 0)
    where = land.regions(land.scale(30, 150), land.between(0.1, 0.8)) * ~(land.paved | land.water)
    land.ground += lumps * where * wavelength * land.between(0.06, 0.2)


def lake(land: Land) -> None:
    level = np.quantile(land.ground[::37], land.between(0.03, 0.35))
    land.water |= land.ground < level
    np.maximum(land.ground, level, out=land.ground)


def roughen(land: Land, metres: float) -> None:
    """Tussocks, clods and furrows on whatever is neither paved nor water."""
    bumps = land.fractal(land.scale(3, 10), 1, 0.7) * metres
    bumps *= np.clip(1 + 0.6 * land.noise(60), 0.1, 2)
    if land.chance(0.15):
        heading = land.between(0, np.pi)
        across = land.x * np.cos(heading) + land.y * np.sin(heading)
        furrows = np.sin(across * 2 * np.pi / land.scale(2, 9)) * land.scale(0.03, 0.2)
        bumps += furrows * land.regions(150, 0.5)
    land.ground += bumps * np.where(land.water, 0, np.where(land.paved, 0.15, 1))
