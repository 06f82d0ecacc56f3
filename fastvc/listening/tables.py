"""Results as tables, which the terminal, the CSV files and the report share."""

import difflib
import math
import statistics
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from fastvc.listening.analysis import Results, winner
from fastvc.listening.kinds import KINDS, NATURAL, SAME
from fastvc.metrics.words import WordScorer, split_words


class Column(NamedTuple):
    key: str  # its name in a CSV file
    heading: str
    show: Callable[[Any], str] | None = None  # formats a number; text has none


class Table(NamedTuple):
    name: str
    title: str
    columns: list[Column]
    rows: list[tuple[Any, ...]]

    def formatted(self) -> list[list[str]]:
        return [list(map(_format, self.columns, row)) for row in self.rows]


def is_missing(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _format(column: Column, value: object) -> str:
    return "-" if is_missing(value) else (column.show or str)(value)


def _show_p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


_PERCENT, _DECIMAL = "{:z.1%}".format, "{:z.2f}".format
_LISTENER, _LISTENERS = Column("listener", "Listener", str), Column("listeners", "Listeners", str)
_ANSWERS, _SYSTEM = Column("answers", "Answers", str), Column("system", "System")
TYPED = Column("typed", "Typed")


def _estimate(results: Results, key: str, heading: str) -> list[Column]:
    show = _DECIMAL if results.design.kind == "mos" else _PERCENT
    bounds = Column("ci_low", "95% from", show), Column("ci_high", "to", show)
    return [Column(key, heading, show), *bounds]


def _systems(results: Results) -> Table:
    kind = results.design.kind
    measure = {"mos": ("mos", "MOS"), "transcription": ("wer", "WER")}.get(kind, ("won", "Won"))
    columns = [_SYSTEM, _LISTENERS, _ANSWERS, *_estimate(results, *measure)]
    rows: list[tuple[Any, ...]] = [
        (system, score.listeners, score.answers, *score.estimate)
        for system, score in results.scores.items()
    ]
    if kind == "mos":
        columns.append(Column("median", "Median", "{:g}".format))
        rows = [(*row, statistics.median(results.ratings(row[0]) or [math.nan])) for row in rows]
    return Table("systems", "Systems", columns, rows)


def _comparisons(results: Results) -> Table:
    columns = [Column("first", "First"), Column("second", "Second"), _LISTENERS]
    if KINDS[results.design.kind].is_paired:
        columns += [
            _ANSWERS,
            Column("first_share", "For first", _PERCENT),
            Column("second_share", "For second", _PERCENT),
            Column("same_share", "Same", _PERCENT),
        ]
    columns += _estimate(results, "difference", "Difference")
    columns += [Column("p", "p", _show_p), Column("p_holm", "p (Holm)", _show_p)]
    rows = []
    for pair, (listeners, difference, p, p_holm, votes) in results.comparisons.items():
        shares = (sum(votes), *votes.shares) if votes else ()
        rows.append((*pair, listeners, *shares, *difference, p, p_holm))
    return Table("comparisons", "Comparisons", columns, rows)


def _listeners(results: Results) -> Table:
    columns = [_LISTENER, _ANSWERS, Column("finished", "Finished")]
    columns.append(Column("minutes", "Minutes", "{:.1f}".format))
    if results.design.anchors:
        columns.append(Column("natural_mos", "MOS of natural speech", _DECIMAL))
    rows = []
    for listener, answers in results.by_listener.items():
        start, end = results.start_times[listener], answers[-1].answered_at
        minutes = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds() / 60
        finished = "yes" if listener in results.finishers else "no"
        row: tuple[Any, ...] = listener, len(answers), finished, minutes
        if results.design.anchors:
            ratings = [int(answer.answer) for answer in answers if answer.system == NATURAL]
            row += (statistics.fmean(ratings or [math.nan]),)
        rows.append(row)
    return Table("listeners", "Listeners", columns, rows)


def _answers(results: Results) -> Table:
    answers, kind = results.answers, KINDS[results.design.kind]
    details: list[tuple[Any, ...]]
    if kind.is_paired:
        own = [Column("system_a", "A"), Column("system_b", "B"), Column("side", "Side")]
        own.append(Column("chosen", "Chosen"))
        details = [(a.system, a.system_b, a.answer, winner(a) or SAME) for a in answers]
    elif kind.is_typed:
        own = [_SYSTEM, Column("reference", "Reference"), TYPED]
        own += [Column("errors", "Errors", str), Column("words", "Words", str)]
        sentences, errors = results.design.transcripts, results.word_errors
        details = [(a.system, sentences[a.sentence], a.answer, *errors[a]) for a in answers]
    else:
        own = [_SYSTEM, Column("rating", "Rating", str)]
        details = [(a.system, int(a.answer)) for a in answers]
    columns = [_LISTENER, Column("trial", "Trial", str), Column("sentence", "Sentence"), *own]
    rows = [
        (a.listener, a.position, a.sentence, *detail, a.answered_at)
        for a, detail in zip(answers, details, strict=True)
    ]
    return Table("answers", "Answers", [*columns, Column("answered_at", "Time (UTC)")], rows)


def _near_misses(results: Results) -> Table:
    """Candidates for the list of variants. They name no system, so they can be judged blind."""
    scorer, found = WordScorer(results.variants), Counter[tuple[str, str]]()
    for answer in results.answers:
        said = set(split_words(results.design.transcripts[answer.sentence]))
        typed = set(split_words(answer.answer))
        for word in sorted(typed - said):
            for meant in difflib.get_close_matches(word, said - typed, n=1):
                if scorer.count(meant, word).errors:
                    found[meant, word] += 1
    columns = [Column("word", "Word"), TYPED, _ANSWERS]
    rows = [(*words, count) for words, count in found.most_common()]
    return Table("near-misses", "Near misses, counted as errors", columns, rows)


def main_tables(results: Results) -> list[Table]:
    """With one pair, the comparison says all; with one system, there is none."""
    tables = [_systems(results), _comparisons(results)]
    is_one_pair = KINDS[results.design.kind].is_paired and len(results.systems) == 2
    return [table for table in tables[is_one_pair:] if table.rows]


def detail_tables(results: Results) -> list[Table]:
    typed = [_near_misses(results)] if KINDS[results.design.kind].is_typed else []
    return [_listeners(results), *typed, _answers(results)]
