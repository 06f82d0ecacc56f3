"""Time maps, which say where in the input each moment of the output comes from."""

from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.audio import count_frames
from fastvc.dsp.segments import Segment
from fastvc.errors import check_number

MIN_SPEED, MAX_SPEED = 0.5, 2.0


def check_speed(speed: float) -> float:
    return check_number("speed", speed, MIN_SPEED, MAX_SPEED)


class TimeMap(NamedTuple):
    source_frames: Float64  # for each frame of the output, its place among the input's; rising
    n_samples: int  # of the output

    @classmethod
    def at_speed(cls, segment: Segment, speed: float) -> Self | None:
        """None stands for the input's own timing."""
        if speed == 1:
            return None
        start, stop = segment.output_span(speed)
        frames = np.arange(count_frames(stop - start, segment.rate), dtype=np.float64)
        return cls(speed * frames, stop - start)

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """For each frame of the output, the row of the input's nearest frame."""
        return values.take(np.rint(self.source_frames).astype(np.int64), axis=0, mode="clip")

    def _neighbours(self, values: np.ndarray, stride: int) -> tuple[np.ndarray, ...]:
        shares, rows = np.modf(self.source_frames[::stride] / stride)
        before, after = (values.take(rows.astype(np.int64) + n, 0, mode="clip") for n in (0, 1))
        return before, after, shares.astype(values.dtype).reshape(-1, *[1] * (values.ndim - 1))

    def interpolated(self, values: np.ndarray, stride: int = 1) -> np.ndarray:
        """Values for every `stride`-th frame of the input, in every `stride`-th of the output."""
        before, after, shares = self._neighbours(values, stride)
        return before + shares * (after - before)

    def contour(self, f0_hz: Float32) -> Float32:
        """Interpolate between voiced frames. Beside an unvoiced frame, take the nearer one."""
        before, after, _ = self._neighbours(f0_hz, 1)
        return np.where((before > 0) & (after > 0), self.interpolated(f0_hz), self.nearest(f0_hz))
