"""Reading dates and times."""

from fastvc.synthesis.text.english import abbreviations as short
from fastvc.synthesis.text.english import numbers
from fastvc.synthesis.text.english.function_words import CLASS_OF
from fastvc.synthesis.text.english.number_rules import END, ORDINAL_ENDING, measure
from fastvc.synthesis.text.english.word_rules import full_stop
from fastvc.synthesis.text.rules import Match, Rules, any_of, word_after, word_before

RULES = Rules()

_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH_NAMES = {name[:3]: name for name in short.MONTHS}
_MONTH_FORMS = {*short.MONTHS, *_MONTH_NAMES, "sept"}
LOWER_CASE_MONTHS = _MONTH_FORMS - {"march", "mar", "may"}  # those three are also verbs
_MONTH = any_of({*map(str.title, _MONTH_FORMS), *map(str.upper, _MONTH_FORMS), *LOWER_CASE_MONTHS})
_WEEKDAY_NAMES = {name[:3].title(): name for name in short.WEEKDAYS}
_WEEKDAY = any_of([*_WEEKDAY_NAMES, "Tues", "Thur", "Thurs", *map(str.title, short.WEEKDAYS)])
_HALF_OF_DAY = rf"(?: ?([AaPp])(?:\. ?)?[Mm]{END}(\.)?)"
_BEFORE_DATES = frozenset(
    {"on", "due", "until", "since", *short.WEEKDAYS, "mon", "tue", "thu", "fri"}
)


def _month(written: str) -> str:
    return _MONTH_NAMES[written[:3].lower()]


def _days(first: str, last: str, article: str = "") -> str:
    return " to ".join(f"{article} {numbers.ordinal(int(day))}" for day in (first, last) if day)


def _date(month: int, day: int, year: str) -> str:
    spoken_year = numbers.year(int(year)) if len(year) == 4 else numbers.two_digits(int(year))
    return f"{short.MONTHS[month - 1]} {numbers.ordinal(day)} {spoken_year}"


@RULES.add(rf"(\d{{4}})[-/](0[1-9]|1[0-2])[-/]({_DAY})(?!\d)(?:T(?=\d\d:))?")
def _year_first(_: Match, year: str, month: str, day: str) -> str:
    return _date(int(month), int(day), year)


@RULES.add(rf"(0?[1-9]|1[0-2])[-/.]({_DAY})(?:[-/.](\d{{4}})|/(\d\d))(?!\d)")
def _month_first(_: Match, month: str, day: str, year: str, short_year: str) -> str:
    return _date(int(month), int(day), year or short_year)


@RULES.add(rf"({_DAY})[-/.](0?[1-9]|1[0-2])(?:[-/.](\d{{4}})|/(\d\d))(?!\d)")
def _day_first(_: Match, day: str, month: str, year: str, short_year: str) -> str:
    return _date(int(month), int(day), year or short_year)


@RULES.add(rf"(0?[1-9]|1[0-2])/({_DAY}){END}(?!/)")
def _date_without_year(match: Match, month: str, day: str) -> str:
    """As in "due 3/4". In "on 3/4 of them" or "on 1/2 inch paper", it is left as a fraction."""
    after = word_after(match).lower()
    is_fraction = after in ("of", "a", "an", "the") or (after.isalpha() and after not in CLASS_OF)
    if is_fraction or match[0] == "9/11" or word_before(match).lower() not in _BEFORE_DATES:
        return ""
    return f"{short.MONTHS[int(month) - 1]} {numbers.ordinal(int(day))}"


@RULES.add(
    rf"(?:({_DAY}){ORDINAL_ENDING}?-)?({_DAY}){ORDINAL_ENDING}?[ -]({_MONTH}){END}"
    r"(?:\.(?= \d)|-(?=\d))?"
)
def _day_and_month(match: Match, first: str, last: str, month: str) -> str:
    days = _days(first, last, "the")
    if word_before(match).lower() == "the":
        days = days.removeprefix("the")
    return f"{days} of {_month(month)}"


@RULES.add(
    rf"({_MONTH})\.? ({_DAY}){ORDINAL_ENDING}?(?:-({_DAY}){ORDINAL_ENDING}?)?{END}(?![.,:]\d)"
    r"(?:,? (\d{4})(?!\d))?"
)
def _month_and_day(_: Match, month: str, first: str, last: str, year: str) -> str:
    return f"{_month(month)} {_days(first, last)} {year and numbers.year(int(year))}"


@RULES.add(rf"({any_of(name.title() for name in _MONTH_NAMES)})\.? ((?:19|20)\d\d){END}")
def _month_and_year(_: Match, month: str, year: str) -> str:
    return f"{_month(month)} {numbers.year(int(year))}"


@RULES.add(
    rf"({_WEEKDAY})(?:\.? ?- ?({_WEEKDAY}){END}"
    rf"|(?:(?<!day)\.)?(?=,? (?:(?:{_MONTH})\.? \d|{_DAY}\w{{0,2}} (?:{_MONTH})|\d\d?/\d)))"
)
def _weekdays(_: Match, first: str, last: str) -> str:
    """In a range or before a date, where "Sat" and "Sun" are not words."""
    return " to ".join(_WEEKDAY_NAMES[day[:3]] for day in (first, last) if day)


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
    seconds = f"and {measure(second.lstrip('0'), 'second~')}" if second.strip("0") else ""
    return f"{numbers.cardinal(int(hour))} {minutes} {seconds}"
