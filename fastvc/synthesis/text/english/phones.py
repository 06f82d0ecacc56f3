"""The phone set, its classes, and syllables."""

from collections.abc import Sequence
from itertools import pairwise

from fastvc.errors import InputError
from fastvc.synthesis.text.interface import Syllable

_VOWEL_CLASSES = {
    "vowel": "aa ae ah ao aw ax ay eh er ey ih iy ow oy uh uw",
    "front vowel": "ae eh ey ih iy",
    "central vowel": "ah ax er",
    "back vowel": "aa ao ow uh uw",
    "high vowel": "ih iy uh uw",
    "mid vowel": "ah ax eh er ey ow",
    "low vowel": "aa ae ao aw ay",
    "long vowel": "aa ao er iy uw",
    "short vowel": "ae ah ax eh ih uh",
    "diphthong": "aw ay ey ow oy",
    "rounded vowel": "ao ow oy uh uw",
    "unrounded vowel": "aa ae ah aw ax ay eh er ey ih iy",
    "reduced vowel": "ax er ih",
    "schwa": "ah ax",
    "high front vowel": "ih iy",
    "high back vowel": "uh uw",
    "mid front vowel": "eh ey",
    "low back vowel": "aa ao",
    "starts open": "aa ae ah aw ay",
    "starts as o": "ao ow oy",
    "starts high front": "ih iy y",
    "starts rounded": "ao ow oy uh uw w",
    "ends high front": "ay ey iy oy y",
    "ends rounded": "aw ow uw w",
}
_CONSONANT_CLASSES = {
    "consonant": "b ch d dh f g hh jh k l m n ng p r s sh t th v w y z zh",
    "voiced consonant": "b d dh g jh l m n ng r v w y z zh",
    "voiceless": "ch f hh k p s sh t th",
    "obstruent": "b ch d dh f g jh k p s sh t th v z zh",
    "voiced obstruent": "b d dh g jh v z zh",
    "sonorant consonant": "l m n ng r w y",
    "stop": "b d g k p t",
    "voiced stop": "b d g",
    "voiceless stop": "k p t",
    "starts closed": "b ch d g jh k p t",
    "non-continuant": "b ch d g jh k m n ng p t",
    "affricate": "ch jh",
    "fricative": "dh f hh s sh th v z zh",
    "voiced fricative": "dh v z zh",
    "voiceless fricative": "f hh s sh th",
    "weak fricative": "dh f th v",
    "sibilant": "ch jh s sh z zh",
    "voiced sibilant": "jh z zh",
    "voiceless sibilant": "ch s sh",
    "nasal": "m n ng",
    "approximant": "l r w y",
    "liquid": "l r",
    "glide": "w y",
    "rhotic": "er r",
    "dark": "l w",
    "labial": "b f m p v w",
    "bilabial": "b m p",
    "bilabial stop": "b p",
    "labiodental": "f v",
    "dental": "dh th",
    "coronal": "ch d dh jh l n r s sh t th z zh",
    "alveolar": "d l n s t z",
    "alveolar stop": "d t",
    "alveolar closure": "d n t",
    "alveolar fricative": "s z",
    "postalveolar": "ch jh sh zh",
    "palatal": "ch jh sh y zh",
    "velar": "g k ng",
    "velar stop": "g k",
}
PHONE_CLASSES = {
    name: frozenset(phones.split())
    for name, phones in (_VOWEL_CLASSES | _CONSONANT_CLASSES).items()
}
VOWELS = PHONE_CLASSES["vowel"]
PHONES = tuple(sorted(VOWELS | PHONE_CLASSES["consonant"]))

_CLUSTERS = """p-l p-r p-y b-l b-r b-y t-r t-w d-r d-w k-l k-r k-w k-y g-l g-r g-w g-y f-l f-r f-y
v-y th-r th-w sh-r hh-w hh-y m-y s-p s-t s-k s-m s-n s-l s-w s-f s-p-l s-p-r s-p-y s-t-r s-k-r
s-k-w s-k-y"""
_ONSETS = {tuple(cluster.split("-")) for cluster in _CLUSTERS.split()} | {
    (),
    *((phone,) for phone in PHONE_CLASSES["consonant"] - {"ng"}),
}
_SYMBOLS = {phone.upper(): (phone, 0) for phone in PHONES} | {
    f"{vowel.upper()}{stress}": (vowel, stress) for vowel in VOWELS for stress in range(3)
}
_SYMBOLS["AH0"] = ("ax", 0)


def syllabify(symbols: Sequence[str]) -> tuple[Syllable, ...]:
    """Split CMUdict's symbols into syllables, each with the longest onset that English allows.

    >>> [" ".join(s.phones) for s in syllabify("EH1 K S T R AH0".split())]
    ['eh k', 's t r ax']
    """
    pairs = [_SYMBOLS[symbol] for symbol in symbols]
    if VOWELS.isdisjoint(phone for phone, _ in pairs):  # as in "hmm" and "shh"
        pairs.insert(1, ("ax", 0))
    phones, stresses = zip(*pairs, strict=True)
    nuclei = [n for n, phone in enumerate(phones) if phone in VOWELS]
    starts = [
        next(n for n in range(before + 1, nucleus + 1) if phones[n:nucleus] in _ONSETS)
        for before, nucleus in pairwise(nuclei)
    ]
    spans = pairwise([0, *starts, len(phones)])
    return tuple(
        Syllable(phones[start:end], stresses[nucleus])
        for (start, end), nucleus in zip(spans, nuclei, strict=True)
    )


def parse_phones(written: list[str]) -> tuple[str, ...]:
    """Check a user's phones. If no stress is marked, the first full vowel takes it."""
    symbols = [phone.upper() for phone in written]
    for phone in written:
        if phone.upper() not in _SYMBOLS:
            raise InputError(
                f"{phone!r} is not a phone; use {' '.join(PHONES).upper()}, with spaces between "
                "them, and 0, 1 or 2 after a vowel for its stress"
            )
    full = [n for n, symbol in enumerate(symbols) if symbol.lower() in VOWELS - {"ax"}]
    if full and "".join(symbols).isalpha():
        symbols[full[0]] += "1"
    return tuple(symbols)
