"""Decision trees that tie Gaussians, grown by minimum description length (Shinoda, 2000)."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Float64, Int64, UInt8, aligned_zeros, pad_columns
from fastvc.errors import ModelFileError
from fastvc.kernels.stats import trees as kernels
from fastvc.stats.moments import pooled_variances

N_VALUES = 63  # of a feature, so that a mask fits in an int64
_VARIANCE_FLOOR = 0.01


class Forest(NamedTuple):
    """Trees whose leaves are numbered together."""

    nodes: Int64  # (feature, mask, no, yes); a negative child n is leaf -1 - n
    roots: Int64

    @property
    def n_leaves(self) -> int:
        return len(self.nodes) + len(self.roots)

    @classmethod
    def joined(cls, forests: Sequence[Self]) -> Self:
        nodes, roots, n_nodes, n_leaves = [], [], 0, 0
        for forest in forests:
            children, own = (
                np.where(links < 0, links - n_leaves, links + n_nodes)
                for links in (forest.nodes[:, 2:], forest.roots)
            )
            nodes.append(np.hstack([forest.nodes[:, :2], children]))
            roots.append(own)
            n_nodes, n_leaves = n_nodes + len(children), n_leaves + forest.n_leaves
        return cls(np.concatenate(nodes), np.concatenate(roots))

    def check(self, n_features: int) -> None:
        """Every walk must end at a leaf."""
        links = np.r_[self.nodes[:, 2:].ravel(), self.roots]
        parents = np.r_[np.arange(len(self.nodes)).repeat(2), np.full(len(self.roots), -1)]
        is_node, is_leaf = (links > parents) & (links < len(self.nodes)), links < 0
        features = self.nodes[:, 0]
        if not (
            (is_node | (is_leaf & (links >= -self.n_leaves))).all()
            and ((features >= 0) & (features < n_features)).all()
        ):
            raise ModelFileError("the model file is damaged: a decision tree is broken")

    def leaves(self, contexts: UInt8) -> Int64:
        """Shape (contexts, trees)."""
        out = np.empty((len(contexts), len(self.roots)), np.int64)
        kernels.find_leaves(contexts, self.nodes, self.roots, np.empty((64, 2), np.int64), out)
        return out


def sum_by_leaf(moments: Float32, leaves: Int64, n_leaves: int) -> Float64:
    out = np.zeros((n_leaves, moments.shape[1]))
    kernels.add_to_leaves(moments, leaves, out)
    return out


def mean_of_leaves(table: Float32, leaves: Int64) -> Float32:
    out = np.zeros((len(leaves), table.shape[1]), np.float32)
    kernels.average_leaves(table, leaves, out)
    return out


def grow_tree(
    moments: Float32,
    dims: int,
    contexts: UInt8,
    questions: Int64,
    items: Int64,
    penalty: float = 1.0,
    least_items: int = 4,
) -> Forest:
    """Split the `items` for as long as a question gains `penalty` times what a leaf costs.

    Each item has a row of `moments` and of `contexts`. A question is a feature and a mask.
    """
    floors = pad_columns(_VARIANCE_FLOOR * pooled_variances(moments, dims), 8, fill=1.0)
    least_gain = penalty * dims * math.log(max(moments[items, 1].sum(), 2))
    histograms = aligned_zeros(contexts.shape[1], N_VALUES, moments.shape[1])
    scratch = histograms, np.zeros(contexts.shape[1], np.int64), aligned_zeros(3, moments.shape[1])
    nodes: list[list[int]] = []
    root, n_leaves = [0], 0
    pending = [(items.copy(), root, 0)]
    while pending:
        own, parent, link = pending.pop()
        question, count = -1, 0
        if own.size >= 2 * least_items:
            question, count = kernels.split_node(
                moments, contexts, questions, floors, least_gain, least_items, *scratch, own
            )
        if question < 0:
            parent[link], n_leaves = -1 - n_leaves, n_leaves + 1
        else:
            parent[link] = len(nodes)
            nodes.append([*questions[question], 0, 0])
            pending += [(own[count:], nodes[-1], 2), (own[:count], nodes[-1], 3)]
    return Forest(np.array(nodes, np.int64).reshape(-1, 4), np.array(root, np.int64))
