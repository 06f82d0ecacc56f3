"""The F0 paper's Tables 2-4 on ARCTIC, and what each departure from the paper changes.

As there: 50 training sentences, paired without regard to their text, and the correlation of F0
contours over 20 others after DTW. The paper's speaker awb is replaced by bdl.
"""

from dataclasses import replace

import numpy as np

import fastvc
from benchmarks import corpora
from benchmarks.results import markdown
from fastvc import metrics

PAIRS = [("rms", "bdl"), ("bdl", "slt")]
PAPER = fastvc.Triframe(
    context_step=1, drop_outliers=False, bridge_gaps=False, blend_components=False
)
PLAIN = replace(PAPER, deltas=False, equalize=False)
ROWS = [
    ("Table 2: mean and variance", "meanvar", 0.638, 0.584),
    ("Table 3: mono-frame GMM", replace(PLAIN, context=0), 0.623, 0.576),
    ("Tables 3, 4: tri-frame GMM", PLAIN, 0.626, 0.594),
    ("Table 4: with equalisation", replace(PLAIN, equalize=True), 0.639, 0.594),
    ("Table 4: with deltas", replace(PLAIN, deltas=True), 0.647, 0.612),
    ("Table 4: with both", PAPER, 0.655, 0.618),
    ("... outliers dropped", replace(PAPER, drop_outliers=True), "", ""),
    ("... gaps bridged", replace(PAPER, bridge_gaps=True), "", ""),
    ("... components blended", replace(PAPER, blend_components=True), "", ""),
    ("... frames 50 ms apart", replace(PAPER, context_step=10), "", ""),
    ("`triframe`: all four", "triframe", "", ""),
    ("`triframe` with one component", fastvc.Triframe(n_components=1), "", ""),
    ("`intonation`, the default", "intonation", "", ""),
]


def scores(source, target, method):
    """The mean correlation, and the output's spread as a share of the target's."""
    converter = fastvc.train(
        *corpora.training_files(source, target, parallel=True), pitch=method, timbre=False
    )
    correlations, outputs, targets = [], [], []
    for paths in zip(corpora.files(source, "eval"), corpora.files(target, "eval"), strict=True):
        sounds = [fastvc.read_audio(path) for path in paths]
        ours, theirs = (metrics.Features.of(*sound) for sound in sounds)
        i, j = metrics.align(ours, theirs)
        converted = converter.predict_f0(*sounds[0])
        correlations.append(metrics.f0_correlation(converted[i], theirs.f0_hz[j]))
        outputs.append(converted[converted > 0])
        targets.append(theirs.f0_hz[theirs.f0_hz > 0])
    spreads = [
        np.ptp(np.percentile(np.log(np.concatenate(f0)), [10, 90])) for f0 in (outputs, targets)
    ]
    return np.mean(correlations), spreads[0] / spreads[1]


if __name__ == "__main__":
    rows = []
    for label, method, *published in ROWS:
        (first, spread_a), (second, spread_b) = (scores(*pair, method) for pair in PAIRS)
        rows.append(
            [
                label,
                published[0],
                f"{first:.3f}",
                published[1],
                f"{second:.3f}",
                f"{(spread_a + spread_b) / 2:.0%}",
            ]
        )
    print(
        markdown(
            [
                "Method",
                "Paper: rms to awb",
                "rms to bdl",
                "Paper: awb to slt",
                "bdl to slt",
                "Spread",
            ],
            rows,
        )
    )
