"""Özen and Çilengiroğlu's features, and the usual others, of each point's close neighbours."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import entr

from ..errors import BareEarthError
from ..progress import Progress
from ..survey.blocks import Block, plan_blocks, whole_survey
from ..survey.executor import Executor
from ..survey.survey import Survey
from ..survey.tiles import TILE, Run, by_run
from . import delaunay, eigen
from .names import COLOUR, LOCAL, PAPER, PAPER_RADIUS, RADIUS_BOUNDS
from .point_grid import PointGrid, grid_points

BLOCK_POINTS = 3_000_000
WIDEST_BLOCK = 2048  # metres
# Whether two points are Delaunay neighbours can depend on a third across a gap. This many point
# spacings, up to this many metres, are seen round a block.
GAP_SPACINGS, WIDEST_GAP = 50, 32.0


def require_colour(survey: Survey, needed_for: str) -> None:
    if not survey.brightest:
        raise BareEarthError(
            f"{survey.cloud.path} has no colour, which is needed for {needed_for}. Use a "
            "coloured cloud, or a model or features that do without colour."
        )


def _share(part: np.ndarray, whole: np.ndarray, otherwise: float = 0) -> np.ndarray:
    return np.divide(part, whole, out=np.full(len(part), otherwise, np.float32), where=whole > 0)


@dataclass
class _Measured:
    """What the features of a run of points are worked out from."""

    spheres: np.ndarray
    delta: np.ndarray
    colour: np.ndarray
    full_scale: int

    @cached_property
    def values(self) -> np.ndarray:
        return self.spheres[:, : eigen.THIRD + 1].T

    @cached_property
    def total(self) -> np.ndarray:
        return self.values.sum(axis=0)

    def ratio(self, band: int) -> np.ndarray:
        return _share(self.colour[:, band], self.colour.sum(axis=1), otherwise=1 / 3)


DEFINITIONS: dict[str, Callable[[_Measured], np.ndarray]] = {
    "DeltaH": lambda m: m.delta,
    "Verticality": lambda m: m.spheres[:, eigen.VERTICALITY],
    "RedRatio": lambda m: m.ratio(0),
    "GreenRatio": lambda m: m.ratio(1),
    "BlueRatio": lambda m: m.ratio(2),
    "Brightness": lambda m: m.colour.sum(axis=1) / (3 * m.full_scale),
    "FirstEigenvalue": lambda m: m.values[0],
    "SecondEigenvalue": lambda m: m.values[1],
    "ThirdEigenvalue": lambda m: m.values[2],
    "EigenvalueSum": lambda m: m.total,
    "Linearity": lambda m: _share(m.values[0] - m.values[1], m.values[0]),
    "Planarity": lambda m: _share(m.values[1] - m.values[2], m.values[0]),
    "Sphericity": lambda m: _share(m.values[2], m.values[0]),
    "Anisotropy": lambda m: _share(m.values[0] - m.values[2], m.values[0]),
    "Omnivariance": lambda m: np.cbrt(m.values).prod(axis=0),
    "Eigenentropy": lambda m: np.sum([entr(_share(each, m.total)) for each in m.values], axis=0),
    "SurfaceVariation": lambda m: _share(m.values[2], m.total),
    "Roughness": lambda m: m.spheres[:, eigen.OFF_PLANE],
    "NeighbourCount": lambda m: m.spheres[:, eigen.COUNT],
    "HeightDeviation": lambda m: m.spheres[:, eigen.HEIGHT_SPREAD],
    "HeightAboveMean": lambda m: m.spheres[:, eigen.ABOVE_MEAN],
}


def _blocks(survey: Survey, buffer: int, density: float) -> list[Block]:
    whole = whole_survey(survey)
    west, south, east, north = whole.box
    if survey.count() <= BLOCK_POINTS and max(east - west, north - south) <= WIDEST_BLOCK:
        return [whole]
    side = min(np.sqrt(BLOCK_POINTS / density), WIDEST_BLOCK)
    return plan_blocks(survey, max(int(side // TILE), 1) * TILE, buffer)


def _gather(
    survey: Survey, block: Block, executor: Executor, progress: Progress
) -> list[np.ndarray]:
    """x, y and z: the block's own points in the order of their runs, and then its buffer's."""
    west, south, east, north = block.box

    def within_box(run: Run) -> tuple[np.ndarray, ...]:
        progress.check()
        points = survey.read(run)
        x, y, z = points["x"], points["y"], survey.read_details(run)["z"]
        inside = (x >= west) & (x < east) & (y >= south) & (y < north)
        return x[inside], y[inside], z[inside]

    runs = survey.runs_in([*block.own, *sorted(set(block.seen) - set(block.own))])
    parts = executor.map(within_box, runs)
    return [np.concatenate(axis) for axis in zip(*parts, strict=True)]


def _in_steps(
    work: Callable[..., None], grid: PointGrid, step: int, executor: Executor, progress: Progress
) -> None:
    count = len(grid.x)
    begins = range(0, count, step)
    list(executor.map_with(progress, lambda at: work(grid, at, min(at + step, count)), begins))


@dataclass(frozen=True)
class LocalFeatures:
    names: tuple[str, ...] = PAPER
    radius: float = PAPER_RADIUS  # metres

    def __post_init__(self) -> None:
        least, most = RADIUS_BOUNDS
        if not set(self.names) <= set(LOCAL) or not least <= self.radius <= most:
            raise ValueError("a feature or the radius is unknown")

    def without_colour(self) -> "LocalFeatures":
        return LocalFeatures(tuple(name for name in self.names if name not in COLOUR), self.radius)

    def tables(
        self, survey: Survey, executor: Executor, progress: Progress
    ) -> Iterator[tuple[Run, np.ndarray]]:
        """Each run of a survey that has its details, with a float32 row for each point."""
        if coloured := [name for name in self.names if name in COLOUR]:
            require_colour(survey, " and ".join(coloured))
        density = survey.density()
        gap = min(GAP_SPACINGS / np.sqrt(density), WIDEST_GAP) * ("DeltaH" in self.names)
        blocks = _blocks(survey, int(self.radius + gap) + 1, density)
        full_scale = 255 if survey.brightest <= 255 else 65535

        def table_of(task: tuple[Run, np.ndarray, np.ndarray]) -> tuple[Run, np.ndarray]:
            progress.check()
            run, spheres, delta = task
            colour = survey.read_details(run)["colour"].astype(np.float32)
            measured = _Measured(spheres, delta, colour, full_scale)
            table = np.empty((run.count, len(self.names)), np.float32)
            for column, name in enumerate(self.names):
                table[:, column] = DEFINITIONS[name](measured)
            return run, table

        for block, step in zip(blocks, progress.split(*(len(b.own) for b in blocks)), strict=True):
            spheres, delta = self._measure(survey, block, density, executor, step)
            runs = survey.runs_in(block.own)
            yield from executor.map(
                table_of, zip(runs, by_run(spheres, runs), by_run(delta, runs), strict=True)
            )

    def _measure(
        self, survey: Survey, block: Block, density: float, executor: Executor, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        own = sum(run.count for run in survey.runs_in(block.own))
        spheres, delta = np.zeros((own, eigen.SPHERE_COLUMNS), np.float32), np.zeros(own)
        x, y, z = _gather(survey, block, executor, progress)
        first, second = progress.split(1, 1)
        if set(self.names) - {"DeltaH", *COLOUR}:
            work = partial(eigen.describe_spheres, own=own, radius=self.radius, out=spheres)
            step = int(np.clip(2e7 / (density * self.radius**2), 20, 50_000))
            _in_steps(work, grid_points(x, y, z, self.radius / 2), step, executor, first)
        if "DeltaH" in self.names:
            grid = grid_points(x, y, z, 1.3 / np.sqrt(density))
            work = partial(
                delaunay.heights_above_neighbours,
                own=own,
                reach=self.radius,
                lowest=delaunay.lowest_at_place(grid),
                out=delta,
            )
            _in_steps(work, grid, 20_000, executor, second)
        return spheres, delta
