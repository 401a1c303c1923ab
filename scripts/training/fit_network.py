"""Train the cell network on a CPU."""

import logging
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from ...core.features.cells import cell_features, squash
from ...core.features.lowest import CELL
from ...core.learning.architecture import (
    HEIGHT,
    IS_GROUND,
    IS_NOISE,
    NEXT_IS_GROUND,
    STRIDE,
    TOP_IS_GROUND,
)
from . import torch_network
from .examples import is_ground, is_low_noise

GRIDS_PER_STEP = 6
RATE = 0.003
DECAY = 0.05
DRIFT_WEIGHT = 0.03
AVERAGING = 0.997
SAVE_EVERY = 250

log = logging.getLogger(__name__)
_shared: dict = {}  # with the worker processes


def _varied(stored: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A stored grid mirrored, cropped and stretched in height: its cells, and its truth."""
    # Most grids are cropped a little: objects cut by an edge are the hardest kind.
    for _ in range(2):
        spare = STRIDE * int(rng.integers(0, 3)) if len(stored) >= 128 else 0
        start = int(rng.integers(0, spare + 1))
        stored = stored[start : len(stored) - spare + start].T
    east, north = stored["east"], stored["north"]
    if rng.random() < 0.5:
        stored, east, north = stored.T, north.T, east.T
    if rng.random() < 0.5:
        stored, east, north = stored[::-1], east[::-1], -north[::-1]
    if rng.random() < 0.5:
        stored, east, north = stored[:, ::-1], -east[:, ::-1], north[:, ::-1]

    stretch = np.float32(rng.lognormal(0, 0.13))
    cells = np.zeros(stored.shape, CELL)
    cells["z"], cells["east"], cells["north"] = stored["z"] * stretch, east, north
    low = np.where(np.isfinite(cells["z"]), cells["z"], 0)
    for field in ("next", "top"):
        cells[field] = low + stored[field] * stretch
    cells["echo"] = stored["echo"]
    return cells, stored


def _loss(outputs: Tensor, stored: np.ndarray) -> Tensor:
    """Summed over the cells."""
    height = np.ascontiguousarray(stored["height"], np.float32)
    squash(height)

    def tensor(values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values, np.float32))

    entropy = partial(binary_cross_entropy_with_logits, reduction="none")
    label, weight = (np.moveaxis(stored[field], -1, 0) for field in ("label", "weight"))
    ranks = entropy(outputs[[IS_GROUND, NEXT_IS_GROUND, TOP_IS_GROUND]], tensor(is_ground(label)))
    noise = entropy(outputs[IS_NOISE], tensor(is_low_noise(label[0])))
    guess = smooth_l1_loss(outputs[HEIGHT], tensor(height), reduction="none", beta=0.3)
    weights = tensor(weight)
    lowest = (ranks[0] + noise + 0.15 * guess) * weights[0]
    return lowest.sum() + 0.5 * (ranks[1] * weights[1]).sum() + 0.25 * (ranks[2] * weights[2]).sum()


def _gradient(seed: tuple[int, int]) -> tuple[float, float]:
    """Of one grid, put in its row of the shared slopes. Gives the loss and the drift."""
    rng, grids = np.random.default_rng(seed), _shared["grids"]
    dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    weights = {
        name: weight.to(
            dtype,
            copy=True,
            memory_format=torch.channels_last if weight.ndim > 1 else torch.preserve_format,
        ).requires_grad_()
        for name, weight in _shared["weights"].items()
    }
    while True:
        stored, cell_size = grids[rng.integers(len(grids))]
        cells, stored = _varied(stored, rng)
        if np.isfinite(cells["z"]).any():
            break
    outputs, drift = torch_network.run(weights, cell_features(cells, cell_size), dtype)
    loss = _loss(outputs, stored) / 15_000
    slopes = torch.autograd.grad(loss + DRIFT_WEIGHT * drift, list(weights.values()))
    slope = torch.cat([each.flatten() for each in slopes]).float()
    # One scene with a vast misjudged roof must not drown the others.
    _shared["slopes"][seed[1]] = slope * torch.clamp(2.5 / slope.norm(), max=1)
    return float(loss.detach()), float(drift.detach())


def _orthogonalised(update: Tensor) -> Tensor:
    """Muon's step (Jordan and others, 2024): Newton-Schulz brings the singular values near one."""
    x = update.reshape(len(update), -1)
    tall = x.shape[0] > x.shape[1]
    x = (x.T if tall else x) / (x.norm() + 1e-9)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return (x.T if tall else x).reshape(update.shape) * 0.2 * max(x.shape) ** 0.5


def _update(state: dict, name: str, slope: Tensor, rate: float) -> None:
    weight, momentum = state["weights"][name], state["momentum"][name]
    momentum.lerp_(slope, 0.07)
    if weight.ndim > 1 and name != "head.b.weight":
        weight.mul_(1 - rate * DECAY).sub_(_orthogonalised(slope.lerp(momentum, 0.93)), alpha=rate)
    else:  # Adam
        power = state["power"][name].lerp_(slope**2, 0.01)
        unbiased = power / (1 - 0.99 ** state["step"])
        weight.addcdiv_(momentum, unbiased.sqrt() + 1e-8, value=-rate * 0.7)
    state["average"][name].lerp_(weight, max(1 - AVERAGING, 4 / (state["step"] + 4)))


def _initial_state() -> dict:
    weights = torch_network.initial_weights(seed=0)
    state: dict = {"step": 0, "weights": weights}
    for part in ("momentum", "power", "average"):
        state[part] = {name: torch.zeros_like(weight) for name, weight in weights.items()}
    return state


def fit_network(
    grids: list[tuple[np.ndarray, float]], steps: int, checkpoint: Path
) -> dict[str, np.ndarray]:
    """Train on (stored cells, cell size) up to step `steps`, going on from any checkpoint."""
    # One grid to a core keeps its layers in the cache, and beats one batch over all cores.
    torch.set_num_threads(1)
    # oneDNN compiles each layer for each size of grid, and by default keeps too few of them.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "30000")
    state = torch.load(checkpoint, weights_only=True) if checkpoint.exists() else _initial_state()
    weights = state["weights"]
    sizes = [weight.share_memory_().numel() for weight in weights.values()]
    slopes = torch.zeros(GRIDS_PER_STEP, sum(sizes)).share_memory_()
    _shared.update(grids=grids, weights=weights, slopes=slopes)
    losses: list[tuple[float, float]] = []

    def largest_first(seed: tuple[int, int]) -> int:
        return -grids[np.random.default_rng(seed).integers(len(grids))][0].size

    # Forked processes share the examples, and do not wait for each other's turn at the GIL.
    workers = min(os.cpu_count() or 1, GRIDS_PER_STEP)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        while state["step"] < steps:
            step = state["step"] = state["step"] + 1
            seeds = sorted(((step, index) for index in range(GRIDS_PER_STEP)), key=largest_first)
            losses += pool.map(_gradient, seeds)
            total = slopes.sum(dim=0).split(sizes)
            # Level, then falling to nothing: a run can be made longer until it starts to fall.
            rate = RATE * min(step / 100, 1, (steps - step) / (0.5 * steps) + 0.01)
            for name, slope in zip(weights, total, strict=True):
                _update(state, name, slope.view_as(weights[name]), rate)

            if step % SAVE_EVERY == 0 or step == steps:
                log.info("Network: step %d, loss %.4f, drift %.4f", step, *np.mean(losses, axis=0))
                losses.clear()
                torch.save(state, checkpoint.with_suffix(".part"))
                checkpoint.with_suffix(".part").replace(checkpoint)
    return {name: weight.numpy() for name, weight in state["average"].items()}
