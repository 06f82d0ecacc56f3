"""Audio with silence on both sides, so that kernels may read past its ends."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Floats, with_margins
from fastvc.audio import ANALYSIS_RATE, check_layout, check_rate, count_frames
from fastvc.dsp.limiter import limit_peaks
from fastvc.dsp.segments import Segment, assemble, join_frames, map_segments, split_array
from fastvc.kernels.waveform.resample import Resampler, design_resampler, resample


def margin(rate: int) -> int:
    """The samples of silence on either side: an eighth of a second, beyond any kernel's reach."""
    return rate // 8


def analysis_resampler(rate: int) -> Resampler:
    return design_resampler(rate, ANALYSIS_RATE, 8_000, 0.001)


def _dc_offset(audio: Floats) -> float:
    """Zero, unless the offset is over a hundredth of the audio's range."""
    sample = np.sort(audio[:: audio.size // 256 | 1])
    if not sample.size:
        return 0.0
    median, least = float(sample[sample.size // 2]), 0.01 * float(sample[-1] - sample[0])
    if abs(median) <= least or abs(mean := float(audio.mean())) <= least:
        return 0.0
    # The median is the exact level of the pauses, if there are any.
    return median if abs(median - mean) < 0.1 * least else mean


class Signal:
    """Checked mono audio, at its own rate and at the rate of spectral analysis.

    A DC offset is taken out, and kept as `offset`: against the margins it would be a step.
    """

    def __init__(self, audio: Floats, rate: int) -> None:
        self.rate = rate
        self.size = audio.size
        self.origin = margin(rate)
        self.n_frames = count_frames(audio.size, rate)
        self.offset = _dc_offset(audio)
        self.padded = with_margins(audio.size, self.origin)
        self.padded[self.origin : -self.origin] = audio - self.offset if self.offset else audio

    def like(self, padded: Float32) -> Self:
        """Other samples of the same rate and offset, which already have margins."""
        other = copy.copy(self)
        other.padded, other.size = padded, padded.size - 2 * self.origin
        other.n_frames = count_frames(other.size, self.rate)
        vars(other).pop("analysis", None)
        return other

    def finished(self, padded: Float32) -> Float32:
        """Processed samples as output: without margins, with the offset, and within full scale."""
        audio = padded[self.origin : -self.origin]
        if self.offset:
            audio += self.offset
        return limit_peaks(audio, self.rate)

    def resampled(self, resampler: Resampler) -> Float32:
        """The signal at another rate, with that rate's margins."""
        origin = margin(resampler.rate_out)
        size = -(-self.size * resampler.rate_out // self.rate)
        out = with_margins(size, origin)
        resample(resampler, self.padded, self.origin, 0, out[origin:-origin])
        return out

    def at_rate(self, rate: int) -> Float32:
        """The audio at another rate, without margins."""
        resampler = design_resampler(self.rate, rate, min(rate, self.rate) / 2, 0.004)
        return self.resampled(resampler)[margin(rate) : -margin(rate)]

    @cached_property
    def analysis(self) -> Float32:
        is_native = self.rate == ANALYSIS_RATE
        return self.padded if is_native else self.resampled(analysis_resampler(self.rate))


def map_frames(analyse: Callable[[Signal, int], Float32], audio: ArrayLike, rate: int) -> Float32:
    """Check audio of any length, and join the frames that `analyse` makes of its segments.

    `analyse` also gets the number of its segment's first frame.
    """
    array, rate = check_layout(audio), check_rate(rate)

    def work(segment: Segment) -> Float32:
        return analyse(Signal(segment.audio, rate), segment.first_frame)

    blocks = map_segments(work, split_array(array, rate), join_frames)
    return assemble(blocks, count_frames(len(array), rate))
