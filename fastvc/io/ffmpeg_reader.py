"""Decoding whatever FFmpeg can, through PyAV."""

import os
from collections.abc import Iterator
from io import FileIO
from itertools import groupby

import av
from av.container import InputContainer

from fastvc.arrays import Float32
from fastvc.audio import Polarity, as_audio, check_channels, check_rate
from fastvc.errors import CutOffError, InputError
from fastvc.io.reader import BLOCK_FRAMES, AudioReader

_OPTIONS = {
    # FFmpeg gets an open file and no protocol, so a playlist cannot open other files or hosts.
    "protocol_whitelist": "none",
    "max_probe_packets": "2",  # or it searches megabytes of PCM for another codec in disguise
}
_SUBTYPES = {
    "pcm_u8": "PCM_U8", "pcm_s8": "PCM_S8", "pcm_s32": "PCM_32", "pcm_f32": "FLOAT",
    "pcm_f64": "DOUBLE", "pcm_mulaw": "ULAW", "pcm_alaw": "ALAW",
}  # fmt: skip
_LOSSY_SLACK_S, _LOSSLESS_SLACK_S = 0.25, 0.005  # an encoder's padding; rounded time stamps
_PLACEHOLDER_FRAMES = 1 << 30  # what an AVI from a pipe states
_DAMAGED = "the file is cut off or damaged"
_SYNC_BYTE = b"\xff"  # starts each frame of MP3, raw AAC and FLAC


class _View:
    """A file as FFmpeg expects it: a seek that fails is an answer, and no error."""

    def __init__(self, file: FileIO, is_sized: bool) -> None:
        self.name, self.read, self.tell = file.name, file.read, file.tell
        self._file, self._is_sized = file, is_sized
        file.seek(0)

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence) if self._is_sized or whence != os.SEEK_END else 0
        except OSError:
            return -1


def _open(file: FileIO, *, is_sized: bool = True, **options: str) -> InputContainer:
    return av.open(_View(file, is_sized), "r", container_options=_OPTIONS | options)


def _duration_s(container: InputContainer) -> float:
    return (container.duration or 0) / av.time_base


def _stated_s(file: FileIO) -> float:
    """The header's duration, or 0. Without the file's size, FFmpeg cannot estimate one."""
    try:
        with _open(file, is_sized=False, analyzeduration="1") as container:
            return _duration_s(container)
    except av.FFmpegError:
        return 0


