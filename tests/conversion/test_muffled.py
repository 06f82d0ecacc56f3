"""The filter raises no band out of its noise. New pulses fill such bands: see test_content."""

import numpy as np
import pytest
import soxr
from scipy import signal
from signals import RATE, band_db, level_db, noise

CONVERSIONS = {
    "file": lambda converter, audio, rate: converter.convert(audio, rate, resynthesis="psola"),
    "stream": lambda converter, audio, rate: converter.stream(rate).process(audio),
}


def muffled(audio, hz):
    return signal.sosfilt(signal.butter(12, hz, fs=RATE, output="sos"), audio).astype(np.float32)


@pytest.mark.parametrize("way", CONVERSIONS)
@pytest.mark.parametrize("name", ["any", "gmm", "gmm-any"])
@pytest.mark.parametrize(
    ("hz", "noise_level", "rate"),
    [(1000, 0, RATE), (1000, 1e-3, RATE), (500, 1e-5, RATE), (2000, 0, 44_100), (1000, 0, 8000)],
)
def test_low_passed_speech_does_not_become_hiss(
    converters, sentence, way, name, hz, noise_level, rate
):
    audio = soxr.resample(muffled(sentence, hz) + noise(sentence.size, noise_level), RATE, rate)
    out = CONVERSIONS[way](converters[name], audio, rate)
    before, after = (band_db(a, rate, 2.5 * hz, 8000) for a in (audio, out))
    speech = band_db(audio, rate, 100, hz)
    assert after < max(before + 3, speech - 50)
    assert band_db(out, rate, 100, hz) == pytest.approx(speech, abs=3)
    assert level_db(out) == pytest.approx(level_db(audio), abs=3)


@pytest.mark.parametrize("way", CONVERSIONS)
@pytest.mark.parametrize("name", ["any", "gmm-any"])
def test_speech_that_turns_muffled(converters, man, way, name):
    audio = np.r_[man[: 8 * RATE], muffled(man[8 * RATE : 24 * RATE], 1000)]
    out = CONVERSIONS[way](converters[name], audio, RATE)[-8 * RATE :]
    assert band_db(out, RATE, 2500, 8000) < band_db(out, RATE, 100, 1000) - 40
