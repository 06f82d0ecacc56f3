import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from signals import RATE, band_db, cents, vowel

import fastvc
from fastvc.dsp.envelope import log_power_basis
from fastvc.dsp.pulses import add_pulses
from fastvc.dsp.signal import margin
from fastvc.dsp.smoothing import running_median, smoothed
from fastvc.kernels.conversion.notes import has_held_note

CEPSTRUM = np.r_[-3, 1.2, -0.4, 0.3, -0.2, np.zeros(59)].astype(np.float32)


def made(f0_hz, gains, rate=RATE):
    out = np.zeros(gains.size * rate // 200 + 2 * margin(rate), np.float32)
    add_pulses(f0_hz, gains, np.tile(CEPSTRUM, (gains.size // 2 + 1, 1)), 2, rate, out)
    return out[margin(rate) : -margin(rate)]


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100, 192_000])
@pytest.mark.parametrize("hz", [None, 100, 250])
def test_pulses_and_noise_have_the_envelope(rate, hz):
    f0_hz = hz and np.full(800, hz, np.float32)
    audio = made(f0_hz, np.ones(800, np.float32), rate)
    powers, bins_hz = np.abs(np.fft.rfft(audio)) ** 2, np.fft.rfftfreq(audio.size, 1 / rate)
    for low in range(440, min(rate // 2, 8000) - 500, 500):
        band = (bins_hz >= low) & (bins_hz < low + 500)
        found = powers[band].mean() / audio.size * RATE / rate
        wanted = np.exp(CEPSTRUM @ log_power_basis(64, bins_hz[band])).mean()
        assert 10 * np.log10(found / wanted) == pytest.approx(0, abs=1.5)


def test_pulses_follow_the_contour_and_stop_with_their_gain():
    f0_hz, gains = np.geomspace(80, 400, 600, dtype=np.float32), np.zeros(600, np.float32)
    gains[100:500] = 1
    audio = made(f0_hz, gains)
    assert np.abs(cents(fastvc.track_pitch(audio, RATE)[110:490], f0_hz[110:490])).max() < 25
    assert not audio[: 96 * 80].any() and not audio[506 * 80 :].any()


def test_a_voice_is_periodic_low_down_and_breathy_high_up():
    audio = made(np.full(400, 200, np.float32), np.ones(400, np.float32))
    rest = (audio[80:] - audio[:-80])[1000:-1000] / np.sqrt(2)
    assert band_db(rest, RATE, 0, 2000) < band_db(audio, RATE, 0, 2000) - 23
    assert band_db(rest, RATE, 7500, 8000) > band_db(audio, RATE, 7500, 8000) - 2


@given(st.integers(1, 40), st.sampled_from([0.7, 2.0, 10.0]))
def test_smoothing_matches_scipy(n_rows, spread):
    rows = np.random.default_rng(n_rows).normal(size=(n_rows, 16)).astype(np.float32)
    wanted = ndimage.gaussian_filter1d(rows, spread, 0, mode="nearest", radius=round(2.5 * spread))
    np.testing.assert_allclose(smoothed(rows, spread), wanted, atol=1e-5)
    np.testing.assert_allclose(smoothed(rows[:, 0], spread), wanted[:, 0], atol=1e-5)


def test_a_running_median_keeps_a_step_and_drops_a_spike():
    steps = np.repeat([1.0, 5.0], 300)
    spiked = np.where(np.arange(600) // 20 == 5, 99, steps)
    np.testing.assert_array_equal(running_median(spiked, 100, 10), steps)


@given(st.integers(0, 60), st.integers(0, 99))
def test_held_notes_match_a_naive_search(size, seed):
    rng = np.random.default_rng(seed)
    f0_hz = np.float32(200 + rng.normal(0, 0.2, size).cumsum()) * (rng.random(size) > 0.02)
    windows = (f0_hz[start : start + 32] for start in range(size - 31))
    assert has_held_note(f0_hz) == any(w.max() < 1.007 * w.min() for w in windows)


def test_vibrato_is_no_held_note():
    assert has_held_note(fastvc.track_pitch(vowel(220)[0], RATE))
    assert not has_held_note(fastvc.track_pitch(vowel(220, vibrato=0.02)[0], RATE))
