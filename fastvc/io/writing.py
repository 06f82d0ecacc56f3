"""Writing audio files."""

import errno
import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32
from fastvc.audio import as_integers, check_layout, check_rate
from fastvc.dsp.limiter import limit_peaks
from fastvc.dsp.segments import Segment, join, split_array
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
_WRITE_FRAMES = 1 << 17  # libsndfile's Vorbis encoder overflows the stack on long blocks


class Encoding(NamedTuple):
    format: str
    subtype: str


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


def resample_blocks(blocks: Iterable[Float32], rate_in: int, rate_out: int) -> Iterator[Float32]:
    import soxr

    stream = soxr.ResampleStream(rate_in, rate_out, 1)
    for block in blocks:
        yield limit_peaks(stream.resample_chunk(block), rate_out)
    yield limit_peaks(stream.resample_chunk(np.zeros(0, np.float32), last=True), rate_out)


def write_blocks(path: PathLike, blocks: Iterable[Float32], rate: int, encoding: Encoding) -> int:
    """Write samples that are within full scale straight to `path`, and return their count."""
    import soundfile

    from fastvc.io.sequential import SequentialFile

    with open(path, "wb", buffering=0) as raw:
        try:
            file = SequentialFile(
                raw.fileno(), "w", rate, 1, encoding.subtype, format=encoding.format, closefd=False
            )
        except soundfile.LibsndfileError as error:
            raw.write(b"\0")  # a full disk fails here too, and names itself
            cause = error.error_string.rstrip(".")
            raise InputError(f"cannot write {encoding.subtype} at {rate} Hz ({cause})") from None
        # NumPy rounds to 16 bits several times faster than libsndfile does.
        total, is_16_bit = 0, encoding.subtype == "PCM_16"
        with file:
            for block in blocks:
                total += block.size
                try:
                    for start in range(0, block.size, _WRITE_FRAMES):
                        piece = block[start : start + _WRITE_FRAMES]
                        file.write(as_integers(piece, np.int16) if is_16_bit else piece)
                except (soundfile.LibsndfileError, AssertionError):
                    raw.write(bytes(1 << 16))
                    raise OSError(errno.EIO, os.strerror(errno.EIO)) from None
        # Encoders write their last frames on closing, where libsndfile reports no failure.
        end = raw.seek(0, os.SEEK_END)
        raw.write(b"\0")
        raw.truncate(end)
    return total


def _within_full_scale(segment: Segment) -> Segment:
    if np.abs(segment.audio).max(initial=0) <= 1:
        return segment
    return segment._replace(audio=limit_peaks(segment.audio.copy(), segment.rate))


def write_audio(path: PathLike, audio: ArrayLike, rate: int, *, subtype: str | None = None) -> None:
    """Write mono audio in the format of the path's suffix. The file appears whole or not at all.

    `subtype` is one of soundfile's, such as `"PCM_24"` or `"FLOAT"`; the default is 16 bits.
    Peaks past full scale are limited smoothly, unless the subtype is a float.
    """
    with naming(path):
        encoding = choose_encoding(os.path.splitext(path)[1], subtype)
        segments = split_array(check_layout(audio), rate := check_rate(rate))
        if encoding.subtype not in ("FLOAT", "DOUBLE"):
            segments = map(_within_full_scale, segments)
        with replacing(path) as scratch:
            write_blocks(scratch, join(segments), rate, encoding)
