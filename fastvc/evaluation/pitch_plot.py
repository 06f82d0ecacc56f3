"""A picture of recordings' pitch contours."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, ScalarFormatter

from fastvc.audio import HOP_S
from fastvc.conversion.files.extraction import Track
from fastvc.evaluation.plots import COLOURS

_EMPTY_RANGE_HZ = 100, 200


def pitch_figure(tracks: Sequence[Track]) -> Figure:
    """A panel for each, on one logarithmic scale, so that equal intervals look alike."""
    figure = Figure(figsize=(11, 1.2 + 1.7 * len(tracks)), layout="constrained")
    panels = figure.subplots(len(tracks), sharey=True, squeeze=False)[:, 0]
    voiced_hz = np.concatenate([f0_hz[f0_hz > 0] for _, f0_hz in tracks])
    low_hz, high_hz = (voiced_hz.min(), voiced_hz.max()) if voiced_hz.size else _EMPTY_RANGE_HZ
    panels[0].set(yscale="log", ylim=(low_hz / 1.2, high_hz * 1.2))
    for axes, (name, f0_hz) in zip(panels, tracks, strict=True):
        times_s = np.arange(f0_hz.size) * HOP_S
        axes.plot(times_s, np.where(f0_hz > 0, f0_hz, np.nan), color=COLOURS["source"])
        axes.set_title(name, loc="left", parse_math=False)
        axes.set(xlim=(0, f0_hz.size * HOP_S), ylabel="F0 (Hz)")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 4, 5, 7)))
        axes.yaxis.set_major_formatter(ScalarFormatter())
        axes.yaxis.set_minor_locator(NullLocator())
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel("Time (s)")
    return figure
