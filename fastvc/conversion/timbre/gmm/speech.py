"""The frames that the mixture is learned from."""

from collections.abc import Sequence

import numpy as np

from fastvc.arrays import Floats, Int64
from fastvc.audio import FRAME_RATE
from fastvc.conversion.frames import Frames
from fastvc.kernels.conversion.timbre import STRIDE
from fastvc.stats.mlpg import stack_context

_LOUD_RANGE_DB = 20.0


def training_frames(utterance: Frames) -> Int64:
    return utterance.speech[::STRIDE]


class Speech:
    """A speaker's utterances end to end, and the speech frames among them."""

    def __init__(self, utterances: Sequence[Frames], share: float = 1.0) -> None:
        # A `share` is an even spread of whole utterances, so parallel readings stay paired.
        count = max(1, round(len(utterances) * share))
        kept = [
            utterances[n] for n in np.linspace(0, len(utterances) - 1, count).round().astype(int)
        ]
        self.starts = np.cumsum([0, *(u.voiced.size for u in kept)])
        self.cepstra = np.concatenate([u.envelope for u in kept])
        self.voiced = np.concatenate([u.voiced for u in kept])
        self.relative_db = np.concatenate([u.relative_db for u in kept])
        self.frames = np.concatenate(
            [training_frames(u) + start for u, start in zip(kept, self.starts, strict=False)]
        )
        self.loud_frames = self.frames[self.relative_db[self.frames] > -_LOUD_RANGE_DB]


def speech_seconds(utterances: Sequence[Frames]) -> float:
    return sum(training_frames(u).size for u in utterances) * STRIDE / FRAME_RATE


def with_deltas(shapes: Floats, frames: Int64) -> Floats:
    """The chosen rows of `shapes`, each followed by its delta."""
    before, here, after = np.hsplit(stack_context(shapes, (-1, 0, 1), frames), 3)
    return np.hstack([here, 0.5 * (after - before)])
