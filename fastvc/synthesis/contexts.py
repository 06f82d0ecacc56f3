"""Each phone's linguistic context as a row of small numbers, and the questions asked of it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from fastvc.arrays import Int64, UInt8
from fastvc.errors import InputError
from fastvc.stats.trees import N_VALUES
from fastvc.synthesis.text.interface import Language, Word

PAUSE = "pau"  # its number is 0
_BREAKS = "", ",", ".", "?", "!"
_STOP_OR_EXCLAMATION = 1 << _BREAKS.index(".") | 1 << _BREAKS.index("!")
_PHONES = "phone_2_before", "phone_before", "phone", "phone_after", "phone_2_after", "vowel"
_WORD_CLASSES = "class_before", "class", "class_after"
_KINDS = "part", "stress_before", "stress", "stress_after", "word_break", "phrase_break"
_COUNTS = (
    *("in_syllable", "to_syllable_end", "syllable_phones", "in_word", "to_word_end"),
    *("accent_before", "accent", "accent_after", "syllable_in_word", "syllables_to_word_end"),
    *("word_syllables", "next_word_syllables", "syllable_in_phrase", "syllables_to_phrase_end"),
    *("accents_before", "accents_after", "word_in_phrase", "words_to_phrase_end"),
    *("phrase_syllables", "phrase_in_sentence"),
)
FEATURES = _PHONES + _WORD_CLASSES + _KINDS + _COUNTS
PHONE = FEATURES.index("phone")
_THRESHOLDS = 0, 1, 2, 3, 4, 5, 7, 9, 12, 16


class Contexts:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.phones = (PAUSE, *language.phones)
        if max(len(self.phones), len(language.word_classes) + 1) > N_VALUES:
            raise InputError(f"a language may have at most {N_VALUES - 1} phones or word classes")
        self.numbers = {phone: n for n, phone in enumerate(self.phones)}
        self._classes = {name: n for n, name in enumerate(language.word_classes, 1)}

    @cached_property
    def questions(self) -> Int64:
        """Rows of a feature and a bit mask of the values that answer yes."""
        groups = [*self.language.phone_classes.values(), *([phone] for phone in self.phones)]
        of_phones = [sum(1 << self.numbers[phone] for phone in group) for group in groups]
        of_kinds = [*(1 << n for n in range(len(_BREAKS))), _STOP_OR_EXCLAMATION]
        masks = (
            dict.fromkeys(_PHONES, of_phones)
            | {name: [1 << n for n in range(len(self._classes) + 1)] for name in _WORD_CLASSES}
            | dict.fromkeys(_KINDS, of_kinds)
            | {name: [(2 << n) - 1 for n in _THRESHOLDS] for name in _COUNTS}
        )
        return np.array([(n, mask) for n, name in enumerate(FEATURES) for mask in masks[name]])

    def _phrase_rows(self, words: Sequence[Word], place: int) -> Iterator[tuple[int, ...]]:
        """In the order of FEATURES, with 0 for the neighbouring phones."""
        classes = [0, *(self._classes[word.word_class] for word in words), 0]
        sizes = [*(len(word.syllables) for word in words), 0]
        stresses = [3, *(syllable.stress for word in words for syllable in word.syllables), 3]
        accents = [
            syllable.stress == 1 and kind == 1
            for word, kind in zip(words, classes[1:], strict=False)
            for syllable in word.syllables
        ]
        accents, total, s = [False, *accents, False], len(accents), 0
        ending = _BREAKS.index(words[-1].punctuation)
        for w, word in enumerate(words):
            in_word, length = 0, sum(len(syllable.phones) for syllable in word.syllables)
            breaks = _BREAKS.index(word.punctuation), ending
            for k, (phones, _) in enumerate(word.syllables):
                peak = next((n for n, p in enumerate(phones) if p in self.language.vowels), 0)
                counts = (
                    *accents[s : s + 3],
                    *(k, sizes[w] - 1 - k, sizes[w], sizes[w + 1], s, total - 1 - s),
                    *(sum(accents[: s + 1]), sum(accents[s + 2 :]), w, len(words) - 1 - w),
                    *(total, place),
                )
                for n, phone in enumerate(phones):
                    yield (
                        *(0, 0, self.numbers[phone], 0, 0, self.numbers[phones[peak]]),
                        *classes[w : w + 3],
                        *(1 + (n >= peak) + (n > peak), *stresses[s : s + 3], *breaks),
                        *(n, len(phones) - 1 - n, len(phones), in_word, length - 1 - in_word),
                        *counts,
                    )
                    in_word += 1
                s += 1

    def rows(self, words: Sequence[Word], pauses: Sequence[bool]) -> UInt8:
        """A row for each phone, with a pause at both ends, and after the words that have one."""
        cuts = [
            0,
            *(n + 1 for n, pause in enumerate(pauses[: len(words) - 1]) if pause),
            len(words),
        ]
        rows, place = [(0,) * len(FEATURES)], 0
        for start, stop in pairwise(cuts):
            rows += self._phrase_rows(words[start:stop], place)
            kind = _BREAKS.index(words[stop - 1].punctuation)
            rows.append(tuple(kind * (name == "phrase_break") for name in FEATURES))
            place = 0 if kind > 1 else place + 1
        table = np.minimum(np.array(rows), N_VALUES - 1).astype(np.uint8)
        for step in 1, 2:
            table[step:, PHONE - step] = table[:-step, PHONE]
            table[:-step, PHONE + step] = table[step:, PHONE]
        return table
