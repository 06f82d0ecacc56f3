"""Numbers as American English words."""

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_UNITS = _SMALL.split()
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
_ORDINALS |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}
_MAX_DIGITS = 15
_MAX_UNGROUPED_DIGITS = 6  # longer strings without commas are codes, unless they are round
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}


def cardinal(number: int) -> str:
    """
    >>> cardinal(1203)
    'one thousand two hundred three'
    """
    if number < 20:
        return _UNITS[number]
    if number < 100:
        head, rest = _TENS[number // 10 - 2], number % 10
    else:
        scale = next(scale for scale in _SCALES if scale <= number)
        head, rest = f"{cardinal(number // scale)} {_SCALES[scale]}", number % scale
    return f"{head} {cardinal(rest)}" if rest else head


def ordinal(number: int) -> str:
    *words, last = cardinal(number).split()
    regular = last[:-1] + "ieth" if last.endswith("y") else last + "th"
    return " ".join([*words, _ORDINALS.get(last, regular)])


def digits(written: str) -> str:
    return " ".join(_UNITS[int(digit)] for digit in written if digit.isdecimal())


def two_digits(number: int) -> str:
    """As in years and minutes."""
    return f"oh {_UNITS[number]}" if number < 10 else cardinal(number)


def year(number: int) -> str:
    century, rest = divmod(number, 100)
    if century < 10 or (century % 10 == 0 and rest < 10):
        return cardinal(number)
    return f"{cardinal(century)} {two_digits(rest) if rest else 'hundred'}"


def decimal(written: str, *, is_amount: bool = True) -> str:
    """Digits with or without separators and a point. What is not an amount may be a code."""
    whole, _, fraction = written.partition(".")
    plain = whole.replace(",", "").replace(" ", "")
    is_long = len(plain) > _MAX_UNGROUPED_DIGITS and not plain.endswith("000")
    is_code = is_long and plain == written and not is_amount
    if is_code or len(plain) > _MAX_DIGITS or plain[:1] in ("", "0"):
        words = digits(plain)
    else:
        words = cardinal(int(plain))
    return f"{words} point {digits(fraction)}" if fraction else words


def fraction(numerator: int, denominator: int) -> str:
    if denominator == 2:
        return f"{cardinal(numerator)} {'half' if numerator == 1 else 'halves'}"
    part = "quarter" if denominator == 4 else ordinal(denominator).removeprefix("one ")
    return f"{cardinal(numerator)} {part}{'s' * (numerator != 1)}"


def plural(words: str) -> str:
    return words[:-1] + "ies" if words.endswith("y") else words + "es"[not words.endswith("x") :]


def roman_value(numeral: str) -> int:
    values = [_ROMAN[letter] for letter in numeral]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
