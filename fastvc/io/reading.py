"""Reading audio files, whole or a piece at a time.

FFmpeg decides what a file holds. libsndfile starts sooner and reads faster, so it takes the files
whose framing shows that it has read all of them.
"""

import os
import stat
from contextlib import ExitStack, suppress
from io import FileIO

from fastvc.arrays import Float32
from fastvc.audio import Polarity, as_audio, check_channels, check_rate
from fastvc.errors import InputError, naming
from fastvc.io.atomic import PathLike
from fastvc.io.framing import Framing, check_framing
from fastvc.io.reader import BLOCK_FRAMES, AudioReader

# Suffixes only pick files out of folders, and name outputs. They do not choose the decoder.
LOSSLESS_SUFFIXES = frozenset({
    ".wav", ".wave", ".flac", ".aif", ".aiff", ".aifc", ".sph", ".nist", ".au", ".caf", ".w64",
    ".rf64",
})  # fmt: skip
AUDIO_SUFFIXES = LOSSLESS_SUFFIXES | {
    ".aac", ".ac3", ".adts", ".amr", ".ape", ".awb", ".bwf", ".dff", ".dsf", ".dss", ".dts",
    ".eac3", ".gsm", ".m4a", ".m4b", ".m4r", ".mka", ".mp2", ".mp3", ".mpa", ".mpc", ".mpga",
    ".oga", ".ogg", ".opus", ".qta", ".ra", ".shn", ".snd", ".spx", ".tak", ".tta", ".voc",
    ".weba", ".wma", ".wv", ".3ga",
    # Videos.
    ".3g2", ".3gp", ".3gpp", ".asf", ".avi", ".dv", ".f4v", ".flv", ".m2ts", ".m4v", ".mkv",
    ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".rm", ".ts", ".vob", ".webm", ".wmv",
}  # fmt: skip
_UNKNOWN_FRAMES = (1 << 63) - 1


def _open_ffmpeg(file: FileIO, framing: Framing, rate: int | None = None) -> AudioReader:
    from fastvc.io.ffmpeg_reader import FFmpegReader

    return FFmpegReader(file, is_open_ended=framing is Framing.OPEN_ENDED, rate=rate)


class _SoundFileReader(AudioReader):
    """Raises RuntimeError, as soundfile does, if the file is one for FFmpeg."""

    def __init__(self, file: FileIO, size: int, framing: Framing) -> None:
        from fastvc.io.sequential import SequentialFile

        file.seek(0)
        # libsndfile closes a descriptor that it fails to open, even when told not to.
        self._sound = sound = SequentialFile(os.dup(file.fileno()))
        self._file, self._size, self._framing = file, size, framing
        self._done, self._polarity = 0, Polarity()
        self._rest: AudioReader | None = None
        try:
            is_wrapped_mp3 = sound.subtype.startswith("MPEG") and sound.format != "MP3"
            if sound.frames == _UNKNOWN_FRAMES or is_wrapped_mp3:
                raise RuntimeError("libsndfile does not know the length")
            self.rate, self.subtype = check_rate(sound.samplerate), sound.subtype
            check_channels(sound.channels)
        except (RuntimeError, InputError):
            sound.close()
            raise
        self.duration_s = sound.frames / self.rate

    def _seek(self, position: int) -> int:
        if self._sound.can_seek():
            try:
                self._done = self._sound.seek(position)
            except RuntimeError:
                self._hand_over()
        return self._done

    def _hand_over(self) -> None:
        """libsndfile stopped before the file's end. FFmpeg reads the rest, or says why not."""
        self._sound.close()
        self._rest = _open_ffmpeg(self._file, self._framing, self.rate)
        self._rest.skip(self._done)

    def _next_block(self, wanted: int) -> Float32 | None:
        if self._rest:
            return block if (block := self._rest.read(min(wanted, BLOCK_FRAMES))).size else None
        if count := min(wanted, self._sound.frames - self._done, BLOCK_FRAMES):
            with suppress(RuntimeError):
                # NumPy scales 16-bit samples several times faster than libsndfile does.
                block = self._sound.read(count, "int16" if self.subtype == "PCM_16" else "float32")
                if len(block) == count:
                    self._done += count
                    return as_audio(block, self._polarity)
        elif self._framing is Framing.SIZED or self._file.tell() == self._size:
            return None
        self._hand_over()
        return self._next_block(wanted)

    def measure_s(self) -> float:
        return self.duration_s if self._framing is Framing.SIZED else super().measure_s()

    def close(self) -> None:
        self._sound.close()
        (self._rest or self._file).close()


def _without_waiting(path: str, flags: int) -> int:
    """Opening a named pipe would wait for a writer."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def open_audio(path: PathLike) -> AudioReader:
    with ExitStack() as on_failure:
        try:
            file = on_failure.enter_context(
                FileIO(os.path.expanduser(path), opener=_without_waiting)
            )
            if not stat.S_ISREG((status := os.fstat(file.fileno())).st_mode):
                raise InputError("it is a pipe or a device; save the audio to a file first")
            framing = check_framing(file, status.st_size)
        except OSError as error:
            raise InputError(error.strerror) from None
        reader: AudioReader | None = None
        if framing in (Framing.SIZED, Framing.PACKETS):
            with suppress(RuntimeError):
                reader = _SoundFileReader(file, status.st_size, framing)
        reader = reader or _open_ffmpeg(file, framing)
        on_failure.pop_all()
        return reader


def read_audio(path: PathLike, *, rate: int | None = None) -> tuple[Float32, int]:
    """Read a file as mono float32, and return it with its sample rate, or resampled to `rate`."""
    with naming(path), open_audio(path) as reader:
        audio = reader.read_rest()
    if rate is None or check_rate(rate) == reader.rate:
        return audio, reader.rate
    import soxr

    return soxr.resample(audio, reader.rate, rate), int(rate)
