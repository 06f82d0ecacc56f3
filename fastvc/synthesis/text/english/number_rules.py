"""Reading what is written with digits: money, measures, codes and plain numbers."""

import re

from fastvc.synthesis.text.english import abbreviations as short
from fastvc.synthesis.text.english import numbers
from fastvc.synthesis.text.english.function_words import CLASS_OF
from fastvc.synthesis.text.rules import Match, Rules, any_of, text_before, word_after, word_before

RULES = Rules()

# Spaces group only round numbers; others may be several numbers in a row.
_GROUPED = r"\d{1,3}(?:,\d{3}){1,6}|[1-9]\d{0,2}(?: \d{3}){0,5} 000"
_NUMBER = rf"(?:(?:{_GROUPED})(?!\d)|\d++)(?:\.\d++)?|(?<![\w.])\.\d++"
END = r"(?![A-Za-z\d])"
ORDINAL_ENDING = "(?i:st|nd|rd|th)"
_CURRENCY = f"[{''.join(short.CURRENCIES)}]"
_UNIT = rf"(?:[ -]?({any_of(short.UNITS)})(?![A-Za-z\d']|-[a-z]|\.[A-Za-z]))"
_BEFORE_CODES = frozenset({"dial", "zip", "extension"})
_BEFORE_DURATIONS = frozenset({"wait", "every", "after", "within", "takes", "took"})


def measure(amount: str, unit: str) -> str:
    return f"{numbers.decimal(amount)} {short.inflect(unit, is_one=amount == '1')}"


@RULES.add(
    r"(?:\(\d{3}\) ?\d{3}[- ]|(?:\d{1,4}-){1,3}\d{2,4}-|\d{3}\.\d{3}\.|\d{3} \d{3} "
    r"|(?:\d{3}|\d{5})-(?!\d\d00))\d{4}(?!\d)"  # 800-1200 is a range
    r"|(?<=\+)(?=(?:\d[ ()-]{0,2}){8})\d{1,3}(?:[ -]\(?\d{1,6}\)?){2,5}(?!\d)"
)
def _telephone_number(match: Match) -> str:
    return " , ".join(map(numbers.digits, re.findall(r"\d+", match[0])))


@RULES.add(r"\d{1,4}(?:\.\d{1,4}){2,5}(?!\d)")
def _version(match: Match) -> str:
    return " point ".join(map(numbers.decimal, match[0].split(".")))


def _is_modifier(match: Match) -> bool:
    """As in "a $5 bill" and "a 10 km run", where the unit is singular."""
    after = word_after(match)
    return word_before(match).lower() in ("a", "an") and after.isalpha() and after not in CLASS_OF


_SCALE = rf"(?i:( ?(?:thousand|[mb]illion|trillion|mil|bn)|{any_of(short.SCALES)}){END})"


def _scale(written: str) -> str:
    word = written.strip().lower()
    return short.SCALES.get(word, word)


@RULES.add(
    rf"(?:({any_of(short.DOLLAR_COUNTRIES)})(?=\$))?({_CURRENCY})(-)? ?"
    rf"(?:({_NUMBER}){_SCALE}?-{_CURRENCY}?)?({_NUMBER}){_SCALE}?"
)
def _money(
    match: Match,
    country: str,
    sign: str,
    minus: str,
    low: str,
    low_scale: str,
    amount: str,
    scale: str,
) -> str:
    major, minor = short.CURRENCIES[sign]
    major = f"{country and short.DOLLAR_COUNTRIES[country]} {major}"
    if _is_modifier(match):
        major = short.inflect(major, is_one=True)
    start = "minus" if minus else ""
    if low:
        start += f" {numbers.decimal(low)} {_scale(low_scale)} to"
    if scale:
        unit = short.inflect(major, is_one=False)
        return f"{start} {numbers.decimal(amount)} {_scale(scale)} {unit}"
    whole, _, cents = amount.partition(".")
    if len(cents) != 2:
        return f"{start} {measure(amount, major)}"
    parts = [(whole.lstrip("0"), major), (cents.lstrip("0"), minor)]
    spoken = " and ".join(measure(count, unit) for count, unit in parts if count)
    return f"{start} {spoken or measure('0', major)}"


@RULES.add(rf"(\d{{1,6}},\d\d|{_NUMBER}) ?({_CURRENCY})(?! ?\d)")
def _money_with_sign_last(match: Match, amount: str, sign: str) -> str:
    """Where the sign comes last, a comma may be the decimal point."""
    return _money(match, "", sign, "", "", "", re.sub(r",(?=\d\d$)", ".", amount), "")


@RULES.add(rf"(\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{1,12}}){ORDINAL_ENDING}{END}")
def _ordinal(_: Match, number: str) -> str:
    return numbers.ordinal(int(number.replace(",", "")))


@RULES.add(rf"(\d{{1,3}}0|\d(?='))'?s{END}")
def _decade(match: Match, number: str) -> str:
    if word_before(match).lower() in _BEFORE_DURATIONS and len(number) < 4:
        return measure(number, "second~")
    return numbers.plural(numbers.year(int(number)).removeprefix("one "))


