"""Run the cell network from plain weights, with no machine learning library.

Direct loops match BLAS at these few channels, need no unrolled copy of the input, and give the
same bits on any number of threads. Each grid has a frame of zeros one cell wide, so that in the
flattened grid every neighbour of every cell lies at a fixed offset.
"""

from collections.abc import Callable, Mapping

import numpy as np

from ..kernels import fast_kernel
from . import architecture
from .architecture import MOST_OPEN, SWEEP_WIDTH

RUN = 1024  # cells at a time, to stay in the first-level cache
GROUP, TAPS = 4, 3  # outputs and inputs at a time, so that the weights fit in 16 registers


@fast_kernel
def _accumulate(sums: np.ndarray, x: np.ndarray, at: np.ndarray, w: np.ndarray, count: int) -> None:
    """Add TAPS runs of `x`, which start `at` these offsets, to GROUP runs of `sums`."""
    x0, x1, x2 = x[at[0] :], x[at[1] :], x[at[2] :]
    (a0, a1, a2), (b0, b1, b2), (c0, c1, c2), (d0, d1, d2) = w[0], w[1], w[2], w[3]
    for i in range(count):
        p, q, r = x0[i], x1[i], x2[i]
        j, k, m = i + RUN, i + 2 * RUN, i + 3 * RUN
        sums[i] = sums[i] + a0 * p + a1 * q + a2 * r
        sums[j] = sums[j] + b0 * p + b1 * q + b2 * r
        sums[k] = sums[k] + c0 * p + c1 * q + c2 * r
        sums[m] = sums[m] + d0 * p + d1 * q + d2 * r


@fast_kernel
def _convolve(
    x: np.ndarray,
    offsets: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray,
    plus: np.ndarray,
    least: np.float32,
    margin: int,
    out: np.ndarray,
) -> None:
    """`offsets` is (batches, TAPS) into flat `x`; `weight` is (groups, batches, GROUP, TAPS)."""
    sums = np.empty(GROUP * RUN, np.float32)
    end = out.shape[1] - margin
    for start in range(margin, end, RUN):
        count, at = min(RUN, end - start), offsets + start
        for group in range(len(weight)):
            sums[:] = 0
            for batch in range(len(offsets)):
                _accumulate(sums, x, at[batch], weight[group, batch], count)
            for channel in range(group * GROUP, min((group + 1) * GROUP, len(out))):
                total, target = sums[channel % GROUP * RUN :], out[channel, start:]
                if len(plus):
                    extra = plus[channel, start:]
                    for i in range(count):
                        total[i] += extra[i]
                constant = bias[channel]
                for i in range(count):
                    target[i] = max(total[i] + constant, least)


@fast_kernel
def _sweep(values: np.ndarray, gates: np.ndarray) -> None:
    """In place on `values`. The frame's zeros start each line."""
    rows, columns = values.shape[1:]
    for lane in range(len(values)):
        value, gate, way = values[lane], gates[lane], lane // SWEEP_WIDTH
        step = 1 - 2 * (way % 2)
        if way < 2:
            for done in range(1, rows - 1):
                row = done if step == 1 else rows - 1 - done
                here, before, opening = value[row], value[row - step], gate[row]
                for i in range(columns):
                    here[i] += opening[i] * (before[i] - here[i])
        else:
            for first in range(1, rows - 1, 8):  # several rows at once hide each step's latency
                for done in range(1, columns - 1):
                    i = done if step == 1 else columns - 1 - done
                    for row in range(first, min(first + 8, rows - 1)):
                        value[row, i] += gate[row, i] * (value[row, i - step] - value[row, i])


def _framed(channels: int, rows: int, columns: int) -> np.ndarray:
    return np.zeros((channels, rows + 2, columns + 2), np.float32)


def _inside(grid: np.ndarray) -> np.ndarray:
    return grid[:, 1:-1, 1:-1]


def _halved(x: np.ndarray) -> np.ndarray:
    """Each two by two cells as four channels of one cell."""
    channels, rows, columns = _inside(x).shape
    out = _framed(4 * channels, rows // 2, columns // 2)
    for corner, (up, right) in enumerate(np.ndindex(2, 2)):
        _inside(out)[corner::4] = _inside(x)[:, up::2, right::2]
    return out


class _Backend:
    def __init__(self, weights: Mapping[str, np.ndarray], check: Callable[[], None]) -> None:
        self.weights, self.check = weights, check
        self.inner = np.empty(0)

    def conv(
        self,
        name: str,
        x: np.ndarray,
        width: int,
        size: int,
        *,
        plus: np.ndarray | None = None,
        relu: bool = True,
    ) -> np.ndarray:
        self.check()
        if name == architecture.LAST_LAYER:
            self.inner = x
        x = _halved(x) if size == 2 else x
        channels, rows, columns = x.shape
        around = np.add.outer([-columns, 0, columns], [-1, 0, 1]).ravel() if size == 3 else [0]
        offsets = np.add.outer(np.arange(channels) * rows * columns, around).ravel()
        spare = -len(offsets) % TAPS
        weight = self.weights[f"{name}.weight"].reshape(width, len(offsets))
        weight = np.pad(weight, ((0, -width % GROUP), (0, spare)))
        batched = weight.reshape(len(weight) // GROUP, GROUP, -1, TAPS).transpose(0, 2, 1, 3)
        out = np.empty((width, rows, columns), np.float32)
        _convolve(
            x.ravel(),
            np.pad(offsets, (0, spare)).reshape(-1, TAPS),
            np.ascontiguousarray(batched),
            self.weights[f"{name}.bias"],
            np.empty((0, 0), np.float32) if plus is None else plus.reshape(width, -1),
            np.float32(0 if relu else -np.inf),
            columns + 1,
            out.reshape(width, -1),
        )
        out[:, 0] = out[:, -1] = out[:, :, 0] = out[:, :, -1] = 0
        return out

    def double(self, x: np.ndarray) -> np.ndarray:
        channels, rows, columns = _inside(x).shape
        out = _framed(channels, 2 * rows, 2 * columns)
        for up, right in np.ndindex(2, 2):
            _inside(out)[:, up::2, right::2] = _inside(x)
        return out

    def sweep(self, x: np.ndarray) -> np.ndarray:
        values, gates = np.split(x, 2)
        gates *= 0.5  # the logistic function through tanh, which cannot overflow
        np.tanh(gates, out=gates)
        gates += 1
        gates *= MOST_OPEN / 2
        _sweep(values, gates)
        return values


def _input(shape: tuple[int, ...], fill: Callable[[np.ndarray], object]) -> np.ndarray:
    fill(_inside(x := _framed(*shape)))
    return x


def run_network(
    weights: Mapping[str, np.ndarray],
    shape: tuple[int, ...],
    fill: Callable[[np.ndarray], object],
    check: Callable[[], None] = lambda: None,
) -> tuple[np.ndarray, np.ndarray]:
    """The outputs, and the inner features that they are read from. All are (n, rows, columns).

    `fill` writes the features, which are the largest array of a run, into one of that `shape`.
    `check` is called between layers.
    """
    backend = _Backend(weights, check)
    outputs = architecture.forward(backend, _input(shape, fill))
    return _inside(outputs).copy(), _inside(backend.inner)
