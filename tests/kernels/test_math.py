import numba
import numpy as np
import pytest
from scipy import signal
from signals import noise, vowel

from fastvc.dsp.limiter import limit_peaks
from fastvc.dsp.signal import Signal
from fastvc.dsp.tracker import _rumble_sections, new_tracker
from fastvc.kernels import vector_math
from fastvc.kernels.linear import multiply_rows
from fastvc.kernels.pitch.candidates import remove_rumble
from fastvc.kernels.simd import load8, store
from fastvc.kernels.spectra.fft import empty_spectrum, inverse_real_fft, plan_fft, real_fft


@numba.njit
def there_and_back(plan, samples, spectrum, again):
    real_fft(plan, samples, spectrum)
    inverse_real_fft(plan, spectrum, again)


@pytest.mark.parametrize("size", [256, 512, 1024, 2048, 4096, 8192])
def test_fft_agrees_with_numpy(size):
    samples, spectrum, again = noise(size, 1), empty_spectrum(size), np.empty(size, np.float32)
    there_and_back(plan_fft(size), samples, spectrum, again)
    found = (spectrum[0] + 1j * spectrum[1])[: size // 2 + 1]
    np.testing.assert_allclose(found, np.fft.rfft(samples), atol=2e-4)
    np.testing.assert_allclose(again, samples, atol=1e-5)


@numba.njit
def cos_turns(x):
    return vector_math.cos_and_sin_turns(x)[0]


@numba.njit
def sin_turns(x):
    return vector_math.cos_and_sin_turns(x)[1]


@pytest.mark.parametrize(
    ("function", "exact", "values"),
    [
        (vector_math.exp, np.exp, np.linspace(-60, 60, 800)),
        (vector_math.log, np.log, np.geomspace(1e-30, 1e30, 800)),
        (cos_turns, lambda x: np.cos(2 * np.pi * x), np.linspace(-9, 9, 800)),
        (sin_turns, lambda x: np.sin(2 * np.pi * x), np.linspace(-9, 9, 800)),
        (vector_math.hann, lambda x: np.cos(np.pi / 2 * x.clip(0, 1)) ** 2, np.linspace(0, 2, 800)),
    ],
)
def test_elementary_functions(function, exact, values):
    @numba.njit
    def apply(x, out):
        for i in range(0, x.size, 8):
            store(out, i, function(load8(x, i)))

    x = values.astype(np.float32)
    apply(x, out := np.empty_like(x))
    np.testing.assert_allclose(
        out, exact(x.astype(float)), rtol=2e-5, atol=2e-5 * (exact is not np.exp)
    )


@pytest.mark.parametrize(("rows", "inner", "width"), [(1, 23, 48), (6, 1, 16), (15, 24, 64)])
def test_multiply_agrees_with_numpy(rows, inner, width):
    left, matrix = (
        noise(rows * inner, 1).reshape(rows, -1),
        noise(inner * width, 1, seed=1).reshape(inner, -1),
    )
    multiply_rows(left, matrix, out := np.empty((rows, width), np.float32))
    np.testing.assert_allclose(out, left @ matrix, atol=1e-5)


def test_rumble_filter_agrees_with_scipy():
    samples = np.pad(
        noise(4000, 0.1) + np.sin(2 * np.pi * 50 / 4000 * np.arange(4000), dtype=np.float32), 500
    )
    sections = [(b0, b1, b2, 1, -a1, -a2) for b0, b1, b2, a1, a2 in _rumble_sections()]
    expected = signal.sosfilt(sections, samples)
    run = numba.njit(lambda *arguments: remove_rumble(*arguments))
    tracker = new_tracker(200, 50.0, 1100.0)
    for first, stop in ((0, 1), (1, 200)):
        run(tracker, samples, 500, first, stop)
    np.testing.assert_allclose(samples[:4500], expected[:4500], atol=1e-4)


@pytest.mark.parametrize("rate", [8000, 11_025, 44_100, 48_000, 44_101])
def test_resampling_keeps_a_tone_in_time(rate):
    def tone(rate):
        return np.sin(2 * np.pi * 1000 * np.arange(rate) / rate).astype(np.float32)

    np.testing.assert_allclose(
        Signal(tone(rate), rate).at_rate(16_000)[200:-200], tone(16_000)[200:-200], atol=2e-3
    )


def test_limiter_turns_peaks_down_smoothly_and_leaves_the_rest():
    audio = vowel(150, 2)[0]
    audio[8000:9000] *= 20
    out = limit_peaks(audio.copy(), 16_000)
    assert 0.9 < np.abs(out).max() <= 1
    np.testing.assert_array_equal(out[:7900], audio[:7900])
    np.testing.assert_array_equal(out[16_000:], audio[16_000:])
    # Clipping would change the gain from one sample to the next.
    assert np.abs(np.diff((out / audio)[8300:9000])).max() < 0.005
