"""The WORLD vocoder (Morise et al., 2016) as a back end, through pyworld."""

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.audio import ANALYSIS_RATE, HOP_S
from fastvc.dsp.signal import Signal, margin
from fastvc.dsp.timing import TimeMap
from fastvc.errors import import_extra

_F0_FLOOR_HZ = 50.0


def track(signal: Signal, method: str, f0_min_hz: float, f0_max_hz: float) -> Float32:
    """F0 by Harvest, or by DIO refined with StoneMask."""
    pyworld = import_extra("pyworld", "world")
    # The trailing margin keeps the input long enough for WORLD, however short the audio is.
    audio = signal.analysis[margin(ANALYSIS_RATE) :].astype(np.float64)
    f0_hz, times = getattr(pyworld, method)(
        audio, ANALYSIS_RATE, f0_floor=f0_min_hz, f0_ceil=f0_max_hz, frame_period=1000 * HOP_S
    )
    if method == "dio":
        f0_hz = pyworld.stonemask(audio, f0_hz, times, ANALYSIS_RATE)
    return np.asarray(f0_hz[: signal.n_frames], np.float32)


def resynthesize(
    signal: Signal, source_hz: Float32, target_hz: Float32, time_map: TimeMap | None
) -> Float32:
    """Analyse with CheapTrick and D4C, and synthesise at `target_hz`, with the signal's margins."""
    pyworld = import_extra("pyworld", "world")
    # D4C reads past its arrays below 16 kHz, so lower rates go through the analysis rate.
    work = (
        signal
        if signal.rate >= ANALYSIS_RATE
        else Signal(signal.at_rate(ANALYSIS_RATE), ANALYSIS_RATE)
    )
    audio = work.padded[work.origin :].astype(np.float64)
    source, target = (np.pad(hz, (0, 2)).astype(np.float64) for hz in (source_hz, target_hz))
    arguments = audio, source, np.arange(source.size) * HOP_S, work.rate
    size = pyworld.get_cheaptrick_fft_size(work.rate, _F0_FLOOR_HZ)
    envelope: Float64 = pyworld.cheaptrick(*arguments, fft_size=size)
    aperiodicity = pyworld.d4c(*arguments, fft_size=size, threshold=0.0)
    n_samples = signal.size
    if time_map is not None:
        n_samples = time_map.n_samples
        envelope, aperiodicity = (
            np.pad(rows, ((0, 2), (0, 0)), "edge")
            for rows in (time_map.interpolated(envelope), time_map.nearest(aperiodicity))
        )
    out = pyworld.synthesize(target, envelope, aperiodicity, work.rate, 1000 * HOP_S)
    # WORLD adds a trace of noise, which would turn digital silence into hiss.
    out = out[: -(-n_samples * work.rate // signal.rate)]
    out = out * (np.abs(out) > 1e-6)
    if work is not signal:
        out = Signal(out, work.rate).at_rate(signal.rate)[:n_samples]
    return np.pad(out.astype(np.float32), signal.origin)
