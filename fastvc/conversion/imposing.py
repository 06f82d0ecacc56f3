"""Giving each segment of audio its part of a contour that the user supplies."""

import numpy as np

from fastvc.arrays import Float32
from fastvc.audio import FRAME_RATE, HOP_S, count_frames
from fastvc.dsp.segments import Segment
from fastvc.errors import InputError

_SLACK_FRAMES = FRAME_RATE // 10  # other trackers start and stop a few frames apart


def check_length(f0_hz: Float32, n_frames: int) -> None:
    if abs(f0_hz.size - n_frames) > _SLACK_FRAMES:
        raise InputError(
            f"the contour lasts {(f0_hz.size - 1) * HOP_S:.2f} s at one frame every 5 ms, but the "
            f"audio lasts {(n_frames - 1) * HOP_S:.2f} s"
        )


def bridged(f0_hz: Float32) -> Float32:
    """Fill the gaps, since two trackers never agree on just where the voice starts and ends."""
    voiced = np.flatnonzero(f0_hz)
    if not voiced.size:
        return f0_hz
    return np.interp(np.arange(f0_hz.size), voiced, f0_hz[voiced]).astype(np.float32)


def part_for(segment: Segment, bridged_hz: Float32) -> Float32 | None:
    """A value for each of the segment's frames, or None if the contour has no voice at all."""
    frames = segment.first_frame + np.arange(count_frames(segment.audio.size, segment.rate))
    if segment.is_last:  # a file's header may only estimate its length
        check_length(bridged_hz, frames[-1] + 1)
    return bridged_hz.take(frames, mode="clip") if bridged_hz[:1].any() else None
