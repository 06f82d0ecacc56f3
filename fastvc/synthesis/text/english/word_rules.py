"""Reading what is written with letters and signs.

Readings are words in lower case, letters to be spelled in upper case, and the marks , . ? !
"""

import re
import unicodedata

from fastvc.synthesis.text.english import abbreviations as short
from fastvc.synthesis.text.english import numbers
from fastvc.synthesis.text.english.dictionary import look_up
from fastvc.synthesis.text.english.function_words import CLASS_OF
from fastvc.synthesis.text.rules import Match, Rules, any_of, word_after, word_before

RULES = Rules()
GREEK = "\u0391-\u03a1\u03a3-\u03a9\u03b1-\u03c1\u03c3-\u03c9"

_MAX_WORD_LETTERS = 30  # longer strings are said in pieces
_MAX_SPELLED_LETTERS = 6
_END = r"(?![A-Za-z]|'[A-Za-z])"
_OPENERS = frozenset({*CLASS_OF, "then", "so", "now", "however", "here", "please", "yes", "not"})
_NUMBERED = {"chapter", "part", "act", "scene", "book", "volume", "war", "type", "phase", "section"}
_RULERS = """henry edward george william charles james richard elizabeth louis philip john paul
    peter alexander nicholas napoleon frederick catherine mary pius leo benedict gregory ramses"""
_RULER_NAMES = frozenset(_RULERS.split())
_SAYABLE = re.compile(r"(?:S?[^AEIOUY]?[HLRW]?[AEIOUY]{1,2}[LMNRS]?)+[^AEIOUY]?[HKST]?")


def full_stop(match: Match) -> str:
    """An abbreviation's full stop also ends the sentence if the next word seems to open one."""
    after = word_after(match)
    return "." if after[:1].isupper() and after.lower() in _OPENERS else ""


def _is_among_capitals(match: Match) -> bool:
    """Whether the text nearby has no lower case, so that capitals mean nothing."""
    neighbours = [word for word in (word_before(match), word_after(match)) if len(word) > 1]
    nearby = match.string[max(match.start() - 20, 0) : match.end() + 20]
    return nearby.isupper() or any(
        word.isupper() and word.lower() in CLASS_OF for word in neighbours
    )


def _is_acronym(letters: str, match: Match) -> bool:
    word = letters.lower()
    if _is_among_capitals(match):
        return False
    if letters in short.SPELLED:
        return True
    if len(word) == 2:
        return word not in CLASS_OF and word not in short.SHORT_WORDS
    return not look_up(word) and (len(word) == 3 or not _SAYABLE.fullmatch(letters))


@RULES.add(
    r"(?i:https?://|www\.)[!-~]{0,200}[A-Za-z\d]"
    r"|[A-Za-z][\w.+-]{0,60}+@[A-Za-z\d.-]{1,60}[A-Za-z]"
    rf"|(?:[A-Za-z][A-Za-z\d-]{{1,40}}+\.){{1,4}}(?:com|org|net|edu|gov|io|uk){_END}"
    r"(?:/[!-~]{0,200}[A-Za-z\d])?"
)
def _address(match: Match) -> str:
    parts = re.findall(r"[a-z]{1,20}|.", re.sub("^https?://", "", match[0].lower()))
    signs = short.ADDRESS_SIGNS | {name: name.upper() for name in ("a", "www", "edu", "io", "uk")}
    return " ".join(signs.get(p) or (p if "a" <= p[0] <= "z" else numbers.digits(p)) for p in parts)


@RULES.add(rf"(?i:({any_of(short.TITLES)})){_END}\.?")
def _title(match: Match, title: str) -> str:
    is_acronym = title in ("MS", "MT", "LT") and not _is_among_capitals(match)
    return title + " ." * match[0].endswith(".") if is_acronym else short.TITLES[title.lower()]


@RULES.add(rf"({any_of(short.TITLES_BEFORE_NAMES)})\.(?= [A-Z])")
def _title_before_name(_: Match, title: str) -> str:
    return short.TITLES_BEFORE_NAMES[title]


@RULES.add(rf"(?i:(st|dr)){_END}(\.)?")
def _title_or_place(match: Match, written: str, stop: str) -> str:
    title, place = short.TITLES_OR_PLACES[written.lower()]
    before, after = word_before(match), word_after(match)
    ends_name = before.lower() not in _OPENERS and not before[:1].islower() and before != ""
    may_end = ends_name or CLASS_OF.get(before.lower()) in ("det", "pps")
    has_name = after[:1].isupper() and not (may_end and after.lower() in _OPENERS)
    if has_name or (after.islower() and written.islower() and after not in _OPENERS):
        return title
    return f"{place if ends_name or place == 'street' else title} {stop and full_stop(match)}"


@RULES.add(rf"(?i:({any_of(short.BEFORE_NUMBERS)}))\. ?(?=\d)")
def _before_number(match: Match, written: str) -> str:
    is_answer = written == "no" and word_before(match).lower() in ("said", "say", "says", "is")
    return "no ." if is_answer else short.BEFORE_NUMBERS[written.lower()]


@RULES.add(rf"(?i:({any_of(short.SHORT_FORMS)}){_END}(\.)?|({any_of(short.DOTTED_FORMS)})\.)")
def _short_form(match: Match, written: str, stop: str, dotted: str) -> str:
    if dotted:
        is_lead_in = dotted.lower() in ("e.g", "i.e", "cf")
        return f"{short.DOTTED_FORMS[dotted.lower()]} {'' if is_lead_in else full_stop(match)}"
    words = short.SHORT_FORMS[written.lower()]
    if stop and words in ("etcetera", "okay") and word_after(match)[:1].isupper():
        return f"{words} ."
    return f"{words} {stop and full_stop(match)}"


