"""A picture of one sentence: its spectrograms, and its pitch contours."""

import numpy as np
from matplotlib.figure import Figure

from fastvc.arrays import Float32
from fastvc.audio import ANALYSIS_RATE, HOP_S
from fastvc.dsp.signal import Signal
from fastvc.metrics import Features, align

COLOURS = {"source": "#0072b2", "output": "#d55e00", "target": "#009e73"}
_RANGE_DB = 70
_WINDOW_SAMPLES, _HOP_SAMPLES, _FFT_SAMPLES = 400, 80, 512


def _spectrogram_db(audio: Float32, rate: int) -> Float32:
    samples = np.pad(Signal(audio, rate).at_rate(ANALYSIS_RATE), _WINDOW_SAMPLES // 2)
    frames = np.lib.stride_tricks.sliding_window_view(samples, _WINDOW_SAMPLES)[::_HOP_SAMPLES]
    spectra = np.fft.rfft(frames * np.hanning(_WINDOW_SAMPLES), _FFT_SAMPLES)
    levels = 20 * np.log10(np.abs(spectra) + 1e-9)
    return (levels.T - levels.max()).astype(np.float32)


def sentence_figure(sounds: dict[str, tuple[Float32, int]]) -> Figure:
    """`sounds` has an "output", and may have a "source" and a "target"."""
    figure = Figure(figsize=(11, 5.2), layout="constrained")
    axes = figure.subplot_mosaic([list(sounds), ["pitch"] * len(sounds)])
    features = {role: Features.of(*sound) for role, sound in sounds.items()}
    timeline = features.get("source", features["output"])
    for role, (audio, rate) in sounds.items():
        extent = 0, audio.size / rate, 0, ANALYSIS_RATE / 2000
        axes[role].imshow(
            _spectrogram_db(audio, rate),
            "magma",
            vmin=-_RANGE_DB,
            origin="lower",
            aspect="auto",
            extent=extent,
        )
        axes[role].set(title=role.capitalize(), xlabel="Time (s)")
        f0_hz, label = features[role].f0_hz, role.capitalize()
        if role == "target":
            i, j = align(timeline, features[role])
            f0_hz, label = np.zeros_like(timeline.f0_hz), "Target, aligned in time"
            f0_hz[i] = features[role].f0_hz[j]
        times = np.arange(f0_hz.size) * HOP_S
        axes["pitch"].plot(
            times, np.where(f0_hz > 0, f0_hz, np.nan), color=COLOURS[role], label=label
        )
    axes[next(iter(sounds))].set_ylabel("Frequency (kHz)")
    axes["pitch"].set(xlabel="Time (s)", ylabel="F0 (Hz)", xlim=(0, timeline.f0_hz.size * HOP_S))
    axes["pitch"].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
    axes["pitch"].grid(alpha=0.3)
    axes["pitch"].spines[["top", "right"]].set_visible(False)
    return figure
