"""A multilayer perceptron with ReLUs, fitted to least squares by AdamW."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fastvc.arrays import Float32, Floats
from fastvc.kernels.network.adam import adam_step

Perceptron = list[Float32]  # for each layer, the weights and then a last row of biases
BATCH_ROWS = 128
_WARM_UP_STEPS = 20
_WEIGHT_DECAY = 0.05
_NOISE_ROWS = 4096  # drawn once, since drawing would take as long as the rest of a step


def random_perceptron(widths: Sequence[int], rng: np.random.Generator) -> Perceptron:
    return [
        (rng.uniform(-1, 1, (inputs + 1, outputs)) / np.sqrt(inputs)).astype(np.float32)
        for inputs, outputs in pairwise(widths)
    ]


def activations(layers: Perceptron, inputs: Float32) -> list[Float32]:
    """The inputs, and then each layer's outputs."""
    values = [inputs]
    for layer in layers:
        out = values[-1] @ layer[:-1]
        out += layer[-1]
        values.append(out if layer is layers[-1] else np.maximum(out, 0, out=out))
    return values


def fill_gradients(layers: Perceptron, inputs: Float32, wanted: Float32, out: Perceptron) -> None:
    """Of half the squared error, averaged over the rows."""
    values = activations(layers, inputs)
    errors = (values.pop() - wanted) / len(inputs)
    for layer, gradient in zip(layers[::-1], out[::-1], strict=True):
        before = values.pop()
        np.matmul(before.T, errors, out=gradient[:-1])
        errors.sum(axis=0, out=gradient[-1])
        if values:
            errors = errors @ layer[:-1].T
            errors *= before > 0


def _views(flat: Float32, like: Perceptron) -> Perceptron:
    parts = np.split(flat, np.cumsum([layer.size for layer in like])[:-1])
    return [part.reshape(layer.shape) for part, layer in zip(parts, like, strict=True)]


def fit_perceptron(
    start: Perceptron,
    inputs: Float32,
    wanted: Float32,
    noise: Floats,
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> Perceptron:
    """Each input gets Gaussian `noise` of its own spread. The rate falls linearly to zero."""
    values = np.concatenate([layer.ravel() for layer in start], dtype=np.float32)
    gradients, means, squares = np.zeros((3, values.size), np.float32)
    layers, slopes = _views(values, start), _views(gradients, start)
    noises = rng.standard_normal((_NOISE_ROWS, inputs.shape[1]), np.float32)
    noises *= noise
    for step in range(1, steps + 1):
        rows, first = (
            rng.integers(len(inputs), size=BATCH_ROWS),
            rng.integers(_NOISE_ROWS - BATCH_ROWS),
        )
        fill_gradients(layers, inputs[rows] + noises[first:][:BATCH_ROWS], wanted[rows], slopes)
        share = min(step / _WARM_UP_STEPS, 1 - step / (steps + 1))
        adam_step(values, gradients, means, squares, step, rate * share, _WEIGHT_DECAY)
    return layers
