"""Tables of times and F0, as spreadsheets and other trackers save them."""

import csv
import re
from itertools import zip_longest
from typing import NamedTuple

from fastvc.errors import InputError, naming
from fastvc.io.f0_points import Points, checked_points, parse_number
from fastvc.io.text_files import heading_words

_NUMBER = re.compile(r"[-+.]*\d.*")  # a faulty one too, so that its row is not taken for a title
_NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "null", "none", "--undefined--"})
_UNITS_S = {
    r"s|secs?|seconds?": 1.0,
    r"ms|msecs?|millis|milli ?sec(ond)?s?": 1e-3,
    r"[uμ]s|usecs?|micros|micro ?sec(ond)?s?": 1e-6,
    r"mins?|minutes?": 60.0,
}
_TIME = re.compile(r"time( ?stamp)?s?|^ts?\b")
_FILLERS = frozenset({"in", "unit", "units"})
# The surest first: a table may also have `pitch_confidence`, or a formant in Hz.
_F0_HEADINGS = [
    re.compile(r"(f0|pitch)( in)?( ?(hz|hertz))*"),
    re.compile(r".*(f0|pitch|fundamental).*"),
    re.compile(r"(?!.*\b(f[1-9]|formant)).*(freq|hz|hertz).*"),
]
_NOT_HZ = re.compile(
    r"semi ?tone|midi|khz|log|lf0|(\b|f0|pitch)(st|cents?|mels?|erb|bark|ln|k hz)\b"
)
_REMEDY = (
    "expected one column of seconds and one of Hz; put the headings time_s and f0_hz above them"
)

Row = tuple[int, list[str]]  # a line's number and its cells


def _rows(text: str) -> list[Row]:
    """The rows that hold something."""
    lines = [line.strip(" ") for line in text.split("\n")]
    last = next((line for line in reversed(lines) if re.match(r"(?!#).*\d", line)), "")
    delimiter = next((sign for sign in ";\t|," if sign in last), " ")
    if delimiter in ";\t|":  # then a comma can only be a decimal comma
        lines = [line.replace(",", ".") for line in lines]
    elif delimiter == " ":  # keep `Time (ms)` and `# time` in one cell each
        lines = [re.sub(r" +(?=[(\[])|(?<=^#) +", "", line) for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    return [(number, row) for number, row in rows if any(row)]


def _units_s(words: str) -> set[float]:
    return {unit_s for name, unit_s in _UNITS_S.items() if re.search(rf"\b({name})\b", words)}


def _time_unit_s(heading: str) -> float:
    """All that follows the word `time` must be a unit that is known."""
    words = heading_words(heading)
    before, after = words, ""
    if match := _TIME.search(words):
        before, after = words[: match.start()], words[match.end() :]
    units_s = _units_s(f"{before} {after}")
    if len(units_s) > 1 or not all(word in _FILLERS or _units_s(word) for word in after.split()):
        raise InputError(f"the unit of {heading!r} is not clear; name the column time_s or time_ms")
    return units_s.pop() if units_s else 1.0


class _Columns(NamedTuple):
    headings: list[str]
    time: int
    f0: int


def _name_columns(headings: list[str]) -> _Columns | None:
    """Nothing, unless the headings name one time and one F0."""
    names = dict(enumerate(map(heading_words, headings)))
    times = [n for n, name in names.items() if _TIME.search(name)]
    times = times or [n for n, name in names.items() if _units_s(name)]
    found = ([n for n, name in names.items() if kind.fullmatch(name)] for kind in _F0_HEADINGS)
    values = next(filter(None, found), [])
    is_clear = len(times) == len(values) == 1 and times != values
    return _Columns(headings, times[0], values[0]) if is_clear else None


def _columns_under(above: list[list[str]], width: int) -> _Columns | None:
    """The nearest row that names the columns, with the row of units that may follow it."""
    rows = [row for row in above if not row[0].startswith("#") or len(row) == width]
    if len(rows) > 1 and not any(_TIME.search(heading_words(cell)) for cell in rows[-1]):
        joined = [" ".join(cells) for cells in zip_longest(*rows[-2:], fillvalue="")]
        if columns := _name_columns(joined):
            return columns
    return next(filter(None, map(_name_columns, reversed(rows))), None)


def _find_data(rows: list[Row]) -> tuple[_Columns, list[Row]]:
    """The columns, and the rows below their headings. What is above those is a title."""
    above: list[list[str]] = []
    for index, (_, row) in enumerate(rows):
        if row[0].startswith("#") or not any(_NUMBER.fullmatch(cell) for cell in row):
            above.append(row)
        elif above:
            if columns := _columns_under(above, len(row)):
                return columns, rows[index:]
            above = []
    data = [row for _, row in rows if not row[0].startswith("#")]
    if not any(_NUMBER.fullmatch(cell) for row in data for cell in row):
        raise InputError("no rows of a time and an F0 found there")
    if not _NUMBER.fullmatch(data[0][0]) or len(data[0]) < 2 or any(data[0][2:]):
        raise InputError(_REMEDY)
    return _Columns(["time_s", "f0_hz"], 0, 1), rows


def parse_table(text: str) -> Points:
    """Rows of a time and an F0, under headings or alone."""
    (headings, time_column, f0_column), rows = _find_data(_rows(text))
    unit_s = _time_unit_s(headings[time_column])
    if _NOT_HZ.search(heading_words(headings[f0_column])):
        raise InputError(f"{headings[f0_column]!r} is not in Hz; give a column f0_hz")
    times_s, f0_hz = [], []
    for number, row in rows:
        if row[0].startswith("#"):
            continue
        with naming(f"line {number}"):
            if len(row) <= max(time_column, f0_column) or any(row[len(headings) :]):
                raise InputError(f"expected {len(headings)} columns; got {len(row)}")
            times_s.append(unit_s * parse_number(row[time_column]))
            is_voiced = row[f0_column].lower() not in _NO_VALUE
            f0_hz.append(parse_number(row[f0_column]) if is_voiced else 0.0)
    points = checked_points(times_s, f0_hz, None)
    # A table that lists unvoiced frames too goes on to the audio's end.
    return points if points.f0_hz.all() else points._replace(end_s=times_s[-1])
