"""Converting raw PCM from one pipe to another."""

import os
from typing import BinaryIO

import numpy as np

from fastvc.arrays import Float32
from fastvc.audio import MAX_CHANNELS, as_integers
from fastvc.conversion.streams.stream import Stream
from fastvc.errors import InputError, check_choice, check_whole

_ENCODINGS = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4"}
_READ_BYTES = 1 << 16


def convert_pipe(
    stream: Stream, source_fd: int, sink: BinaryIO, encoding: str, channels: int
) -> None:
    """Convert whatever arrives, as it arrives. The output has the input's length and timing."""
    dtype = np.dtype(_ENCODINGS[check_choice("encoding", encoding, _ENCODINGS)])
    check_whole("channels", channels, 1, MAX_CHANNELS)
    frame_bytes, spare, to_drop = channels * dtype.itemsize, b"", stream.latency

    def write(block: Float32) -> None:
        nonlocal to_drop
        samples, to_drop = block[to_drop:], max(to_drop - block.size, 0)
        encoded = as_integers(samples, dtype) if dtype.kind == "i" else samples.astype(dtype)
        sink.write(encoded.repeat(channels).tobytes())
        sink.flush()

    while data := os.read(source_fd, _READ_BYTES):
        data = spare + data
        whole = len(data) - len(data) % frame_bytes
        spare = data[whole:]
        write(stream.process(np.frombuffer(data[:whole], dtype).reshape(-1, channels)))
    write(stream.flush())
    if spare:
        raise InputError(
            f"the input ends within a sample; is it {encoding} with {channels} channel(s)?"
        )
