"""Rewriting text as words, by a list of patterns that are tried in order at each place."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

Match = re.Match[str]
Reading = Callable[..., str]

_REACH = 40  # characters of context; a bound keeps the time linear
_FIRST_WORD = re.compile(r"""[\s"'(\[]*+([A-Za-z0-9']*)""")


class Rules:
    """A rule's function takes the match and its pattern's groups, and returns what to say.

    A pattern that fails must look only a bounded way past what the next rules take.
    """

    def __init__(self) -> None:
        self._rules: list[tuple[str, Reading]] = []

    def add(self, pattern: str) -> Callable[[Reading], Reading]:
        def register(reading: Reading) -> Reading:
            self._rules.append((pattern, reading))
            return reading

        return register

    @cached_property
    def _compiled(self) -> tuple[re.Pattern[str], dict[int | None, tuple[Reading, slice]]]:
        parts = (f"(?P<rule{n}>{pattern})" for n, (pattern, _) in enumerate(self._rules))
        whole = re.compile("|".join(parts))
        starts = [*whole.groupindex.values(), whole.groups + 1]
        return whole, {
            starts[n]: (reading, slice(starts[n], starts[n + 1] - 1))
            for n, (_, reading) in enumerate(self._rules)
        }

    def read(self, text: str, position: int) -> tuple[str, int]:
        """What the first rule that fits says, and where it ends. One character if none fits."""
        pattern, readings = self._compiled
        if not (match := pattern.match(text, position)):
            return "", position + 1
        reading, groups = readings[match.lastindex]
        return reading(match, *match.groups("")[groups]), match.end()


def any_of(choices: Iterable[str]) -> str:
    """A pattern for the longest of the choices that fits."""
    return "|".join(map(re.escape, sorted(choices, key=len, reverse=True)))


def word_after(match: Match) -> str:
    """The next word, unless punctuation other than an opening quote or bracket comes first."""
    return _FIRST_WORD.findall(match.string[match.end() : match.end() + _REACH])[0]


def text_before(match: Match) -> str:
    return match.string[max(match.start() - _REACH, 0) : match.start()]


def word_before(match: Match) -> str:
    return _FIRST_WORD.findall(text_before(match)[::-1])[0][::-1]
