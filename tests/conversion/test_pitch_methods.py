from dataclasses import dataclass

import numpy as np
import pytest
from signals import RATE, cents, median_f0

import fastvc
from fastvc import InputError, metrics

METHODS = ["intonation", "shift", "meanvar", "polynomial", "gmm", "triframe"]


def log_f0(f0_hz):
    return np.log(f0_hz[f0_hz > 0])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_reaches_the_target_register(man, woman, tmp_path, method):
    fastvc.train([(man, RATE)], [(woman, RATE)], timbre=False, pitch=method).save(
        tmp_path / "m.npz"
    )
    converter, speech = fastvc.load(tmp_path / "m.npz"), man[: 25 * RATE]
    wanted, out = log_f0(fastvc.track_pitch(woman, RATE)), converter.predict_f0(speech, RATE)
    assert log_f0(out).mean() == pytest.approx(wanted.mean(), abs=0.05)
    np.testing.assert_array_equal(out > 0, fastvc.track_pitch(speech, RATE) > 0)
    if method not in ("shift", "gmm"):
        assert log_f0(out).std() == pytest.approx(wanted.std(), rel=0.2)
    live = fastvc.track_pitch(converter.stream(RATE).process(speech), RATE)
    assert median_f0(live) == pytest.approx(median_f0(out), rel=0.08)


def melodies(mean_hz, spread, seed=0):
    rng = np.random.default_rng(seed)
    scores = [
        np.convolve(rng.normal(size=640), np.hanning(41), "valid") / 15**0.5 for _ in range(20)
    ]
    return [mean_hz * np.exp(spread * s) for s in scores], [np.c_[s, s**2] for s in scores]


def test_shift_keeps_intervals_and_meanvar_scales_them():
    source, target = melodies(100, 0.1)[0], melodies(200, 0.15)[0]
    shift, meanvar = (fastvc.train_f0(source, target, pitch=name) for name in ("shift", "meanvar"))
    np.testing.assert_allclose(shift.convert_f0([100, 150, np.nan, 0]), [200, 300, 0, 0], rtol=0.01)
    np.testing.assert_allclose(meanvar.convert_f0(source[0]), target[0], rtol=1e-4)
    np.testing.assert_allclose(
        meanvar.convert_f0([100.0], pitch_strength=0.5, semitones=6), [200], rtol=1e-4
    )


@pytest.mark.parametrize(
    ("method", "parallel"),
    [
        ("polynomial", True),
        ("gmm", False),
        ("triframe", False),
        ("triframe", True),
    ],
)
def test_paired_frames_teach_a_relation_that_statistics_cannot(method, parallel):
    """The target goes down where the source goes up."""
    (source, features), target = melodies(100, 0.1), melodies(200, -0.1)[0]
    converter = fastvc.train_f0(
        source,
        target,
        pitch=method,
        parallel=parallel,
        source_features=features,
        target_features=features,
    )
    unseen, wanted = melodies(100, 0.1, seed=1)[0][0], melodies(200, -0.1, seed=1)[0][0]
    assert metrics.f0_correlation(converter.convert_f0(unseen), wanted) > 0.85


@pytest.mark.parametrize(
    "option",
    [
        {"cmvn": False},
        {"context": 0},
        {"context_step": 1},
        {"n_components": 2},
        {"deltas": False},
        {"equalize": False},
        {"n_bins": 5},
        {"drop_outliers": False},
        {"bridge_gaps": False},
        {"blend_components": False},
    ],
)
def test_each_ingredient_of_the_paper_can_be_switched(man, woman, sentence, tmp_path, option):
    speakers = [(man[: 20 * RATE], RATE)], [(woman[: 20 * RATE], RATE)]
    fastvc.train(*speakers, timbre=False, pitch=fastvc.Triframe(**option)).save(tmp_path / "m.npz")
    changed = fastvc.load(tmp_path / "m.npz").predict_f0(sentence, RATE)
    usual = fastvc.train(*speakers, timbre=False, pitch="triframe").predict_f0(sentence, RATE)
    assert 1 < np.abs(cents(changed, usual)).mean() < 600


def test_a_users_own_method_trains_saves_and_streams(sentence, her_sentence, tmp_path):
    @dataclass(frozen=True)
    class Monotone(fastvc.PitchMethod):
        name = "monotone"
        octaves: float = 0.0

        def fit(self, source, target, paths):
            return {"log_f0": np.median(target[0].log_f0[target[0].voiced])}

        def predict(self, parameters, contour):
            return np.full(contour.f0_hz.size, parameters["log_f0"] + self.octaves * np.log(2))

    fastvc.train(
        [(sentence, RATE)], [(her_sentence, RATE)], timbre=False, pitch=Monotone(0.5)
    ).save(tmp_path / "m.npz")
    converter, wanted = (
        fastvc.load(tmp_path / "m.npz"),
        2**0.5 * median_f0(fastvc.track_pitch(her_sentence, RATE)),
    )
    for out in (converter.convert(sentence, RATE), converter.stream(RATE).process(sentence)):
        assert np.median(np.abs(cents(fastvc.track_pitch(out, RATE), wanted))) < 15


