"""Kaldi's lists of trials, and tables of the same three columns."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fastvc.errors import InputError
from fastvc.io.atomic import PathLike
from fastvc.io.text_files import (
    MAX_TITLE_LINES,
    SEPARATORS,
    columns_under,
    possible_fields,
    text_lines,
)

_LABELS = {"target": True, "nontarget": False}
_HEADINGS = (
    "(speaker|spk|model|enroll?(ment)?)( ?(id|name))?",
    "(utt(erance)?|test|segment|clip|file|recording)( ?(id|name))?",
    "label|key|type|target ?type|is target",
)


class ListedTrial(NamedTuple):
    place: str  # for messages
    speaker: str
    utterance: str
    is_target: bool


def _below_headings(lines: list[tuple[str, str]]) -> tuple[list[int], list[tuple[str, str]]]:
    """The columns of the speaker, the utterance and the label, and the lines of the trials."""
    for count, (_, line) in enumerate(lines[:MAX_TITLE_LINES], 1):
        for fields in possible_fields(line):
            found = [columns_under([heading], fields) for heading in _HEADINGS]
            if all(len(columns) == 1 for columns in found):
                return [columns[0] for columns in found], lines[count:]
    return [0, 1, 2], lines


def _parse(place: str, line: str, columns: list[int]) -> ListedTrial:
    for fields in possible_fields(line):
        if len(fields) > max(columns):
            speaker, utterance, label = (fields[column] for column in columns)
            if (is_target := _LABELS.get(re.sub("[-_ ]", "", label.lower()))) is not None:
                return ListedTrial(place, speaker, utterance, is_target)
    raise InputError(f"{place}: expected `speaker utterance target|nontarget`; got {line!r}")


def read_trial_list(path: PathLike) -> Iterator[ListedTrial]:
    """Further columns, and titles above a row of headings, are passed over."""
    columns, lines = _below_headings([row for row in text_lines(path) if row[1].strip(SEPARATORS)])
    return (_parse(place, line, columns) for place, line in lines)
