"""The networks' kernels, against the same arithmetic in NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from signals import RATE

from fastvc.arrays import aligned_empty
from fastvc.content import encoder
from fastvc.content.layers import packed, quantised
from fastvc.conversion.timbre.content import start
from fastvc.conversion.timbre.content.decoder import WIDTHS, Decoder, as_arrays, describe
from fastvc.dsp.mfcc import mel_powers
from fastvc.dsp.signal import Signal
from fastvc.kernels.network import decoder as kernels
from fastvc.kernels.network.adam import adam_step
from fastvc.stats.perceptron import activations, fill_gradients, fit_perceptron, random_perceptron


def naive_encoder(powers, is_causal):
    with np.load(encoder.weights_file(encoder.VERSION)) as file:
        arrays = dict(file)

    def dense(name, x, n=0):
        weights = arrays[f"{name}_steps"][n] * arrays[f"{name}_scales"][n]
        return x @ weights + arrays[f"{name}_biases"][n]

    def normalised(x):
        return x / np.sqrt(np.mean(x**2, axis=1, keepdims=True) + 1e-5)

    lags = np.subtract.outer(*[np.arange(len(powers))] * 2)
    weights = 0.995 ** np.abs(lags) * ((lags >= 0) | (not is_causal)) * np.sqrt(powers.sum(axis=1))
    means = weights @ np.log(powers) / weights.sum(axis=1, keepdims=True)
    frames = np.pad(np.clip((np.log(powers) - means) / 3, -4, 4), ((2, 0), (0, 0)))
    shapes = (means - means.mean(axis=1, keepdims=True)) / 6
    rows = range(len(powers) // 2)
    x = dense(
        "stem", np.array([np.r_[frames[2 * i :][:4].ravel(), shapes[2 * i + 1]] for i in rows])
    )
    for n, dilation in enumerate(arrays["dilations"]):
        padded, taps = np.pad(x, ((20, 20), (0, 0))), arrays["taps"][int(is_causal), n]
        first = 20 - dilation * (4 if is_causal else 2)
        mixed = sum(tap * padded[first + k * dilation :][: len(x)] for k, tap in enumerate(taps))
        x = x + dense("downs", np.maximum(dense("ups", normalised(mixed), n), 0), n)
    return dense("head", normalised(x))


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize("n_frames", [2, 14, 420])
def test_the_encoder_matches_a_naive_one(man, is_causal, n_frames):
    sound = Signal(man[RATE:][: 160 * n_frames - 100], RATE)
    wanted = naive_encoder(mel_powers(sound, 80, 2).astype(np.float64), is_causal)
    content, cues = encoder.encode(sound, is_causal=is_causal)
    np.testing.assert_allclose(content, wanted[:, :128], atol=0.05)
    np.testing.assert_allclose(cues, wanted[:, 128:].reshape(n_frames, -1), atol=0.15)


def test_the_causal_encoder_reads_no_more_than_23_ms_ahead(sentence):
    whole, cut = (
        encoder.encode(Signal(audio, RATE), is_causal=True).content[:51]
        for audio in (sentence, np.r_[sentence[: RATE + 368], -sentence])
    )
    np.testing.assert_array_equal(cut, whole)


def test_content_depends_less_on_the_channel_than_on_the_words(sentence):
    thin = signal.lfilter([1, -0.95], [1], 0.01 * sentence).astype(np.float32)
    own, other = (encoder.encode(Signal(audio, RATE)).content for audio in (sentence, thin))
    assert np.var(other - own) < 0.1 * np.var(own[25:] - own[:-25])


def test_the_shipped_weights_stay_small():
    assert encoder.weights_file(encoder.VERSION).stat().st_size + start.FILE.stat().st_size < 4e6


@given(st.integers(1, 20), st.integers(1, 9), st.integers(0, 99))
def test_integer_layers_match_floats(n_rows, n_pairs, seed):
    rng = np.random.default_rng(seed)
    layers = random_perceptron([2 * n_pairs, 64, 64, 5], rng)
    inputs = rng.normal(0, 3, (n_rows, 2 * n_pairs)).astype(np.float32)
    decoder = kernels.Decoder(*(packed(*quantised(w[None, :-1]), w[-1:]) for w in layers))
    out, hidden = aligned_empty(n_rows, decoder.last.biases.shape[1]), aligned_empty(7, 64)
    kernels.decode_rows(decoder, inputs, hidden, np.empty(hidden.size, np.int16), out)
    np.testing.assert_allclose(out[:, :5], activations(layers, inputs)[-1], atol=0.02)


def test_a_decoder_gives_two_frames_for_each_row(sentence):
    layers = random_perceptron(WIDTHS, np.random.default_rng(0))
    sound = Signal(sentence, RATE)
    encoding, f0_hz = encoder.encode(sound), np.tile(np.float32([200, 9, 0, 9]), sound.n_frames)
    inputs = describe(encoding, f0_hz, 100.0)
    np.testing.assert_array_equal(inputs[5, :96], encoding.content[5, :96])
    np.testing.assert_array_equal(inputs[5, 96:160], encoding.content[[4, 6], :32].ravel())
    np.testing.assert_allclose(inputs[5, [160, 161, 164, 165]], [4 * np.log(2), 1, 0, -1], 1e-6)
    out = Decoder.from_arrays(as_arrays(layers, 100.0)).decode(encoding, f0_hz)
    wanted = activations(layers, inputs)[-1].reshape(-1, 64)[: len(encoding.cues)]
    np.testing.assert_allclose(out, wanted, atol=0.02)


def test_gradients_match_differences():
    rng = np.random.default_rng(0)
    layers = [layer.astype(np.float64) for layer in random_perceptron([3, 6, 5, 2], rng)]
    x, y, slopes = rng.normal(size=(9, 3)), rng.normal(size=(9, 2)), [0 * a for a in layers]
    fill_gradients(layers, x, y, slopes)

    def loss():
        return np.sum((activations(layers, x)[-1] - y) ** 2) / 18

    for layer, slope in zip(layers, slopes, strict=True):
        for index in np.ndindex(layer.shape):
            before = loss()
            layer[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slope[index], abs=1e-5)


def test_adam_matches_its_equations():
    gradients = np.random.default_rng(0).normal(size=(5, 19)).astype(np.float32)
    values, moments = np.ones(19, np.float32), np.zeros((2, 19), np.float32)
    wanted, mean, square = 1.0, 0.0, 0.0
    for step, gradient in enumerate(gradients, 1):
        adam_step(values, gradient, *moments, step, 0.1, 0.5)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        wanted = 0.95 * wanted - 0.1 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.99**step))
    np.testing.assert_allclose(values, wanted, atol=1e-5)


def test_a_perceptron_learns_what_no_line_fits():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 2)).astype(np.float32)
    y = np.abs(x[:, :1] - x[:, 1:])
    layers = fit_perceptron(random_perceptron([2, 16, 1], rng), x, y, np.zeros(2), 500, 0.02, rng)
    assert np.var(activations(layers, x)[-1] - y) < 0.01 * np.var(y)
