"""Which points have nothing near them, as birds and stray echoes do but wires and masts do not."""

import numpy as np

from ..kernels import kernel
from .lowest import Window

VOXEL = 8.0  # metres


def empty_voxels(window: Window) -> np.ndarray:
    """A column of voxels is the 64 bits of one number. Heights wrap round, which can only hide
    an isolated point. A frame of empty columns spares checks at the edge."""
    return np.zeros([int(side * window.size / VOXEL) + 3 for side in window.shape], np.uint64)


@kernel
def _voxel(point: np.void, placement: tuple[float, int, int]) -> tuple[int, int, int]:
    size, first_column, first_row = placement
    row, column = (
        (point["y"] - first_row * size) / VOXEL,
        (point["x"] - first_column * size) / VOXEL,
    )
    return int(np.floor(row)) + 1, int(np.floor(column)) + 1, int(np.floor(point["z"] / VOXEL))


@kernel
def _bit(layer: int) -> np.uint64:
    return np.uint64(1) << np.uint64(layer & 63)


@kernel
def add_voxels(voxels: np.ndarray, points: np.ndarray, placement: tuple[float, int, int]) -> None:
    for index in range(len(points)):
        row, column, layer = _voxel(points[index], placement)
        if 0 <= row < voxels.shape[0] and 0 <= column < voxels.shape[1]:
            voxels[row, column] |= _bit(layer)


@kernel
def is_isolated(
    voxels: np.ndarray, points: np.ndarray, placement: tuple[float, int, int]
) -> np.ndarray:
    """Whether the 26 voxels round each point's own are empty. The points lie in the window."""
    isolated = np.empty(len(points), np.bool_)
    for index in range(len(points)):
        row, column, layer = _voxel(points[index], placement)
        around = voxels[row, column] & ~_bit(layer)
        for r in range(row - 1, row + 2):
            for c in range(column - 1, column + 2):
                if r != row or c != column:
                    around |= voxels[r, c]
        isolated[index] = around & (_bit(layer - 1) | _bit(layer) | _bit(layer + 1)) == 0
    return isolated
