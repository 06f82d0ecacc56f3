"""Which of the analysed recordings training uses, and why it leaves the others out."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from fastvc.conversion.frames import Frames
from fastvc.dsp.envelope import POINTS_HZ
from fastvc.io.recordings import Recording

_BAND_TOLERANCE_POINTS = 4


class Speaker(NamedTuple):
    utterances: list[Frames]
    labels: list[str]  # of each one's recording; a long recording gives several utterances

    @classmethod
    def of(cls, recordings: Sequence[Recording], analysed: Sequence[list[Frames]]) -> Self:
        labels = [r.label for r, parts in zip(recordings, analysed, strict=True) for _ in parts]
        return cls([utterance for parts in analysed for utterance in parts], labels)


def voiceless(speaker: Speaker) -> list[str]:
    """A line for each recording that teaches nothing."""
    voiced = set(compress(speaker.labels, (u.f0_hz.any() for u in speaker.utterances)))
    labels = dict.fromkeys(speaker.labels)
    return [f"{label}: it has no voiced speech" for label in labels if label not in voiced]


def shared_points(speakers: Sequence[Speaker]) -> int:
    """How many of the envelope's points most recordings of each speaker cover."""
    counts = ([u.n_points for u in s.utterances if u.f0_hz.any()] for s in speakers)
    return min(int(np.quantile(own, 0.5, method="higher")) for own in counts if own)


def wide_enough(
    speakers: Sequence[Speaker], n_points: int, parallel: bool
) -> tuple[list[list[Frames]], list[str]]:
    """Each speaker's frames to learn timbre from, and a line for each recording left out.

    A stray narrow-band recording would teach the model that the voice has no treble.
    """
    least, band_khz = n_points - _BAND_TOLERANCE_POINTS, POINTS_HZ[n_points - 1] / 1000
    kept: list[list[Frames]] = [[] for _ in speakers]
    lines = []
    for own, speaker in zip(kept, speakers, strict=True):
        causes: dict[str, list[str | None]] = defaultdict(list)
        for n, (utterance, label) in enumerate(zip(*speaker, strict=True)):
            narrow = [s for s in speakers if parallel and s.utterances[n].n_points < least]
            cause = None
            if utterance.n_points < least:
                cause = f"its band is narrower than the others' {band_khz:.1f} kHz"
            elif narrow:
                cause = f"the band of its partner, {narrow[0].labels[n]}, is too narrow"
            else:
                own.append(utterance)
            if utterance.f0_hz.any():
                causes[label].append(cause)
        for label, found in causes.items():
            if cause := next(filter(None, found), None):
                part = "" if all(found) else "a part of "
                lines.append(f"{part}{label}: {cause}, so it teaches pitch but not timbre")
    return kept, lines
