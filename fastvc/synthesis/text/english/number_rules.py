"""Reading what is written with digits: dates, times, money, measures and codes."""

import re

from fastvc.synthesis.text.english import abbreviations as short
from fastvc.synthesis.text.english import numbers
from fastvc.synthesis.text.english.function_words import CLASS_OF
from fastvc.synthesis.text.english.word_rules import full_stop
from fastvc.synthesis.text.rules import Match, Rules, any_of, word_after, word_before

RULES = Rules()

_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d++)(?:\.\d++)?|(?<![\w.])\.\d++"
_END = r"(?![A-Za-z\d])"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH_NUMBERS = {name[:3]: n for n, name in enumerate(short.MONTHS, 1)}
_MONTH = any_of(name.title() for name in (*short.MONTHS, *_MONTH_NUMBERS, "sept"))
_CURRENCY = f"[{''.join(short.CURRENCIES)}]"
_UNIT = rf"(?:[ -]?({any_of(short.UNITS)})(?![A-Za-z\d']|-[a-z]|\.[A-Za-z]))"
_HALF_OF_DAY = rf"(?: ?([AaPp])(?:\. ?)?[Mm]{_END}(\.)?)"


def _date(month: int, day: int, year: str) -> str:
    spoken_year = numbers.year(int(year)) if len(year) == 4 else numbers.two_digits(int(year))
    return f"{short.MONTHS[month - 1]} {numbers.ordinal(day)} {spoken_year}"


@RULES.add(rf"(\d{{4}})[-/](0[1-9]|1[0-2])[-/]({_DAY})(?!\d)")
def _year_first(_: Match, year: str, month: str, day: str) -> str:
    return _date(int(month), int(day), year)


@RULES.add(rf"(0?[1-9]|1[0-2])[-/.]({_DAY})(?:[-/.](\d{{4}})|/(\d\d))(?!\d)")
def _month_first(_: Match, month: str, day: str, year: str, short_year: str) -> str:
    return _date(int(month), int(day), year or short_year)


@RULES.add(rf"({_DAY})[-/.](0?[1-9]|1[0-2])(?:[-/.](\d{{4}})|/(\d\d))(?!\d)")
def _day_first(_: Match, day: str, month: str, year: str, short_year: str) -> str:
    return _date(int(month), int(day), year or short_year)


@RULES.add(rf"({_DAY})(?:st|nd|rd|th)? ({_MONTH}){_END}(?:\.(?= \d))?")
def _day_and_month(match: Match, day: str, month: str) -> str:
    article = "" if word_before(match).lower() == "the" else "the"
    name = short.MONTHS[_MONTH_NUMBERS[month[:3].lower()] - 1]
    return f"{article} {numbers.ordinal(int(day))} of {name}"


@RULES.add(rf"({_MONTH})\.? ({_DAY})(?:st|nd|rd|th)?{_END}(?![.,:]\d)(?:,? (\d{{4}})(?!\d))?")
def _month_and_day(_: Match, month: str, day: str, year: str) -> str:
    name = short.MONTHS[_MONTH_NUMBERS[month[:3].lower()] - 1]
    return f"{name} {numbers.ordinal(int(day))} {year and numbers.year(int(year))}"


@RULES.add(rf"(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))?{_HALF_OF_DAY}")
def _twelve_hour_time(match: Match, hour: str, minute: str, half: str, stop: str) -> str:
    minutes = numbers.two_digits(int(minute)) if minute.strip("0") else ""
    return f"{numbers.cardinal(int(hour))} {minutes} {half.upper()}M {stop and full_stop(match)}"


@RULES.add(r"(2[0-4]|[01]?\d):([0-5]\d)(?::([0-5]\d))?(?!\d)")
def _time(match: Match, hour: str, minute: str, second: str) -> str:
    if int(minute):
        minutes = numbers.two_digits(int(minute))
    elif word_after(match) == "o'clock":
        minutes = ""
    else:
        minutes = "o'clock" if 1 <= int(hour) <= 12 else "hundred"
    seconds = f"and {_measure(second.lstrip('0'), 'second~')}" if second.strip("0") else ""
    return f"{numbers.cardinal(int(hour))} {minutes} {seconds}"


