"""A fixed input. PyTorch's answer to it is kept in the model, for the tests to check ours by."""

import numpy as np

from ...core.features.cells import CELL_FEATURES


def probe_features() -> np.ndarray:
    channel, row, column = np.mgrid[:CELL_FEATURES, :32, :48]
    return (0.5 * np.sin(channel + row * (channel % 5) / 7 + column**1.3 / 11)).astype(np.float32)
