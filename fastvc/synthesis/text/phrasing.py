"""Grouping words into phrases and sentences that can be said in one go."""

from collections.abc import Callable, Iterable, Iterator

from fastvc.synthesis.text.interface import Word

MAX_PHRASE_WORDS = 15
MAX_SENTENCE_WORDS = 40
_MIN_SPLIT_WORDS = 4  # on either side of a break that the text does not have
_BEST_SPLIT_WORDS = 10
_MARKS = (",", ".", "?", "!")


def split_phrases(
    tokens: Iterable[str], break_score: Callable[[str, str], float]
) -> Iterator[tuple[list[str], str]]:
    """Turn words and punctuation marks into phrases, each with the mark that ends it.

    A long run is split between the two words with the best `break_score`; a point of score
    outweighs four words of distance from the best length.
    """
    words: list[str] = []
    mark = ""

    def shorten() -> list[str]:
        size = max(
            range(_MIN_SPLIT_WORDS, len(words) - _MIN_SPLIT_WORDS + 1),
            key=lambda n: break_score(words[n - 1], words[n]) - abs(n - _BEST_SPLIT_WORDS) / 4,
        )
        head, words[:] = words[:size], words[size:]
        return head

    def finish(mark: str) -> Iterator[tuple[list[str], str]]:
        if len(words) > MAX_PHRASE_WORDS:
            yield shorten(), ","
        yield words, mark

    for token in tokens:
        if token in _MARKS:
            if words and mark in ("", ","):  # of several marks, the first that ends a sentence
                mark = token
            continue
        if mark:
            yield from finish(mark)
            words, mark = [], ""
        words.append(token)
        if len(words) == MAX_PHRASE_WORDS + _MIN_SPLIT_WORDS:
            yield shorten(), ","
    if words:
        yield from finish(mark.strip(",") or ".")


def join_phrases(phrases: Iterable[list[Word]]) -> Iterator[list[Word]]:
    """Join phrases into sentences, and cut those that are too long after a phrase."""
    sentence: list[Word] = []
    for phrase in phrases:
        if len(sentence) + len(phrase) > MAX_SENTENCE_WORDS:
            yield sentence
            sentence = []
        sentence += phrase
        if phrase[-1].punctuation != ",":
            yield sentence
            sentence = []
