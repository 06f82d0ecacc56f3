import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import soxr
from scipy import signal
from signals import RATE, noise

import fastvc
from fastvc import InputError, metrics


def distortion(audio, target, rate=RATE):
    return metrics.compare(
        metrics.Features.of(audio, rate), metrics.Features.of(target, rate)
    ).mcd_db


def test_timbre_moves_toward_the_target(converters, sentence, her_sentence):
    found = {
        name: distortion(converters[name].convert(sentence, RATE), her_sentence)
        for name in ("pitch", "any", "voice")
    }
    assert found["voice"] < found["any"] < found["pitch"] - 1
    assert found["voice"] < found["pitch"] - 1.5


@pytest.mark.parametrize(
    ("timbre", "parallel", "most"),
    [("gmm", False, 0.65), ("gmm", True, 0.65), ("content", False, 0.7)],
)
def test_a_known_change_of_voice_is_learned(man, sentence, timbre, parallel, most):
    def other(audio):  # a shorter vocal tract, and another microphone
        return signal.lfilter([1, -0.6], [1], soxr.resample(audio, RATE * 1.12, RATE)).astype(
            np.float32
        )

    half = man.size // 2
    target = other(man[:half] if parallel else man[half:])
    converter = fastvc.train(
        [(man[:half], RATE)], [(target, RATE)], timbre=timbre, parallel=parallel
    )
    after, before = (
        distortion(a, other(sentence)) for a in (converter.convert(sentence, RATE), sentence)
    )
    assert after < most * before


def test_the_mixture_grows_with_the_data(man, woman, converters):
    small = fastvc.train([(man[: 15 * RATE], RATE)], [(woman[: 15 * RATE], RATE)], timbre="gmm")
    assert (
        small.timbre.parameters["weights"].size
        < converters["gmm"].timbre.parameters["weights"].size
    )


def test_workers_do_not_change_the_model(man, woman):
    speakers = [[(piece, RATE) for piece in np.array_split(audio, 12)] for audio in (man, woman)]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        models = [
            fastvc.train(*speakers, **options).export()
            for options in ({"workers": 1}, {"workers": 3}, {"executor": pool})
        ]
    for model in models[1:]:
        np.testing.assert_equal(model.arrays, models[0].arrays)


def test_narrow_band_and_mixed_training_data(man, woman, sentence, her_sentence):
    narrow = [(soxr.resample(man, RATE, 8000), 8000)]
    converter = fastvc.train(narrow, [(woman, RATE)])
    assert (
        distortion(converter.convert(sentence, RATE), her_sentence)
        < distortion(sentence, her_sentence) - 0.5
    )
    mixed = [
        (man[: 30 * RATE], RATE),
        (soxr.resample(man[30 * RATE :], RATE, 44_100), 44_100),
        (narrow[0][0][:40_000], 8000),
        (np.zeros(9), RATE),
    ]
    with pytest.warns(fastvc.LeftOutWarning) as caught:
        converter = fastvc.train(mixed, [(woman, RATE)])
    silent, narrow = (str(warning.message) for warning in caught)
    assert "source recording 3: it has no voiced speech" in silent
    assert "source recording 2: its band is narrower" in narrow
    assert (
        distortion(converter.convert(sentence, RATE), her_sentence)
        < distortion(sentence, her_sentence) - 1.5
    )


def test_the_command_names_each_recording_that_it_leaves_out(cli, man, woman, tmp_path):
    for name, audio in {"al": man, "bo": woman}.items():
        for n, piece in enumerate(np.array_split(audio, 5)):
            fastvc.write_audio(tmp_path / name / f"{n}.wav", piece, RATE)
    (tmp_path / "al" / "0.wav").rename(tmp_path / "al" / "zero.wav")
    fastvc.write_audio(tmp_path / "bo" / "1.wav", soxr.resample(woman[:80_000], RATE, 8000), 8000)
    done = cli("train", tmp_path / "al", tmp_path / "bo", "--parallel", "-o", tmp_path / "m.npz")
    named = re.findall(r"warning: left out \S*(al|bo).(\w+)\.wav: (.{11})", done.stderr)
    assert (done.returncode, named) == (
        0,
        [
            ("bo", "0", "the other s"),
            ("al", "zero", "the other s"),
            ("al", "1", "the band of"),
            ("bo", "1", "its band is"),
        ],
    )


def test_world_trackers(man, woman, sentence, tmp_path):
    fastvc.train(
        [(man[: 9 * RATE], RATE)], [(woman[: 9 * RATE], RATE)], timbre=False, tracker="dio"
    ).save(tmp_path / "m.npz")
    voiced = fastvc.load(tmp_path / "m.npz").predict_f0(sentence, RATE) > 0
    np.testing.assert_array_equal(voiced, fastvc.track_pitch(sentence, RATE, tracker="dio") > 0)


def test_errors_say_what_is_missing(man, sentence, inputs, tmp_path):
    good = [(man, RATE)]
    fastvc.write_audio(tmp_path / "other" / "z.wav", sentence, RATE)
    for source, target, options, message in [
        ([(sentence, RATE)], good, {"timbre": "gmm"}, r"source is too short: .* at least 8 s"),
        (None, [(sentence[: 2 * RATE], RATE)], {}, r"target is too short: it has \d.\d s .* 3 s"),
        (good, [(sentence[4000:5440], RATE)], {"timbre": False}, "target .*too short"),
        ([(np.zeros(RATE), RATE)], good, {}, "source has no voiced speech"),
        ([(noise(RATE), RATE), (np.zeros(0), RATE)], good, {}, "source has no voiced speech"),
        ([(sentence * np.nan, RATE)], good, {}, "source recording 0: .*NaN"),
        ((man, RATE), good, {}, r"list of \(audio, rate\) pairs"),
        ([], good, {}, "must be a folder"),
        (inputs, tmp_path / "other", {"parallel": True}, "no file name is shared"),
        (None, good, {"parallel": True}, "needs a source"),
        (None, good, {"pitch": "triframe"}, "needs a source"),
    ]:
        with pytest.raises(InputError, match=message):
            fastvc.train(source, target, **options)


def test_real_speakers_without_shared_sentences(corpora):
    root = corpora / "vcc2016"
    converter = fastvc.train(root / "train-a" / "SF2", root / "train-b" / "TM1")
    paths = sorted((root / "eval" / "SF2").iterdir())
    outputs = [(converter.convert(*fastvc.read_audio(path)), RATE) for path in paths]
    targets = [fastvc.read_audio(root / "eval" / "TM1" / path.name) for path in paths]
    assert fastvc.evaluate(outputs, targets).mean.mcd_db < 6.3
