"""What a test holds, and which trials each listener gets."""

import itertools
import random
from dataclasses import dataclass
from typing import NamedTuple

from fastvc.listening.kinds import KINDS, NATURAL


class Trial(NamedTuple):
    sentence: str
    systems: tuple[str, ...]  # one, or two in the order A, B


def list_conditions(kind: str, systems: list[str]) -> list[tuple[str, ...]]:
    """Every pair of systems, or every system alone."""
    return list(itertools.combinations(systems, 2 if KINDS[kind].is_paired else 1))


@dataclass(frozen=True)
class Design:
    """A test's settings. They are stored by these names, so a change needs a new format."""

    kind: str
    systems: list[str]
    sentences: list[str]  # stems
    per_condition: int  # a listener's trials of each system or pair
    natural_sentences: list[str]
    anchors: int  # a listener's trials of natural speech
    transcripts: dict[str, str]
    instructions: str
    question: str
    choices: dict[str, str]
    rate: int
    loudness_lufs: float
    seed: int
    notes: list[str]  # what the test's maker should know about its files

    @property
    def conditions(self) -> list[tuple[str, ...]]:
        return list_conditions(self.kind, self.systems)

    @property
    def n_trials(self) -> int:
        """For each listener."""
        return self.per_condition * len(self.conditions) + self.anchors

    def trials(self, listener: int) -> list[Trial]:
        """The trials of the listener with this number, counted from 1.

        They come in shuffled rounds that hold each condition once, so that practice, fatigue
        and leaving early touch all conditions alike.
        """
        chance, turn = random.Random(f"{self.seed}/{listener}"), listener - 1
        conditions, size = self.conditions, self.per_condition
        block, shift = divmod(turn, len(conditions))
        columns = []
        for n, condition in enumerate(conditions):
            # A Latin square: a block of listeners passes the same runs of sentences around.
            run = block * len(conditions) + (n + shift) % len(conditions)
            sentences = chance.sample(self._run(self.sentences, run, size), size)
            sides = chance.sample(self._sides(condition, turn), size)
            columns.append(list(map(Trial, sentences, sides)))
        rounds = [list(trials) for trials in zip(*columns, strict=True)]
        offset = chance.randrange(size)
        for n, sentence in enumerate(self._run(self.natural_sentences, turn, self.anchors)):
            rounds[(n * size + offset) // self.anchors].append(Trial(sentence, (NATURAL,)))
        return [trial for trials in rounds for trial in chance.sample(trials, len(trials))]

    def _run(self, sentences: list[str], run: int, size: int) -> list[str]:
        """One of the runs of `size` that follow each other around the shuffled sentences."""
        ring = random.Random(self.seed).sample(sentences, len(sentences))
        return [ring[(run * size + n) % len(ring)] for n in range(size)]

    def _sides(self, condition: tuple[str, ...], turn: int) -> list[tuple[str, ...]]:
        """Both orders equally often. An odd one alternates over pairs and over listeners."""
        parity = turn + sum(map(self.systems.index, condition))
        return [
            condition[::-1] if (parity + n) % 2 else condition for n in range(self.per_condition)
        ]
