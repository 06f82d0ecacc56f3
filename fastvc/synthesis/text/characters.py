"""Reducing text in the Latin script to ASCII, and to the few other signs that are spoken."""

import re
import unicodedata
from functools import lru_cache

_FORMS = {
    "'": "\u2018\u2019\u201b\u02bc\u02bb\u00b4\u2032`",
    '"': "\u201c\u201d\u201e\u201a\u00ab\u00bb\u2039\u203a\u2033",
    "-": "\u2010\u2011\u2012\u2013\u2212",
    "--": "\u2014\u2015",
    "/": "\u2044\u2215",
    ".": "\u3002",
    ",": "\u3001",
    "\n\n": "\u2029\u2022",
    "\n": "\u2028",
    "°": "\u00ba",  # the ordinal sign, which is often typed for it
    " ": "\u200b\u2139",  # the second is an emoji, though Unicode counts it as a letter
}
_REPLACEMENTS = (
    {character: plain for plain, forms in _FORMS.items() for character in forms}
    | dict(zip("øØłŁđĐħĦ\u0131əƏ", "oOlLdDhHieE", strict=True))
    | {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th", "ð": "th"}
    | {"Ð": "Th", "ŋ": "ng", "℃": "°C", "℉": "°F", "№": "No."}
    | {sign: sign for sign in "£€¥₹₽¢°±\u00d7÷≈≠≤≥§©²³"}
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


@lru_cache(maxsize=4096)
def _simplify(character: str) -> str:
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    category = unicodedata.category(character)
    if category[0] == "M" or category == "Cf":  # accents, soft hyphens, byte-order marks
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category[0] in "SCZ" and unicodedata.east_asian_width(character) != "F":
        return " "
    parts = unicodedata.normalize("NFKD", character)
    if parts == character:
        return character if category[0] == "L" else " "
    return " " * (category == "No") + simplify(parts)  # the space keeps 1½ from becoming 11/2


def simplify(text: str) -> str:
    """Drop accents and emoji, and straighten quotes. Letters of other scripts stay.

    >>> simplify("“Naïve” — 1½")
    '"Naive" -- 1 1/2'
    """
    return _NOT_ASCII.sub(lambda match: _simplify(match[0]), text)
