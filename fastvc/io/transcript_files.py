"""The formats of files that hold many transcripts, a line for each."""

import re
from collections.abc import Callable

from fastvc.errors import InputError, naming
from fastvc.io.atomic import PathLike
from fastvc.io.listing import check_id
from fastvc.io.text_files import text_lines

LineParser = Callable[[str], tuple[str, str]]  # gives the id and the text

_FESTVOX_LINE = re.compile(r'\(\s*+([^\s"]++)\s*+["“](.*)["”]\s*\)')
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
# Without a tab, a name must stand before a wide gap, or look like an id.
_SPACED_NAME = re.compile(r"^(?:\S++(?=  )|[^\s\d_,;]*+[\d_][^\s,;]*+(?= ))")
_HEADINGS = frozenset({"text", "sentence", "transcript", "transcription"})


def _festvox(line: str) -> tuple[str, str]:
    if not (match := _FESTVOX_LINE.fullmatch(line)):
        raise InputError(f'expected ( id "text" ); got {line[:60]!r}')
    return match[1], re.sub(r"\\(.)", r"\1", match[2])


def _id_then_text(line: str) -> tuple[str, str]:
    name, *text = line.split(maxsplit=1)
    return name, "".join(text)


def _ljspeech(line: str) -> tuple[str, str]:
    name, *texts = (column.strip() for column in line.removesuffix("|").split("|"))
    if name.startswith('"'):  # LJSpeech has no quoting, but a spreadsheet may quote every cell
        name, *texts = map(unquote, [name, *texts])
    if "|" not in line or len(texts) > 2:
        raise InputError(f"expected id|text or id|text|normalised text; got {line[:60]!r}")
    return name, next(filter(None, reversed(texts)), "")


def _tab_separated(line: str) -> tuple[str, str]:
    if "\t" not in line:
        line = _SPACED_NAME.sub("\\g<0>\t", line, count=1)
    cells = [unquote(cell.strip()) for cell in line.split("\t") if cell.strip()]
    if len(cells) != 2 or (cells[0].count(" ") > 1 and " " not in cells[1]):  # or swapped
        raise InputError(f"expected a name, a tab and a sentence; got {line[:60]!r}")
    return cells[0], " ".join(cells[1].split())


def unquote(cell: str) -> str:
    """Spreadsheets put quotes around a cell, and double those within it."""
    return match[1].replace('""', '"') if (match := _QUOTED_CELL.fullmatch(cell)) else cell


# Where a folder has several, the earlier is believed.
FORMATS: dict[str, LineParser] = {
    "text": _id_then_text,
    "txt.done.data": _festvox,
    "metadata.csv": _ljspeech,
    "*.trans.txt": _id_then_text,
    "*.tsv": _tab_separated,
}


def read_sentences(path: PathLike) -> dict[str, str]:
    """Read lines of `name<TAB>sentence`. The names can serve as file names."""
    sentences: dict[str, str] = {}
    for place, line in text_lines(path):
        with naming(place):
            name, sentence = _tab_separated(line)
            if not sentences and sentence.lower() in _HEADINGS:
                continue
            if sentences.setdefault(check_id(name), sentence) != sentence:
                raise InputError(f"{name!r} already has another sentence")
    if not sentences:
        raise InputError(f"{path}: no sentences found there")
    return sentences
