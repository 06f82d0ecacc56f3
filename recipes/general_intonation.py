"""Fit the default pitch method's general weights, on the speakers that are not held out."""

from pathlib import Path

import numpy as np

from benchmarks import corpora
from fastvc.conversion.alignment import align_readings
from fastvc.conversion.analysis import Analysis
from fastvc.conversion.pitch import intonation
from fastvc.dsp.pitch import PitchSettings
from fastvc.io.recordings import list_recordings
from fastvc.stats.regression import ridge

ROWS_PER_PAIR = 6000
HEADER = """Weights of the phrase features, then of the source's and the target's habits.
Fitted by recipes/general_intonation.py on seven speakers of CMU ARCTIC (Carnegie Mellon
University) and of the Voice Conversion Challenge 2016 (its organisers, CC BY 4.0)."""


def analysed(name, part):
    analysis = Analysis(PitchSettings(), with_mfccs=True)
    return [
        analysis(recording)[0] for recording in list_recordings(corpora.files(name, part), name)
    ]


def main():
    names = [
        name
        for corpus in corpora.SPEAKERS.values()
        for name in corpus
        if name not in corpora.HELD_OUT
    ]
    utterances = {
        (name, part): analysed(name, part)
        for name in names
        for part in ("source", "target", "parallel")
    }
    speakers = {
        key: intonation.Speaker([u.contour() for u in value]) for key, value in utterances.items()
    }
    blocks = []
    for source, target in (
        pair for corpus in corpora.SPEAKERS for pair in corpora.all_pairs(corpus)
    ):
        if source in names and target in names:
            readings = zip(
                utterances[source, "parallel"], utterances[target, "parallel"], strict=True
            )
            paths = [align_readings(a.mfccs, b.mfccs) for a, b in readings]
            x, y = intonation.paired_rows(
                speakers[source, "parallel"], speakers[target, "parallel"], paths
            )
            habits = x @ speakers[source, "source"].habit, x @ speakers[target, "target"].habit
            blocks.append(
                np.column_stack([x, *habits, y])[
                    np.linspace(0, len(y) - 1, ROWS_PER_PAIR).astype(int)
                ]
            )
    rows = np.concatenate(blocks)
    path = Path(intonation.__file__).with_name(intonation.GENERAL_WEIGHTS_FILE)
    np.savetxt(path, ridge(rows[:, :-1], rows[:, -1], 0.01), "%.5f", header=HEADER)


if __name__ == "__main__":
    main()
