"""Alignments as times, for people and for other tools."""

from typing import NamedTuple, Self

import numpy as np

from fastvc.audio import HOP_S
from fastvc.io.alignments import Interval, write_hts_labels, write_textgrid
from fastvc.io.atomic import PathLike
from fastvc.synthesis.contexts import PAUSE, PHONE, Contexts
from fastvc.synthesis.takes import Take


class Alignment(NamedTuple):
    label: str  # the recording's path
    stem: str
    speaker: str
    words: list[Interval]
    phones: list[Interval]  # with pauses, as "pau"

    @classmethod
    def of(cls, take: Take, contexts: Contexts) -> Self:
        # A boundary lies between two frames' centres.
        ends = np.cumsum(take.durations.sum(axis=1))
        times = (np.r_[0, ends[:-1] - 0.5, ends[-1] - 1] * HOP_S).round(4).tolist()
        names = [contexts.phones[number] for number in take.contexts[:, PHONE]]
        phones = list(map(Interval, times, times[1:], names))
        spoken, words = (phone for phone in phones if phone.label != PAUSE), []
        for word in take.words:
            own = [next(spoken) for syllable in word.syllables for _ in syllable.phones]
            words.append(Interval(own[0].start_s, own[-1].end_s, word.text))
        return cls(take.label, take.stem, take.speaker, words, phones)

    def write_textgrid(self, path: PathLike) -> None:
        write_textgrid(path, {"words": self.words, "phones": self.phones}, self.phones[-1].end_s)

    def write_hts_labels(self, path: PathLike) -> None:
        write_hts_labels(path, self.phones)
