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
    number: int  # from 0
    is_last: bool

    @property
    def is_first(self) -> bool:
        return self.number == 0

    @property
    def first_frame(self) -> int:
        """Where among the whole audio's frames it starts, its context included."""
        return _start_s(self.number) * FRAME_RATE

    def output_span(self, speed: float) -> tuple[int, int]:
        """Its samples in the whole output. Each is rounded from time zero, so nothing drifts."""
        start = _start_s(self.number) * self.rate
        return count_output(start, speed), count_output(start + self.audio.size, speed)


Results = Iterable[tuple[Segment, Float32]]
Spread = Callable[[Callable[[Segment], Any], Iterable[Segment]], Iterable[Any]]  # like `map`


def _start_s(number: int) -> int:
    return max(number * SEGMENT_S - CONTEXT_S, 0)


def count_output(n_samples: int, speed: float) -> int:
    return round(n_samples / speed)


def split(read: Callable[[int], Float32], rate: int) -> Iterator[Segment]:
    """Cut up the audio that `read(n)` returns; it gives fewer than `n` samples only at the end."""
    wanted = (SEGMENT_S + CONTEXT_S) * rate
    audio, number = read(wanted), 0
    while audio.size == wanted:
        yield Segment(audio, rate, number, is_last=False)
        audio = np.concatenate([audio[-2 * CONTEXT_S * rate :], read(SEGMENT_S * rate)])
        wanted, number = (SEGMENT_S + 2 * CONTEXT_S) * rate, number + 1
    yield Segment(audio, rate, number, is_last=True)


def split_array(audio: NDArray[Any], rate: int) -> Iterator[Segment]:
    """Like `split`, without copies. Samples are converted and checked a segment at a time."""
    for number in itertools.count():
        start, stop = _start_s(number), (number + 1) * SEGMENT_S + CONTEXT_S
        is_last = stop * rate > len(audio)
        yield Segment(as_audio(audio[start * rate : stop * rate]), rate, number, is_last)
        if is_last:
            return


def own_frames(frames: NDArray[Any], segment: Segment, stride: int = 1) -> NDArray[Any]:
    """Drop the frames of a segment's context. `frames` may be every `stride`-th one."""
    start = 0 if segment.is_first else CONTEXT_S * FRAME_RATE // stride
    return frames[start : None if segment.is_last else start + SEGMENT_S * FRAME_RATE // stride]


def join_frames(results: Results) -> Iterator[Float32]:
    return (own_frames(frames, segment) for segment, frames in results)


def join_audio(results: Results, speed: float = 1.0) -> Iterator[Float32]:
    """Fade from one segment's output to the next where the two agree best."""
    tail = np.zeros(0, np.float32)
    for segment, audio in results:
        rate, start = segment.rate, segment.output_span(speed)[0]
        reach, fade = int(SEAM_REACH_S * rate), int(_SEAM_S * rate)
        first_cut, last_cut = (
            count_output((segment.number + n) * SEGMENT_S * rate, speed) - start for n in (0, 1)
        )
        if not segment.is_first:
            head = audio[first_cut - reach : first_cut + reach]
            errors = np.cumsum(np.square(head - tail), dtype=np.float64)
            seam = int(np.argmin(errors[fade:] - errors[:-fade]))
            share = np.clip((np.arange(tail.size, dtype=np.float32) - seam) / fade, 0, 1)
            yield np.where(share < 1, tail + share * (head - tail), head)
        if not segment.is_last:
            audio, tail = audio[: last_cut - reach], audio[last_cut - reach :][: 2 * reach].copy()
        yield audio if segment.is_first else audio[first_cut + reach :]


def map_segments(
    work: Callable[[Segment], Float32],
    segments: Iterable[Segment],
    join: Callable[[Results], Iterator[Float32]] = join_audio,
    spread: Spread = map,
) -> Iterator[Float32]:
    """Yield, block by block, the audio or the frames that `work` makes of a whole recording."""
    return join(spread(lambda segment: (segment, work(segment)), segments))


def assemble(blocks: Iterable[Float32], size: int) -> Float32:
    """Gather `size` samples or frames into one array, without holding all the blocks."""
    position = 0
    for block in blocks:
        if len(block) == size:
            return np.ascontiguousarray(block)
        if not position:
            out = np.empty((size, *block.shape[1:]), np.float32)
        out[position : position + len(block)] = block
        position += len(block)
    return out
