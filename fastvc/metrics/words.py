"""Word error rate, forgiving case, punctuation and listed spelling variants."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from fastvc.errors import InputError

Variants = Collection[Collection[str]]

_APOSTROPHE = re.compile("['`\u00b4\u2018\u2019\u02bc\uff07]")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}\b)")


def _spoken(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf":  # soft hyphens and joiners, which stand within words
        return ""
    return character if category[0] in "LMN" else " "


def split_words(text: str) -> list[str]:
    """The words in lower case. Apostrophes vanish; other punctuation separates words.

    >>> split_words("Don't, well-known Mr. O'Hara!")
    ['dont', 'well', 'known', 'mr', 'ohara']
    """
    text = _THOUSANDS_COMMA.sub("", _APOSTROPHE.sub("", text))
    return "".join(map(_spoken, unicodedata.normalize("NFKC", text).casefold())).split()


class WordErrors(NamedTuple):
    errors: int  # substitutions, deletions and insertions
    words: int  # in the reference


class WordScorer:
    """Counts word errors. Each group of `variants` lists words or phrases that are equal."""

    def __init__(self, variants: Variants = ()) -> None:
        self._equals: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
        for group in variants:
            if isinstance(group, str):
                raise InputError(
                    f'variants must be groups, as in [["grey", "gray"]]; got {group!r}'
                )
            phrases = {tuple(split_words(spelling)) for spelling in group} - {()}
            for phrase in phrases:
                self._equals[phrase] |= phrases
        self._longest = max(map(len, self._equals), default=0)

    def _variants_at_end(self, words: tuple[str, ...]) -> list[tuple[int, tuple[str, ...]]]:
        """Each other spelling of the last words, with how many words it stands for."""
        return [
            (size, spelling)
            for size in range(1, min(self._longest, len(words)) + 1)
            for spelling in self._equals.get(words[-size:], ())
        ]

    def count(self, reference: str, hypothesis: str) -> WordErrors:
        """The edit distance between the two texts' words.

        Variants are free steps of the alignment. Rewriting the texts instead would change the
        reference's length, and could add errors.
        """
        said, heard = tuple(split_words(reference)), tuple(split_words(hypothesis))
        costs = [list(range(len(heard) + 1))]
        for i, word in enumerate(said, 1):
            above, row, variants = costs[-1], [i], self._variants_at_end(said[:i])
            for j, other in enumerate(heard, 1):
                cost = min(above[j] + 1, row[-1] + 1, above[j - 1] + (word != other))
                for size, spelling in variants:
                    start = j - len(spelling)
                    if start >= 0 and heard[start:j] == spelling:
                        cost = min(cost, costs[i - size][start])
                row.append(cost)
            costs.append(row)
        return WordErrors(costs[-1][-1], len(said))


def word_error_rate(
    references: str | Iterable[str], hypotheses: str | Iterable[str], *, variants: Variants = ()
) -> float:
    """(substitutions + deletions + insertions) / reference words, over one sentence or many.

    >>> word_error_rate("The grey cat sat.", "the gray hat sat", variants=[["grey", "gray"]])
    0.25
    """
    said, heard = ([t] if isinstance(t, str) else list(t) for t in (references, hypotheses))
    if len(said) != len(heard):
        raise InputError(f"there are {len(said)} references but {len(heard)} hypotheses")
    counts = list(map(WordScorer(variants).count, said, heard))
    if not (words := sum(count.words for count in counts)):
        raise InputError("the references hold no words")
    return sum(count.errors for count in counts) / words
