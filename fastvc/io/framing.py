"""Where the containers of PCM, Ogg files and indexed MP3s end.

Both decoders read PCM and Ogg up to a cut without an error, so only its framing shows one.
"""

import re
from enum import Enum, auto
from typing import BinaryIO, Literal

from fastvc.errors import CutOffError, InputError

_SHORT = "the file is cut off: it holds less audio than its header says"
# Programs that write to a pipe state a size just under what 31 or 32 bits can hold.
_PLACEHOLDERS = range(0x7EFF_0000, 0x8001_0000), range(0xFEFF_0000, 1 << 32)
_NO_END = 1 << 62  # the same, in 64 bits
_MAX_CHUNKS = 1000
_MP3_INDEX = re.compile(rb"\xff.{12,37}(?:Xing|Info)\0\0\0[\3\7\x0b\x0f].{4}(.{4})", re.DOTALL)
_ID3V1_BYTES = 128
_OGG_HEADER_BYTES, _MAX_OGG_PAGE_BYTES = 27, 65_307


class Framing(Enum):
    SIZED = auto()  # the header states how much audio there is, and it is all there
    PACKETS = auto()  # FLAC or Ogg, whose packets may go on past the stated length
    OPEN_ENDED = auto()  # a WAV whose audio runs to the end of the file, whatever its header says
    OTHER = auto()


def _read_at(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _check_chunks(file: BinaryIO, size: int, head: bytes) -> Framing:
    is_wav = head.startswith(b"RIFF")
    order: Literal["little", "big"] = "little" if is_wav else "big"
    is_all_there, start = int.from_bytes(head[4:8], order) + 8 == size, 12
    for _ in range(_MAX_CHUNKS):
        chunk = _read_at(file, start, 8)
        start, stated = start + 8, int.from_bytes(chunk[4:], order)
        if start > size or chunk[:4] in (b"data", b"SSND"):
            break
        start += stated + stated % 2
    if start > size and not is_all_there:
        raise CutOffError("the file is cut off: it ends inside its header")
    if chunk[:4] not in (b"data", b"SSND"):
        return Framing.OTHER
    is_placeholder = not is_all_there and any(stated in sizes for sizes in _PLACEHOLDERS)
    if size >= 8 + (1 << 32) or (is_placeholder and start + stated < size):
        if not is_wav:
            raise InputError(
                "the file holds more audio than an AIFF header can state; record it as WAV or FLAC"
            )
        return Framing.OPEN_ENDED
    if is_placeholder or (not stated and start < size):
        return Framing.OPEN_ENDED if is_wav else Framing.SIZED
    # Some programs leave out the last padding byte, or count the header as audio.
    if start + stated > size + 1 and stated not in (size, size - 8) and not is_all_there:
        raise CutOffError(_SHORT)
    return Framing.SIZED


def _check_end(end: int, size: int) -> Framing:
    if size < end < _NO_END:
        raise CutOffError(_SHORT)
    return Framing.SIZED if end <= size else Framing.OTHER


def _check_caf(file: BinaryIO, size: int) -> Framing:
    start = 8
    for _ in range(_MAX_CHUNKS):
        chunk = _read_at(file, start, 12)
        start += 12 + int.from_bytes(chunk[4:], "big")
        if chunk[:4] == b"data" or start > size:
            return _check_end(start, size)
    return Framing.OTHER


def _check_sphere(file: BinaryIO, size: int) -> Framing:
    header = _read_at(file, 0, 1024)
    fields = dict(re.findall(rb"(\w+) -\w+ (\d+)", header))
    if b"embedded" in header or b"sample_count" not in fields:  # compressed, or from a pipe
        return Framing.OTHER
    frame_bytes = int(fields.get(b"channel_count", 1)) * int(fields.get(b"sample_n_bytes", 1))
    return _check_end(len(header) + int(fields[b"sample_count"]) * frame_bytes, size)


def _check_last_page(file: BinaryIO, size: int) -> None:
    """Recorders often leave out the end-of-stream flag, so only a broken page shows a cut."""
    tail = _read_at(file, max(size - _MAX_OGG_PAGE_BYTES, 0), _MAX_OGG_PAGE_BYTES)
    if (start := tail.rfind(b"OggS\0")) >= 0:
        table = start + _OGG_HEADER_BYTES
        body = table + sum(tail[table - 1 : table])
        if body + sum(tail[table:body]) > len(tail):
            raise CutOffError("the file is cut off: it ends inside a page")


def _is_indexed_mp3(file: BinaryIO, size: int, head: bytes) -> bool:
    """Whether a first frame counts the frames and bytes, and those are all that the file has."""
    start = 0
    if head.startswith(b"ID3"):
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
    index = _MP3_INDEX.match(_read_at(file, start, 64))
    return bool(index and size - start - int.from_bytes(index[1], "big") in (0, _ID3V1_BYTES))


def check_framing(file: BinaryIO, size: int) -> Framing:
    """Refuse a file of `size` bytes if its framing shows that it is cut off."""
    match (head := _read_at(file, 0, 28))[:4]:
        case b"":
            raise CutOffError("the file is empty")
        case b"RIFF" | b"FORM" if head[8:12] in (b"WAVE", b"AIFF", b"AIFC"):
            return _check_chunks(file, size, head)
        case b"riff":  # W64, whose chunks are padded to 8 bytes. FFmpeg cannot open a piped one.
            _check_end(int.from_bytes(head[16:24], "little") - 7, size)
            return Framing.SIZED
        case b"RF64" if stated := int.from_bytes(head[20:], "little"):
            return _check_end(stated + 7, size)
        case b".snd" if 0 < (stated := int.from_bytes(head[8:12], "big")) < _PLACEHOLDERS[0].start:
            return _check_end(int.from_bytes(head[4:8], "big") + stated, size)
        case b"caff":
            return _check_caf(file, size)
        case b"NIST":
            return _check_sphere(file, size)
        case b"OggS":
            _check_last_page(file, size)
            return Framing.PACKETS
        case b"fLaC":
            return Framing.PACKETS
    return Framing.SIZED if _is_indexed_mp3(file, size, head) else Framing.OTHER
