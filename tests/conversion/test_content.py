"""The default method, on what users really record."""

import numpy as np
import pytest
import soxr
from scipy import signal
from signals import RATE, band_db, cents, level_db, median_f0, noise

import fastvc
from fastvc import metrics
from fastvc.dsp.vocoder import vocode
from fastvc.io.model_file import write_model


def distortion(a, b):
    return metrics.mcd(fastvc.mel_cepstra(a, RATE), fastvc.mel_cepstra(b, RATE))


def tune(notes_hz=(110, 131, 147, 110), note_s=0.6):
    times = np.arange(round(note_s * RATE)) / RATE
    harmonics = np.arange(1, 9)
    notes = (
        np.sin(2 * np.pi * hz * np.outer(times, harmonics)) @ (1 / harmonics) for hz in notes_hz
    )
    return np.concatenate([0.1 * note * np.exp(-times) for note in notes], dtype=np.float32)


def filtered(audio, hz, kind):
    return signal.sosfilt(signal.butter(8, hz, kind, fs=RATE, output="sos"), audio)


def in_a_room(audio):
    echoes = noise(5000, 0.04) * 1000 ** (-np.arange(5000) / (0.4 * RATE))
    return signal.fftconvolve(audio, np.r_[1, echoes])[: audio.size]


CHANNELS = {
    "room": in_a_room,
    "noise": lambda audio: audio + noise(audio.size, 0.15 * audio.std()),
    "telephone": lambda audio: filtered(audio, [300, 3400], "band"),
}


@pytest.mark.parametrize("channel", CHANNELS)
def test_a_poor_channel_costs_less_than_with_the_mixture(
    converters, sentence, her_sentence, channel
):
    audio = CHANNELS[channel](sentence)
    content, mixture = (converters[name].convert(audio, RATE) for name in ("any", "gmm-any"))
    assert distortion(content, her_sentence) < distortion(mixture, her_sentence) - 0.4
    assert level_db(content) == pytest.approx(level_db(audio), abs=2)


@pytest.mark.parametrize("hz", [1000, 3400])
def test_a_missing_band_is_filled_with_the_voice_and_not_with_hiss(converters, sentence, hz):
    floor = noise(sentence.size + RATE, 1e-5)
    audio = np.r_[filtered(sentence, hz, "low"), np.zeros(RATE)] + floor
    out, clean = (converters["any"].convert(a, RATE) for a in (audio, sentence))
    treble, wanted = (band_db(a, RATE, 4500, 8000) - level_db(a) for a in (out, clean))
    assert wanted - 12 < treble < wanted + 3
    np.testing.assert_allclose(out[-RATE // 2 :], floor[-RATE // 2 :], atol=1e-6)


@pytest.mark.parametrize("name", ["any", "voice", "gmm", "pitch"])
def test_music_between_phrases_passes_unchanged(converters, sentence, name):
    music, gap = tune(), np.zeros(RATE // 4, np.float32)
    audio = np.r_[music, gap, sentence, gap, music]
    out = converters[name].convert(audio, RATE)
    for part in slice(music.size), slice(-music.size, None):
        np.testing.assert_allclose(out[part], audio[part], atol=1e-4)
    assert median_f0(fastvc.track_pitch(out[music.size : -music.size], RATE)) > 170
    assert not converters[name].predict_f0(audio, RATE)[: music.size // 80].any()


def test_a_whisper_gets_the_timbre_and_no_pitch(converters, sentence, her_sentence):
    def whispered(audio):
        cepstra = fastvc.mel_cepstra(audio, RATE)
        return 0.3 * vocode(
            np.zeros(len(cepstra), "f"), cepstra, np.zeros((len(cepstra), 8)), "fft"
        )

    audio, hers = whispered(sentence), whispered(her_sentence)
    out = converters["any"].convert(audio, RATE)
    assert np.mean(converters["any"].predict_f0(audio, RATE) > 0) < 0.03
    assert distortion(out, hers) < distortion(audio, hers) - 1


def test_a_quiet_talker_after_a_loud_one_is_converted_as_if_alone(converters, woman, sentence):
    quiet, convert = 0.02 * sentence, converters["any"].convert
    out = convert(np.r_[woman[: 8 * RATE], np.zeros(RATE // 2), quiet], RATE)[-quiet.size :]
    assert level_db(out) == pytest.approx(level_db(quiet), abs=2)
    assert distortion(out, convert(quiet, RATE)) < 0.5 * distortion(out, quiet)


def test_singing_is_converted(woman, sentence):
    slow = fastvc.change_pitch(sentence, RATE, speed=0.5)
    notes_hz = np.repeat([147, 165, 196, 131] * 9, 100)[: slow.size // 80 + 1]
    song = fastvc.change_pitch(slow, RATE, notes_hz)
    converter = fastvc.train(None, [(woman, RATE)], pitch="shift")
    before, after = (fastvc.track_pitch(a, RATE) for a in (song, converter.convert(song, RATE)))
    moves = cents(after, before)
    assert np.median(moves) > 300
    assert np.mean(np.abs(moves - np.median(moves)) < 50) > 0.9


def test_ten_seconds_of_the_target_are_enough(woman, sentence, her_sentence):
    out = fastvc.train(None, [(woman[: 10 * RATE], RATE)]).convert(sentence, RATE)
    assert distortion(out, her_sentence) < distortion(sentence, her_sentence) - 2


def test_a_narrow_target_leaves_the_treble_as_it_is(woman, sentence):
    converter = fastvc.train(None, [(soxr.resample(woman, RATE, 8000), 8000)])
    out = converter.convert(sentence, RATE)
    assert band_db(out, RATE, 5000, 7000) == pytest.approx(
        band_db(sentence, RATE, 5000, 7000), abs=3
    )


def test_pulses_need_the_content_method(converters, sentence):
    with pytest.raises(fastvc.InputError, match="needs a converter with the content method"):
        converters["gmm"].convert(sentence, RATE, resynthesis="pulses")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("encoder", np.array(2), "needs content encoder 2"),
        ("target/layer_1", np.zeros((3, 3)), "shape"),
        ("source/usual_hz", np.array(0.0), "out of range"),
    ],
)
def test_a_model_that_cannot_be_decoded_is_refused(converters, tmp_path, name, value, message):
    model = converters["voice"].export()
    model.arrays[f"timbre/{name}"] = value
    write_model(tmp_path / "model.npz", model)
    with pytest.raises(fastvc.ModelFileError, match=message):
        fastvc.load(tmp_path / "model.npz")
