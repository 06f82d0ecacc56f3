"""What every decoder of audio files offers."""

import math
from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from fastvc.arrays import Float32
from fastvc.errors import InputError

BLOCK_FRAMES = 1 << 18
_GROWTH_SAMPLES = 1 << 21
_MAX_OVERSHOOT_S = 0.5  # by which a span may pass the end, as in Kaldi
_PREROLL_S = 1  # a lossy decoder needs the frames before the first one


class AudioReader(ABC):
    """A file, read from start to end as mono float32. Its errors do not name the file."""

    rate: int
    duration_s: float  # of the file or the span: the header's word or an estimate, or else 0
    subtype: str  # how samples are stored, by soundfile's names

    @abstractmethod
    def _next_block(self, wanted: int) -> Float32 | None:
        """About `wanted` more samples, or None at the end."""

    @abstractmethod
    def _seek(self, position: int) -> int:
        """Before any reading, move to this sample or to an earlier one. Return which."""

    @abstractmethod
    def close(self) -> None: ...

    _spare: Float32 = np.zeros(0, np.float32)
    _position = 0
    _stop = 1 << 62
    _span_s: tuple[float, float] | None = None

    def skip(self, count: int) -> int:
        """Pass over `count` samples, or all that remain. Return how many there were."""
        left = count
        while left > 0 and (size := self.read(min(left, BLOCK_FRAMES)).size):
            left -= size
        return count - left

    def restrict(self, start_s: float, end_s: float) -> None:
        """Before any reading, keep to a span. An infinite `end_s` is the end of the file."""
        self._span_s = start_s, end_s
        if (sought_s := min(start_s, self.duration_s) - _PREROLL_S) > 0:
            self._position = self._seek(round(sought_s * self.rate))
        if end_s * self.rate < self._stop:
            self._stop = round(end_s * self.rate)
        self.skip(round(min(start_s * self.rate, self._stop)) - self._position)
        self.duration_s = max(min(self.duration_s, end_s) - start_s, 0)

    def _check_span(self, start_s: float, end_s: float, length_s: float) -> None:
        if length_s <= (start_s if end_s == math.inf else max(start_s, end_s - _MAX_OVERSHOOT_S)):
            raise InputError(
                f"{start_s:g} to {end_s:g} s passes the end of the file, at {length_s:g} s"
            )

    def read(self, count: int) -> Float32:
        """The next `count` samples, or all that remain."""
        count = min(count, self._stop - self._position)
        blocks, size = [self._spare] if self._spare.size else [], self._spare.size
        while size < count and (block := self._next_block(count - size)) is not None:
            blocks.append(block)
            size += block.size
        audio = blocks[0] if len(blocks) == 1 else np.concatenate([self._spare[:0], *blocks])
        self._spare = audio[count:]
        self._position += min(count, size)
        if size < count and self._span_s:
            self._check_span(*self._span_s, self._position / self.rate)
        return audio[:count]

    def read_rest(self) -> Float32:
        """All that remains. The array grows in place, since a header's length cannot be trusted."""
        audio = self.read(_GROWTH_SAMPLES)
        if audio.size == _GROWTH_SAMPLES:
            audio = audio.copy()
            while (block := self.read(_GROWTH_SAMPLES)).size:
                audio.resize(audio.size + block.size, refcheck=False)
                audio[-block.size :] = block
        return audio

    def measure_s(self) -> float:
        """The true duration. Ask in place of reading, since it may use the audio up."""
        return self.skip(self._stop) / self.rate

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
