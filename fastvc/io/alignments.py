"""Labels in time: Praat's TextGrid, and the `.lab` files of HTS and Festvox."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fastvc.errors import InputError, check_number, naming
from fastvc.io.atomic import PathLike, replacing
from fastvc.io.text_files import read_text, text_lines

_HTS_TICKS_PER_S = 10_000_000


class Interval(NamedTuple):
    start_s: float
    end_s: float
    label: str


def _in_order(intervals: Iterable[Interval], duration_s: float = math.inf) -> list[Interval]:
    """Check the times, and round them to HTS's ticks so that neighbours meet exactly."""
    checked, reached_s = [], 0.0
    for start_s, end_s, label in intervals:
        start_s, end_s = round(float(start_s), 7), round(float(end_s), 7)
        with naming(f"the interval {label!r}"):
            check_number("its start", start_s, reached_s, duration_s)
            reached_s = check_number("its end", end_s, start_s, duration_s)
        checked.append(Interval(start_s, end_s, label))
    return checked


def write_textgrid(
    path: PathLike, tiers: Mapping[str, Sequence[Interval]], duration_s: float
) -> None:
    """Write interval tiers. Gaps get empty labels, and intervals of no length are dropped."""
    from praatio import textgrid

    duration_s = round(check_number("duration_s", duration_s, 1 / _HTS_TICKS_PER_S), 7)
    if not tiers:
        raise InputError("a TextGrid needs at least one tier")
    grid = textgrid.Textgrid(0, duration_s)
    for name, intervals in tiers.items():
        with naming(f"the tier {name!r}"):
            entries = [i for i in _in_order(intervals, duration_s) if i.start_s < i.end_s]
        grid.addTier(textgrid.IntervalTier(name, entries, 0, duration_s))
    with replacing(path) as scratch:
        grid.save(str(scratch), format="long_textgrid", includeBlankSpaces=True)


def write_hts_labels(path: PathLike, intervals: Iterable[Interval]) -> None:
    """Write lines of `start end label`, with times in units of 100 ns."""
    lines = []
    for start_s, end_s, label in _in_order(intervals):
        if label.split() != [label]:
            raise InputError(f"an HTS label must be one word; got {label!r}")
        lines.append(f"{start_s * _HTS_TICKS_PER_S:.0f} {end_s * _HTS_TICKS_PER_S:.0f} {label}\n")
    with replacing(path) as scratch:
        scratch.write_text("".join(lines), encoding="utf-8", newline="\n")


def read_labels(path: PathLike) -> list[Interval]:
    """Read HTS's `start end label`, or Festvox's `end_seconds colour label` after a `#` line."""
    rows = [line.strip() for line in read_text(path).split("\n")]
    is_festvox = "#" in rows
    header = rows[: rows.index("#")] if is_festvox else []
    intervals: list[Interval] = []
    for place, line in text_lines(path):
        if line in header:
            continue
        try:
            first, second, label, *_ = line.split()
            if is_festvox:
                times_s = intervals[-1].end_s if intervals else 0.0, float(first)
            else:
                times_s = int(first) / _HTS_TICKS_PER_S, int(second) / _HTS_TICKS_PER_S
        except ValueError:
            raise InputError(
                f"{place}: expected `start end label` in whole units of 100 ns, or "
                f"`end_seconds 125 label` after a line with #; got {line[:60]!r}"
            ) from None
        intervals.append(Interval(*times_s, label))
    with naming(path):
        if not intervals:
            raise InputError("no labels found there")
        return _in_order(intervals)
