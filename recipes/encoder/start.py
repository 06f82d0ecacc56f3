"""Train the decoder of many speakers, from which each target's own starts.

    python recipes/encoder/start.py STORE

It learns from the package's encoder, so run `export.py` first.
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

from fastvc.conversion.analysis import Analysis
from fastvc.conversion.timbre.content import start
from fastvc.conversion.timbre.content.decoder import WIDTHS
from fastvc.conversion.timbre.content.examples import Examples
from fastvc.conversion.timbre.content.method import ContentTimbre
from fastvc.conversion.timbre.content.training import INPUT_NOISE
from fastvc.dsp.envelope import N_POINTS
from fastvc.dsp.pitch import PitchSettings
from fastvc.io.recordings import Recording
from fastvc.stats.perceptron import fit_perceptron, random_perceptron

RATE, ROW_SAMPLES = 16_000, 320
STEPS, LEARNING_RATE = 30_000, 2e-3
SHORTEST_S, TRAIT_NOISE = 4, 0.03


def clips_in(store):
    for shard in sorted(Path(store).glob("[0-9]*.npz")):
        with np.load(shard) as arrays:
            audio, ends = arrays["audio"], np.cumsum(arrays["rows"]) * ROW_SAMPLES
        yield from (audio[a:b] for a, b in pairwise([0, *ends]) if b - a >= SHORTEST_S * RATE)


def main(store):
    analyse, inputs, wanted = Analysis(PitchSettings(), False, ContentTimbre(), True), [], []
    for clip in clips_in(store):
        (frames,) = analyse(Recording("", "", (clip, RATE)))
        if frames.n_points == N_POINTS and frames.voiced.mean() > 0.3:
            examples = Examples.of([frames])
            traits = np.tile(examples.traits().as_inputs(), (len(examples.inputs), 1))
            inputs.append(np.hstack([examples.inputs, traits]))
            wanted.append(examples.wanted())
    rng, noise = np.random.default_rng(0), [TRAIT_NOISE] * start.N_TRAITS
    layers = fit_perceptron(
        random_perceptron((WIDTHS[0] + start.N_TRAITS, *WIDTHS[1:]), rng),
        np.concatenate(inputs),
        np.concatenate(wanted),
        np.r_[INPUT_NOISE / 2, noise],
        STEPS,
        LEARNING_RATE,
        rng,
    )
    np.savez(start.FILE, *(layer.astype(np.float16) for layer in layers))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(sys.argv[1])
