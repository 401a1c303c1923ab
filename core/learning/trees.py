"""Trees as plain arrays. XGBoost or scikit-learn fits them; running them needs only numba."""

import json
from collections.abc import Sequence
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
    leaf: np.ndarray  # (trees, 2**depth) float32

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """The summed leaves for (n, features) float32 rows."""
        top = np.unique(self.feature[:, 1 : 8 * (self.leaf.shape[1] >= 8)])
        return _sum_leaves(np.ascontiguousarray(rows), self.feature, self.threshold, self.leaf, top)

    def fits(self, features: int) -> bool:
        _, leaves = self.leaf.shape
        return (
            self.feature.shape == self.threshold.shape == self.leaf.shape
            and leaves.bit_count() == 1
            and self.feature.dtype == np.uint8
            and self.threshold.dtype == self.leaf.dtype == np.float32
            and bool((self.feature < features).all())
        )

    @classmethod
    def from_xgboost(cls, booster: Any, depth: int) -> "Trees":
        """The booster's trees, without its base score."""
        model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        keys = "left_children", "right_children", "split_indices", *["split_conditions"] * 2
        return cls._completed([[np.array(tree[k]) for k in keys] for tree in model["trees"]], depth)

    @classmethod
    def from_scikit(cls, estimators: Sequence[Any]) -> "Trees":
        """Trees whose sum is the mean of the estimators' probabilities for the class 1."""
        linked = []
        for estimator in estimators:
            tree = estimator.tree_
            # scikit-learn goes left up to and including a float64 threshold.
            near = tree.threshold.astype(np.float32)
            above = np.where(near > tree.threshold, near, np.nextafter(near, np.float32(np.inf)))
            votes = tree.value[:, 0]  # only for the classes that it saw
            share = votes @ estimator.classes_ / votes.sum(axis=1) / len(estimators)
            splits = np.maximum(tree.feature, 0)
            linked.append([tree.children_left, tree.children_right, splits, above, share])
        return cls._completed(linked, max(each.get_depth() for each in estimators))

    @classmethod
    def _completed(cls, linked: Sequence[Sequence[np.ndarray]], depth: int) -> "Trees":
        """From each tree's left and right children, features, thresholds and values, by node."""
        shape = len(linked), 2**depth
        feature = np.zeros(shape, np.uint8)
        threshold, leaf = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        for index, (left, right, split, condition, value) in enumerate(linked):
            nodes = np.zeros(1, int)
            for level in range(depth):
                span = index, slice(2**level, 2 ** (level + 1))
                feature[span], threshold[span] = split[nodes], condition[nodes]
                # A leaf above the last level becomes both of its own children.
                children = np.column_stack([left[nodes], right[nodes]])
                nodes = np.where(children < 0, nodes[:, None], children).ravel()
            leaf[index] = value[nodes]
        return cls(feature, threshold, leaf)


@kernel
def _first_levels(
    columns: np.ndarray, feature: np.ndarray, threshold: np.ndarray, node: np.ndarray
) -> None:
    """Asking all seven questions of the top three levels is faster, since it vectorises."""
    _, t1, t2, t3, t4, t5, t6, t7 = threshold[:8]
    _, f1, f2, f3, f4, f5, f6, f7 = feature[:8]
    x1, x2, x3, x4 = columns[f1], columns[f2], columns[f3], columns[f4]
    x5, x6, x7 = columns[f5], columns[f6], columns[f7]
    for i in range(len(node)):
        a, b = np.uint32(8 + (x4[i] >= t4)), np.uint32(10 + (x5[i] >= t5))
        c, d = np.uint32(12 + (x6[i] >= t6)), np.uint32(14 + (x7[i] >= t7))
        left, right = b if x2[i] >= t2 else a, d if x3[i] >= t3 else c
        node[i] = right if x1[i] >= t1 else left


@kernel
def _sum_leaves(
    rows: np.ndarray, feature: np.ndarray, threshold: np.ndarray, leaf: np.ndarray, top: np.ndarray
) -> np.ndarray:
    """`top` has the features that `_first_levels` reads, or none if the trees are shallower."""
    total, columns = np.zeros(len(rows), np.float32), np.empty((rows.shape[1], BATCH), np.float32)
    node = np.empty(BATCH, np.uint32)
    leaves = np.uint32(leaf.shape[1])
    depth = int(np.log2(leaves) + 0.5)
    for start in range(0, len(rows), BATCH):
        batch, sums = rows[start : start + BATCH], total[start : start + BATCH]
        for column in top:
            for i in range(len(batch)):
                columns[column, i] = batch[i, column]
        for tree in range(len(leaf)):
            if len(top):
                _first_levels(columns, feature[tree], threshold[tree], node)
            else:
                node[:] = 1
            for _ in range(depth - 3 if len(top) else depth):
                for i in range(len(batch)):
                    at = node[i]
                    node[i] = at + at + (batch[i, feature[tree, at]] >= threshold[tree, at])
            for i in range(len(batch)):
                sums[i] += leaf[tree, np.uint32(node[i] - leaves)]
    return total
