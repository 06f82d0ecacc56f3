"""Changing the timing, and nothing else."""

import numpy as np
import pytest
from scipy import signal
from signals import RATE, cents, level_db, noise, vowel

import fastvc
from fastvc import InputError, change_pitch, track_pitch


@pytest.mark.parametrize("speed", [0.5, 0.77, 1.25, 2])
@pytest.mark.parametrize("resynthesis", ["psola", "world"])
def test_converted_speech_keeps_its_pitch_and_timbre(converter, sentence, speed, resynthesis):
    usual, out = (
        converter.convert(sentence, RATE, speed=s, resynthesis=resynthesis) for s in (1, speed)
    )
    assert out.size == round(sentence.size / speed)
    assert level_db(out) == pytest.approx(level_db(usual), abs=1)
    f0_hz = track_pitch(out, RATE)
    frames = (np.arange(f0_hz.size) * speed).astype(int)
    assert np.median(np.abs(cents(f0_hz, track_pitch(usual, RATE)[frames]))) < 20
    errors = fastvc.mel_cepstra(out, RATE) - fastvc.mel_cepstra(usual, RATE)[frames]
    assert np.median(np.linalg.norm(errors[f0_hz > 0, 1:], axis=1)) < 0.5


@pytest.mark.parametrize("rate", [8000, 44_100])
@pytest.mark.parametrize("resynthesis", ["psola", "world"])
def test_every_length_is_exact(converters, rate, resynthesis):
    audio = vowel(130, 0.3, rate)[0]
    for size in 0, 1, 2, 221, audio.size - 1:
        for speed in 0.5, 0.9, 2:
            options = {"speed": speed, "resynthesis": resynthesis}
            for change in change_pitch, converters["voice"].convert:
                out = change(audio[:size], rate, **options)
                assert out.size == round(size / speed)
                assert np.abs(out).max(initial=0) <= 1


@pytest.mark.parametrize("speed", [0.5, 1.37, 2])
def test_a_long_recording_does_not_drift(speed):
    rate, starts_s = 8000, np.arange(1.9, 100, 4)  # some notes lie across the cuts
    audio, note = np.zeros(100 * rate + 7, np.float32), vowel(200, 0.3, rate)[0]
    for start_s in starts_s:
        audio[round(start_s * rate) :][: note.size] = note
    out = change_pitch(audio, rate, speed=speed)
    assert out.size == round(audio.size / speed)
    loud = np.flatnonzero(np.abs(out) > 0.05)
    onsets_s = loud[np.diff(loud, prepend=-rate) > rate // 20] / rate
    assert onsets_s == pytest.approx(starts_s / speed, abs=0.025)


@pytest.mark.parametrize("speed", [0.5, 0.8, 2])
def test_stretched_noise_keeps_its_level_and_does_not_buzz(speed):
    audio = noise(4 * RATE)
    out = change_pitch(audio, RATE, speed=speed)
    assert level_db(out) == pytest.approx(level_db(audio), abs=0.3)
    assert np.mean(track_pitch(out, RATE) > 0) < 0.02
    echoes = signal.correlate(out, out)[out.size :][:800] / np.vdot(out, out)
    assert np.abs(echoes).max() < 0.06  # repeats of one length would give 0.5


def test_a_contour_follows_the_input_s_time():
    audio, f0_hz = vowel(150, 2)
    f0_hz[200:] = 220
    out_hz = track_pitch(change_pitch(audio, RATE, f0_hz, speed=2), RATE)
    assert out_hz[10:90] == pytest.approx(150, rel=0.01)
    assert out_hz[110:190] == pytest.approx(220, rel=0.01)


def test_without_a_contour_or_a_speed_nothing_changes(sentence):
    assert change_pitch(sentence, RATE) == pytest.approx(sentence, abs=1e-6)


def test_batches_and_the_command(converters, model, inputs, tmp_path, cli):
    voice, out = converters["voice"], tmp_path / "out"
    assert cli("convert", model, inputs, "-o", out, "--speed", 1.25).returncode == 0
    recording = fastvc.read_audio(inputs / "a.wav")
    (wanted,) = voice.convert_many([recording], speed=1.25)
    assert wanted.size == 12_800
    assert fastvc.read_audio(out / "a.wav")[0] == pytest.approx(wanted, abs=1e-4)
    for speed, status in (1.25, "skipped"), (1, "failed"), (1.5, "failed"):
        results = fastvc.convert_files(voice, inputs, out, speed=speed)
        assert {result.status for result in results} == {status}


@pytest.mark.parametrize("speed", [0, 0.49, 2.01, np.nan, "2"])
def test_a_speed_out_of_range_is_refused(converters, sentence, speed):
    for change in change_pitch, converters["pitch"].convert:
        with pytest.raises(InputError, match=r"speed must be a number from 0\.5 to 2"):
            change(sentence, RATE, speed=speed)
