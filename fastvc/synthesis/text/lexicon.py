"""Reading a user's own pronunciations."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from fastvc.errors import InputError, naming
from fastvc.io.text_files import text_lines
from fastvc.synthesis.text.characters import simplify
from fastvc.synthesis.text.interface import Lexicon

_VARIANT = re.compile(r"\(\d+\)$")


def _entries(lexicon: Lexicon) -> Iterator[tuple[str, str, list[str]]]:
    """Each entry's place for messages, its word and its phones."""
    if isinstance(lexicon, str | os.PathLike):
        for place, line in text_lines(lexicon):
            if not line.startswith(";;;"):
                word, *phones = line.split()
                yield place, word, " ".join(phones).partition("#")[0].split()
    elif isinstance(lexicon, Mapping):
        for word, given in lexicon.items():
            place = f"the lexicon's entry for {word!r}"
            if not isinstance(word, str) or not isinstance(given, Sequence):
                raise InputError(f"{place}: expected a word and its phones; got {given!r}")
            yield place, word, given.split() if isinstance(given, str) else list(map(str, given))
    else:
        raise InputError(
            f"the lexicon must be a file, or a mapping of words to phones; got {lexicon!r:.60}"
        )


def read_lexicon(
    lexicon: Lexicon, parse: Callable[[list[str]], tuple[str, ...]]
) -> dict[str, tuple[str, ...]]:
    """The parsed phones of each word, which is simplified and in lower case.

    As in CMUdict, `word(2)` is a variant, and yields to an earlier entry.
    """
    words: dict[str, tuple[str, ...]] = {}
    for place, written, phones in _entries(lexicon):
        with naming(place):
            word = simplify(_VARIANT.sub("", written)).strip().lower()
            if len(word.split()) != 1 or not any(map(str.isalnum, word)):
                raise InputError(f"expected one word, with a letter or a digit; got {written!r}")
            if not phones:
                raise InputError(f"{written!r} has no phones; put spaces between it and them")
            parsed = parse(phones)
            if words.setdefault(word, parsed) != parsed and not _VARIANT.search(written):
                raise InputError(f"{written!r} already has other phones; keep one entry")
    return words
