"""The clouds that the model learns from, each made again from its seed."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.cloud.classes import GROUND, LOW_NOISE, WATER
from ...core.features.lowest import Window, add_points, empty_cells
from ...core.learning.architecture import STRIDE
from ...core.quality.assessment import GROSS
from ...core.simulation.cloud import LabelledCloud
from ...core.simulation.scene import simulate
from . import real_sites

STRICT = 2.0

# What the network trains on: a cell's lowest point, and the truth about it.
STORED_CELL = np.dtype(
    [
        ("z", np.float32),
        ("east", np.float16),
        ("north", np.float16),
        ("next", np.float16),  # these three from z
        ("top", np.float16),
        ("height", np.float16),
        ("echo", np.uint8),
        ("label", np.uint8, 3),  # of the lowest, next and top points
        ("weight", np.float16, 3),
    ]
)


@dataclass(frozen=True)
class Example:
    cloud: LabelledCloud
    cell_size: float
    doubt: float  # metres; what is not ground but lower than this teaches nothing
    strictness: float  # the weight of what is clearly off the ground, however slightly

    def weights(self, index: np.ndarray) -> np.ndarray:
        """How much an error on each of these points matters."""
        label, off = self.cloud.label[index], np.abs(self.cloud.height[index])
        # A false ground point harms the terrain in proportion to its height.
        harm = np.clip(0.6 + off / 3, np.where(off > GROSS, self.strictness, 1), 3)
        return np.where(is_ground(label), 1, (off > self.doubt) * harm)


def _doubt(density: float) -> float:
    """Low plants cannot be told from rough ground, least of all in a sparse scan. A model that
    is made to try rejects the rough ground too."""
    return float(np.interp(np.log(density), np.log([0.25, 1, 6]), [0.3, 0.2, 0]))


def _draw_survey(rng: np.random.Generator, densest: float) -> tuple[float, float]:
    """A cell size and a density that goes with it. The ranges overlap where the ladder steps."""
    cell_size, low, high = [(2.0, 0.07, 0.6), (1.0, 0.45, 1.6), (1.0, 1.6, densest)][
        rng.choice(3, p=[0.33, 0.35, 0.32])
    ]
    return cell_size, float(low * (high / low) ** rng.random())


def _without_returns(cloud: LabelledCloud) -> LabelledCloud:
    return replace(cloud, returns=np.ones_like(cloud.returns))


def simulated(seed: int, densest: float = 16) -> Example:
    rng = np.random.default_rng([seed, 1])
    cell_size, density = _draw_survey(rng, densest)
    cells = int(np.clip(np.sqrt(2e5 / density), 48, 160))
    landscape = None
    if density < 2.5 and rng.random() < 0.1:
        # Room for the largest roofs, and as often for fields, or size alone would mean a roof.
        cells = int(rng.choice([256, 288, 352]))
        landscape = ["industry", "open country", None][rng.integers(3)]
    cloud = simulate(
        seed,
        cells // STRIDE * STRIDE * cell_size,
        density,
        landscape=landscape,
        photogrammetric=rng.random() < (0.25 if density > 1.6 else 0.02),
        coloured=rng.random() < 0.3,
    ).cloud
    doubt = 0.15 + 1.3 * _doubt(density)  # exact labels are finer than any producer's
    strictness = STRICT if density > 2 else 1
    return Example(
        _without_returns(cloud) if rng.random() < 0.5 else cloud, cell_size, doubt, strictness
    )


def _area(site: LabelledCloud) -> float:
    return float(np.prod(np.ptp(site.xyz[:: len(site) // 2000 + 1, :2], axis=0)))


def real(
    sites: list[LabelledCloud], seed: int, densest: float = 40, favour: float = 0.3
) -> Example:
    """A site's chance goes with its area to the power `favour`: variety matters more than area."""
    rng = np.random.default_rng([seed, 2])
    shares = np.array([_area(site) for site in sites]) ** favour
    site = sites[rng.choice(len(sites), p=shares / shares.sum())]
    cell_size, density = _draw_survey(rng, densest)
    native = len(site) / _area(site)
    if native < 0.45:
        cell_size = 2.0
    doubt = 0.7 * _doubt(min(density, native))
    cloud = real_sites.cut(site, seed, 160 * cell_size, density * 1.3)
    if rng.random() < 0.4:
        cloud = replace(cloud, colour=np.zeros_like(cloud.colour))
    return Example(
        _without_returns(cloud) if rng.random() < 0.35 else cloud, cell_size, doubt, STRICT
    )


def for_trees(sites: list[LabelledCloud], seed: int) -> Example:
    """Denser than the network's examples: it is the trees that see a cell's other points."""
    return real(sites, seed, 100, 0.15) if seed % 2 else simulated(seed, 400)


def is_usable(example: Example) -> bool:
    return len(example.cloud) > 200


def window_of(example: Example) -> Window:
    block = STRIDE * example.cell_size
    xy = np.maximum(example.cloud.xyz[:, :2], 0)
    first = (xy.min(axis=0) // block).astype(int) * STRIDE
    # Measuring error puts a few points just outside a scene. They do not earn a row of blocks.
    last = ((xy.max(axis=0) - 2 * example.cell_size) // block + 1).astype(int) * STRIDE
    return Window(example.cell_size, *first.tolist(), *np.maximum(last - first, STRIDE).tolist())


def stored_cells(example: Example) -> np.ndarray:
    window = window_of(example)
    cells = empty_cells(window)
    points = example.cloud.points()
    add_points(cells, points, window.placement)
    stored = np.zeros(window.shape, STORED_CELL)
    for field in ("z", "east", "north", "echo"):
        stored[field] = cells[field]
    low = np.where(np.isfinite(cells["z"]), cells["z"], 0)
    stored["next"], stored["top"] = cells["next"] - low, cells["top"] - low
    stored["height"] = example.cloud.height[cells["index"]]
    row, column, is_inside = window.cells_of(points["x"], points["y"])
    inside = np.flatnonzero(is_inside)
    for rank, field in enumerate(("z", "next", "top")):
        own = points["z"][inside] == cells[field][row, column]
        stored["label"][row[own], column[own], rank] = example.cloud.label[inside[own]]
        stored["weight"][row[own], column[own], rank] = example.weights(inside[own])
    stored["weight"][cells["top"] <= cells["next"], 2] = 0  # no point of its own
    return stored


def is_ground(label: np.ndarray) -> np.ndarray:
    """Water counts: its surface is where a terrain model should lie."""
    return (label == GROUND) | (label == WATER)


def is_low_noise(label: np.ndarray) -> np.ndarray:
    return label == LOW_NOISE
