import numpy as np
import pysptk
import pytest
import pyworld
from hypothesis import given
from hypothesis import strategies as st
from pysptk.synthesis import MLSADF, Synthesizer
from signals import RATE, band_db, cents, level_db, noise, vowel

import fastvc
from fastvc.dsp.vocoder import FILTERS, excitation, mlsa_filter, vocode


def test_the_mlsa_filter_is_sptks(sentence):
    cepstra = fastvc.mel_cepstra(sentence[: RATE * 3 // 2], RATE, order=39).astype(np.float64)
    source = noise(80 * len(cepstra), 1).astype(np.float64)
    # pysptk glides toward a frame during that frame's hop, so it is given each one a hop early.
    early = pysptk.mc2b(np.r_[cepstra[:1], cepstra], 0.41)
    expected = Synthesizer(MLSADF(39, 0.41, pd=7), 80).synthesis(
        np.r_[np.zeros(80), source], early[1:]
    )
    found = mlsa_filter(source, cepstra)
    assert level_db((found - expected[80:])[:-240]) < level_db(expected) - 35


@pytest.mark.parametrize("noise_db", [-25, -15, -8])
def test_aperiodicity_is_the_share_of_noise(noise_db):
    f0_hz = np.full(400, 173, np.float32)
    source = excitation(f0_hz, np.full((400, 8), noise_db))[2000:-2080]
    assert level_db(source) == pytest.approx(0, abs=0.4)
    found = fastvc.band_aperiodicity(source, RATE, f0_hz=f0_hz)  # pulses alias in the top band
    np.testing.assert_allclose(np.median(found[:, :-1], axis=0), noise_db, atol=2)


def test_aperiodicity_follows_d4c(her_sentence):
    """At 16 kHz, D4C measures one band, around 3 kHz, and draws lines to either end."""
    f0_hz = fastvc.track_pitch(her_sentence, RATE)
    given = her_sentence.astype(np.float64), f0_hz.astype(np.float64), np.arange(f0_hz.size) / 200
    theirs = 20 * np.log10(pyworld.d4c(*given, RATE, threshold=0)[f0_hz > 0, 192])
    found = fastvc.band_aperiodicity(her_sentence, RATE)
    ours = found[f0_hz > 0, 1:4].mean(axis=1)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.7
    assert abs(np.median(ours - theirs)) < 3
    assert not found[f0_hz == 0].any()


@pytest.mark.parametrize("filter", FILTERS)
def test_a_vowel_survives_the_round_trip(filter):
    audio, f0_hz = vowel(150, vibrato=0.03)
    f0_hz, cepstra = f0_hz.astype(np.float32), fastvc.mel_cepstra(audio, RATE, order=39)
    out = vocode(f0_hz, cepstra, fastvc.band_aperiodicity(audio, RATE), filter)
    assert out.size == audio.size
    assert np.median(np.abs(cents(fastvc.track_pitch(out, RATE), f0_hz))) < 10
    for band_hz in (100, 600), (600, 1500), (1500, 3000):
        assert band_db(out, RATE, *band_hz) == pytest.approx(
            band_db(audio, RATE, *band_hz), abs=1.5
        )


@given(st.lists(st.sampled_from([0, 40, 200, 1100]), min_size=1), st.sampled_from(FILTERS))
def test_any_contour_gives_finite_audio(f0_hz, filter):
    cepstra = np.random.default_rng(0).normal(0, 0.2, (len(f0_hz), 40))
    out = vocode(np.array(f0_hz, np.float32), cepstra, np.full((len(f0_hz), 8), -20.0), filter)
    assert out.size == 80 * (len(f0_hz) - 1)
    assert np.abs(out).max(initial=0) <= 1
