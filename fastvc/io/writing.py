"""Writing audio files."""

import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32
from fastvc.audio import as_integers, check_layout, check_rate
from fastvc.dsp.limiter import limit_peaks
from fastvc.dsp.segments import Segment, map_segments, split_array
from fastvc.errors import InputError, naming
from fastvc.io.atomic import PathLike, replacing

_FORMAT_OF_SUFFIX = {
    "wave": "WAV", "aif": "AIFF", "aifc": "AIFF", "sph": "NIST", "oga": "OGG", "opus": "OGG",
}  # fmt: skip
_NEAREST_SUBTYPES = {
    "DOUBLE": ("FLOAT", "PCM_24"),
    "FLOAT": ("PCM_24",),
    "PCM_32": ("PCM_24",),
    "PCM_U8": ("PCM_S8",),
    "PCM_S8": ("PCM_U8",),
}
_UNCOMPRESSED = {*_NEAREST_SUBTYPES, "PCM_16", "PCM_24", "ULAW", "ALAW"}
_CODEC_RATES = {
    "OPUS": (8000, 12_000, 16_000, 24_000, 48_000),
    "MPEG_LAYER_III": (8000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000),
}
_SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_UNLIMITED_FORMATS = frozenset({"AU", "CAF", "FLAC", "MP3", "NIST", "OGG", "RF64", "W64"})
MAX_BYTES = (1 << 32) - (1 << 16)  # of audio in the other formats, whose sizes have 32 bits
_WRITE_FRAMES = 1 << 17  # libsndfile's Vorbis encoder overflows the stack on long blocks


class Encoding(NamedTuple):
    format: str
    subtype: str

    def nearest_rate(self, rate: int) -> int:
        """The lowest rate that the codec has and that keeps the band, or else its highest."""
        rates = _CODEC_RATES.get(self.subtype, (rate,))
        return next((possible for possible in rates if possible >= rate), rates[-1])

    def holds(self, n_samples: float) -> bool:
        n_bytes = n_samples * _SAMPLE_BYTES.get(self.subtype, 1)
        return self.format in _UNLIMITED_FORMATS or n_bytes <= MAX_BYTES

    def sized_for(self, n_samples: float) -> "Encoding":
        """RF64 is the form of WAV that has no limit."""
        encoding = self
        if self.format == "WAV" and self.subtype in _UNCOMPRESSED and not self.holds(n_samples):
            encoding = self._replace(format="RF64")
        encoding.check_size(n_samples)
        return encoding

    def check_size(self, n_samples: float) -> None:
        if not self.holds(n_samples):
            raise InputError(
                f"the output would pass the 4 GiB that {self.format} can hold; "
                "write flac, w64 or caf"
            )


@cache
def choose_encoding(suffix: str, subtype: str | None = None, like: str = "PCM_16") -> Encoding:
    """The format of a file suffix, with `subtype`, or else the nearest subtype to `like`."""
    import soundfile

    name = suffix.lower().lstrip(".")
    format_ = _FORMAT_OF_SUFFIX.get(name, name.upper())
    if format_ not in soundfile.available_formats().keys() - {"RAW", "SD2"}:
        raise InputError(f"cannot write {suffix!r} files; use wav, flac, ogg, opus, mp3 or aiff")
    possible = soundfile.available_subtypes(format_)
    if subtype is not None:
        if subtype.upper() not in possible:
            raise InputError(
                f"subtype must be one of {', '.join(possible)} for {name}; got {subtype!r}"
            )
        return Encoding(format_, subtype.upper())
    if name == "opus" or (format_ == "OGG" and like == "OPUS"):
        return Encoding(format_, "OPUS")
    wishes = (like, *_NEAREST_SUBTYPES.get(like, ())) if like in _UNCOMPRESSED else ()
    return Encoding(
        format_, next((s for s in wishes if s in possible), soundfile.default_subtype(format_))
    )


def _resample(blocks: Iterable[Float32], rate_in: int, rate_out: int) -> Iterator[Float32]:
    import soxr

    stream = soxr.ResampleStream(rate_in, rate_out, 1)
    for block in blocks:
        yield limit_peaks(stream.resample_chunk(block), rate_out)
    yield limit_peaks(stream.resample_chunk(np.zeros(0, np.float32), last=True), rate_out)


def write_channels(
    path: PathLike,
    channels: Sequence[Iterable[Float32]],
    rate: int,
    encoding: Encoding,
    file_rate: int | None = None,
) -> float:
    """Write each channel's blocks, which are within full scale, straight to `path`.

    The file has `file_rate`, or else `rate`, if its codec does. Returns its duration in seconds.
    """
    import soundfile

    from fastvc.io.sequential import SequentialFile

    file_rate, count = encoding.nearest_rate(file_rate or rate), len(channels)
    if file_rate != rate:
        channels = [_resample(blocks, rate, file_rate) for blocks in channels]
    blocks = channels[0] if count == 1 else map(np.column_stack, zip(*channels, strict=True))
    with open(path, "wb", buffering=0) as raw:
        try:
            file = SequentialFile(
                raw.fileno(),
                "w",
                file_rate,
                count,
                encoding.subtype,
                format=encoding.format,
                closefd=False,
            )
        except soundfile.LibsndfileError as error:
            raw.write(b"\0")  # a full disk fails here too, and names itself
            cause = error.error_string.rstrip(".")
            raise InputError(
                f"cannot write {count} channel(s) of {encoding.subtype} at {file_rate} Hz ({cause})"
            ) from None
        # NumPy rounds to 16 bits several times faster than libsndfile does.
        total, is_16_bit = 0, encoding.subtype == "PCM_16"
        with file:
            for block in blocks:
                total += len(block)
                encoding.check_size(total * count)
                try:
                    for start in range(0, len(block), _WRITE_FRAMES):
                        piece = block[start : start + _WRITE_FRAMES]
                        file.write(as_integers(piece, np.int16) if is_16_bit else piece)
                except (soundfile.LibsndfileError, AssertionError):
                    raw.write(bytes(1 << 16))
                    raise OSError(errno.EIO, os.strerror(errno.EIO)) from None
        # Encoders write their last frames on closing, where libsndfile reports no failure.
        end = raw.seek(0, os.SEEK_END)
        raw.write(b"\0")
        raw.truncate(end)
    return total / file_rate


def _within_full_scale(segment: Segment) -> Float32:
    if np.abs(segment.audio).max(initial=0) <= 1:
        return segment.audio
    return limit_peaks(segment.audio.copy(), segment.rate)


def write_audio(path: PathLike, audio: ArrayLike, rate: int, *, subtype: str | None = None) -> None:
    """Write (samples,) or (samples, channels) in the format of the path's suffix.

    The file appears whole or not at all. Opus and MP3 are resampled if they lack the rate.
    `subtype` is one of soundfile's, such as `"PCM_24"` or `"FLOAT"`; the default is 16 bits.
    Peaks past full scale are limited smoothly, unless the subtype is a float.
    """
    with naming(path):
        array, rate = check_layout(audio), check_rate(rate)
        encoding = choose_encoding(os.path.splitext(path)[1], subtype).sized_for(array.size)
        channels = [split_array(one, rate) for one in (array.T if array.ndim == 2 else [array])]
        is_float = encoding.subtype in ("FLOAT", "DOUBLE")
        work = attrgetter("audio") if is_float else _within_full_scale
    with replacing(path) as scratch, naming(path):
        write_channels(scratch, [map_segments(work, one) for one in channels], rate, encoding)
