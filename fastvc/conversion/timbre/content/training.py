"""Learning the target's decoder and, given a source, theirs too."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from fastvc.arrays import Float64, thinned
from fastvc.audio import HOP_S
from fastvc.batch.mapping import ordered_map
from fastvc.content.encoder import CONTENT_STRIDE
from fastvc.conversion.frames import Frames
from fastvc.conversion.timbre.content.decoder import N_CEPSTRA, as_arrays
from fastvc.conversion.timbre.content.examples import Examples
from fastvc.conversion.timbre.content.start import CEPSTRAL_UNIT, starting_layers
from fastvc.errors import InputError
from fastvc.io.model_file import Arrays, grouped
from fastvc.kernels.network.decoder import N_HEARD, N_INPUTS
from fastvc.stats.perceptron import BATCH_ROWS, Perceptron, activations, fit_perceptron

MIN_SPEECH_S = 3.0
# Another speaker's features stray from the target's own about this far.
INPUT_NOISE = np.where(np.arange(N_INPUTS) < N_HEARD, 0.6, 0.0)
_EPOCHS, _MOST_STEPS, _RATE = 20, 1500, 2e-3
_RESTORED_POWER = 1.3  # past 1, since the target's envelope was itself smoothed by its analysis
_RESTORED_POWER_WITH_SOURCE = 1.15
_MOST_VARIANCE_GAIN = 16.0
_CALIBRATION_ROWS = 4000
_PRIOR_ROWS, _LEAST_VARIANCE = 1000, 0.03


def _examples(utterances: Sequence[Frames], role: str) -> Examples:
    examples = Examples.of(utterances)
    seconds = np.count_nonzero(examples.is_loud) * CONTENT_STRIDE * HOP_S
    if seconds < MIN_SPEECH_S:
        raise InputError(
            f"the {role} is too short: it has {seconds:.1f} s of speech without its pauses, and "
            f"timbre needs at least {MIN_SPEECH_S:g} s; record ten seconds or, better, a few "
            "minutes. Pitch alone needs less"
        )
    return examples


def _fitted(examples: Examples) -> Perceptron:
    steps = min(_EPOCHS * len(examples.inputs) // BATCH_ROWS, _MOST_STEPS)
    start, rng = starting_layers(examples.traits()), np.random.default_rng(0)
    return fit_perceptron(start, examples.inputs, examples.wanted(), INPUT_NOISE, steps, _RATE, rng)


def _calibrated(layers: Perceptron, examples: Examples, power: float) -> Perceptron:
    """Give each cepstrum the speaker's mean, and undo the blur of least squares to this `power`."""
    loud = thinned(np.flatnonzero(examples.is_loud), _CALIBRATION_ROWS)
    made = activations(layers, examples.inputs[loud])[-1].reshape(-1, N_CEPSTRA) * CEPSTRAL_UNIT
    real = examples.outputs[loud].reshape(-1, N_CEPSTRA)
    gains = np.minimum((real.std(0) / (made.std(0) + 1e-6)) ** power, _MOST_VARIANCE_GAIN)
    gains[0] = 1
    last = layers[-1] * np.tile(gains * CEPSTRAL_UNIT, 2)
    last[-1] += np.tile(real.mean(0) - gains * made.mean(0), 2)
    return [*layers[:-1], last]


def _matrix_power(matrix: Float64, power: float) -> Float64:
    values, axes = np.linalg.eigh(matrix + _LEAST_VARIANCE * np.eye(len(matrix)))
    return axes * values**power @ axes.T


def _adapted(layers: Perceptron, source: Examples, target: Examples) -> Perceptron:
    """Let the first layer begin by giving the source's features the target's mean and covariance.

    Of the linear maps that do so, this one moves them least. Brief speech earns only a part of it.
    """
    x, y = source.inputs[:, :N_HEARD], target.inputs[:, :N_HEARD]
    ours, theirs = np.cov(x, rowvar=False), np.cov(y, rowvar=False)
    root, whitening = _matrix_power(ours, 0.5), _matrix_power(ours, -0.5)
    matrix = whitening @ _matrix_power(root @ theirs @ root, 0.5) @ whitening
    trust = 1 / (1 + _PRIOR_ROWS / min(len(x), len(y)))
    first = layers[0].astype(np.float64)
    first[-1] += trust * (y.mean(axis=0) - x.mean(axis=0) @ matrix) @ first[:N_HEARD]
    first[:N_HEARD] += trust * (matrix @ first[:N_HEARD] - first[:N_HEARD])
    return [first.astype(np.float32), *layers[1:]]


def fit_decoders(
    source: Sequence[Frames] | None, target: Sequence[Frames], executor: Executor | None
) -> Arrays:
    if source is None:
        theirs = _examples(target, "target")
        layers = _calibrated(_fitted(theirs), theirs, _RESTORED_POWER)
        return grouped("target", as_arrays(layers, theirs.usual_hz))
    ours, theirs = _examples(source, "source"), _examples(target, "target")
    own, layers = ordered_map(_fitted, (ours, theirs), executor)
    layers = _adapted(_calibrated(layers, theirs, _RESTORED_POWER_WITH_SOURCE), ours, theirs)
    arrays = grouped("source", as_arrays(_calibrated(own, ours, 0), ours.usual_hz))
    return arrays | grouped("target", as_arrays(layers, theirs.usual_hz))
