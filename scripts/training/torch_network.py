"""The cell network in PyTorch, for training only."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.features.cells import CELL_FEATURES
from ...core.kernels import fast_kernel
from ...core.learning import architecture
from ...core.learning.architecture import MOST_OPEN, SWEEP_WIDTH

LANES = 4 * SWEEP_WIDTH


@fast_kernel
def _walk(way: int, rows: int, columns: int) -> tuple[int, int, int, int, int]:
    """For one direction: lines, steps, and the first cell, stride between lines and along them."""
    if way < 2:
        return columns, rows, way * (rows - 1) * columns, 1, columns * (1 - 2 * way)
    return rows, columns, (way - 2) * (columns - 1), columns, 1 - 2 * (way - 2)


@fast_kernel
def _sweep_forward(values: np.ndarray, gates: np.ndarray, rows: int) -> np.ndarray:
    """All arrays are (cells, LANES)."""
    out = np.empty_like(values)
    for way in range(4):
        lines, steps, first, between, along = _walk(way, rows, len(values) // rows)
        state = np.zeros((lines, SWEEP_WIDTH), np.float32)
        for step in range(steps):
            for line in range(lines):
                cell = np.uint64(first + line * between + step * along)
                for k in range(SWEEP_WIDTH):
                    lane = np.uint64(way * SWEEP_WIDTH + k)
                    value = values[cell, lane]
                    state[line, k] = value + gates[cell, lane] * (state[line, k] - value)
                    out[cell, lane] = state[line, k]
    return out


@fast_kernel
def _sweep_backward(
    values: np.ndarray, gates: np.ndarray, out: np.ndarray, slope: np.ndarray, rows: int
) -> np.ndarray:
    """The gradient for the values, and then for the gates' logits."""
    result = np.empty((len(values), 2 * LANES), np.float32)
    one, most = np.float32(1), np.float32(MOST_OPEN)
    for way in range(4):
        lines, steps, first, between, along = _walk(way, rows, len(values) // rows)
        carried = np.zeros((lines, SWEEP_WIDTH), np.float32)
        for step in range(steps - 1, -1, -1):
            for line in range(lines):
                cell = np.uint64(first + line * between + step * along)
                for k in range(SWEEP_WIDTH):
                    lane = np.uint64(way * SWEEP_WIDTH + k)
                    gate, total = gates[cell, lane], slope[cell, lane] + carried[line, k]
                    result[cell, lane] = total * (one - gate)
                    # out - value is gate * (previous - value), which spares a look back.
                    change = out[cell, lane] - values[cell, lane]
                    result[cell, lane + np.uint64(LANES)] = total * change * (one - gate / most)
                    carried[line, k] = total * gate
    return result


def _as_rows(x: Tensor) -> np.ndarray:
    return x[0].permute(1, 2, 0).float().contiguous().view(-1, x.shape[1]).numpy()


def _as_grid(rows: np.ndarray, like: Tensor) -> Tensor:
    return torch.from_numpy(rows).view(1, *like.shape[2:], -1).permute(0, 3, 1, 2).to(like.dtype)


class _Sweep(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        values, gates = _as_rows(x.detach()[:, :LANES]), _as_rows(x.detach()[:, LANES:])
        torch.from_numpy(gates).sigmoid_().mul_(MOST_OPEN)
        out = _sweep_forward(values, gates, x.shape[2])
        context.arrays = values, gates, out
        return _as_grid(out, x)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> Tensor:
        values, gates, out = context.arrays
        return _as_grid(_sweep_backward(values, gates, out, _as_rows(slope), slope.shape[2]), slope)


class TorchBackend:
    """Runs one grid at a time. A layer with no weights yet gets its initial ones."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        self.weights = weights
        self.coarse: list[Tensor] = []  # the output of each block below the finest level

    def conv(
        self,
        name: str,
        x: Tensor,
        width: int,
        size: int,
        *,
        plus: Tensor | None = None,
        relu: bool = True,
    ) -> Tensor:
        if f"{name}.weight" not in self.weights:
            self._initialise(name, (width, x.shape[1], size, size), 0.1 if plus is not None else 1)
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        y = functional.conv2d(x, weight, bias, stride=2 if size == 2 else 1, padding=size // 3)
        if plus is not None:
            y = y.add_(plus)
        if name.startswith(("down", "up")) and name.endswith(".b") and name != "up0.b":
            self.coarse.append(y)
        return y.relu_() if relu else y

    def drift(self) -> Tensor:
        """A loss for blocks whose outputs stray far from a size of one.

        No layer normalises. Left alone, the coarse levels can grow tenfold each, until the finer
        ones shut them out for good and the network no longer sees far.
        """
        powers = torch.stack([each.float().square().mean() for each in self.coarse])
        return (((powers + 1e-6).log() / 2).abs() - 1).relu().square().sum()

    def _initialise(self, name: str, shape: tuple[int, ...], gain: float) -> None:
        gain = 0.7 if name.endswith(".skip") else gain
        self.weights[f"{name}.weight"] = (
            torch.randn(shape) * gain * (1.5 / np.prod(shape[1:])) ** 0.5
        )
        bias = self.weights[f"{name}.bias"] = torch.zeros(shape[0])
        if name.endswith(".gates"):  # memories from two cells to sixty
            bias[LANES:] = torch.linspace(0, 4.5, SWEEP_WIDTH).repeat(4)

    def double(self, x: Tensor) -> Tensor:
        return functional.interpolate(x, scale_factor=2.0, mode="nearest")

    def sweep(self, x: Tensor) -> Tensor:
        return _Sweep.apply(x)


def run(
    weights: dict[str, Tensor], features: np.ndarray, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    """(OUTPUTS, rows, columns) in float32, from (CELL_FEATURES, rows, columns); and the drift."""
    x = torch.from_numpy(features)[None].to(dtype).contiguous(memory_format=torch.channels_last)
    backend = TorchBackend(weights)
    return architecture.forward(backend, x)[0].float(), backend.drift()


def predict(network: dict[str, np.ndarray], features: np.ndarray) -> np.ndarray:
    weights = {name: torch.from_numpy(weight) for name, weight in network.items()}
    return run(weights, features, torch.float32)[0].numpy()


def initial_weights(seed: int) -> dict[str, Tensor]:
    torch.manual_seed(seed)
    weights: dict[str, Tensor] = {}
    side = architecture.STRIDE
    run(weights, np.zeros((CELL_FEATURES, side, side), np.float32), torch.float32)
    return weights
