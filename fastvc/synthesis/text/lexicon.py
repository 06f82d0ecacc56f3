"""Reading a user's own pronunciations."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from fastvc.errors import InputError, naming
from fastvc.io.text_files import MAX_TITLE_LINES, SEPARATORS, text_lines
from fastvc.synthesis.text.characters import simplify
from fastvc.synthesis.text.interface import Lexicon

PhoneParser = Callable[[list[str]], tuple[str, ...]]  # raises `InputError` for what is no phone

_VARIANT = re.compile(r"\(\d+\)$")
_HEADINGS = re.compile(
    r"\W*(word|grapheme|spelling)s?\W+(phone|pronunciation|arpabet)", re.IGNORECASE
)
_SIGN = r"(?:[:,;|=→]|[-=]>)"  # between a word and its phones
_AFTER_WORD = re.compile(
    rf"^(?:\s|{_SIGN}|[-\u2013\u2014]\s|[\d.]+\s)*+"
)  # with MFA's probabilities
_WRAPPED = re.compile(r"""["'(\[<*]+(.*?\w\.?)["')\]>*]+""")
_CELL_END = re.compile(f"[{SEPARATORS}]")


def _is_phone(symbol: str, parse: PhoneParser) -> bool:
    try:
        return bool(parse([symbol]))
    except InputError:
        return False


def _symbols(text: str) -> list[str]:
    """Without the slashes, brackets or quotes that may surround a pronunciation."""
    return text.strip('/[]" ').split()


def _split_line(line: str, parse: PhoneParser) -> tuple[str, list[str]]:
    """The word and its phones. A word may itself hold a sign, as `1,000` and `re:invent` do."""
    word = line.split()[0]
    for sign in re.finditer(rf"(?<=.){_SIGN}", word):
        if any(_is_phone(s, parse) for s in _symbols(_CELL_END.split(word[sign.end() :])[0])):
            word = word[: sign.start()]
            break
    rest = _AFTER_WORD.sub("", line[len(word) :].partition("#")[0])
    first, *others = [*filter(None, map(_symbols, _CELL_END.split(rest)))] or [[]]
    later = [symbol for cell in others for symbol in cell]
    if len(first) <= 1:  # a cell for each phone
        return word, first + later
    if any(_is_phone(symbol, parse) for symbol in later):
        raise InputError(f"{word!r} has phones in several columns; keep one pronunciation, in one")
    return word, first


def _bare_word(written: str) -> str:
    """As the text would have it: `"Siobhan":` matches nothing, though `Dr.` and `C++` do."""
    word = re.sub(rf"(?<=.){_SIGN}+$", "", simplify(written).strip())
    word = _VARIANT.sub("", word)
    return (match[1] if (match := _WRAPPED.fullmatch(word)) else word).lower()


def _entries(lexicon: Lexicon, parse: PhoneParser) -> Iterator[tuple[str, str, list[str]]]:
    """Each entry's place for messages, its word and its phones."""
    if isinstance(lexicon, str | os.PathLike):
        lines = list(text_lines(lexicon))
        top = enumerate(lines[:MAX_TITLE_LINES], 1)
        for place, line in lines[next((n for n, (_, line) in top if _HEADINGS.match(line)), 0) :]:
            if line.strip(SEPARATORS + '"') and not line.startswith(";;;"):
                with naming(place):
                    word, phones = _split_line(line, parse)
                yield place, word, phones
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


def read_lexicon(lexicon: Lexicon, parse: PhoneParser) -> dict[str, tuple[str, ...]]:
    """The parsed phones of each word, which is simplified and in lower case.

    As in CMUdict, `word(2)` is a variant, and yields to an earlier entry.
    """
    words: dict[str, tuple[str, ...]] = {}
    for place, written, phones in _entries(lexicon, parse):
        with naming(place):
            word = _bare_word(written)
            if len(word.split()) != 1 or not any(map(str.isalnum, word)):
                raise InputError(f"expected one word, with a letter or a digit; got {written!r}")
            if not phones:
                raise InputError(f"{written!r} has no phones; put spaces between it and them")
            parsed = parse(phones)
            if words.setdefault(word, parsed) != parsed and not _VARIANT.search(
                written.rstrip(':,;|="')
            ):
                raise InputError(f"{written!r} already has other phones; keep one entry")
    return words
