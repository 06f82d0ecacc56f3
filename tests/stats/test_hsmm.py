import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fastvc.stats import transforms
from fastvc.stats.hsmm import Topology, best_durations
from fastvc.stats.moments import StateGaussians, add_moments, empty_moments, estimate
from fastvc.stats.trees import Forest, grow_tree, mean_of_leaves, sum_by_leaf


def duration_cost(frames, mean, precision, tail, entry):
    lengths = np.arange(1, frames + 1)
    return entry + np.min(0.5 * precision * (lengths - mean) ** 2 + tail * (frames - lengths))


@given(st.integers(0, 10_000), st.integers(4, 14))
def test_the_path_is_the_best_of_all_segmentations(seed, frames):
    rng = np.random.default_rng(seed)
    x, voiced = rng.uniform(-1, 1, (frames, 3)), rng.random(frames) < 0.5
    parts = rng.uniform(-0.5, 0.5, (5, 3)), rng.uniform(0.6, 2, (5, 3)), rng.uniform(0.1, 0.9, 5)
    states = StateGaussians(*(part.astype(np.float32) for part in parts))
    costs = rng.uniform(0.3, 3, (5, 4))
    densities = stats.norm.logpdf(x[:, None], parts[0], parts[1] ** 0.5).sum(axis=2)
    densities += np.log(np.where(voiced[:, None], parts[2], 1 - parts[2]))

    def total(durations):
        emitted = densities[np.arange(frames), np.arange(5).repeat(durations)].sum()
        return emitted - sum(duration_cost(n, *costs[s]) for s, n in enumerate(durations) if n)

    def segmentations(count):
        cuts = itertools.combinations(range(1, frames), count - 1)
        return [np.diff([0, *own, frames]) for own in cuts]

    options = segmentations(5) + [np.insert(d, 1, [0, 0]) for d in segmentations(3)]
    topology = Topology(costs, np.array([-1, -1, -1, 0, -1]), np.tile([0, frames], (5, 1)))
    durations, _ = best_durations(x, voiced, states, topology)
    assert total(durations) > max(map(total, options)) - 1e-4


def test_too_few_frames_give_no_path():
    states = StateGaussians(*np.ones((2, 5, 1), np.float32), np.ones(5, np.float32))
    topology = Topology(np.ones((5, 4)), np.full(5, -1), np.tile([0, 4], (5, 1)))
    assert best_durations(np.zeros((4, 1)), np.ones(4, bool), states, topology) is None


def moments_of(x, weights):
    moments = empty_moments(len(x), x.shape[1])
    add_moments(x, weights, np.ones(len(x), np.int64), np.arange(len(x)), moments)
    return moments


QUESTIONS = np.array([(feature, mask) for feature in range(3) for mask in range(1, 15)])


def test_trees_find_the_true_ties_and_stop():
    rng = np.random.default_rng(0)
    contexts = rng.integers(0, 4, (3000, 3), np.uint8)
    truth = np.where(contexts[:, 0] % 3 == 0, 0.0, 2.0 + 3 * (contexts[:, 2] == 1))
    # One context changes only whether there is a value, as voicing does.
    has_value = rng.random(3000) < np.where((truth == 0) & (contexts[:, 1] == 2), 0.2, 0.9)
    moments = moments_of(truth[:, None] + rng.normal(size=(3000, 2)), has_value)
    tree = grow_tree(moments, 2, contexts, QUESTIONS, np.arange(3000))
    assert tree.n_leaves == 4
    forest = Forest.joined([tree, tree])
    forest.check(3)
    leaves = forest.leaves(contexts)
    table = estimate(sum_by_leaf(moments, leaves, 8), 2)
    np.testing.assert_allclose(mean_of_leaves(table.means, leaves)[:, 0], truth, atol=0.25)
    np.testing.assert_allclose(np.sort(table.presence[:4]), [0.2, 0.9, 0.9, 0.9], atol=0.05)


@given(st.integers(0, 10_000))
def test_the_first_question_is_the_likeliest(seed):
    rng = np.random.default_rng(seed)
    contexts, x = rng.integers(0, 4, (200, 3), np.uint8), rng.normal(size=(200, 9))

    def likelihood(feature, mask):
        yes = (mask >> contexts[:, feature].astype(int)) % 2 > 0
        return -sum(len(part) * np.log(part.var(axis=0)).sum() for part in (x[yes], x[~yes]))

    tree = grow_tree(moments_of(x, np.ones(200)), 9, contexts, QUESTIONS, np.arange(200), 0.0)
    assert likelihood(*tree.nodes[0, :2]) > max(likelihood(*row) for row in QUESTIONS) - 0.05


def test_regressions_recover_a_known_transform():
    rng = np.random.default_rng(0)
    truth = np.eye(4, 5) + rng.normal(0, 0.2, (4, 5))
    means, precisions = rng.normal(0, 2, (20_000, 3, 4)), rng.uniform(0.5, 4, (20_000, 3, 4))
    errors, ones = rng.normal(0, precisions**-0.5), np.ones(20_000)
    frames = transforms.apply(truth, means + errors)
    found = transforms.Regression.of(frames, means, precisions, ones).constrained(np.eye(4, 5))
    np.testing.assert_allclose(transforms.chain(truth, found), np.eye(4, 5), atol=0.03)
    frames = transforms.apply(truth, means) + errors
    found = transforms.Regression.of(means, frames, precisions, ones).unconstrained()
    np.testing.assert_allclose(found, truth, atol=0.02)
