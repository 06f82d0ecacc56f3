"""Reading audio files, whole or a piece at a time."""

import math
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

import numpy as np

from fastvc.arrays import Float32
from fastvc.audio import MAX_CHANNELS, as_audio, check_rate
from fastvc.errors import InputError, check_whole, naming
from fastvc.io.atomic import PathLike

CONTAINER_SUFFIXES = frozenset({".m4a", ".aac", ".mp4", ".webm"})  # decoded by FFmpeg
AUDIO_SUFFIXES = CONTAINER_SUFFIXES | {
    *(".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc"),
    *(".sph", ".nist", ".au", ".caf", ".w64", ".rf64"),
}
_CUT_OFF = "the file is cut off: it holds less audio than its header says"
_DAMAGED = "the file is cut off or damaged"
_BLOCK_FRAMES = 1 << 18
_GROWTH_SAMPLES = 1 << 21
_MAX_OVERSHOOT_S = 0.5  # by which a span may pass the end, as in Kaldi
_UNKNOWN_SIZE = 0x7F00_0000  # programs that write to a pipe put a huge size in the header
_SHORT_CHUNK = re.compile(r"(?:data|SSND|Data Size|riff)\s*: (\d+) \(should be (\d+)\)")


class AudioReader(ABC):
    """A file, read from start to end as mono float32. Its errors do not name the file."""

    rate: int
    channels: int
    duration_s: float  # of the file or the span, as the header has it; 0 if it does not say
    subtype: str  # how samples are stored, by soundfile's names

    @abstractmethod
    def _next_block(self, wanted: int) -> Float32 | None:
        """About `wanted` more samples, or None at the end."""

    @abstractmethod
    def close(self) -> None: ...

    _spare: Float32 = np.zeros(0, np.float32)
    _allowed: int = 1 << 62  # samples that may still be read

    def _skip(self, count: int) -> None:
        while count > 0 and (size := self.read(min(count, _BLOCK_FRAMES)).size):
            count -= size

    def restrict(self, start_s: float, end_s: float) -> None:
        """Before any reading, keep to a span. An infinite `end_s` is the end of the file."""
        last_s = start_s if end_s == math.inf else max(start_s, end_s - _MAX_OVERSHOOT_S)
        if self.duration_s and last_s >= self.duration_s:  # some containers state no length
            raise InputError(
                f"{start_s:g} to {end_s:g} s passes the end of the file, at {self.duration_s:g} s"
            )
        self._skip(start := round(start_s * self.rate))
        if end_s < math.inf:
            self._allowed = round(end_s * self.rate) - start
        self.duration_s = max(min(self.duration_s, end_s) - start_s, 0)

    def read(self, count: int) -> Float32:
        """The next `count` samples, or all that remain."""
        count = min(count, self._allowed)
        blocks, size = [self._spare] if self._spare.size else [], self._spare.size
        while size < count and (block := self._next_block(count - size)) is not None:
            blocks.append(block)
            size += block.size
        audio = blocks[0] if len(blocks) == 1 else np.concatenate([self._spare[:0], *blocks])
        self._spare = audio[count:]
        self._allowed -= min(count, size)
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _SoundFileReader(AudioReader):
    def __init__(self, path: PathLike) -> None:
        import soundfile

        from fastvc.io.sequential import SequentialFile

        try:
            self._file = SequentialFile(os.fsencode(path) if os.name == "posix" else path)
        except (soundfile.LibsndfileError, TypeError) as error:
            cause = getattr(error, "error_string", "it has no header").rstrip(".")
            raise InputError(f"not a readable audio file ({cause})") from None
        self.rate, self.channels = self._file.samplerate, self._file.channels
        self.subtype, self._left = self._file.subtype, self._file.frames
        self.duration_s = self._left / max(self.rate, 1)
        if self._is_cut_off(path):
            self.close()
            raise InputError(_CUT_OFF)

    def _is_cut_off(self, path: PathLike) -> bool:
        """libsndfile reads what there is of a cut-off file, and mentions it only in its log."""
        log = self._file.extra_info
        if self._file.format == "NIST":
            with open(path, "rb") as file:
                declared = re.search(rb"sample_count -i (\d+)", file.read(1024))
            return declared is not None and int(declared[1]) > self._left
        if self._file.format == "OGG":
            return "lacks an end-of-stream" in log or "Junk after the last page" in log
        sizes = _SHORT_CHUNK.search(log)
        return sizes is not None and int(sizes[2]) + 1 < int(sizes[1]) < _UNKNOWN_SIZE

    def _skip(self, count: int) -> None:
        # The last second is decoded, since a lossy decoder needs the frames before the first one.
        if count > self.rate and self._file.can_seek():
            try:
                self._left -= self._file.seek(count - self.rate)
            except RuntimeError as error:
                raise InputError(f"{_DAMAGED} ({error})") from None
            count = self.rate
        super()._skip(count)

    def _next_block(self, wanted: int) -> Float32 | None:
        if not self._left:
            return None
        count = min(wanted, self._left, _BLOCK_FRAMES)
        try:
            # NumPy scales 16-bit samples several times faster than libsndfile does.
            block = self._file.read(count, "int16" if self.subtype == "PCM_16" else "float32")
        except RuntimeError as error:
            raise InputError(f"{_DAMAGED} ({error})") from None
        # An MP3 without an index only has an estimate of its length.
        if len(block) < count and (
            self._file.format != "MP3" or self._left > 0.02 * self._file.frames + 4608
        ):
            raise InputError(_CUT_OFF)
        self._left = self._left - count if len(block) == count else 0
        return as_audio(block)

    def close(self) -> None:
        self._file.close()


