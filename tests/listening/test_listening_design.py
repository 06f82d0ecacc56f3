import itertools
from collections import Counter

import pytest

from fastvc.listening import Design


def design(kind, n_systems, n_sentences, per_condition, anchors=0, seed=7):
    sentences = [f"s{n}" for n in range(n_sentences)]
    return Design(
        kind, list("ABCDEF"[:n_systems]), sentences, per_condition, sentences[:anchors], anchors,
        {}, "", "", {}, 16_000, -23.0, seed, [],
    )  # fmt: skip


@pytest.mark.parametrize("shape", [(2, 10, 10), (2, 20, 5), (3, 6, 6), (5, 7, 1), (6, 100, 2)])
def test_pairs_and_sides_are_balanced_for_each_listener(shape):
    test = design("preference", *shape)
    for listener in range(1, 20):
        trials = test.trials(listener)
        orders = Counter(trial.systems for trial in trials)
        for pair in test.conditions:
            assert orders[pair] + orders[pair[::-1]] == test.per_condition
            assert abs(orders[pair] - orders[pair[::-1]]) <= 1
        left, right = (Counter(trial.systems[side] for trial in trials) for side in (0, 1))
        assert all(abs(left[system] - right[system]) <= 1 for system in test.systems)
        assert len({(t.sentence, frozenset(t.systems)) for t in trials}) == test.n_trials
        uses = Counter(trial.sentence for trial in trials).values()
        assert max(uses) - min(uses) <= 1


def test_an_odd_side_evens_out_over_two_listeners():
    test = design("abx", 2, 5, 5)
    assert Counter(t.systems[0] for n in (1, 2) for t in test.trials(n)) == {"A": 5, "B": 5}


@pytest.mark.parametrize("shape", [(6, 100, 5), (6, 30, 5), (3, 7, 2), (1, 4, 4)])
def test_no_listener_transcribes_a_sentence_twice(shape):
    test = design("transcription", *shape)
    for listener in range(1, 40):
        trials = test.trials(listener)
        assert len({trial.sentence for trial in trials}) == len(trials) == shape[0] * shape[2]


def test_listeners_together_hear_each_sentence_from_each_system():
    test = design("transcription", 6, 60, 5)
    heard = sorted(trial for listener in range(1, 13) for trial in test.trials(listener))
    assert heard == sorted(itertools.product(test.sentences, test.conditions))


def test_rounds_spread_the_systems_and_the_anchors():
    test = design("mos", 6, 100, 5, anchors=3)
    for listener in range(1, 20):
        systems = [trial.systems[0] for trial in test.trials(listener)]
        assert Counter(systems) == dict.fromkeys("ABCDEF", 5) | {"natural": 3}
        assert {"natural"} <= set(systems[:14]) & set(systems[-14:])
        rated = [system for system in systems if system != "natural"]
        assert all(sorted(rated[n : n + 6]) == test.systems for n in range(0, 30, 6))


def test_the_order_depends_on_the_listener_and_the_seed_alone():
    test = design("abx", 2, 10, 10)
    orders = [test.trials(listener) for listener in range(1, 21)]
    assert len({tuple(trial.sentence for trial in order) for order in orders}) == 20
    assert len({tuple(trial.systems for trial in order) for order in orders}) > 15
    assert orders[0] == test.trials(1) != design("abx", 2, 10, 10, seed=8).trials(1)