@RULES.add(
    r"(?:\(\d{3}\) ?\d{3}-|(?:\d{1,4}-){1,3}\d{2,4}-|\d{3}-(?!\d\d00))"  # 800-1200 is a range
    r"\d{4}(?!\d)"
)
def _telephone_number(match: Match) -> str:
    return " , ".join(map(numbers.digits, re.findall(r"\d+", match[0])))


@RULES.add(r"\d{1,4}(?:\.\d{1,4}){2,5}(?!\d)")
def _version(match: Match) -> str:
    return " point ".join(map(numbers.decimal, match[0].split(".")))


def _measure(amount: str, unit: str) -> str:
    return f"{numbers.decimal(amount)} {short.inflect(unit, is_one=amount == '1')}"


def _is_modifier(match: Match) -> bool:
    """As in "a $5 bill" and "a 10 km run", where the unit is singular."""
    after = word_after(match)
    return word_before(match).lower() in ("a", "an") and after.isalpha() and after not in CLASS_OF


@RULES.add(
    rf"({_CURRENCY}) ?(?:({_NUMBER})-{_CURRENCY}?)?({_NUMBER})"
    rf"(?i:(?: (thousand|[mb]illion|trillion)|({any_of(short.SCALES)})){_END})?"
)
def _money(match: Match, sign: str, low: str, amount: str, scale: str, letter: str) -> str:
    major, minor = short.CURRENCIES[sign]
    if _is_modifier(match):
        major = short.inflect(major, is_one=True)
    start = low and f"{numbers.decimal(low)} to"
    if scale := scale.lower() or short.SCALES.get(letter.lower(), ""):
        return f"{start} {numbers.decimal(amount)} {scale} {short.inflect(major, is_one=False)}"
    whole, _, cents = amount.partition(".")
    if len(cents) != 2:
        return f"{start} {_measure(amount, major)}"
    parts = [(whole.lstrip("0"), major), (cents.lstrip("0"), minor)]
    spoken = " and ".join(_measure(count, unit) for count, unit in parts if count)
    return f"{start} {spoken or _measure('0', major)}"


@RULES.add(rf"({_NUMBER}) ?({_CURRENCY})(?! ?\d)")
def _money_with_sign_last(match: Match, amount: str, sign: str) -> str:
    return _money(match, sign, "", amount, "", "")


@RULES.add(rf"(\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{1,12}})(?i:st|nd|rd|th){_END}")
def _ordinal(_: Match, number: str) -> str:
    return numbers.ordinal(int(number.replace(",", "")))


@RULES.add(rf"(\d{{1,3}}0|\d(?='))'?s{_END}")
def _decade(_: Match, number: str) -> str:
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


@RULES.add(r"""(\d)' ?(1[01]|\d)(?:"|'')""")
def _height(_: Match, feet: str, inches: str) -> str:
    return f"{_measure(feet, 'foot|feet')} {_measure(inches, 'inch|inches')}"


@RULES.add(rf"({_NUMBER}){_UNIT}(\.(?= [a-z]))?")
def _number_with_unit(match: Match, amount: str, unit: str, _stop: str) -> str:
    is_one = amount == "1" or "-" in match[0] or _is_modifier(match)
    return f"{numbers.decimal(amount)} {short.inflect(short.UNITS[unit], is_one=is_one)}"


@RULES.add(rf"({_NUMBER})(?:([kKMB]|bn){_END})?")
def _number(match: Match, written: str, scale: str) -> str:
    if scale in ("k", "M", "bn"):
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


@RULES.add(rf"(?<![\w)-])([-#~])(?={_CURRENCY}?\.?\d)")
def _sign_before_number(_: Match, sign: str) -> str:
    return {"-": "minus", "#": "number", "~": "about"}[sign]