class FFmpegReader(AudioReader):
    def __init__(
        self, file: FileIO, *, is_open_ended: bool = False, rate: int | None = None
    ) -> None:
        try:
            self._container = _open(file, ignore_length="1") if is_open_ended else _open(file)
        except (av.FFmpegError, OSError) as error:
            raise InputError(f"not a readable audio file, or cut off ({error.strerror})") from None
        self._file, self._is_open_ended = file, is_open_ended
        try:
            self._stream = self._choose_track()
            self.rate = check_rate(rate or self._stream.codec_context.rate)
        except InputError:
            self.close()
            raise
        codec = self._stream.codec_context
        self._is_lossless = not codec.codec.lossy
        if self._is_lossless:
            codec.options = {"err_detect": "crccheck+explode"}
        is_deep = codec.format and codec.format.name.startswith("s32")
        self.subtype = _SUBTYPES.get(
            codec.name.removesuffix("le").removesuffix("be"), "PCM_24" if is_deep else "PCM_16"
        )
        self.duration_s = _duration_s(self._container)
        self._start: int | None = None  # the time stamp of the first frame that was decoded
        self._blocks = self._decode()

    def _choose_track(self) -> av.AudioStream:
        if not (tracks := self._container.streams.audio):
            raise InputError("the file has no audio track")
        stream = self._container.streams.best("audio") or tracks[0]
        if not isinstance(stream, av.AudioStream) or stream.codec_context is None:
            raise InputError("the audio track has an unknown codec")
        if not stream.codec_context.rate:
            raise InputError("not a readable audio file (it states no sample rate)")
        check_channels(stream.codec_context.channels)
        return stream

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Like a player, go on after a glitch in lossy audio. Refuse a file that lacks more."""
        stream, index, lost_s, ends_in_frame = self._stream, self._stream.index, 0.0, False
        is_raw = self._container.format.name in ("mp3", "aac", "flac")
        start_s, decoded_s = None, 0.0
        ends: dict[int, int] = {}  # the last time stamp of each track
        for packet in self._container.demux():
            if (pts := packet.pts) is not None:
                track = packet.stream_index
                ends[track] = max(ends.get(track, 0), pts + (packet.duration or 0))
            if packet.stream is not stream:
                continue
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                if is_raw and not bytes(packet).startswith(_SYNC_BYTE):
                    continue  # a tag, after the audio or between files that were joined
                ends_in_frame = True
                lost_s += float((packet.duration or 0) * (stream.time_base or 0))
                continue
            ends_in_frame &= not packet.size
            for frame in frames:
                if self._start is None:
                    self._start = frame.pts
                if start_s is None:
                    start_s = frame.time
                decoded_s += frame.samples / frame.rate
                frame.pts = None  # a queue would refuse time stamps with gaps
                yield frame
        is_exact = self._is_lossless and list(ends) == [index]
        slack_s = _LOSSLESS_SLACK_S if is_exact else _LOSSY_SLACK_S
        if self._is_open_ended:
            return
        if ends_in_frame:
            raise CutOffError("the file is cut off: it ends inside a frame")
        if self._shortfall_s(ends) > slack_s:
            raise CutOffError("the file is cut off: it holds less audio than its header says")
        # These demuxers drop what is damaged. In Opus, a gap may be a pause in a call.
        if self._container.format.name in ("flac", "ogg") and stream.codec_context.name != "opus":
            lost_s = ends.get(index, 0) * float(stream.time_base or 0) - (start_s or 0) - decoded_s
        if lost_s > slack_s:
            raise InputError(f"the file is damaged: {lost_s:.2g} s of it cannot be decoded")

    def _shortfall_s(self, ends: dict[int, int]) -> float:
        """How much sooner the packets end than the header says."""
        stream, tracks = self._stream, self._container.streams
        match self._container.format.name.partition(",")[0]:
            case "mov":
                stated = stream.duration or 0
            case "avi":  # FFmpeg shortens its duration to fit the file, but not its count
                stated = stream.frames % _PLACEHOLDER_FRAMES
            case _:  # the header has the longest track's length, and a video may outlast its sound
                ends_s = (end * float(tracks[n].time_base or 0) for n, end in ends.items())
                is_short = (end_s := max(ends_s, default=0)) < _duration_s(self._container)
                return _stated_s(self._file) - end_s if is_short else 0
        return (stated - ends.get(stream.index, 0)) * float(stream.time_base or 0)

    def _decode(self) -> Iterator[Float32]:
        """Joined files and broadcasts can change their rate and channels on the way."""
        runs = groupby(self._frames(), lambda f: (f.rate, f.format.name, f.layout.name))
        try:
            for _, frames in runs:
                converter, polarity = av.AudioResampler("fltp", rate=self.rate), Polarity()
                for block in _gather(frames):
                    for planar in converter.resample(block):
                        yield as_audio(planar.to_ndarray().T, polarity)
        except (av.FFmpegError, OSError) as error:
            raise InputError(f"{_DAMAGED} ({error.strerror})") from None

    def _next_block(self, wanted: int) -> Float32 | None:
        return next(self._blocks, None)

    def _seek(self, position: int) -> int:
        step_s = self._stream.time_base
        # Time stamps must count samples. Those of Matroska are rounded, and Ogg's can restart.
        if not step_s or 1 / step_s % self.rate or self._container.format.name == "ogg":
            return 0
        try:
            first = next(self._frames(), None) and self._start
            if first is None:
                return 0
            self._start = None
            self._container.seek(first + int(position / (step_s * self.rate)), stream=self._stream)
        except av.FFmpegError as error:
            raise InputError(f"{_DAMAGED} ({error.strerror})") from None
        self._spare = next(self._blocks, self._spare)
        if self._start is None:
            raise CutOffError("the file is cut off: it ends before this span")
        return round((self._start - first) * step_s * self.rate)

    def close(self) -> None:
        self._container.close()
        self._file.close()


def _gather(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame | None]:
    """Long frames, which cost less to convert, and then the None that flushes a converter."""
    queue = av.AudioFifo()
    for frame in frames:
        queue.write(frame)
        if queue.samples >= BLOCK_FRAMES:
            yield queue.read()
    if queue.samples:
        yield queue.read()
    yield None
