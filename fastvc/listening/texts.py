"""The text files of a transcription test: its sentences, and spelling variants."""

import os
import re
from collections.abc import Collection

from fastvc.errors import InputError
from fastvc.io.atomic import PathLike
from fastvc.io.reading import AUDIO_SUFFIXES
from fastvc.io.text_files import text_lines, unquote
from fastvc.io.transcript_files import read_sentences
from fastvc.listening.folders import plain_name, some_of
from fastvc.listening.kinds import MAX_ANSWER_CHARS
from fastvc.metrics.words import split_words

_SEPARATOR = re.compile(r"[\t;|=]|(?<!\d),|,(?!\d{3}\b)")  # but not the comma of 1,000
_LAYOUT = "a file's name, a tab and its sentence"


def _find_stem(name: str, spellings: dict[str, str]) -> str | None:
    stem, suffix = os.path.splitext(name := plain_name(name))
    forms = [name, stem] if suffix.lower() in AUDIO_SUFFIXES else [name]
    return next(filter(None, map(spellings.get, [*forms, *map(str.casefold, forms)])), None)


def read_transcripts(path: PathLike, stems: Collection[str]) -> dict[str, str]:
    """The sentences of `stems`, from lines of `stem<TAB>sentence`. Other stems are passed over."""
    transcripts: dict[str, str] = {}
    stem_of_words: dict[tuple[str, ...], str] = {}
    spellings = {stem.casefold(): stem for stem in sorted(stems)} | {stem: stem for stem in stems}
    for name, text in read_sentences(path).items():
        if (stem := _find_stem(name, spellings)) is None:
            continue
        if not (words := tuple(split_words(text))) or len(text) > MAX_ANSWER_CHARS:
            raise InputError(
                f"{path}: {name} needs a sentence, of {MAX_ANSWER_CHARS} characters at most"
            )
        if transcripts.setdefault(stem, text) != text:
            raise InputError(f"{path}: {stem} already has another sentence")
        if (twin := stem_of_words.setdefault(words, stem)) != stem:
            raise InputError(
                f"{path}: {twin} and {stem} are one sentence, which a listener could hear twice; "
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
        group = [unquote(cell) for cell in cells if split_words(cell)]
        if len(group) == 1:
            raise InputError(
                f"{place}: expected spellings with commas between, as in grey, gray; got {line!r}"
            )
        if group:
            groups.append(group)
    return groups
