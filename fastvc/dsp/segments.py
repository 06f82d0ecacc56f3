"""Cutting long audio into overlapping segments, which are processed apart and joined again.

Cuts lie on a fixed grid, so the result does not depend on how the audio arrives or on how many
workers there are.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvc.arrays import Float32
from fastvc.audio import FRAME_RATE, as_audio

SEGMENT_S = 30
CONTEXT_S = 3  # on either side of a cut
SEAM_REACH_S = 0.5  # how far from a cut the seam may lie
_SEAM_S = 0.02


class Segment(NamedTuple):
    """`SEGMENT_S` seconds of audio, or the rest of it, with the context on both sides."""

    audio: Float32
    rate: int
    is_first: bool
    is_last: bool


def split(read: Callable[[int], Float32], rate: int) -> Iterator[Segment]:
    """Cut up the audio that `read(n)` returns; it gives fewer than `n` samples only at the end."""
    wanted = (SEGMENT_S + CONTEXT_S) * rate
    audio, is_first = read(wanted), True
    while audio.size == wanted:
        yield Segment(audio, rate, is_first, is_last=False)
        audio = np.concatenate([audio[-2 * CONTEXT_S * rate :], read(SEGMENT_S * rate)])
        wanted, is_first = (SEGMENT_S + 2 * CONTEXT_S) * rate, False
    yield Segment(audio, rate, is_first, is_last=True)


def split_array(audio: NDArray[Any], rate: int) -> Iterator[Segment]:
    """Like `split`, without copies. Samples are converted and checked a segment at a time."""
    for index in itertools.count():
        start, stop = first_frame(index) // FRAME_RATE, (index + 1) * SEGMENT_S + CONTEXT_S
        is_last = stop * rate > len(audio)
        yield Segment(as_audio(audio[start * rate : stop * rate]), rate, index == 0, is_last)
        if is_last:
            return


def first_frame(index: int) -> int:
    """Where among the whole audio's frames a segment starts, its context included."""
    return max(index * SEGMENT_S - CONTEXT_S, 0) * FRAME_RATE


def own_frames(frames: NDArray[Any], segment: Segment, stride: int = 1) -> NDArray[Any]:
    """Drop the frames of a segment's context. `frames` may be every `stride`-th one."""
    start = 0 if segment.is_first else CONTEXT_S * FRAME_RATE // stride
    return frames[start : None if segment.is_last else start + SEGMENT_S * FRAME_RATE // stride]


def join(segments: Iterable[Segment]) -> Iterator[Float32]:
    """Yield the audio again, fading from one segment to the next where the two agree best."""
    tail = np.zeros(0, np.float32)
    for audio, rate, is_first, is_last in segments:
        context, reach, fade = CONTEXT_S * rate, int(SEAM_REACH_S * rate), int(_SEAM_S * rate)
        if not is_first:
            audio = audio[context - reach :]
            errors = np.cumsum(np.square(audio[: tail.size] - tail), dtype=np.float64)
            seam = int(np.argmin(errors[fade:] - errors[:-fade]))
            share = np.clip((np.arange(tail.size, dtype=np.float32) - seam) / fade, 0, 1)
            yield np.where(
                share < 1, tail + share * (audio[: tail.size] - tail), audio[: tail.size]
            )
            audio = audio[tail.size :]
        if not is_last:
            audio, tail = (
                audio[: -context - reach],
                audio[-context - reach : -context + reach].copy(),
            )
        yield audio


def assemble(segments: Iterable[Segment], size: int) -> Float32:
    """Join segments into one array, without holding them all."""
    out, position = np.empty(size, np.float32), 0
    for block in join(segments):
        if block.size == size:
            return block
        out[position : position + block.size] = block
        position += block.size
    return out
