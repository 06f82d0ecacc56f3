"""The text files of a transcription test: its sentences, and spelling variants."""

import os
import re
from collections.abc import Collection

from fastvc.errors import InputError
from fastvc.io.atomic import PathLike
from fastvc.io.text_files import text_lines
from fastvc.io.reading import AUDIO_SUFFIXES
from fastvc.listening.folders import plain_name, some_of
from fastvc.listening.kinds import MAX_ANSWER_CHARS
from fastvc.metrics.words import split_words

_SEPARATOR = re.compile(r"[\t;|=]|(?<!\d),|,(?!\d{3}\b)")  # but not the comma of 1,000
_LAYOUT = "a file's name, a tab and its sentence"


def _unquoted(cell: str) -> str:
    """A cell without the quotes that a spreadsheet puts around it."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell.strip())
    return (quoted[1].replace('""', '"') if quoted else cell).strip()


def _find_stem(name: str, spellings: dict[str, str]) -> str | None:
    stem, suffix = os.path.splitext(name := plain_name(name))
    forms = [name, stem] if suffix.lower() in AUDIO_SUFFIXES else [name]
    return next(filter(None, map(spellings.get, [*forms, *map(str.casefold, forms)])), None)


def read_transcripts(path: PathLike, stems: Collection[str]) -> dict[str, str]:
    """The sentences of `stems`, from lines of `stem<TAB>sentence`. Other stems are passed over."""
    transcripts: dict[str, str] = {}
    stem_of_words: dict[tuple[str, ...], str] = {}
    spellings = {stem.casefold(): stem for stem in sorted(stems)} | {stem: stem for stem in stems}
    lines = list(text_lines(path))
    has_tabs = any("\t" in line for _, line in lines)
    for place, line in lines:
        cells = line.split("\t") if "\t" in line else line.split(maxsplit=1)
        name, *texts = [cell for cell in map(_unquoted, cells) if cell] or [""]
        if (stem := _find_stem(name, spellings)) is None:
            if transcripts and has_tabs and "\t" not in line:  # the rest of a broken line
                raise InputError(f"{place}: expected {_LAYOUT}; got {line!r}")
            continue
        if len(texts) != 1 or not (words := tuple(split_words(texts[0]))):
            raise InputError(f"{place}: expected {_LAYOUT}, in two columns; got {line!r}")
        if len(texts[0]) > MAX_ANSWER_CHARS:
            raise InputError(f"{place}: a sentence may have {MAX_ANSWER_CHARS} characters at most")
        if transcripts.setdefault(stem, texts[0]) != texts[0]:
            raise InputError(f"{place}: {stem} already has another sentence")
        if (twin := stem_of_words.setdefault(words, stem)) != stem:
            raise InputError(
                f"{place}: {twin} and {stem} are one sentence, which a listener could hear twice; "
                "remove one of them"
            )
    if not transcripts:
        raise InputError(f"{path}: each line needs {_LAYOUT}, but none names {some_of(stems)}")
    return transcripts


def read_variants(path: PathLike) -> list[list[str]]:
    """Groups of equal spellings, one group to a line, as in `grey, gray`."""
    groups = []
    for place, line in text_lines(path):
        cells = _SEPARATOR.split(line.partition(" #")[0])
        group = [_unquoted(cell) for cell in cells if split_words(cell)]
        if len(group) == 1:
            raise InputError(
                f"{place}: expected spellings with commas between, as in grey, gray; got {line!r}"
            )
        if group:
            groups.append(group)
    return groups
