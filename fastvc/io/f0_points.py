"""F0 as points in time: Praat's PitchTier, tables, and putting either on the 5 ms grid."""

import csv
import math
import re
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.audio import FRAME_RATE, as_f0
from fastvc.errors import InputError, check_number, naming

MAX_DURATION_S = 24 * 3600
_MAX_STEP_S = 0.035  # points further apart were drawn, not measured frame by frame

# Praat reads the numbers that stand alone, and passes over labels; so all its text forms are one.
_TIER_HEADER = re.compile(r'[^\n]*"ooTextFile[^\n]*\n[^\n]*"PitchTier"')
_TIER_NUMBER = re.compile(r"(?<![^\s=])[-+.\d]\S*")
_NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "null", "none", "--undefined--"})
_TIME_HEADING = re.compile(r"time|second|^\W*(t|s|sec|ms)(?![a-z])")
_F0_HEADING = re.compile(r"f0|freq|pitch|hz")
_MILLISECONDS = re.compile(r"(?<![a-z])(ms|msec|milli[a-z]*)(?![a-z])")


class Points(NamedTuple):
    times_s: Float64
    f0_hz: Float32  # 0 where a point says that it is unvoiced
    end_s: float | None  # None if the file does not tell how long the audio is

    def on_grid(self, duration_s: float = 0.0) -> Float32:
        """Join the points by straight lines, as Praat does. Gaps among frames are unvoiced."""
        times_s, f0_hz, end_s = self
        steps_s = np.diff(times_s)
        if steps_s.size and not steps_s.min() > 0:
            first, second = times_s[steps_s.argmin() :][:2]
            raise InputError(f"the times must rise, but {second:g} s follows {first:g} s")
        end_s = times_s.max(initial=duration_s) if end_s is None else end_s
        check_number("the contour's length in seconds", float(end_s), 0, MAX_DURATION_S)
        grid_s = np.arange(math.floor(end_s * FRAME_RATE + 1e-6) + 1) / FRAME_RATE
        if not times_s.size:
            return np.zeros(grid_s.size, np.float32)
        step_s = np.quantile(steps_s, 0.25, method="lower") if steps_s.size else math.inf
        step_s = step_s if step_s <= _MAX_STEP_S else math.inf
        is_joined = np.r_[False, (steps_s < 1.5 * step_s) & (f0_hz[:-1] * f0_hz[1:] > 0), False]
        nearest = np.searchsorted(times_s[:-1] + steps_s / 2, grid_s)
        return np.where(
            is_joined[np.searchsorted(times_s, grid_s)],
            np.interp(grid_s, times_s, f0_hz).astype(np.float32),
            f0_hz[nearest] * (np.abs(grid_s - times_s[nearest]) < step_s / 2 + 1e-9),
        )


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"expected a number such as 1.25; got {text[:30]!r}") from None


def _points(times_s: list[float], f0_hz: list[float], end_s: float | None) -> Points:
    for time_s in times_s:
        check_number("a time in seconds", time_s, -MAX_DURATION_S, MAX_DURATION_S)
    return Points(np.array(times_s), as_f0(f0_hz), end_s)


def parse_pitch_tier(text: str) -> Points:
    """Praat's text file, short text file or spreadsheet file."""
    if not (header := _TIER_HEADER.match(text.lstrip())):
        raise InputError("not a PitchTier; in Praat, use Down to PitchTier and Save as text file")
    numbers = list(map(_number, _TIER_NUMBER.findall(text.lstrip(), header.end())))
    if len(numbers) < 3 or len(numbers) != 3 + 2 * numbers[2]:
        raise InputError("the PitchTier is cut off, or has more points than its size says")
    return _points(numbers[3::2], numbers[4::2], numbers[1])


def _rows(text: str) -> list[tuple[int, list[str]]]:
    """The rows that hold something, in lower case, with their line numbers."""
    lines = text.lower().split("\n")
    last = next((line for line in reversed(lines) if re.match(r"\W*\d", line)), "")
    delimiter = next((sign for sign in ";\t," if sign in last.strip(" ")), " ")
    if delimiter in ";\t":  # then a comma can only be a decimal comma
        lines = [line.replace(",", ".") for line in lines]
    reader = csv.reader(
        (line.strip(" ") for line in lines), delimiter=delimiter, skipinitialspace=True
    )
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    return [(number, row) for number, row in rows if any(row)]


def _columns(above: list[list[str]], first: list[str]) -> tuple[list[str], int, int]:
    """The headings, and which of them are those of time and F0."""
    for row in reversed(above):
        times, values = (
            [n for n, cell in enumerate(row) if heading.search(cell)]
            for heading in (_TIME_HEADING, _F0_HEADING)
        )
        if len(times) == len(values) == 1 and times != values and row[0] != "#":
            return row, times[0], values[0]
    if any(not row[0].startswith("#") for row in above) or any(first[2:]) or len(first) < 2:
        raise InputError(
            "expected one column of seconds and one of Hz; put the headings time_s and f0_hz "
            "above them"
        )
    return ["time_s", "f0_hz"], 0, 1


def parse_table(text: str) -> Points:
    """Rows of a time and an F0, under headings or alone."""
    rows = _rows(text)
    is_data = (re.match(r"[-+.]*\d", next(filter(None, row))) for _, row in rows)
    if (start := next((n for n, found in enumerate(is_data) if found), None)) is None:
        raise InputError("no rows of a time and an F0 found there")
    headings, time_column, f0_column = _columns([row for _, row in rows[:start]], rows[start][1])
    unit_s = 1e-3 if _MILLISECONDS.search(headings[time_column]) else 1.0
    times_s, f0_hz = [], []
    for number, row in rows[start:]:
        if row[0].startswith("#"):
            continue
        with naming(f"line {number}"):
            if len(row) <= max(time_column, f0_column) or any(row[len(headings) :]):
                raise InputError(f"expected {len(headings)} columns; got {len(row)}")
            times_s.append(unit_s * _number(row[time_column]))
            f0_hz.append(0.0 if row[f0_column] in _NO_VALUE else _number(row[f0_column]))
    points = _points(times_s, f0_hz, None)
    # A table that lists unvoiced frames too goes on to the audio's end.
    return points if points.f0_hz.all() else points._replace(end_s=times_s[-1])
