"""Keeping audio within full scale."""

from fastvc.arrays import Float32
from fastvc.kernels.waveform.limiter import limit


def limiter_block(rate: int) -> int:
    """How far the limiter looks ahead, in samples."""
    return rate // 2000


def limit_peaks(audio: Float32, rate: int) -> Float32:
    """Turn down, in place, what passes full scale."""
    limit(audio, audio.size, limiter_block(rate), 1.0)
    return audio
