"""The context-dependent model: for each stream, decision trees whose leaves are Gaussians."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Floats, Int64, UInt8
from fastvc.batch.mapping import ordered_map
from fastvc.stats.hsmm import Topology, best_durations
from fastvc.stats.mlpg import append_deltas
from fastvc.stats.moments import StateGaussians, add_moments, empty_moments, estimate, select_dims
from fastvc.stats.trees import Forest, grow_tree, mean_of_leaves, sum_by_leaf
from fastvc.synthesis.aligner import DIMS, LEARNING_COSTS, duration_costs
from fastvc.synthesis.takes import N_CEPSTRA, STREAMS, Take

# Trees are grown on the dimensions that tell sounds apart; their leaves then hold them all.
_SPLIT_DIMS = {"spectrum": np.r_[:24, N_CEPSTRA : N_CEPSTRA + 16], "aperiodicity": np.r_[:8]}
_ALIGNED_DIMS = (N_CEPSTRA * np.arange(3)[:, None] + np.arange(DIMS)).ravel()
LABELLING_COSTS = 20.0, 20.0  # durations that have been learned in context place boundaries well
_REACH_FRAMES = 30  # how far a boundary may move in one round
_ASKED_SHARE, _SEEN_SHARE = 0.85, 0.6  # of the questions and the phones, in each of several trees


class Growth(NamedTuple):
    n_trees: int  # for each state
    penalty: float  # 1 is minimum description length; trees that are averaged may grow deeper


PRESETS = {
    "forest": {
        "spectrum": Growth(4, 0.35),
        "pitch": Growth(8, 1.0),
        "aperiodicity": Growth(1, 1.0),
        "duration": Growth(12, 0.25),
    },
    "paper": dict.fromkeys(STREAMS, Growth(1, 1.0)),
}


class StateTrees(NamedTuple):
    """The model of one stream of parameters, such as the spectrum."""

    forest: Forest  # all the trees of the first state, then those of the second, ...
    table: StateGaussians
    n_states: int

    def leaves(self, contexts: UInt8) -> Int64:
        """Shape (phones * states, trees)."""
        return self.forest.leaves(contexts).reshape(len(contexts) * self.n_states, -1)

    def predict(self, contexts: UInt8) -> StateGaussians:
        """A row for each state of each phone: the mean of what the trees say."""
        leaves, (means, variances, presence) = self.leaves(contexts), self.table
        return StateGaussians(
            mean_of_leaves(means, leaves),
            mean_of_leaves(variances, leaves),
            presence[leaves].mean(axis=1),
        )


Model = dict[str, StateTrees]


def _state_moments(takes: Sequence[Take], name: str, pool: Executor | None) -> Float32:
    """A row for each state of each phone of each take."""
    states, windows, dims = STREAMS[name]
    ends = states * np.cumsum([0, *(len(take.contexts) for take in takes)])
    moments = empty_moments(ends[-1], windows * dims)

    def add(n: int) -> None:
        add_moments(*takes[n].observations(name), np.arange(ends[n], ends[n + 1]), moments)

    list(ordered_map(add, range(len(takes)), pool))
    return moments


def _grow(
    moments: Float32, dims: int, contexts: UInt8, questions: Int64, growth: Growth, seed: int
) -> Forest:
    """Of several trees, each sees only some phones and asks only some questions."""
    items = np.arange(len(moments))
    if growth.n_trees > 1:
        rng = np.random.default_rng(seed)
        items = items[rng.random(items.size) < _SEEN_SHARE]
        questions = questions[rng.random(len(questions)) < _ASKED_SHARE]
    return grow_tree(moments, dims, contexts, questions, items, growth.penalty)


def cluster(
    takes: Sequence[Take], name: str, questions: Int64, growth: Growth, pool: Executor | None
) -> StateTrees:
    states, windows, dims = STREAMS[name]
    contexts = np.concatenate([take.contexts for take in takes])
    moments = _state_moments(takes, name, pool)
    split_dims = _SPLIT_DIMS.get(name, np.arange(windows * dims))
    by_state = [select_dims(moments[state::states], split_dims) for state in range(states)]

    def grow(n: int) -> Forest:
        return _grow(by_state[n // growth.n_trees], split_dims.size, contexts, questions, growth, n)

    forests = list(ordered_map(grow, range(states * growth.n_trees), pool))
    forest = Forest.joined(forests)
    leaves = forest.leaves(contexts).reshape(len(moments), -1)
    table = estimate(sum_by_leaf(moments, leaves, forest.n_leaves), windows * dims)
    return StateTrees(forest, table, states)


def realign(model: Model, take: Take, cost_weights: tuple[float, float] = LEARNING_COSTS) -> None:
    """Move a take's boundaries to where the context-dependent model would have them."""
    spectrum, lengths = (model[name].predict(take.contexts) for name in ("spectrum", "duration"))
    means, variances = (array[:, _ALIGNED_DIMS] for array in spectrum[:2])
    sounds = StateGaussians(means, variances, model["pitch"].predict(take.contexts).presence)
    ends: Floats = np.cumsum(take.durations)
    bounds = np.c_[ends - take.durations.ravel() - _REACH_FRAMES, ends + _REACH_FRAMES]
    costs = duration_costs(lengths, take.is_pause, *cost_weights)
    topology = Topology(costs, np.full(ends.size, -1), bounds.clip(0, ends[-1]))
    x = append_deltas(take.values["spectrum"][:, :DIMS], 2)
    if found := best_durations(x, take.voiced, sounds, topology):
        take.set_durations(found[0])
