"""What counts as audio, and the frame grid that every analysis shares."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvc.arrays import Float32, Float64
from fastvc.errors import InputError, check_whole

FRAME_RATE = 200
HOP_S = 1 / FRAME_RATE
ANALYSIS_RATE = 16_000  # of the copy that spectra are taken from
ANALYSIS_HOP = ANALYSIS_RATE // FRAME_RATE  # samples
MIN_RATE, MAX_RATE = 8_000, 192_000
MAX_CHANNELS = 64
MAX_PEAK = 64.0  # float audio may pass full scale, but not by the factor of unscaled integers
# A channel counts as inverted once its correlation with the mix falls below the first of these,
# and until it rises above the second.
INVERTED_BELOW, UPRIGHT_ABOVE = -0.5, -0.25
POLARITY_MEMORY_SAMPLES = 1 << 17
_MIX_SAMPLES = 1 << 16

AddChannel = Callable[[Float32, Float32, int], None]  # the mix so far, a channel, and its number


def count_frames(n_samples: int, rate: int) -> int:
    """Frame i is centred on i * HOP_S seconds."""
    return n_samples * FRAME_RATE // rate + 1


def check_rate(rate: float) -> int:
    return check_whole("the sample rate in Hz", rate, MIN_RATE, MAX_RATE)


def check_channels(count: int) -> int:
    return check_whole("the number of channels", count, 1, MAX_CHANNELS)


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


class Polarity:
    """Adds the channels of a recording's blocks, and turns over those that would cancel the mix."""

    def __init__(self) -> None:
        self._history: dict[int, tuple[Float64, bool]] = {}

    def __call__(self, mix: Float32, channel: Float32, number: int) -> None:
        moments, is_inverted = self._history.get(number, (np.zeros(3), False))
        # An offset that the channels share must not hide an inverted voice.
        one, other = (x - x.sum() / max(x.size, 1) for x in (mix, channel))
        news = np.array([np.vdot(one, other), np.vdot(one, one), np.vdot(other, other)])
        moments = moments * math.exp(-mix.size / POLARITY_MEMORY_SAMPLES) + news
        limit = UPRIGHT_ABOVE if is_inverted else INVERTED_BELOW
        is_inverted = moments[0] < limit * math.sqrt(moments[1] * moments[2])
        self._history[number] = moments, is_inverted
        (np.subtract if is_inverted else np.add)(mix, channel, out=mix)


def mix_into(audio: NDArray[Any], mono: Float32, scratch: Float32, add: AddChannel) -> None:
    """Mix to mono in the caller's buffers. Integers are scaled by their type's range."""
    channels = audio[:, None] if audio.ndim == 1 else audio
    full_scale = 1 if audio.dtype.kind == "f" else 2 ** (8 * audio.dtype.itemsize - 1)
    for number in range(channels.shape[1]):
        samples = scratch if number else mono
        np.copyto(samples, channels[:, number], casting="unsafe")
        if audio.dtype.kind == "u":
            samples -= full_scale
        if number:
            add(mono, samples, number)
    if full_scale * channels.shape[1] > 1:
        mono /= full_scale * channels.shape[1]


def as_audio(audio: ArrayLike, polarity: Polarity | None = None) -> Float32:
    """Return finite mono float32 samples. Audio already in that form is not copied.

    The blocks of one recording share a `polarity`.
    """
    mono = array = check_layout(audio)
    if not (array.dtype == np.float32 and array.ndim == 1 and array.flags.carray):
        mono, polarity = np.empty(len(array), np.float32), polarity or Polarity()
        scratch = np.empty(min(len(array), _MIX_SAMPLES), np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(array), _MIX_SAMPLES):
                piece = slice(start, start + _MIX_SAMPLES)
                mix_into(array[piece], mono[piece], scratch[: len(array) - start], polarity)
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
