"""Pronouncing what CMUdict lacks: from a known stem if there is one, or else by its letters."""

import re
from collections.abc import Callable, Iterator

from fastvc.synthesis.text.english.dictionary import Phones, look_up
from fastvc.synthesis.text.english.phones import PHONE_CLASSES

LookUp = Callable[[str], Phones]

_MIN_STEM_LETTERS = 4  # shorter stems are too often there by chance
_SUFFIXES = {
    "ing": "IH0 NG",
    "in'": "IH0 N",
    "ness": "N AH0 S",
    "less": "L AH0 S",
    "ment": "M AH0 N T",
    "ful": "F AH0 L",
    "ly": "L IY0",
    "er": "ER0",
    "ish": "IH0 SH",
    "able": "AH0 B AH0 L",
    "like": "L AY2 K",
}
_CLITICS = {"'ll": "AH0 L", "'d": "D", "'ve": "AH0 V", "'re": "ER0"}
_PREFIXES = {
    "un": "AH0 N",
    "non": "N AA2 N",
    "mis": "M IH0 S",
    "dis": "D IH0 S",
    "over": "OW2 V ER0",
    "under": "AH2 N D ER0",
}
_RESPELLINGS = (
    (r"(?<=...)our", "or"),
    (r"(?<=...[iy])s(?=e[sdr]?$|ing$|ation)", "z"),
    (r"(?<=..[tb])re(?=s?$)", "er"),
    (r"([aeiouy])\1\1+$", r"\1"),  # "sooooo"
    (r"(.)\1\1+", r"\1\1"),  # "goooood"
    (r"(.)\1\1+", r"\1"),
)


def spell(letters: str) -> Phones:
    """The letters' names, with the main stress on the last."""
    names = [look_up(f"{letter}.") for letter in letters if letter != "'"]
    return (*(phone.replace("1", "2") for name in names[:-1] for phone in name), *names[-1])


def add_s(stem: Phones) -> Phones:
    last = stem[-1].lower()
    if last in PHONE_CLASSES["sibilant"]:
        return (*stem, "IH0", "Z")
    return (*stem, "S" if last in PHONE_CLASSES["voiceless"] else "Z")


def _add_ed(stem: Phones) -> Phones:
    if stem[-1] in ("T", "D"):
        return (*stem, "IH0", "D")
    return (*stem, "T" if stem[-1].lower() in PHONE_CLASSES["voiceless"] else "D")


def _stems(word: str, suffix: str) -> Iterator[str]:
    """How the word may be spelled without the suffix, the likeliest first."""
    base = word.removesuffix(suffix)
    if base == word:
        return
    if base.endswith("i") and suffix[0] != "i":
        yield base[:-1] + "y"
    if suffix == "s" and base.endswith("ie"):
        yield base[:-2] + "y"
    if suffix[0] in "aei":
        if not re.search(r"[^aeiou][aeiouy][^aeiouwxy]$|[cguv]$", base) or base.endswith("ng"):
            yield base
        yield base + "e"
        if base[-2:-1] == base[-1:]:
            yield base[:-1]
    if suffix != "s" or not base.endswith("s"):
        yield base
    if suffix == "s" and re.search(r"([sxz]|[cs]h)e$", base):
        yield base[:-1]


def derive(word: str, known: LookUp, min_letters: int = _MIN_STEM_LETTERS) -> Phones:
    """The phones of a known stem with a regular ending, or nothing."""
    for suffix in ("s", "ed", *_SUFFIXES):
        for spelling in _stems(word, suffix):
            if len(spelling) >= min_letters and (stem := known(spelling)):
                if suffix in ("s", "ed"):
                    return add_s(stem) if suffix == "s" else _add_ed(stem)
                ending = _SUFFIXES[suffix].split()
                return (*stem, *ending[suffix == "ly" and stem[-1] == "L" :])
    return ()


def attach_clitic(word: str, pronounce: LookUp) -> Phones:
    """The phones of a possessive or a contraction, or nothing."""
    stem, apostrophe, ending = word.rpartition("'")
    clitic = apostrophe + ending
    if stem and (clitic == "'s" or clitic in _CLITICS) and (phones := pronounce(stem)):
        return add_s(phones) if clitic == "'s" else (*phones, *_CLITICS[clitic].split())
    return ()


def _known_or_derived(word: str) -> Phones:
    return look_up(word) or derive(word, look_up)


def pronounce_unknown(word: str) -> Phones:
    """The phones of a word of lower-case letters and apostrophes. It is never itself looked up."""
    if phones := attach_clitic(word, lambda stem: look_up(stem) or pronounce_unknown(stem)):
        return phones
    for pattern, replacement in _RESPELLINGS:
        respelled = re.sub(pattern, replacement, word)
        if respelled != word and (phones := look_up(respelled)):
            return phones
    if phones := derive(word, look_up) or derive(word, lambda stem: derive(stem, look_up)):
        return phones
    for prefix, sounds in _PREFIXES.items():
        rest = word.removeprefix(prefix)
        if _MIN_STEM_LETTERS <= len(rest) < len(word) and (phones := _known_or_derived(rest)):
            return (*sounds.split(), *phones)
    if not re.search("[aeiouy]", word):
        return spell(word)
    from fastvc.synthesis.text.english.letter_to_sound import guess_phones  # it loads NumPy

    return guess_phones(re.sub(r"(.)\1\1+", r"\1\1", word)) or spell(word)
