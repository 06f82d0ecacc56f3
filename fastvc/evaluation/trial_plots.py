"""A verifier's DET curve and score histograms."""

from statistics import NormalDist

import numpy as np
from matplotlib.figure import Figure

from fastvc.evaluation.trials import TrialResults
from fastvc.metrics.detection import error_rates

_TICKS_PERCENT = 0.01, 0.1, 1, 5, 20, 50
_probit = np.vectorize(lambda share: NormalDist().inv_cdf(min(max(share, 1e-6), 1 - 1e-6)))


def trials_figure(results: TrialResults) -> Figure:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    curve, histograms = figure.subplots(1, 2, width_ratios=(1, 1.3))
    targets, impostors = results.scores[results.is_target], results.scores[~results.is_target]
    misses, passes = error_rates(targets, impostors)
    corners = (np.diff(misses, prepend=-1) > 0) | (np.diff(misses, append=2) > 0)
    curve.plot(_probit(passes[corners]), _probit(misses[corners]), color="#0072b2")
    equal = results.detection.eer
    curve.plot(_probit(equal), _probit(equal), "o", color="#d55e00", label=f"EER {equal:.2%}")
    ticks, labels = _probit(np.array(_TICKS_PERCENT) / 100), [f"{t:g}" for t in _TICKS_PERCENT]
    curve.set_xticks(ticks, labels)
    curve.set_yticks(ticks, labels)
    curve.set(xlim=ticks[[0, -1]], ylim=ticks[[0, -1]], aspect="equal", title="DET curve")
    curve.set(xlabel="False accepts (%)", ylabel="False rejects (%)")
    curve.grid(alpha=0.3)
    curve.legend(frameon=False)

    edges = np.histogram_bin_edges(results.scores[np.isfinite(results.scores)], 60)
    for name, scores, colour in (
        ("Impostors", impostors, "#d55e00"),
        ("Targets", targets, "#0072b2"),
    ):
        shares = np.histogram(scores[np.isfinite(scores)], edges)[0] * 100 / scores.size
        label = f"{name} ({scores.size:,} trials)"
        histograms.stairs(shares, edges, fill=True, alpha=0.6, color=colour, label=label)
    histograms.set(xlabel="Score", ylabel="Share of trials (%)", title="Scores")
    histograms.legend(frameon=False)
    histograms.spines[["top", "right"]].set_visible(False)
    return figure