@RULES.add(rf"(?<![\w/])(?i:({any_of(short.SLASHED_FORMS)}))(?:(?<=/)|{_END}(?!/))")
def _slashed_form(_: Match, written: str) -> str:
    return short.SLASHED_FORMS[written.lower()]


@RULES.add(rf"((?:[A-Za-z]\.){{1,5}}[A-Za-z]){_END}(\.)?('s{_END})?")
def _dotted_acronym(match: Match, letters: str, stop: str, possessive: str) -> str:
    return f"{letters.replace('.', '').upper()}{possessive} {stop and full_stop(match)}"


@RULES.add(rf"(?=[IVXL])((?:XL|L?X{{0,3}})(?:IX|IV|V?I{{0,3}}))(?<=[IVXL])('s)?{_END}")
def _roman_numeral(match: Match, numeral: str, possessive: str) -> str:
    return _numeral_or_letters(match, numeral) + possessive


def _numeral_or_letters(match: Match, numeral: str) -> str:
    before, after = word_before(match), word_after(match)
    is_pronoun = numeral == "I" and after not in ("", "of") and before != "War"
    if before[:1].isupper() and not is_pronoun:
        if before.lower() in _NUMBERED:
            return numbers.cardinal(numbers.roman_value(numeral))
        if before.lower() in _RULER_NAMES and (len(numeral) > 1 or before.lower() != "john"):
            return f"the {numbers.ordinal(numbers.roman_value(numeral))}"
    if len(numeral) > 1 and numeral not in ("IV", "XL", "XX", "XXX", "LI", "LIV"):
        return numbers.cardinal(numbers.roman_value(numeral))
    return "i" if numeral == "I" else numeral


@RULES.add(r"([A-Z])\.(?= ?[A-Z])")
def _initial(match: Match, letter: str) -> str:
    is_before_initial = match.string[match.end() : match.end() + 3].endswith(".")
    return f"{letter} {'' if is_before_initial else full_stop(match)}"


@RULES.add(rf"(?:A|(?<=\d)a){_END}")
def _article_or_letter(match: Match) -> str:
    text, start = match.string, match.start()
    is_joined = re.search(r"(?:[\d&/]|\w-)[Aa]|A[\d&/+-]", text[max(start - 2, 0) : start + 2])
    follows_word = re.fullmatch("[a-z] ", text[max(start - 2, 0) : start])
    return "A" if is_joined or (follows_word and not word_after(match)[:1].isupper()) else "a"


@RULES.add(rf"(?i:(re|co|pre|de|un|mis|bi|to|e))-([A-Za-z]{{2,20}}){_END}")
def _prefixed_word(_: Match, prefix: str, stem: str) -> str:
    joined = (prefix + stem).lower()
    is_word = joined in ("today", "tomorrow", "tonight") or (prefix != "to" and look_up(joined))
    return (
        joined if is_word and joined not in short.CHANGED_BY_HYPHEN else f"{prefix} {stem}".lower()
    )


@RULES.add(r"([A-Za-z][a-z]{1,20}+)-\r?\n[ \t]{0,20}([a-z]{2,20}+)(?!')")
def _word_across_lines(_: Match, start: str, end: str) -> str:
    joined = (start + end).lower()
    return joined if look_up(joined) else f"{start.lower()} {end}"


@RULES.add(rf"([A-Z]{{2,{_MAX_SPELLED_LETTERS}}})('?s|'S)?{_END}")
def _capitals(match: Match, letters: str, ending: str) -> str:
    return letters + (ending and "'s") if _is_acronym(letters, match) else match[0].lower()


def _is_clipped(word: str) -> bool:
    """Whether an apostrophe after it stands for a g, as in "goin'", and closes no quotation."""
    return bool(look_up(f"{word}'") or (look_up(f"{word}g") and not look_up(word)))


@RULES.add(rf"[A-Za-z](?:'?[A-Za-z]){{0,{_MAX_WORD_LETTERS - 1}}}(?:(?<=[a-z]{{2}}in)'(?!\w))?")
def _word(match: Match) -> str:
    written = match[0]
    bare = written.lower().rstrip("'")
    word = f"{bare}'" if written.endswith("'") and _is_clipped(bare) else bare
    has_one_case = written[1:].islower() or written.isupper() or len(written) == 1
    if has_one_case or "'" in written or word.startswith("mc") or look_up(word):
        return word
    parts = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", written)  # of camelCase
    return " ".join(p if p.isupper() and len(p) <= 4 else p.lower() for p in parts)


@RULES.add(f"[{GREEK}]")
def _greek_letter(match: Match) -> str:
    return unicodedata.name(match[0]).split()[-1].lower().replace("lamda", "lambda")


@RULES.add(r"\.(?: ?\.){1,40}")
def _ellipsis(match: Match) -> str:
    after = word_after(match)
    return "," if after[:1].islower() or after == "I" else "."


@RULES.add(r"(?<=[a-z\d])\.(?=[a-z])")
def _dot(_: Match) -> str:
    return "dot"


@RULES.add(r"[?!]|\.(?![,;])")
def _end_of_sentence(match: Match) -> str:
    return match[0]


@RULES.add(r"[,;:()\[\]{}|]|--|(?<!\S)-|-(?![\w\n])")
def _break(_: Match) -> str:
    return ","


@RULES.add(r"(?<=\w )[<>](?= \w)")
def _comparison(match: Match) -> str:
    return short.SIGNS_BETWEEN_NUMBERS[match[0]]


@RULES.add(rf"[{re.escape(''.join(short.SIGNS))}]|(?:(?<=\b[A-G])|(?<=\bc))#")
def _sign(match: Match) -> str:
    return short.SIGNS.get(match[0], "sharp")
