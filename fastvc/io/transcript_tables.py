"""Tables of names and texts, such as `metadata.csv`: finding their separator and their columns."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from fastvc.errors import InputError
from fastvc.io.atomic import PathLike
from fastvc.io.text_columns import text_columns
from fastvc.io.text_files import MAX_TITLE_LINES, SEPARATORS, columns_under, read_text, unquote

# Of each kind of heading, the earlier is believed.
_TEXT = "(text|sentence|transcript|transcription|prompt)s?"
_TEXT_HEADINGS = [
    f"normali[sz]ed ?({_TEXT})?|{_TEXT} ?normali[sz]ed",
    f"((raw|original) ?)?{_TEXT}",
]
_NAME_HEADINGS = [
    "(audio|wav|clip|file)( ?file)?( ?(name|path|id))?|path|recording",
    "id|stem|name|key|utt(erance)?( ?id)?",
]
_SPEAKER_HEADINGS = ["(speaker|spk)( ?(name|id))?"]
# Without a separator, a name must stand before a wide gap, or look like an id.
_SPACED_NAME = re.compile(r"(\S++(?=  )|[^\s\d_,;]*+[\d_][^\s,;]*+(?= ))(.*)")
_SIGN_AFTER_NAME = re.compile(
    r"""^\ *(?: "[^"\n]*"  # in quotes,
              | [^\s,;]*[\d_.][^\s,;]*  # like an id or a file's name,
              | \w+(?=[,;]\S)  # or with no space after the sign, unlike "Yes, it is"
        )([,;]) | ^\S""",
    re.MULTILINE | re.VERBOSE,
)


class Transcript(NamedTuple):
    place: str  # for messages
    name: str
    text: str
    speaker: str = ""  # if the file names one


class _Row(NamedTuple):
    number: int  # of its first line
    cells: list[str]


class _Columns(NamedTuple):
    name: int
    texts: list[int]  # the first that is filled is used
    speaker: int | None = None


def _rows(text: str, separator: str) -> Iterator[_Row]:
    """The rows that hold something, without their last empty cells.

    The `csv` module would swallow the lines after a lone quote, as LJSpeech and Common Voice have.
    Here quotes count only around a whole cell, and never around a `|` or a tab.
    """
    sign = re.escape(separator)
    cell = rf'(?: *"(?:[^"|\t]|"")*+" *(?={sign}|$)|[^{sign}\n]*)'
    cells = re.compile(rf"({cell})(?:{sign}|\Z)")
    number = 1
    for row in re.finditer(rf"^(?: *#.*|{cell}(?:{sign}{cell})*)$", text, re.MULTILINE):
        spaced = separator == "\t" and "\t" not in row[0] and _SPACED_NAME.fullmatch(row[0].strip())
        written = spaced.groups() if spaced else cells.findall(row[0])
        found = [" ".join(unquote(one).split()) for one in written]
        while found and not found[-1]:
            found.pop()
        if found and not row[0].lstrip().startswith("#"):
            yield _Row(number, found)
        number += row[0].count("\n") + 1


def _filled(cells: list[str]) -> list[str]:
    """People type two tabs to line their texts up."""
    return list(filter(None, cells))


def _headed_columns(cells: list[str], is_first: bool) -> _Columns | None:
    kinds = _NAME_HEADINGS, _TEXT_HEADINGS, _SPEAKER_HEADINGS
    names, texts, speakers = (columns_under(kind, cells) for kind in kinds)
    if names and speakers and not texts:  # it is a row of headings, so a third must be the text's
        others = [n for n in range(len(cells)) if n not in names + speakers]
        return _Columns(names[0], others if len(others) == 1 else [], speakers[0])
    names = names or [0] * (is_first and 0 not in texts + speakers)
    return _Columns(names[0], texts, next(iter(speakers), None)) if names and texts else None


def _unheaded_columns(rows: list[_Row]) -> _Columns | None:
    """The name is first. The text is the column that has the words, if just one has."""
    # A row of two cells is a name and a text, whatever the wider rows hold.
    wide = zip_longest(*(cells for _, cells in rows if len(cells) > 2), fillvalue="")
    columns = {n: column for n, column in enumerate(wide) if n and any(column)}
    texts = text_columns(columns) if columns else [1]
    return _Columns(0, texts) if texts else None


def _separator(text: str) -> str:
    """A `|` or a tab, if any line has one; or else what follows the name in most lines."""
    if counts := [(text.count(sign), sign) for sign in "|\t" if sign in text]:
        return max(counts)[1]
    signs = _SIGN_AFTER_NAME.findall(text)
    return max(["", ",", ";"], key=signs.count) or "\t"


def _may_split_sentences(text: str, separator: str, rows: list[_Row]) -> bool:
    """Whether a third cell may be the rest of a sentence that lacks its quotes."""
    widths = {len(cells) for _, cells in rows} - {1}
    if separator not in ",;" or widths <= {2}:
        return False
    unquoted = re.sub(r'"[^"]*"', "", text)
    return len(widths) > 1 or re.search(f"{separator}.*{separator} ", unquoted) is not None


def _read_unheaded(path: PathLike, text: str) -> Iterator[Transcript | str]:
    separator = _separator(text)
    rows = list(_rows(text, separator))
    if all(len(_filled(cells)) <= 2 for _, cells in rows):
        rows = [_Row(number, _filled(cells)) for number, cells in rows]
    columns = None if _may_split_sentences(text, separator, rows) else _unheaded_columns(rows)
    if columns is None:
        number = next(number for number, cells in rows if len(cells) > 2)
        raise InputError(
            f"{path}, line {number}: expected a name and one text, but several columns could be "
            "the text; put the headings id and text above the right ones"
        )
    labels = {cells[1] for _, cells in rows if len(cells) > 2 and 1 not in columns.texts}
    lines = text.split("\n")
    for number, cells in rows:
        place, line = f"{path}, line {number}", lines[number - 1].strip(" ")
        if (len(cells) < 2 and separator not in line) or not cells[0] or _is_swapped(cells):
            layout = "id|text" if separator == "|" else "a name, a tab and a sentence"
            yield f"{place}: expected {layout}; got {line[:60]!r}"
        elif len(cells) == 2 and cells[1] not in labels:
            yield Transcript(place, *cells)
        else:
            yield _transcript(place, cells, columns)


def _is_swapped(cells: list[str]) -> bool:
    is_sentence = cells[0].count(" ") > 1 and (len(cells) == 2 or cells[0][-1] in ".?!")
    return is_sentence and " " not in cells[-1]


def _transcript(place: str, cells: list[str], columns: _Columns) -> Transcript:
    by_column: dict[int | None, str] = dict(enumerate(cells))
    text = next(filter(None, map(by_column.get, columns.texts)), "")
    return Transcript(
        place, by_column.get(columns.name, ""), text, by_column.get(columns.speaker, "")
    )


def _read_headed(
    path: PathLike, rows: Iterator[_Row], columns: _Columns, width: int
) -> Iterator[Transcript | str]:
    for number, written in rows:
        cells = _filled(written) if len(written) > width == 2 else written
        row = _transcript(f"{path}, line {number}", cells, columns)
        if len(cells) > width:
            yield f"{row.place}: {len(cells)} cells under {width} headings; put the text in quotes"
        else:
            yield row if row.name else f"{row.place}: it has no name"


def read_table(path: PathLike) -> Iterator[Transcript | str]:
    """Each row, or a message for one that cannot be read. Lines above the headings are titles."""
    text = read_text(path)
    for separator in SEPARATORS:
        rows = _rows(text, separator)
        for index, (number, cells) in enumerate(islice(rows, MAX_TITLE_LINES)):
            if columns := _headed_columns(cells, is_first=index == 0):
                if not columns.texts:
                    raise InputError(f"{path}, line {number}: no column has the heading text")
                return _read_headed(path, rows, columns, len(cells))
    return _read_unheaded(path, text)
