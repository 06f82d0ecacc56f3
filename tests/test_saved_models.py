"""Saved files, made from the demo's audio, must open and do what they did."""

import sys
from pathlib import Path

import numpy as np
import pytest
from signals import RATE

import fastvc

FIXTURES = Path(__file__).parent / "fixtures"


def summary(audio):
    """The mean pitch and cepstra of six parts: steady across processors, but not across changes."""
    f0_hz, cepstra = fastvc.track_pitch(audio, RATE), fastvc.mel_cepstra(audio, RATE, order=12)
    frames = np.c_[np.log2(f0_hz[f0_hz > 0]), cepstra[f0_hz > 0]]
    return np.r_[audio.size / RATE, *(part.mean(axis=0) for part in np.array_split(frames, 6))]


USES = {
    "converter": lambda model, audio: summary(model.convert(audio, RATE)),
    "verifier": lambda model, audio: [*model.score(audio, RATE).values(), model.threshold("john")],
    "voice": lambda model, _: summary(model.say("The ferry leaves at seven, so bring a jacket.")),
}


@pytest.mark.parametrize("kind", USES)
def test_format_1(kind, sentence):
    found = USES[kind](fastvc.load(FIXTURES / f"{kind}-1.npz"), sentence)
    np.testing.assert_allclose(found, np.loadtxt(FIXTURES / f"{kind}-1.txt"), atol=0.05)


@pytest.mark.parametrize("kind", USES)
def test_only_a_later_feature_version_is_refused(kind, monkeypatch):
    path = FIXTURES / f"{kind}-1.npz"
    module = sys.modules[type(fastvc.load(path)).__module__]
    monkeypatch.setattr(module, "FEATURE_VERSION", 2)
    assert kind == fastvc.load(path).KIND
    monkeypatch.setattr(module, "FEATURE_VERSION", 0)
    with pytest.raises(fastvc.ModelFileError, match="newer fastvc"):
        fastvc.load(path)