class _ContainerReader(AudioReader):
    subtype = "PCM_16"

    def __init__(self, path: PathLike) -> None:
        import av

        try:
            # Naming the demuxers keeps a playlist in disguise from opening other files or hosts.
            options = {"format_whitelist": "mov,matroska,aac,wav,mp3,ogg,flac"}
            self._container = av.open(
                os.path.abspath(path), options=options, metadata_errors="ignore"
            )
        except av.FFmpegError as error:
            raise InputError(f"not a readable audio file, or cut off ({error.strerror})") from None
        if not self._container.streams.audio:
            self.close()
            raise InputError("the file has no audio track")
        self._stream = self._container.streams.audio[0]
        if self._stream.codec_context is None:
            self.close()
            raise InputError("the audio track has an unknown codec")
        self.rate, self.channels = self._stream.rate, self._stream.channels
        self.duration_s = self._whole_s = (self._container.duration or 0) / av.time_base
        self._blocks = self._decode()

    def _decode(self) -> Iterator[Float32]:
        import av

        converter, total = av.AudioResampler("fltp", rate=self.rate), 0
        try:
            for frame in self._container.decode(self._stream):
                for planar in converter.resample(frame):
                    total += planar.samples
                    yield as_audio(planar.to_ndarray().T)
        except (av.FFmpegError, ValueError) as error:
            raise InputError(f"{_DAMAGED} ({error})") from None
        # Raw AAC only estimates its length, and a video may outlast its sound.
        is_exact = self._container.format.name != "aac" and len(self._container.streams) == 1
        if is_exact and total / self.rate < self._whole_s - 0.25:
            raise InputError(_CUT_OFF)

    def _next_block(self, wanted: int) -> Float32 | None:
        return next(self._blocks, None)

    def close(self) -> None:
        self._container.close()


def open_audio(path: PathLike) -> AudioReader:
    path = os.path.expanduser(path)
    try:
        with open(path, "rb", buffering=0) as file:
            if not file.read(1):
                raise InputError("the file is empty")
    except OSError as error:
        raise InputError(error.strerror) from None
    is_container = os.path.splitext(path)[1].lower() in CONTAINER_SUFFIXES
    reader = _ContainerReader(path) if is_container else _SoundFileReader(path)
    try:
        check_rate(reader.rate)
        check_whole("the number of channels", reader.channels, 1, MAX_CHANNELS)
    except InputError:
        reader.close()
        raise
    return reader


def read_audio(path: PathLike, *, rate: int | None = None) -> tuple[Float32, int]:
    """Read a file as mono float32, and return it with its sample rate, or resampled to `rate`."""
    with naming(path), open_audio(path) as reader:
        audio = reader.read_rest()
    if rate is None or check_rate(rate) == reader.rate:
        return audio, reader.rate
    import soxr

    return soxr.resample(audio, reader.rate, rate), int(rate)
