"""Reading the text files that users write."""

import io
import os
import re
from collections.abc import Iterator, Sequence

from fastvc.errors import InputError
from fastvc.io.atomic import PathLike

MAX_BYTES = 1 << 30
MAX_TITLE_LINES = 30  # a table's headings are looked for this far down
SEPARATORS = "|\t;,"  # of a table's cells; the later are likelier to be part of a text
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')


def read_bytes(path: PathLike) -> bytes:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise InputError(f"{path}: it is larger than the limit of {MAX_BYTES >> 30} GiB")
            return file.read()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_text(path: PathLike) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig").read()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text


def text_lines(path: PathLike) -> Iterator[tuple[str, str]]:
    """The lines that hold something, each with its place as `file, line n`."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield f"{path}, line {number}", line.strip()


def unquote(cell: str) -> str:
    """Spreadsheets put quotes around a cell, and double those within it."""
    cell = cell.strip()
    return match[1].replace('""', '"').strip() if (match := _QUOTED_CELL.fullmatch(cell)) else cell


def heading_words(heading: str) -> str:
    """A column's name as lower-case words.

    >>> [heading_words(name) for name in ("timeMs", "Time (ms)", "F0_HZ")]
    ['time ms', 'time ms', 'f0 hz']
    """
    return " ".join(
        re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", heading))
    ).casefold()


def columns_under(patterns: Sequence[str], headings: Sequence[str]) -> list[int]:
    """The columns whose `heading_words` match, those of the first pattern first."""
    names = list(enumerate(map(heading_words, headings)))
    return [n for pattern in patterns for n, name in names if re.fullmatch(pattern, name)]


def possible_fields(line: str) -> Iterator[list[str]]:
    """A line's fields if white space parts them, and then if each of the `SEPARATORS` does."""
    for separator in (None, *SEPARATORS):
        fields = list(filter(None, map(unquote, line.split(separator))))
        if all(field == field.strip(SEPARATORS) for field in fields):
            yield fields


def split_fields(line: str, count: int) -> list[str] | None:
    return next((fields for fields in possible_fields(line) if len(fields) == count), None)
