"""A picture of how close each candidate speaker is."""

from matplotlib.figure import Figure

from fastvc.synthesis.selection import Ranking

_MOST_SHOWN = 40
_COLOURS = {"m": "#0072b2", "f": "#d55e00"}


def ranking_figure(ranking: Ranking) -> Figure:
    shown = ranking.candidates[:_MOST_SHOWN]
    figure = Figure(figsize=(9, 1.3 + 0.27 * len(shown)), layout="constrained")
    both = figure.subplots(1, 2, sharey=True)
    colours = [_COLOURS.get(candidate.sexes, "#999999") for candidate in shown]
    measures = {
        ("Mel-cepstral distortion (dB)", "%.2f"): [candidate.mcd_db for candidate in shown],
        ("F0 RMSE (cents)", "%.0f"): [candidate.f0_rmse_cents for candidate in shown],
    }
    for axes, ((label, form), values) in zip(both, measures.items(), strict=True):
        axes.bar_label(axes.barh(range(len(shown)), values, color=colours), fmt=form, padding=3)
        axes.set_xlabel(label)
        axes.margins(x=0.12, y=0.02)
        axes.spines[["top", "right"]].set_visible(False)
    names = [f"{candidate.name} ({candidate.sexes})" for candidate in shown]
    both[0].set_yticks(range(len(shown)), names, parse_math=False)
    both[0].invert_yaxis()
    figure.suptitle("Distance from the target, closest first")
    return figure