@RULES.add(
    rf"(?:(\d{{1,3}})[ -]{{1,2}})?(\d{{1,2}})/([2-9]|[1-9]\d|1000?)(?![\d/])(?:ths?)?{_UNIT}?"
)
def _fraction(_: Match, whole: str, top: str, bottom: str, unit: str) -> str:
    is_idiom = f"{top}/{bottom}" in ("24/7", "50/50", "20/20", "9/11")
    if is_idiom or int(top) >= int(bottom):
        joint = "" if is_idiom else "over"
        words = f"{whole and numbers.decimal(whole)} {numbers.decimal(top)} {joint}"
        words += f" {numbers.decimal(bottom)}"
    elif whole:
        part = re.sub("^one (?!eight|eleven)", "a ", numbers.fraction(int(top), int(bottom)))
        words = f"{numbers.decimal(whole)} and {part}"
    else:
        words = numbers.fraction(int(top), int(bottom))
    return f"{words} {unit and short.inflect(short.UNITS[unit], is_one=not whole)}"


@RULES.add(r"""(\d)'(?: (?=\d\d?["']))?(1[01]|\d)(?:"|''|(?![\w']))""")
def _height(_: Match, feet: str, inches: str) -> str:
    return f"{measure(feet, 'foot|feet')} {measure(inches, 'inch|inches')}"


@RULES.add(rf"(\d{{1,2}})h ?([0-5]?\d)m(?:in)?{END}")
def _hours_and_minutes(_: Match, hours: str, minutes: str) -> str:
    return f"{measure(str(int(hours)), 'hour~')} {measure(str(int(minutes)), 'minute~')}"


@RULES.add(rf"(\d(?:\.\d{{1,20}})?)[eE](?:(-)|\+)?(\d{{1,3}}){END}")
def _scientific(_: Match, mantissa: str, minus: str, exponent: str) -> str:
    power = f"{minus and 'minus'} {numbers.cardinal(int(exponent))}"
    return f"{numbers.decimal(mantissa)} times ten to the power of {power}"


@RULES.add(rf"({_NUMBER}) ?in\.(?= [a-z]|,)")
def _inches(match: Match, amount: str) -> str:
    unit = short.inflect("inch|inches", is_one=amount == "1" or _is_modifier(match))
    return f"{numbers.decimal(amount)} {unit}"


@RULES.add(rf"({_NUMBER}){_UNIT}(?:\.(?= [a-z]))?")
def _number_with_unit(match: Match, amount: str, unit: str) -> str:
    is_one = amount == "1" or "-" in match[0] or _is_modifier(match)
    return f"{numbers.decimal(amount)} {short.inflect(short.UNITS[unit], is_one=is_one)}"


@RULES.add(rf"({_NUMBER})(?:([kKMB]|bn){END})?")
def _number(match: Match, written: str, scale: str) -> str:
    if len(written) > 2 and written.isdigit() and word_before(match).lower() in _BEFORE_CODES:
        return f"{numbers.digits(written)} {scale}"
    if scale in ("k", "M", "bn") or (scale and "." in written):  # 4K and 2B are names
        return f"{numbers.decimal(written)} {short.SCALES[scale.lower()]}"
    if len(written) == 4 and written.isdigit() and 1000 < int(written) < 2100:
        after = word_after(match)
        is_plural = after == "people" or (after.endswith("s") and after.islower())
        is_dated = word_before(match).lower() in ("in", "since", "by", "until", "the")
        if is_dated or not is_plural or after in CLASS_OF:
            return f"{numbers.year(int(written))} {scale}"
    return f"{numbers.decimal(written, is_amount=False)} {scale}"


@RULES.add(
    rf"(?:(?<=[\d%])|(?<=\d )(?=[^:] ))({any_of(short.SIGNS_BETWEEN_NUMBERS)})(?=\d|(?<= .) \d)"
)
def _sign_between_numbers(match: Match, sign: str) -> str:
    is_sum = "=" in match.string[match.end() : match.end() + 12]
    if is_sum and sign in "-x":
        return "minus" if sign == "-" else "times"
    return short.SIGNS_BETWEEN_NUMBERS[sign]


@RULES.add(rf"(?<![\w)-])({any_of(short.SIGNS_BEFORE_NUMBERS)})(?={_CURRENCY}?\.?\d)")
def _sign_before_number(_: Match, sign: str) -> str:
    return short.SIGNS_BEFORE_NUMBERS[sign]


@RULES.add(rf"(?<=\d)x{END}(?! \d)")
def _factor(_: Match) -> str:
    return "times"


_RANGE_START = re.compile(rf"\d ?(?:[AaPp]\.?[Mm]\.? ?|{ORDINAL_ENDING}|k|{any_of(short.UNITS)})\Z")


@RULES.add(rf"-(?= ?{_CURRENCY}?\d)")
def _range_after_suffix(match: Match) -> str:
    """As in 9am-5pm or 5km-10km."""
    return "to" if _RANGE_START.search(text_before(match)) else ""


@RULES.add(rf"/({any_of({*short.UNITS, *short.RATE_BASES})}){END}")
def _rate(match: Match, base: str) -> str:
    if not re.search(r"\d ?[^\s/]{0,10}\Z", text_before(match)):
        return ""
    return f"per {short.inflect(short.UNITS.get(base, base), is_one=True)}"
