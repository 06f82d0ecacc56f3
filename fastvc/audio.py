"""What counts as audio, and the frame grid that every analysis shares."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvc.arrays import Float32
from fastvc.errors import InputError, check_whole

FRAME_RATE = 200
HOP_S = 1 / FRAME_RATE
MIN_RATE, MAX_RATE = 8_000, 192_000
MAX_CHANNELS = 64
MAX_PEAK = 64.0  # float audio may pass full scale, but not by the factor of unscaled integers


def count_frames(n_samples: int, rate: int) -> int:
    """Frame i is centred on i * HOP_S seconds."""
    return n_samples * FRAME_RATE // rate + 1


def check_rate(rate: float) -> int:
    return check_whole("the sample rate in Hz", rate, MIN_RATE, MAX_RATE)


def as_array(name: str, values: ArrayLike) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be a rectangular array of numbers") from None


def check_layout(audio: ArrayLike) -> NDArray[Any]:
    """Return `audio` as an array of samples or of (samples, channels), without copying it."""
    array = as_array("audio", audio)
    if array.dtype.kind not in "fiu":
        raise InputError(f"audio must be an array of floats or integers; got {array.dtype}")
    if array.dtype.kind in "iu" and array.dtype.itemsize == 8:
        raise InputError("64-bit integers have no audio scale; use int16, int32 or floats")
    if array.ndim not in (1, 2) or (array.ndim == 2 and not 1 <= array.shape[1] <= MAX_CHANNELS):
        raise InputError(
            f"audio must have shape (samples,) or (samples, channels), with at most "
            f"{MAX_CHANNELS} channels; got {array.shape}. Transpose channels-first audio"
        )
    return array


def mix_into(audio: NDArray[Any], mono: Float32, scratch: Float32) -> None:
    """Mix to mono without allocating. Integers are scaled by their type's range."""
    channels = audio[:, None] if audio.ndim == 1 else audio
    np.copyto(mono, channels[:, 0], casting="unsafe")
    for channel in range(1, channels.shape[1]):
        np.copyto(scratch, channels[:, channel], casting="unsafe")
        mono += scratch
    full_scale = 1 if audio.dtype.kind == "f" else 2 ** (8 * audio.dtype.itemsize - 1)
    if full_scale * channels.shape[1] > 1:
        mono /= full_scale * channels.shape[1]
    if audio.dtype.kind == "u":
        mono -= 1


def as_audio(audio: ArrayLike) -> Float32:
    """Return finite mono float32 samples. Audio already in that form is not copied."""
    mono = array = check_layout(audio)
    if not (array.dtype == np.float32 and array.ndim == 1 and array.flags.carray):
        mono = np.empty(len(array), np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            mix_into(array, mono, np.empty_like(mono))
    if array.dtype.kind != "f" or np.vdot(mono, mono) <= MAX_PEAK**2:  # settles most cases quickly
        return mono
    peak = max(mono.max(initial=0), -mono.min(initial=0))
    if not np.isfinite(peak):
        raise InputError("the audio contains NaN or infinity")
    if peak > MAX_PEAK:
        raise InputError(
            f"float audio has full scale at 1, but this reaches {peak:g}; "
            "divide 16-bit values by 32768, or pass them as int16"
        )
    return mono


def as_integers(audio: Float32, dtype: Any) -> NDArray[np.signedinteger]:
    """The nearest steps of a signed integer type."""
    limits = np.iinfo(dtype)
    steps = np.rint(np.multiply(audio, -limits.min, dtype=np.result_type(dtype, np.float32)))
    return np.asarray(steps.clip(limits.min, limits.max, out=steps), dtype)


def as_f0(f0_hz: ArrayLike, n_frames: int | None = None) -> Float32:
    """Return a contour in Hz with 0 where unvoiced. NaN, as librosa writes it, is unvoiced too."""
    f0 = as_array("F0", f0_hz)
    if f0.ndim != 1 or f0.dtype.kind not in "fiu":
        raise InputError(
            f"F0 must be one array of numbers for each utterance; got shape {f0.shape}"
        )
    if n_frames not in (None, f0.size):
        raise InputError(f"this audio needs {n_frames} frames of F0, one every 5 ms; got {f0.size}")
    f0 = np.where(np.isnan(f0), 0, f0)
    wrong = f0[(f0 != 0) & ((f0 < 20) | (f0 > 5000))]
    if wrong.size:
        raise InputError(f"F0 must be in Hz, with 0 or NaN where unvoiced; got {wrong[0]:g}")
    return f0.astype(np.float32)
