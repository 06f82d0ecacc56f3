"""A user's own timbre method, and the choice of one."""

import dataclasses
import pickle

import numpy as np
import pytest
import soxr
from signals import RATE, level_db, median_f0

import fastvc
from fastvc import InputError, ModelFileError
from fastvc.conversion.timbre.method import METHODS


@dataclasses.dataclass(frozen=True)
class Tilt(fastvc.TimbreMethod):
    """Adds a constant to c1, and keeps what it is given."""

    name = "tilt"
    nats: float = 0.4
    calls = []  # noqa: RUF012

    def fit(self, source, target, parallel, executor):
        self.calls.append(("fit", source, target, parallel))
        return {"order": 1}

    def prepare(self, parameters):
        self.calls.append(("prepare",))
        return self.nats * np.eye(32)[parameters["order"]]

    def predict(self, parameters, heard, wanted):
        self.calls.append(("predict", heard, wanted))
        return heard.envelope + parameters


@pytest.fixture
def train(sentence, her_sentence):
    Tilt.calls.clear()
    return lambda timbre, **options: fastvc.train(
        [(sentence, RATE)], [(her_sentence, RATE)], timbre=timbre, pitch="shift", **options
    )


def test_the_output_has_the_predicted_envelope_after_saving_too(train, sentence, tmp_path):
    converter = train(Tilt(-0.3))
    out = converter.convert(sentence, RATE, pitch_strength=0)
    f0_hz = fastvc.track_pitch(sentence, RATE)
    before, after = (fastvc.mel_cepstra(a, RATE, f0_hz=f0_hz)[f0_hz > 0] for a in (sentence, out))
    assert np.median(after - before, axis=0)[1:5] == pytest.approx([-0.3, 0, 0, 0], abs=0.03)
    assert level_db(out) == pytest.approx(level_db(sentence), abs=0.5)
    converter.save(tmp_path / "m.npz")
    for twin in fastvc.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(converter)):
        np.testing.assert_array_equal(twin.convert(sentence, RATE, pitch_strength=0), out)


def test_c0_changes_the_level(train, sentence, monkeypatch):
    monkeypatch.setattr(Tilt, "fit", lambda *_: {"order": 0})
    out = train(Tilt(-0.5)).convert(sentence, RATE, pitch_strength=0)
    assert level_db(out) - level_db(sentence) == pytest.approx(-0.5 * 8.686, abs=0.1)


def test_what_a_method_is_given(train, sentence):
    converter = train("tilt", parallel=True)
    for rate, speed in (RATE, 1), (44_100, 1.5):
        converter.convert(soxr.resample(sentence, RATE, rate), rate, speed=speed)
    assert [call[0] for call in Tilt.calls] == ["fit", "prepare", "predict", "predict"]
    _, (source,), _, parallel = Tilt.calls[0]
    n_frames = sentence.size // 80 + 1
    assert parallel
    assert source.envelope.shape == (n_frames, 32)
    assert len(source.encoding.content) == sentence.size // 320 + 1
    _, heard, wanted = Tilt.calls[2]
    assert heard.envelope == pytest.approx(source.envelope[::2], abs=1e-3)
    np.testing.assert_array_equal(wanted.f0_hz, converter.predict_f0(sentence, RATE))
    assert median_f0(wanted.f0_hz) > 1.5 * median_f0(heard.f0_hz)


def test_it_is_refused_by_streams_and_by_programs_that_lack_it(train, tmp_path, monkeypatch):
    converter = train("tilt")
    with pytest.raises(InputError, match="tilt timbre method cannot convert a stream"):
        converter.stream(RATE)
    converter.save(tmp_path / "m.npz")
    monkeypatch.delitem(METHODS, "tilt")
    with pytest.raises(ModelFileError, match="timbre method 'tilt'; import the module"):
        fastvc.load(tmp_path / "m.npz")
    for wrong in "tilt", Tilt:
        with pytest.raises(InputError, match="timbre method must be one of"):
            train(wrong)


@pytest.mark.parametrize(
    ("name", "mistake", "message"),
    [
        ("fit", lambda *_: {"order": np.nan}, "order must hold finite numbers"),
        ("fit", lambda *_: {"n_points": 1}, "must not call an array 'n_points'"),
        ("predict", lambda _, __, heard, ___: heard.envelope[1:], "finite mel-cepstra of shape"),
        ("predict", lambda _, __, heard, ___: heard.envelope * np.nan, "finite mel-cepstra"),
    ],
)
def test_mistakes_are_named(train, sentence, monkeypatch, name, mistake, message):
    monkeypatch.setattr(Tilt, name, mistake)
    with pytest.raises(InputError, match=message):
        train("tilt").convert(sentence, RATE)
