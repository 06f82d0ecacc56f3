"""Function words: their classes, their weak forms, and the breaks that they invite."""

_MEMBERS = {
    "det": "a an the this that these those no some each every any all another both either neither",
    "in": """of for in on with by at from as if into onto about against before after because under
        over while without within through between among until till upon per than toward towards
        during since across behind beside though although unless whether""",
    "to": "to",
    "md": "will would shall should can could may might must ought",
    "cc": "and but or nor yet plus",
    "wp": "who whom whose what which where when how why who's what's where's",
    "pps": "my your his her its our their",
    "aux": "am is are was were be been has have had do does did",
    "pronoun": """i you he she it we they me him us them there i'm i've i'll i'd you're you've
        you'll you'd he's he'll he'd she's she'll she'd it's it'll we're we've we'll we'd they're
        they've they'll they'd that's there's""",
}
WORD_CLASSES = ("content", *_MEMBERS)
CLASS_OF = {word: name for name, words in _MEMBERS.items() for word in words.split()}

# Before a consonant, before a vowel, and at the end of a phrase. Other function words keep their
# full vowels, which tell them apart; a voice learns from their class how far to reduce them.
_FORMS = {
    "a": ("AH0", "AH0", "EY1"),
    "an": ("AH0 N", "AH0 N", "AE1 N"),
    "the": ("DH AH0", "DH IY0", "DH AH1"),
    "to": ("T AH0", "T UW0", "T UW1"),
    "into": ("IH1 N T AH0", "IH1 N T UW0", "IH1 N T UW0"),
    "of": ("AH0 V", "AH0 V", "AH1 V"),
    "and": ("AE0 N D", "AE0 N D", "AE1 N D"),
    "than": ("DH AH0 N", "DH AH0 N", "DH AE1 N"),
    "was": ("W AH0 Z", "W AH0 Z", "W AH1 Z"),
    "in": ("IH0 N", "IH0 N", "IH1 N"),
}
_CLAUSE_OPENERS = "because although though unless while until if that so then"
_OPENING_SCORES = {"cc": 4, "wp": 3.5, "in": 2, "to": 1.5, "pronoun": 2, "det": 1.5, "pps": 1}
_OPENING_SCORES |= {"md": 1, "aux": 1}
_WORD_SCORES = dict.fromkeys(_CLAUSE_OPENERS.split(), 3.5) | {"but": 5, "or": 3, "of": 0}
_OBJECTS = frozenset({"me", "him", "us", "them"})


def weak_form(word: str, *, is_last: bool, before_vowel: bool) -> str | None:
    return _FORMS[word][2 if is_last else before_vowel] if word in _FORMS else None


def break_score(before: str, after: str) -> float:
    """How well a pause fits between two words: best from a content word to a clause's start."""
    if after in _OBJECTS or (before in CLASS_OF and before not in _OBJECTS and before != "it"):
        return -3
    return _WORD_SCORES.get(after, _OPENING_SCORES.get(CLASS_OF.get(after, ""), 0))
