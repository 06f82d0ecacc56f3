"""Choosing among a spelling's pronunciations, by the words next to it."""

from collections.abc import Sequence

from fastvc.synthesis.text.english.function_words import CLASS_OF

# As a noun or an adjective, and as a verb. The first table's words are more often the former.
_MOSTLY_NOUNS = {
    "abuse": ("AH0 B Y UW1 S", "AH0 B Y UW1 Z"),
    "bow": ("B OW1", "B AW1"),
    "close": ("K L OW1 S", "K L OW1 Z"),
    "conduct": ("K AA1 N D AH0 K T", "K AH0 N D AH1 K T"),
    "conflict": ("K AA1 N F L IH0 K T", "K AH0 N F L IH1 K T"),
    "contest": ("K AA1 N T EH0 S T", "K AH0 N T EH1 S T"),
    "contract": ("K AA1 N T R AE2 K T", "K AH0 N T R AE1 K T"),
    "desert": ("D EH1 Z ER0 T", "D IH0 Z ER1 T"),
    "dove": ("D AH1 V", "D OW1 V"),
    "estimate": ("EH1 S T AH0 M AH0 T", "EH1 S T AH0 M EY2 T"),
    "graduate": ("G R AE1 JH UW0 AH0 T", "G R AE1 JH UW0 EY2 T"),
    "house": ("HH AW1 S", "HH AW1 Z"),
    "insult": ("IH1 N S AH2 L T", "IH0 N S AH1 L T"),
    "lives": ("L AY1 V Z", "L IH1 V Z"),
    "object": ("AA1 B JH EH0 K T", "AH0 B JH EH1 K T"),
    "objects": ("AA1 B JH EH0 K T S", "AH0 B JH EH1 K T S"),
    "perfect": ("P ER1 F IH0 K T", "P ER0 F EH1 K T"),
    "present": ("P R EH1 Z AH0 N T", "P R IH0 Z EH1 N T"),
    "presents": ("P R EH1 Z AH0 N T S", "P R IH0 Z EH1 N T S"),
    "progress": ("P R AA1 G R EH2 S", "P R AH0 G R EH1 S"),
    "project": ("P R AA1 JH EH0 K T", "P R AH0 JH EH1 K T"),
    "rebel": ("R EH1 B AH0 L", "R IH0 B EH1 L"),
    "record": ("R EH1 K ER0 D", "R IH0 K AO1 R D"),
    "records": ("R EH1 K ER0 D Z", "R IH0 K AO1 R D Z"),
    "separate": ("S EH1 P ER0 AH0 T", "S EH1 P ER0 EY2 T"),
    "subject": ("S AH1 B JH IH0 K T", "S AH0 B JH EH1 K T"),
    "tears": ("T IH1 R Z", "T EH1 R Z"),
    "wind": ("W IH1 N D", "W AY1 N D"),
    "winds": ("W IH1 N D Z", "W AY1 N D Z"),
    "wound": ("W UW1 N D", "W AW1 N D"),
}
_MOSTLY_VERBS = {
    "excuse": ("IH0 K S K Y UW1 S", "IH0 K S K Y UW1 Z"),
    "increase": ("IH1 N K R IY2 S", "IH0 N K R IY1 S"),
    "live": ("L AY1 V", "L IH1 V"),
    "permit": ("P ER1 M IH2 T", "P ER0 M IH1 T"),
    "produce": ("P R OW1 D UW0 S", "P R AH0 D UW1 S"),
    "refuse": ("R EH1 F Y UW2 S", "R IH0 F Y UW1 Z"),
    "sow": ("S AW1", "S OW1"),
    "suspect": ("S AH1 S P EH2 K T", "S AH0 S P EH1 K T"),
    "tear": ("T IH1 R", "T EH1 R"),
    "use": ("Y UW1 S", "Y UW1 Z"),
    "uses": ("Y UW1 S IH0 Z", "Y UW1 Z IH0 Z"),
}
# Where CMUdict's first pronunciation is not the usual one.
USUAL = {
    "bass": "B EY1 S",
    "because": "B IH0 K AH1 Z",
    "every": "EH1 V R IY0",
    "re": "R IY1",
    "subjects": "S AH1 B JH IH0 K T S",
}
HOMOGRAPHS = frozenset({*_MOSTLY_NOUNS, *_MOSTLY_VERBS, "read", "lead", "used"})

_SUBJECTS = {"i", "you", "he", "she", "it", "we", "they", "who"}
_BEFORE_VERBS = _SUBJECTS | {
    "to",
    "please",
    "let's",
    "don't",
    "doesn't",
    "didn't",
    "won't",
    "can't",
}
_BEFORE_VERBS |= {"cannot", "couldn't", "wouldn't", "shouldn't", "do", "does", "did"}
_BE = {"is", "are", "was", "were", "be", "been", "being", "am", "it's", "i'm", "you're", "we're"}
_HAVE = {"have", "has", "had", "having", "haven't", "hasn't", "hadn't"}
_ADVERBS = {"not", "never", "also", "always", "just", "already", "often", "ever", "still", "all"}
_OBJECTS = {"the", "a", "an", "me", "him", "it", "us", "them", "up", "this"}
_METAL_THINGS = {"pipe", "pipes", "paint", "poisoning", "pencil", "weight", "bullet", "acid"}


def _invites_verb(before: str) -> bool:
    return before in _BEFORE_VERBS or CLASS_OF.get(before) == "md" or before.endswith("'ll")


def _is_verb(word: str, before: str, after: str) -> bool:
    if _invites_verb(before):
        return True
    if before in _BE or (CLASS_OF.get(before) in ("det", "pps", "in") and before != "that"):
        return False
    if after in _OBJECTS or CLASS_OF.get(after) == "pps":
        return True
    if word == "lives" and after in ("in", "on", "at", "with", "here", "there", "near", "alone"):
        return True
    return word in _MOSTLY_VERBS and after != "of"


def choose_reading(words: Sequence[str], position: int) -> str:
    """The phones of one of the `HOMOGRAPHS` in a phrase."""
    word, after = words[position], "".join(words[position + 1 : position + 2])
    before = next((w for w in reversed(words[:position]) if w not in _ADVERBS), "")
    if word == "read":
        is_past = before in _BE | _HAVE | {"he", "she", "it"} or before.endswith("'ve")
        is_question = any(CLASS_OF.get(w) == "md" or w in ("did", "does") for w in words[:1])
        return "R EH1 D" if is_past and (before not in _SUBJECTS or not is_question) else "R IY1 D"
    if word == "lead":
        is_metal = before in ("of", "like", "as") or after in _METAL_THINGS
        return "L EH1 D" if is_metal else "L IY1 D"
    if word == "used":
        is_passive = before in _BE and not _SUBJECTS.intersection(words[:position]) - {"it"}
        return "Y UW1 S T" if after == "to" and not is_passive else "Y UW1 Z D"
    return (_MOSTLY_NOUNS.get(word) or _MOSTLY_VERBS[word])[_is_verb(word, before, after)]
