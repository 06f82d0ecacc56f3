"""Turning written English into the words and the breaks that are spoken."""

import re
import string
from collections.abc import Collection, Iterator
from itertools import islice

from fastvc.errors import InputError
from fastvc.synthesis.text.characters import simplify
from fastvc.synthesis.text.english import abbreviations as short
from fastvc.synthesis.text.english import date_rules, number_rules, word_rules

_SPACE = re.compile(r"\s*+")
_LIST_ITEM = re.compile(r"(?:\d\d?[.)]|[-*]) ")
_PLAIN_WORD = re.compile(r"(?<!\d)([A-Za-z][a-z]{0,29}+)(?:([.,?!])(?! \.)(?!\S)|(?=[\s,;?!]|\Z))")
_SPECIAL_WORDS = frozenset(
    {
        *short.TITLES,
        *short.TITLES_OR_PLACES,
        *short.SHORT_FORMS,
        *date_rules.LOWER_CASE_MONTHS,
        "et",
        "x",
    }
)
_SPECIAL_WITH_STOP = frozenset(
    map(
        str.lower,
        [
            *short.TITLES_BEFORE_NAMES,
            *short.DOTTED_FORMS,
            *short.BEFORE_NUMBERS,
            *string.ascii_lowercase,
        ],
    )
)
_DATE_STARTS = frozenset(name[:3] for name in (*short.MONTHS, *short.WEEKDAYS))
_CHUNK = re.compile(r"\S{1,60}")
_WORD_END = re.compile(r"(?<=\S)(?![^\W_])")
_LETTER = r"[^\W\d_²³]"
_FOREIGN = re.compile(
    rf"(?![A-Za-z{word_rules.GREEK}]){_LETTER}|[{word_rules.GREEK}](?![A-Za-z]){_LETTER}"
)
_MAX_NAMED_WORDS = 5


def _own_word(text: str, position: int, lexicon: Collection[str]) -> str:
    """The longest of the lexicon's words that starts here, as it is written."""
    chunk = _CHUNK.match(text, position)
    written = chunk[0] if chunk else ""
    for end in reversed([match.start() for match in _WORD_END.finditer(written)]):
        rest = written[end:].lower()
        if written[:end].lower() in lexicon and not re.match(r"'(?!s\b)\w|[.,:]\d", rest):
            return written[: end + 2] if rest.startswith("'s") else written[:end]
    return ""


def refuse_other_scripts(text: str, lexicon: Collection[str]) -> None:
    def is_foreign(written: str) -> bool:
        word = simplify(written)
        bare = word.lower().strip(string.punctuation + " ").removesuffix("'s")
        return bare not in lexicon and _FOREIGN.search(word) is not None

    words = [] if text.isascii() else (match[0] for match in re.finditer(r"\S+", text))
    if foreign := list(islice(filter(is_foreign, words), _MAX_NAMED_WORDS + 1)):
        names = ", ".join(repr(word[:30]) for word in foreign[:_MAX_NAMED_WORDS])
        raise InputError(
            f"English is read only in Latin letters, unlike {names}"
            f"{' and more' * (len(foreign) > _MAX_NAMED_WORDS)}; respell or remove such words, "
            "or give their phones in a lexicon"
        )


def _read(text: str, position: int) -> tuple[str, int]:
    """A rule that says nothing leaves its text to the next kind of rules."""
    for rules in date_rules.RULES, number_rules.RULES, word_rules.RULES:
        words, end = rules.read(text, position)
        if words:
            break
    return words, end


def spoken_tokens(text: str, lexicon: Collection[str] = ()) -> Iterator[str]:
    """Words in lower case, letters to be spelled in upper case, and the marks , . ? !

    >>> " ".join(spoken_tokens("On 5/4/1999 the BBC paid £3.50!"))
    'on may fourth nineteen ninety nine the bbc paid three pounds and fifty pence !'
    """
    text, position = simplify(text), 0
    while space := _SPACE.match(text, position):
        position, n_breaks = space.end(), space[0].count("\n")
        if n_breaks > 1 or (n_breaks and _LIST_ITEM.match(text, position)):
            yield "."
        if position == len(text):
            return
        if lexicon and (own := _own_word(text, position, lexicon)):
            words, end = own.lower(), position + len(own)
        elif (plain := _PLAIN_WORD.match(text, position)) and _is_ordinary(*plain.groups()):
            words, end = " ".join(plain.groups("")).lower(), plain.end()
        else:
            words, end = _read(text, position)
        yield from words.split()
        position = end


def _is_ordinary(written: str, mark: str | None) -> bool:
    """Whether no rule can apply to a plain word and its mark, so none need be compiled or tried."""
    if written.lower() in _SPECIAL_WORDS or (mark == "." and written.lower() in _SPECIAL_WITH_STOP):
        return False
    return written.islower() or (len(written) > 1 and written[:3].lower() not in _DATE_STARTS)
