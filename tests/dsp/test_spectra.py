import numpy as np
import pytest
from scipy import fft, signal
from signals import RATE, noise, tract, vowel

import fastvc
from fastvc.dsp.envelope import ALPHA, warping_matrix
from fastvc.dsp.filter import apply_changes


def test_mfcc_agrees_with_a_naive_version(sentence):
    audio = sentence[4000:12_000]
    emphasised = signal.lfilter([1, -0.97], [1], np.pad(audio, 200))
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, 400)[::80] * np.hamming(400)
    corners = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 28) / 2595) - 1)
    bank = [
        np.interp(np.arange(257) * RATE / 512, corners[n : n + 3], [0, 1, 0]) for n in range(26)
    ]
    expected = fft.dct(
        np.log(np.abs(np.fft.rfft(frames, 512)) ** 2 @ np.transpose(bank)), norm="ortho"
    )
    np.testing.assert_allclose(fastvc.mfcc(audio, RATE), expected[:, :13], atol=0.01)


@pytest.mark.parametrize(("f0_hz", "most_db"), [(60, 0.5), (120, 0.7), (220, 1.8), (400, 3.8)])
def test_envelope_of_a_known_tract(f0_hz, most_db):
    found = 10 * np.log10(fastvc.spectral_envelope(vowel(f0_hz)[0], RATE)[20:-20])
    hz, response = signal.freqz([1], tract(), 513, fs=RATE, include_nyquist=True)
    error = (found - 20 * np.log10(np.abs(response)))[:, (hz > f0_hz) & (hz < 4000)]
    assert error.std() < most_db


@pytest.mark.parametrize("voice", ["sentence", "her_sentence"])
def test_mel_cepstra_agree_with_world_and_sptk(request, voice):
    pyworld, pysptk = pytest.importorskip("pyworld"), pytest.importorskip("pysptk")
    audio = request.getfixturevalue(voice)
    f0_hz = fastvc.track_pitch(audio, RATE).astype(float)
    envelope = pyworld.cheaptrick(
        audio.astype(float), f0_hz, np.arange(f0_hz.size) * 0.005, RATE, f0_floor=50
    )
    error = (fastvc.mel_cepstra(audio, RATE) - pysptk.sp2mc(envelope, 24, ALPHA))[f0_hz > 0]
    assert 10 / np.log(10) * np.sqrt(2 * (error[:, 1:] ** 2).sum(axis=1)).mean() < 2.2
    assert abs(error[:, 0].mean()) < 0.15


def test_warping_agrees_with_sptk():
    pysptk = pytest.importorskip("pysptk")
    cepstrum = noise(32, 1) * 0.7 ** np.arange(32)
    np.testing.assert_allclose(
        cepstrum @ warping_matrix(32, 0.1), pysptk.freqt(cepstrum, 31, -0.1), atol=1e-6
    )


def test_filter_agrees_with_the_impulse_response_from_sptk():
    pysptk = pytest.importorskip("pysptk")
    cepstrum, audio = noise(32, 0.5) * 0.85 ** np.arange(32), noise(4000, seed=1)
    out = apply_changes(
        np.pad(audio, 2000), 2000, RATE, np.tile(cepstrum, (51, 1)).astype(np.float32)
    )
    response = pysptk.c2ir(pysptk.freqt(cepstrum, 511, -ALPHA), 512)
    np.testing.assert_allclose(out[2000:-2000], np.convolve(audio, response)[:4000], atol=1e-4)


@pytest.mark.parametrize(("rate", "stride"), [(16_000, 1), (16_000, 2), (8000, 2), (44_100, 2)])
def test_a_changing_filter_fades_between_the_steady_ones(rate, stride):
    audio = np.pad(noise(rate // 10), 6000)
    changes = noise(11 * 32, 0.3, seed=1).reshape(11, 32) * np.float32(0.8) ** np.arange(
        32, dtype="f"
    )
    ends = np.arange(len(changes)) * stride * rate // 200
    steady = [apply_changes(audio, 6000, rate, np.tile(row, (11, 1)), stride) for row in changes]
    expected = sum(
        np.interp(np.arange(ends[-1]), ends, own) * filtered[6000:][: ends[-1]]
        for own, filtered in zip(np.eye(len(changes)), steady, strict=True)
    )
    found = apply_changes(audio, 6000, rate, changes, stride)[6000:][: ends[-1]]
    np.testing.assert_allclose(found, expected, atol=1e-5)
