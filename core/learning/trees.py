"""Boosted trees as plain arrays. XGBoost fits them; running them needs only numba."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels import kernel

BATCH = 128  # rows that go down a tree together, so that their steps overlap in the processor


@dataclass(frozen=True)
class Trees:
    """Complete binary trees. Node 1 is the root, and node n has children 2n and 2n + 1."""

    feature: np.ndarray  # (trees, 2**depth) uint8
    threshold: np.ndarray  # (trees, 2**depth) float32; a row goes right from this value up
    leaf: np.ndarray  # (trees, 2**depth) float32 logits

    def margins(self, rows: np.ndarray) -> np.ndarray:
        """The summed logits for (n, features) float32 rows."""
        return _sum_leaves(rows, self.feature, self.threshold, self.leaf)

    @classmethod
    def from_xgboost(cls, booster: Any, depth: int) -> "Trees":
        """The booster's trees, without its base score."""
        model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        shape = len(model["trees"]), 2**depth
        feature = np.zeros(shape, np.uint8)
        threshold, leaf = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        for index, tree in enumerate(model["trees"]):
            left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
            value, split = np.array(tree["split_conditions"]), np.array(tree["split_indices"])
            nodes = np.zeros(1, int)
            for level in range(depth):
                span = index, slice(2**level, 2 ** (level + 1))
                feature[span], threshold[span] = split[nodes], value[nodes]
                # A leaf above the last level becomes both of its own children.
                children = np.column_stack([left[nodes], right[nodes]])
                nodes = np.where(children < 0, nodes[:, None], children).ravel()
            leaf[index] = value[nodes]
        return cls(feature, threshold, leaf)


@kernel
def _sum_leaves(
    rows: np.ndarray, feature: np.ndarray, threshold: np.ndarray, leaf: np.ndarray
) -> np.ndarray:
    total = np.zeros(len(rows), np.float32)
    node = np.empty(BATCH, np.uint32)
    leaves = np.uint32(leaf.shape[1])
    depth = int(np.log2(leaves) + 0.5)
    for start in range(0, len(rows), BATCH):
        batch, sums = rows[start : start + BATCH], total[start : start + BATCH]
        for tree in range(len(leaf)):
            node[:] = 1
            for _ in range(depth):
                for i in range(len(batch)):
                    at = node[i]
                    node[i] = at + at + (batch[i, feature[tree, at]] >= threshold[tree, at])
            for i in range(len(batch)):
                sums[i] += leaf[tree, np.uint32(node[i] - leaves)]
    return total
