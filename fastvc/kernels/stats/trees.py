"""Decision trees over contexts. A question is a feature and a bit mask of its values.

Statistics are rows as `hsmm.add_moments` fills them.
"""

import numpy as np

from fastvc.arrays import Float32, Float64, Int64, UInt8
from fastvc.kernels import simd
from fastvc.kernels.jit import inline, kernel
from fastvc.kernels.simd import lane_sum, load8, prefetch, splat8, store
from fastvc.kernels.stats.hsmm import FRAMES, ITEMS, WEIGHT
from fastvc.kernels.vector_math import log

_ITEMS_AHEAD = 2
_FEATURE, _MASK = range(2)  # the first columns of a node
_WHOLE, _YES, _NO = range(3)  # the sides of a split


@inline
def _add(row: Float32, out: Float32, is_first: bool) -> None:
    for i in range(0, row.size, 8):
        store(out, i, load8(row, i) if is_first else load8(out, i) + load8(row, i))


@inline
def _log_likelihood(row: Float32, floors: Float32) -> float:
    """Of the row's own Gaussian, and of its share of frames that have a value, less constants."""
    frames, weight = np.float64(row[FRAMES]), np.float64(row[WEIGHT])
    if weight < 1e-3:
        return 0.0
    logs, scale = splat8(0.0), 1 / weight
    for i in range(0, floors.size, 8):
        mean = load8(row, 8 + i) * scale
        variance = load8(row, 8 + floors.size + i) * scale - mean * mean
        logs += log(simd.maximum(variance, load8(floors, i)))
    total, rest = -0.5 * weight * lane_sum(logs), frames - weight
    if rest > 1e-3:
        total += weight * np.log(weight / frames) + rest * np.log(rest / frames)
    return total


@inline
def _sum_values(by_value: Float32, mask: int, out: Float32) -> None:
    is_first = True
    while mask:
        _add(by_value[simd.lowest_bit(mask)], out, is_first)
        mask, is_first = mask & (mask - 1), False


@kernel
def split_node(
    statistics: Float32,
    contexts: UInt8,
    questions: Int64,
    floors: Float32,
    least_gain: float,
    least_items: int,
    histograms: Float32,
    present: Int64,
    sides: Float32,
    items: Int64,
) -> tuple[int, int]:
    """Find the question that gains most, and move the items that answer yes to the front.

    Returns the question and their count, or -1 if no question gains `least_gain`.
    """
    for feature in range(present.size):
        present[feature] = 0
    for item in items:
        for feature in range(present.size):
            value = np.int64(contexts[item, feature])
            _add(statistics[item], histograms[feature, value], not present[feature] >> value & 1)
            present[feature] |= 1 << value
    whole, yes, no = sides[_WHOLE], sides[_YES], sides[_NO]
    _sum_values(histograms[0], present[0], whole)
    best, most = -1, _log_likelihood(whole, floors) + least_gain
    last_feature = last_mask = -1
    for question in range(questions.shape[0]):
        feature = questions[question, 0]
        mask = questions[question, 1] & present[feature]
        if mask == 0 or mask == present[feature] or (feature == last_feature and mask == last_mask):
            continue
        last_feature, last_mask = feature, mask
        _sum_values(histograms[feature], mask, yes)
        if min(yes[ITEMS], whole[ITEMS] - yes[ITEMS]) < least_items:
            continue
        for i in range(0, whole.size, 8):
            store(no, i, load8(whole, i) - load8(yes, i))
        total = _log_likelihood(yes, floors) + _log_likelihood(no, floors)
        if total > most:
            best, most = question, total
    count = 0
    for i in range(items.size if best >= 0 else 0):
        if questions[best, 1] >> np.int64(contexts[items[i], questions[best, 0]]) & 1:
            items[count], items[i] = items[i], items[count]
            count += 1
    return best, count


@kernel
def find_leaves(contexts: UInt8, nodes: Int64, roots: Int64, walkers: Int64, out: Int64) -> None:
    """A node is (feature, mask, no, yes). A negative child or root n stands for leaf -1 - n.

    Each row of `walkers` is room for an item and its node. They step down in turn, so that their
    waits for memory overlap.
    """
    for tree in range(roots.size):
        for first in range(0, contexts.shape[0], walkers.shape[0]):
            count = min(walkers.shape[0], contexts.shape[0] - first)
            for n in range(count):
                walkers[n, 0], walkers[n, 1] = first + n, roots[tree]
                out[first + n, tree] = -1 - roots[tree]
            while count and roots[tree] >= 0:
                left = np.uint64(0)
                for n in range(count):
                    item, node = np.uint64(walkers[n, 0]), nodes[np.uint64(walkers[n, 1])]
                    answer = (
                        node[_MASK] >> np.int64(contexts[item, np.uint64(node[_FEATURE])] & 63) & 1
                    )
                    child = node[2 + answer]
                    prefetch(nodes[max(child, 0)], 0)
                    out[item, tree], walkers[left, 0], walkers[left, 1] = -1 - child, item, child
                    left += np.uint64(child >= 0)
                count = np.int64(left)


@kernel
def add_to_leaves(statistics: Float32, leaves: Int64, out: Float64) -> None:
    """Add each row to its leaf in every tree."""
    for item in range(leaves.shape[0]):
        row = statistics[item]
        for leaf in leaves[item]:
            total = out[leaf]
            for i in range(row.size):
                total[i] += row[i]


@kernel
def average_leaves(table: Float32, leaves: Int64, out: Float32) -> None:
    """Each item's mean row of `table`, over its leaves."""
    share = np.float32(1 / leaves.shape[1])
    for item in range(leaves.shape[0]):
        for leaf in leaves[min(item + _ITEMS_AHEAD, leaves.shape[0] - 1)]:
            for i in range(0, table.shape[1], 16):
                prefetch(table[leaf], i)
        total = out[item]
        for leaf in leaves[item]:
            row = table[leaf]
            for i in range(row.size):
                total[i] += share * row[i]
