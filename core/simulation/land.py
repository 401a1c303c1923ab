"""The rasters that a landscape is drawn on, and the shapes to draw with."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

NOTHING = -1e4  # the height of a layer where it is absent


@dataclass(frozen=True)
class Frame:
    """A place and a heading. `u` runs along the heading and `v` to its left, in metres."""

    x: float
    y: float
    angle: float

    def moved(self, u: float, v: float, turn: float = 0.0) -> "Frame":
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return Frame(self.x + u * cos - v * sin, self.y + u * sin + v * cos, self.angle + turn)


@dataclass(frozen=True)
class Patch:
    """Some raster cells, as flat indices, with their coordinates in a frame."""

    cells: np.ndarray
    u: np.ndarray
    v: np.ndarray

    def __bool__(self) -> bool:
        return len(self.cells) > 0

    def where(self, keep: np.ndarray) -> "Patch":
        return Patch(self.cells[keep], self.u[keep], self.v[keep])

    def outside(self, length: float, width: float) -> np.ndarray:
        """Metres beyond a centred rectangle; negative inside it."""
        return np.maximum(np.abs(self.u) - length / 2, np.abs(self.v) - width / 2)


@dataclass(frozen=True)
class Route:
    """A gently winding line across the whole land."""

    frame: Frame
    swing: float
    wavelength: float

    def offset(self, u: np.ndarray) -> np.ndarray:
        return self.swing * np.sin(2 * np.pi * u / self.wavelength)

    def at(self, u: float, v: float = 0.0) -> Frame:
        here, ahead = self.offset(np.array([u, u + 1]))
        return self.frame.moved(u, here, np.arctan(ahead - here)).moved(0, v)


class Land:
    """A square of `size` metres, as flat rasters with nodes `step` metres apart."""

    def __init__(self, rng: np.random.Generator, size: float, step: float) -> None:
        self.rng, self.size, self.step = rng, size, step
        self.side = int(np.ceil(size / step)) + 1
        self.axis = np.arange(self.side, dtype=np.float32) * np.float32(step)
        self.x, self.y = (grid.ravel() for grid in np.meshgrid(self.axis, self.axis))
        self.ground = self._layer(0)
        self.solid = self._layer(NOTHING)  # top of whatever stops a pulse
        self.solid_class = np.zeros(self.side**2, np.uint8)
        self.hollow = np.zeros(self.side**2, bool)  # a deck or canopy, with no walls under it
        self.canopy = self._layer(NOTHING)  # top of the tree crowns
        self.scrub = self._layer(0)  # height of low vegetation above the ground
        self.water = np.zeros(self.side**2, bool)
        self.paved = np.zeros(self.side**2, bool)  # kept smooth and clear of plants
        self.road = np.zeros(self.side**2, bool)  # also kept clear of buildings

    def _layer(self, value: float) -> np.ndarray:
        return np.full(self.side**2, value, np.float32)

    def square(self, layer: np.ndarray) -> np.ndarray:
        """A layer as rows from south to north."""
        return layer.reshape(self.side, self.side)

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def scale(self, low: float, high: float) -> float:
        """A size for which small and large are equally likely: uniform in its logarithm."""
        return float(low * (high / low) ** self.rng.random())

    def several(self, per_hectare: float) -> range:
        return range(self.rng.poisson(per_hectare * self.size**2 / 1e4))

    def anywhere(self) -> Frame:
        return Frame(
            self.between(0, self.size), self.between(0, self.size), self.between(0, 2 * np.pi)
        )

    def route(self, frame: Frame | None = None) -> Route:
        wavelength = self.scale(150, 900)
        swing = wavelength * self.between(-0.09, 0.09) if self.chance(0.7) else 0.0
        return Route(frame or self.anywhere(), swing, wavelength)

    def holds(self, frame: Frame, margin: float) -> bool:
        return max(abs(frame.x - self.size / 2), abs(frame.y - self.size / 2)) < (
            self.size / 2 + margin
        )

    def cell(self, x: np.ndarray | float, y: np.ndarray | float) -> np.ndarray:
        column, row = (
            np.minimum(np.maximum(np.rint(np.divide(value, self.step)), 0), self.side - 1)
            for value in (x, y)
        )
        return (row * self.side + column).astype(np.intp)

    def height(self, frame: Frame) -> float:
        return float(self.ground[self.cell(frame.x, frame.y)])

    def terrain(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The true ground height at any places."""
        places = [y / self.step, x / self.step]
        return ndimage.map_coordinates(self.square(self.ground), places, order=1, mode="nearest")

    def noise(self, wavelength: float) -> np.ndarray:
        """A smooth random field with a spread of about one."""
        position = self.axis / max(wavelength / 2, self.step)
        knots = np.arange(-2, int(position[-1]) + 4)

        def basis() -> np.ndarray:
            distance = np.abs(position[:, None] + self.rng.random() - knots)
            cubic = np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3
            return (cubic / 4.15).astype(np.float32)

        values = self.rng.standard_normal((len(knots), len(knots)), np.float32)
        return (basis() @ values @ basis().T).ravel()

    def fractal(self, longest: float, shortest: float, falloff: float = 1.0) -> np.ndarray:
        """Noise in octaves; the height of each follows its wavelength to the power `falloff`."""
        total, wavelength = self._layer(0), longest
        while wavelength >= min(shortest, longest):
            total += (wavelength / longest) ** falloff * self.noise(wavelength)
            wavelength /= 2.1
        return total

    def regions(self, wavelength: float, share: float) -> np.ndarray:
        """Ragged areas covering `share` of the land: 1 inside, fading to 0 at their edges."""
        field = self.fractal(wavelength, wavelength / 10, 0.8)
        if share >= 1:
            return self._layer(1)
        return np.clip((field - np.float32(np.quantile(field[::37], 1 - share))) * 6, 0, 1)

    def blurred(self, layer: np.ndarray, metres: float) -> np.ndarray:
        width = 2 * int(metres / self.step) + 1
        return ndimage.uniform_filter(self.square(layer), width, mode="nearest").ravel()

    def rectangle(self, frame: Frame, length: float, width: float) -> Patch:
        cos, sin = float(np.cos(frame.angle)), float(np.sin(frame.angle))
        columns = self._span(frame.x, (abs(cos) * length + abs(sin) * width) / 2)
        rows = self._span(frame.y, (abs(sin) * length + abs(cos) * width) / 2)[:, None]
        east, north = self.axis[columns] - float(frame.x), self.axis[rows] - float(frame.y)
        u, v = east * cos + north * sin, north * cos - east * sin
        inside = (np.abs(u) <= length / 2) & (np.abs(v) <= width / 2)
        return Patch((rows * self.side + columns)[inside], u[inside], v[inside])

    def _span(self, centre: float, reach: float) -> np.ndarray:
        first, last = int((centre - reach) / self.step), int((centre + reach) / self.step) + 2
        return np.arange(max(first, 0), min(last, self.side))

    def corridor(self, route: Route, reach: float) -> Patch:
        """The cells within `reach` of a route; `v` is measured from its centre line."""
        band = self.rectangle(route.frame, 3 * self.size, 2 * (reach + abs(route.swing)))
        bent = Patch(band.cells, band.u, band.v - route.offset(band.u))
        return bent.where(np.abs(bent.v) <= reach)

    def profile(self, route: Route, smoothing: float) -> tuple[np.ndarray, np.ndarray]:
        """Distances along a route, and the ground under it smoothed over `smoothing` metres."""
        u = np.arange(-1.5 * self.size, 1.5 * self.size)
        cos, sin, v = np.cos(route.frame.angle), np.sin(route.frame.angle), route.offset(u)
        cells = self.cell(route.frame.x + u * cos - v * sin, route.frame.y + u * sin + v * cos)
        return u, ndimage.gaussian_filter1d(self.ground[cells], smoothing, mode="nearest")

    def lots(self, frame: Frame, length: float, width: float, reach: float) -> Iterator[Frame]:
        """The centres of a grid of plots around a frame, as far as they touch the land."""
        for v in np.arange(-reach, reach, width):
            for u in np.arange(-reach, reach, length) + self.between(0, length):
                lot = frame.moved(u, v)
                if self.holds(lot, length / 2):
                    yield lot

    def place(
        self, cells: np.ndarray, top: np.ndarray | float, label: int, hollow: bool = False
    ) -> None:
        """Add a solid object wherever it rises above what is there."""
        top = np.broadcast_to(top, cells.shape)
        higher = top > np.maximum(self.solid[cells], self.ground[cells])
        cells = cells[higher]
        self.solid[cells], self.solid_class[cells], self.hollow[cells] = top[higher], label, hollow

    def grade(
        self, cells: np.ndarray, level: np.ndarray | float, beyond: np.ndarray, slope: float
    ) -> None:
        """Cut and fill to `level`, with banks of `slope` that start where `beyond` passes zero."""
        leeway = np.maximum(beyond, 0) * slope
        self.ground[cells] = np.clip(self.ground[cells], level - leeway, level + leeway)