def test_the_default_keeps_the_melody_and_a_final_rise(converters, sentence):
    f0_hz = fastvc.track_pitch(sentence, RATE)
    assert metrics.f0_correlation(converters["pitch"].predict_f0(sentence, RATE), f0_hz) > 0.8
    question = np.r_[np.linspace(130, 100, 300), np.geomspace(100, 150, 50), np.zeros(40)]
    default, plain = (converters[name].convert_f0(question) for name in ("pitch", "meanvar"))
    assert np.log(default[349] / default[300]) > 0.8 * np.log(plain[349] / plain[300])


@pytest.mark.parametrize(("parallel", "least_gain"), [(False, 0.04), (True, 0.06)])
def test_the_default_beats_mean_and_variance_on_real_speech(corpora, parallel, least_gain):
    root, gains = corpora / "vcc2016", []
    for source, target in [("SF2", "TM1"), ("TM1", "SF2")]:
        speakers = root / "train-a" / source, root / ("train-a" if parallel else "train-b") / target
        converters = [
            fastvc.train(*speakers, timbre=False, pitch=name, parallel=parallel)
            for name in ("intonation", "meanvar")
        ]
        for path in (root / "eval" / source).iterdir():
            sound = fastvc.read_audio(path)
            theirs = metrics.Features.of(*fastvc.read_audio(root / "eval" / target / path.name))
            i, j = metrics.align(metrics.Features.of(*sound), theirs)
            default, plain = (
                metrics.f0_correlation(c.predict_f0(*sound)[i], theirs.f0_hz[j]) for c in converters
            )
            gains.append(default - plain)
    assert np.mean(gains) > least_gain


def test_bad_contours():
    good, features = melodies(100, 0.1)
    for arguments, options, message in [
        ((good[0], good), {}, "source utterance 0: F0 must be one array"),
        (([np.log(good[0])], good), {}, "in Hz"),
        (([np.zeros(500)], good), {}, "no voiced speech"),
        ((good, good), {"pitch": "triframe"}, "source_features"),
        ((good, good), {"source_features": [f[1:] for f in features]}, "599 frames"),
        ((good, good), {"pitch": "best"}, "must be one of"),
    ]:
        with pytest.raises(InputError, match=message):
            fastvc.train_f0(*arguments, **options)


class FollowsFeatures(fastvc.PitchMethod):
    name = "follows-features"
    needs_features = True

    def fit(self, source, target, paths):
        return {"weights": np.eye(source[0].features.shape[1])[0]}

    def predict(self, parameters, contour):
        return np.log(200) + 0.2 * np.tanh(contour.features @ parameters["weights"])


def test_predict_gets_the_features_of_audio(sentence, tmp_path):
    speech = [(sentence, RATE)]
    fastvc.train(speech, speech, timbre=False, pitch="follows-features").save(tmp_path / "m.npz")
    converter = fastvc.load(tmp_path / "m.npz")
    wanted = 200 * np.exp(0.2 * np.tanh(fastvc.mfcc(sentence, RATE)[:, 1]))
    assert np.abs(cents(converter.predict_f0(sentence, RATE), wanted)).max() < 1
    heard = fastvc.track_pitch(converter.convert(sentence, RATE), RATE)
    assert np.median(np.abs(cents(heard, wanted))) < 20


def test_predict_gets_a_users_own_features(sentence, tmp_path):
    f0s, features = melodies(100, 0.1)
    fastvc.train_f0(
        f0s, f0s, pitch="follows-features", source_features=features, target_features=features
    ).save(tmp_path / "m.npz")
    converter, wanted = fastvc.load(tmp_path / "m.npz"), 0.2 * np.tanh(features[0][:, 0])
    out = converter.convert_f0(f0s[0], features=features[0])
    np.testing.assert_allclose(out, 200 * np.exp(wanted), rtol=1e-4)
    for call in lambda: converter.convert_f0(f0s[0]), lambda: converter.convert(sentence, RATE):
        with pytest.raises(InputError, match="needs features like those"):
            call()
    with pytest.raises(InputError, match="must have 2 columns"):
        converter.convert_f0(f0s[0], features=features[0][:, :1])


@pytest.mark.parametrize("unit", [np.exp, lambda log_f0: log_f0 / np.log(10), np.zeros_like])
def test_a_method_that_answers_in_another_unit_is_refused(unit, tmp_path):
    class Mistaken(fastvc.PitchMethod):
        name = "mistaken"

        def fit(self, source, target, paths):
            return {}

        def predict(self, parameters, contour):
            return contour.log_f0

    f0s = melodies(100, 0.1)[0]
    fastvc.train_f0(f0s, f0s, pitch="mistaken").save(tmp_path / "m.npz")
    Mistaken.predict = lambda self, parameters, contour: unit(contour.log_f0)
    with pytest.raises(InputError, match="natural log of F0"):
        fastvc.train_f0(f0s, f0s, pitch="mistaken")
    with pytest.raises(InputError, match="natural log of F0"):
        fastvc.load(tmp_path / "m.npz")
