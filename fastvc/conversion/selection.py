"""Which of the analysed recordings training uses, and why it leaves the others out."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from fastvc.conversion.frames import Frames
from fastvc.dsp.envelope import POINTS_HZ
from fastvc.dsp.segments import SEGMENT_S
from fastvc.io.recordings import Recording

_BAND_TOLERANCE_POINTS = 4


class Speaker(NamedTuple):
    role: str  # "source" or "target"
    utterances: list[Frames]
    labels: list[str]  # of each one's recording; a long recording gives several utterances
    starts_s: list[float]  # where in its recording each one starts

    @classmethod
    def of(
        cls, role: str, recordings: Sequence[Recording], analysed: Sequence[list[Frames]]
    ) -> Self:
        labels = [r.label for r, parts in zip(recordings, analysed, strict=True) for _ in parts]
        starts_s = [float(n * SEGMENT_S) for parts in analysed for n in range(len(parts))]
        return cls(role, [utterance for parts in analysed for utterance in parts], labels, starts_s)

    def only(self, is_kept: Sequence[bool]) -> Self:
        return self._replace(
            utterances=list(compress(self.utterances, is_kept)),
            labels=list(compress(self.labels, is_kept)),
            starts_s=list(compress(self.starts_s, is_kept)),
        )


def voiceless(speaker: Speaker) -> list[str]:
    """A line for each recording that teaches nothing."""
    voiced = set(compress(speaker.labels, (u.f0_hz.any() for u in speaker.utterances)))
    labels = dict.fromkeys(speaker.labels)
    return [f"{label}: it has no voiced speech" for label in labels if label not in voiced]


def shared_points(speakers: Sequence[Speaker]) -> int:
    """How many of the envelope's points most recordings of each speaker cover."""
    counts = ([u.n_points for u in s.utterances if u.f0_hz.any()] for s in speakers)
    return min(int(np.quantile(own, 0.5, method="higher")) for own in counts if own)


def is_narrow(utterance: Frames, n_points: int) -> bool:
    return utterance.n_points < n_points - _BAND_TOLERANCE_POINTS


def wide_enough(
    speakers: Sequence[Speaker], n_points: int, parallel: bool
) -> tuple[list[list[Frames]], list[list[str]]]:
    """Each speaker's frames to learn timbre from, and a line for each recording left out.

    A stray narrow-band recording would teach the model that the voice has no treble.
    """
    band_khz = POINTS_HZ[n_points - 1] / 1000
    kept: list[list[Frames]] = [[] for _ in speakers]
    lines: list[list[str]] = [[] for _ in speakers]
    for own, own_lines, speaker in zip(kept, lines, speakers, strict=True):
        causes: dict[str, list[str | None]] = defaultdict(list)
        for n, (utterance, label) in enumerate(
            zip(speaker.utterances, speaker.labels, strict=True)
        ):
            narrow = [s for s in speakers if parallel and is_narrow(s.utterances[n], n_points)]
            cause = None
            if is_narrow(utterance, n_points):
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
                own_lines.append(f"{part}{label}: {cause}, so it teaches pitch but not timbre")
    return kept, lines
