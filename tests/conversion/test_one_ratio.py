"""An any-source shift keeps a song in one key."""

import numpy as np
import pytest
from signals import RATE, cents, vowel

import fastvc


@pytest.fixture(scope="module")
def shifter(woman):
    return fastvc.train(None, [(woman, RATE)], pitch="shift", timbre=False)


@pytest.fixture(scope="module")
def song():
    """A verse of 32 s, and a chorus an octave higher."""
    bar = [vowel(hz, 1.0)[0] for hz in (110, 123, 139, 123)]
    high = [vowel(hz, 1.0)[0] for hz in (220, 247, 277, 247)]
    return np.concatenate(8 * bar + 8 * high)


def intervals(out_hz, song):
    """In cents, at the middle of each note."""
    return cents(out_hz[100::200], fastvc.track_pitch(song, RATE)[100::200])


def test_a_recording_has_one_ratio_that_suits_all_of_it(shifter, song, tmp_path):
    fastvc.write_audio(tmp_path / "song.wav", song, RATE)
    fastvc.convert_files(shifter, tmp_path / "song.wav", tmp_path / "out", workers=2)
    sounds = shifter.convert(song, RATE), fastvc.read_audio(tmp_path / "out" / "song.wav")[0]
    contours = [shifter.predict_f0(song, RATE), shifter.convert_f0(fastvc.track_pitch(song, RATE))]
    wanted = 1200 * np.log2(np.exp(shifter.pitch.register.mean) / (123.4 * 2**0.5))
    for out_hz in contours + [fastvc.track_pitch(sound, RATE) for sound in sounds]:
        np.testing.assert_allclose(intervals(out_hz, song), np.full(64, wanted), atol=12)


def test_a_stream_holds_its_ratio_until_it_is_reset(shifter, song):
    stream = shifter.stream(RATE)
    found = intervals(fastvc.track_pitch(stream.process(song), RATE), song)
    assert np.ptp(found[1:]) < 10
    stream.reset()
    chorus = song[-4 * RATE :]
    again = intervals(fastvc.track_pitch(stream.process(chorus), RATE), chorus)
    assert again[-1] == pytest.approx(found[-1] - 1200, abs=20)
