"""The frames that timbre is learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastvc.arrays import Float32, Floats, Int64, Mask
from fastvc.audio import FRAME_RATE
from fastvc.dsp.envelope import SPACINGS_HZ, log_power_basis
from fastvc.kernels.conversion.timbre import N_CEPSTRA, SPEECH_REACH_FRAMES, STRIDE
from fastvc.stats.mlpg import stack_context

SPEECH_RANGE_DB = 30.0  # below the mean power
_LOUD_RANGE_DB = 20.0
_BASIS, _WIDTHS = log_power_basis(N_CEPSTRA).astype(np.float32), SPACINGS_HZ.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Spectra:
    """One utterance's mel-cepstra, c0 included."""

    cepstra: Float32
    voiced: Mask
    n_points: int  # how many of the envelope's points its bandwidth covers

    @cached_property
    def relative_db(self) -> Float32:
        """Each frame's power against the mean near voiced frames."""
        powers = np.exp(self.cepstra @ _BASIS) @ _WIDTHS
        return 10 * np.log10(powers / powers[self.near_voice if self.voiced.any() else ...].mean())

    @cached_property
    def near_voice(self) -> Mask:
        counts = np.cumsum(np.pad(self.voiced, (SPEECH_REACH_FRAMES + 1, SPEECH_REACH_FRAMES)))
        return counts[2 * SPEECH_REACH_FRAMES + 1 :] > counts[: self.voiced.size]

    @cached_property
    def speech(self) -> Int64:
        """The frames to train on."""
        return np.flatnonzero(self.near_voice & (self.relative_db > -SPEECH_RANGE_DB))[::STRIDE]


class Speech:
    """A speaker's utterances end to end, and the speech frames among them."""

    def __init__(self, utterances: Sequence[Spectra], share: float = 1.0) -> None:
        # A `share` is an even spread of whole utterances, so parallel readings stay paired.
        count = max(1, round(len(utterances) * share))
        kept = [
            utterances[n] for n in np.linspace(0, len(utterances) - 1, count).round().astype(int)
        ]
        self.starts = np.cumsum([0, *(u.voiced.size for u in kept)])
        self.cepstra = np.concatenate([u.cepstra for u in kept])
        self.voiced = np.concatenate([u.voiced for u in kept])
        self.relative_db = np.concatenate([u.relative_db for u in kept])
        self.frames = np.concatenate(
            [u.speech + start for u, start in zip(kept, self.starts, strict=False)]
        )
        self.loud_frames = self.frames[self.relative_db[self.frames] > -_LOUD_RANGE_DB]


def speech_seconds(utterances: Sequence[Spectra]) -> float:
    return sum(u.speech.size for u in utterances) * STRIDE / FRAME_RATE


def with_deltas(shapes: Floats, frames: Int64) -> Floats:
    """The chosen rows of `shapes`, each followed by its delta."""
    before, here, after = np.hsplit(stack_context(shapes, (-1, 0, 1), frames), 3)
    return np.hstack([here, 0.5 * (after - before)])
