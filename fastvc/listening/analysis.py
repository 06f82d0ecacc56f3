"""From answers to each system's score, and comparisons of the systems."""

import itertools
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from fastvc.errors import InputError
from fastvc.io.atomic import PathLike
from fastvc.listening.design import Design
from fastvc.listening.kinds import FIRST, KINDS, NATURAL, SECOND
from fastvc.listening.statistics import (
    Estimate,
    holm,
    mean_estimate,
    ratio_estimate,
    sign_flip_p,
    signed_rank_p,
)
from fastvc.listening.store import Answer, Store
from fastvc.listening.texts import read_variants
from fastvc.metrics.words import Variants, WordErrors, WordScorer


class Score(NamedTuple):
    """A system's MOS, its word error rate, or the share of its trials that it won."""

    listeners: int
    answers: int
    estimate: Estimate


class Votes(NamedTuple):
    first: int
    second: int
    same: int

    @property
    def shares(self) -> list[float]:
        return [count / sum(self) if any(self) else math.nan for count in self]


class Comparison(NamedTuple):
    listeners: int
    difference: Estimate  # the first system less the second
    p_value: float
    p_holm: float = math.nan
    votes: Votes | None = None  # where the two were played side by side


@dataclass
class _Tally:
    """What one listener gave one system: wins in trials, points in ratings, or errors in words."""

    total: int = 0
    count: int = 0
    answers: int = 0

    @property
    def mean(self) -> Fraction:
        return Fraction(self.total, self.count)


def winner(answer: Answer) -> str | None:
    return {FIRST: answer.system, SECOND: answer.system_b}.get(answer.answer)


def _finishers(answers: list[Answer], design: Design) -> set[int]:
    return {answer.listener for answer in answers if answer.position == design.n_trials}


@dataclass(frozen=True, repr=False)
class Results:
    design: Design
    answers: list[Answer]  # in order of listener and position
    start_times: dict[int, str]  # of all who began, by listener
    excluded: list[int]  # listeners whose answers were left out
    variants: Variants

    @property
    def systems(self) -> list[str]:
        return [*self.design.systems, *[NATURAL] * bool(self.design.anchors)]

    @cached_property
    def by_listener(self) -> dict[int, list[Answer]]:
        groups = itertools.groupby(self.answers, lambda answer: answer.listener)
        return {listener: list(answers) for listener, answers in groups}

    @cached_property
    def finishers(self) -> set[int]:
        return _finishers(self.answers, self.design)

    @property
    def turnout(self) -> str:
        excluded = f" Excluded listeners: {', '.join(map(str, self.excluded))}."
        return (
            f"Listeners: {len(self.by_listener)}, of whom {len(self.finishers)} finished. "
            f"Answers: {len(self.answers)}.{excluded if self.excluded else ''}"
        )

    @cached_property
    def word_errors(self) -> dict[Answer, WordErrors]:
        scorer, sentences = WordScorer(self.variants), self.design.transcripts
        return {a: scorer.count(sentences[a.sentence], a.answer) for a in self.answers if sentences}

    def ratings(self, system: str) -> list[int]:
        return [int(answer.answer) for answer in self.answers if answer.system == system]

    def _points(self, answer: Answer) -> Iterator[tuple[str, int, int]]:
        if answer.system_b is not None:
            for system in (answer.system, answer.system_b):
                yield system, winner(answer) == system, 1
        elif self.design.kind == "mos":
            yield answer.system, int(answer.answer), 1
        else:
            yield answer.system, *self.word_errors[answer]

    @cached_property
    def _tallies(self) -> dict[str, dict[int, _Tally]]:
        tallies: dict[str, dict[int, _Tally]] = {system: {} for system in self.systems}
        for answer in self.answers:
            for system, total, count in self._points(answer):
                tally = tallies[system].setdefault(answer.listener, _Tally())
                tally.total += total
                tally.count += count
                tally.answers += 1
        return tallies

    def _score(self, system: str) -> Score:
        tallies = self._tallies[system].values()
        if self.design.kind == "mos":
            estimate = mean_estimate([tally.mean for tally in tallies], (1, 5))
        else:
            limits = 0, 1 if KINDS[self.design.kind].is_paired else math.inf
            estimate = ratio_estimate(
                [t.total for t in tallies], [t.count for t in tallies], limits
            )
        return Score(len(tallies), sum(tally.answers for tally in tallies), estimate)

    @cached_property
    def scores(self) -> dict[str, Score]:
        return {system: self._score(system) for system in self.systems}

    def _compare_votes(self, first: str, second: str) -> Comparison:
        winners: dict[int, Counter[str | None]] = defaultdict(Counter)
        for answer in self.answers:
            if {answer.system, answer.system_b} == {first, second}:
                winners[answer.listener][winner(answer)] += 1
        margins = [own[first] - own[second] for own in winners.values()]
        difference = ratio_estimate(margins, [own.total() for own in winners.values()], (-1, 1))
        everyone = sum(winners.values(), Counter[str | None]())
        votes = Votes(everyone[first], everyone[second], everyone[None])
        return Comparison(len(winners), difference, sign_flip_p(margins), votes=votes)

    def _compare_means(self, first: str, second: str) -> Comparison:
        ones, others = self._tallies[first], self._tallies[second]
        differences = [ones[n].mean - others[n].mean for n in ones if n in others]
        return Comparison(len(differences), mean_estimate(differences), signed_rank_p(differences))

    @cached_property
    def comparisons(self) -> dict[tuple[str, str], Comparison]:
        compare = self._compare_votes if KINDS[self.design.kind].is_paired else self._compare_means
        found = {pair: compare(*pair) for pair in itertools.combinations(self.systems, 2)}
        adjusted = holm([comparison.p_value for comparison in found.values()])
        return {
            pair: found[pair]._replace(p_holm=p) for pair, p in zip(found, adjusted, strict=True)
        }


def results(
    folder: PathLike,
    *,
    variants: PathLike | Variants | None = None,
    exclude: Iterable[int] = (),
    finished_only: bool = False,
) -> Results:
    """Analyse the answers so far; the test may still be running.

    `variants` is a file or a list of groups of equal spellings. `exclude` takes listeners' numbers.
    """
    with Store(folder) as store:
        design, answers, start_times = store.design, store.answers(), store.start_times()
    if variants is not None and not KINDS[design.kind].is_typed:
        raise InputError("--variants is only for transcription tests")
    groups = read_variants(variants) if isinstance(variants, str | os.PathLike) else variants or ()
    if not answers:
        raise InputError(f"{folder}: nobody has answered yet")
    excluded = set(exclude)
    if unknown := excluded.difference(start_times):
        raise InputError(
            f"there is no listener {unknown.pop()!r} to exclude; they are 1 to {len(start_times)}"
        )
    if finished_only:
        excluded |= {answer.listener for answer in answers} - _finishers(answers, design)
    if not (kept := [answer for answer in answers if answer.listener not in excluded]):
        raise InputError(f"{folder}: every listener who answered is excluded")
    return Results(design, kept, start_times, sorted(excluded), groups)
