"""One picture of a test's results."""

import io
import textwrap
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fastvc.listening.analysis import Results
from fastvc.listening.kinds import KINDS, SAME

_BLUE, _ORANGE, _GREY, _PALE_BLUE = "#0072b2", "#d55e00", "#d9d9d9", "#cfe5f3"
_MIN_LABELLED_SHARE = 0.07
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a system's name may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "legend.frameon": False,
}


def _draw_shares(axes: Axes, results: Results) -> None:
    votes = [comparison.votes for comparison in results.comparisons.values() if comparison.votes]
    first, second, same = np.nan_to_num([own.shares for own in votes]).T
    rows = range(len(votes))
    for shares, start, colour, ink, label in [
        (first, 0, _BLUE, "white", "For the system on the left"),
        (same, first, _GREY, "black", results.design.choices[SAME]),
        (second, first + same, _ORANGE, "white", "For the system on the right"),
    ]:
        bars = axes.barh(rows, shares, 0.7, start, color=colour, label=label)
        texts = [f"{share:.0%}" if share >= _MIN_LABELLED_SHARE else "" for share in shares]
        axes.bar_label(bars, texts, label_type="center", color=ink)
    left_names, right_names = zip(*results.comparisons, strict=True)
    axes.set_yticks(rows, left_names)
    right = axes.secondary_yaxis("right")
    right.set_yticks(rows, right_names)
    axes.set(xlim=(0, 1), xlabel="Share of answers")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_estimates(axes: Axes, results: Results, label: str) -> None:
    value, low, high = np.array([score.estimate for score in results.scores.values()]).T
    rows, reach = range(len(value)), [value - low, high - value]
    axes.errorbar(
        value, rows, xerr=reach, fmt="D", color=_ORANGE, capsize=4, zorder=3, label=label
    ).lines[0].set_clip_on(False)
    axes.set_yticks(rows, results.systems)
    axes.grid(axis="x", alpha=0.3)


def _draw_ratings(axes: Axes, results: Results) -> None:
    axes.boxplot(
        [results.ratings(system) for system in results.systems],
        positions=range(len(results.systems)),
        orientation="horizontal",
        widths=0.6,
        patch_artist=True,
        boxprops={"facecolor": _PALE_BLUE},
        medianprops={"color": _BLUE, "linewidth": 3},
        label="Quartiles and median",
    )
    _draw_estimates(axes, results, "Mean and 95% interval")
    labels = [f"{n}\n{textwrap.fill(label, 14)}" for n, label in results.design.choices.items()]
    axes.set_xticks(range(1, 6), labels)
    axes.set_xlim(0.8, 5.2)


def _draw_error_rates(axes: Axes, results: Results) -> None:
    rates = [score.estimate.value for score in results.scores.values()]
    axes.barh(range(len(rates)), rates, 0.6, color=_PALE_BLUE)
    _draw_estimates(axes, results, "Word error rate and 95% interval")
    axes.set(xlim=(0, max(axes.get_xlim()[1], 0.1)), xlabel="Word error rate")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def render_plot(results: Results, file_format: str) -> bytes:
    kind = KINDS[results.design.kind]
    n_rows = len(results.comparisons if kind.is_paired else results.systems)
    draw = _draw_shares if kind.is_paired else _draw_error_rates if kind.is_typed else _draw_ratings
    picture = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(7.5, 1.2 + 0.42 * n_rows), layout="constrained")
        axes = figure.subplots()
        draw(axes, results)
        axes.set_ylim(n_rows - 0.5, -0.5)
        figure.legend(loc="outside upper center", ncols=3)
        figure.savefig(picture, format=file_format)
    return picture.getvalue()
