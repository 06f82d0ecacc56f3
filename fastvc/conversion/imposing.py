"""Giving each segment of audio its part of a contour that the user supplies."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32
from fastvc.audio import FRAME_RATE, HOP_S, count_frames
from fastvc.dsp.segments import Segment, first_frame
from fastvc.errors import InputError

_SLACK_FRAMES = FRAME_RATE // 10  # other trackers start and stop a few frames apart


class Piece(NamedTuple):
    segment: Segment
    f0_hz: Float32 | None  # for each frame, with no gaps; None leaves the pitch to the model
    own_mean: float | None = None  # the whole recording's log F0, where a method needs it


def check_length(f0_hz: Float32, n_frames: int) -> None:
    if abs(f0_hz.size - n_frames) > _SLACK_FRAMES:
        raise InputError(
            f"the contour lasts {(f0_hz.size - 1) * HOP_S:.2f} s at one frame every 5 ms, but the "
            f"audio lasts {(n_frames - 1) * HOP_S:.2f} s"
        )


def with_contour(segments: Iterable[Segment], f0_hz: Float32 | None) -> Iterator[Piece]:
    """Gaps are bridged, since two trackers never agree on just where the voice starts and ends."""
    if f0_hz is None:
        yield from (Piece(segment, None) for segment in segments)
        return
    voiced = np.flatnonzero(f0_hz)
    knots, heights = voiced.astype(np.float64), f0_hz[voiced].astype(np.float64)
    for index, segment in enumerate(segments):
        frames = first_frame(index) + np.arange(count_frames(segment.audio.size, segment.rate))
        if segment.is_last:  # a file's header may only estimate its length
            check_length(f0_hz, frames[-1] + 1)
        own = np.interp(frames, knots, heights).astype(np.float32) if voiced.size else None
        yield Piece(segment, own)
