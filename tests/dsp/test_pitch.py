import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from signals import RATE, cents, median_f0, noise, vowel

from fastvc import InputError, mel_cepstra, read_audio, track_pitch
from fastvc.dsp.signal import Signal, margin
from fastvc.dsp.tracker import low_band_resampler, new_tracker
from fastvc.dsp.vocoder import vocode
from fastvc.kernels.pitch.search import search, trace_back
from fastvc.kernels.pitch.tracker import LOW_BAND_RATE


def disagreement(a, b):
    return np.mean(np.abs(a - b) > 0.05 * np.maximum(a, b))


@pytest.mark.parametrize("f0_hz", [52, 60, 75, 110, 220, 350, 523, 700, 880, 1080])
def test_follows_any_voice_without_a_range(f0_hz):
    audio, truth = vowel(f0_hz, vibrato=0.015)
    found = track_pitch(audio, RATE)[10:-10]
    assert found.all()
    assert np.abs(cents(found, truth[10:-10])).max() < 25


@given(size=st.integers(0, 3000), rate=st.integers(8000, 192_000))
def test_frame_grid(size, rate):
    assert track_pitch(noise(size), rate).shape == (size * 200 // rate + 1,)


@pytest.mark.parametrize("rate", [8000, 11_025, 44_100, 96_000])
def test_rate_does_not_matter(sentence, rate):
    expected = track_pitch(sentence, RATE)[:1000]
    assert (
        disagreement(track_pitch(soxr.resample(sentence, RATE, rate), rate)[:1000], expected) < 0.01
    )


def hum(hz):
    def add(audio):
        phase = 2 * np.pi * hz * np.arange(audio.size) / RATE
        return audio + audio.std() * (0.3 * np.sin(phase) + 0.01 * np.sin(3 * phase))

    return add


@pytest.mark.parametrize(
    ("spoil", "most"),
    [
        (lambda a: a * 10**-2.5, 0.02),
        (lambda a: a + 0.2, 0.01),
        (lambda a: (8 * a).clip(-1, 1), 0.05),
        (hum(50), 0.05),
        (hum(60), 0.05),
    ],
    ids=["quiet", "offset", "clipped", "50 Hz", "60 Hz"],
)
def test_poor_recordings(her_sentence, spoil, most):
    assert (
        disagreement(track_pitch(spoil(her_sentence), RATE), track_pitch(her_sentence, RATE)) < most
    )


@pytest.mark.parametrize("before", ["talker", "click"])
def test_a_quiet_talker_after_something_loud(sentence, her_sentence, before):
    loud = sentence[: 4 * RATE] if before == "talker" else noise(800, 0.3)
    quiet, start = 0.03 * her_sentence, loud.size + RATE // 2
    together = track_pitch(np.r_[loud, np.zeros(RATE // 2), quiet], RATE)
    assert disagreement(together[start // 80 :], track_pitch(quiet, RATE)) < 0.04


def test_silence_and_noise_are_unvoiced():
    assert not track_pitch(np.zeros(RATE), RATE).any()
    assert np.mean(track_pitch(noise(5 * RATE), RATE) > 0) < 0.01


def telephone(audio):
    return signal.sosfilt(signal.butter(7, (300, 3400), "band", fs=RATE, output="sos"), audio)


def whispered(audio):
    cepstra = mel_cepstra(audio, RATE)
    return vocode(np.zeros(len(cepstra), np.float32), cepstra, np.zeros((len(cepstra), 8)), "fft")


def track_live(audio):
    """Decide each frame as soon as the next is in, as a stream does."""
    source = Signal(np.float32(audio), RATE)
    low_band = source.resampled(low_band_resampler(RATE))
    tracker, f0_hz = new_tracker(source.n_frames, 62.5, 1100.0), np.zeros(source.n_frames, "f4")
    for frame in range(source.n_frames):
        search(tracker, low_band, margin(LOW_BAND_RATE), frame, frame + 1)
        trace_back(tracker, max(frame - 1, 0), frame + 1, 0.0, f0_hz)
    return f0_hz


@pytest.mark.parametrize("rate", [8000, RATE])
def test_telephone_speech_keeps_its_contour(sentence, her_sentence, rate):
    audio = np.r_[sentence, her_sentence]
    clean = track_pitch(audio, RATE)
    found = track_pitch(soxr.resample(telephone(audio), RATE, rate), rate)[: clean.size]
    ratios = found[clean > 0] / clean[clean > 0]
    assert np.mean(ratios == 0) < 0.11
    assert np.mean(ratios > 1.2) < 0.015


@pytest.mark.parametrize("f0_hz", [180, 230, 280])
def test_a_lone_strong_harmonic_is_not_the_pitch(f0_hz):
    phase = 2 * np.pi * f0_hz * np.arange(RATE) / RATE
    audio = 0.1 * np.sin(2 * phase) + 0.022 * np.sin(3 * phase) + noise(RATE, 0.001)
    assert median_f0(track_pitch(audio, RATE)) == pytest.approx(f0_hz, rel=0.01)


@pytest.mark.parametrize("f0_hz", [110, 350, 523, 880, 1080])
def test_song_and_tones_by_telephone(f0_hz):
    tone = 0.1 * np.sin(2 * np.pi * f0_hz * np.arange(RATE) / RATE)
    for audio in (telephone(vowel(f0_hz, vibrato=0.015)[0]), tone):
        np.testing.assert_allclose(track_pitch(audio, RATE)[10:-10], f0_hz, rtol=0.03)


@pytest.mark.parametrize("channel", [np.asarray, telephone], ids=["full band", "telephone"])
@pytest.mark.parametrize(
    "track", [lambda a: track_pitch(a, RATE), track_live], ids=["file", "live"]
)
def test_whispers_are_unvoiced(sentence, her_sentence, channel, track):
    for audio in (sentence, her_sentence):
        assert np.mean(track(channel(whispered(audio))) > 0) < 0.015


def test_speech_straight_after_a_whisper_loses_only_its_onset(sentence, her_sentence):
    whisper = telephone(whispered(sentence))[: 3 * RATE]
    together = track_pitch(np.r_[whisper, her_sentence], RATE)[600:]
    assert disagreement(together[:200], track_pitch(her_sentence, RATE)[:200]) < 0.07


@pytest.mark.parametrize(("f0_hz", "f0_min_hz"), [(170, 150), (330, 300), (900, 700)])
def test_a_high_range_is_not_taken_for_a_whisper(f0_hz, f0_min_hz):
    audio = np.r_[noise(RATE // 4, 1e-4), vowel(f0_hz, vibrato=0.015)[0]]
    np.testing.assert_allclose(
        track_pitch(audio, RATE, f0_min_hz=f0_min_hz)[60:-10], f0_hz, rtol=0.03
    )


def test_a_range_can_be_set():
    audio = vowel(200)[0]
    assert median_f0(track_pitch(audio, RATE, f0_min_hz=70, f0_max_hz=140)) == pytest.approx(
        100, rel=0.01
    )
    with pytest.raises(InputError, match="f0_max_hz"):
        track_pitch(audio, RATE, f0_min_hz=300, f0_max_hz=200)


def test_long_audio_does_not_drift(sentence):
    piece = sentence[: 5 * RATE]
    found = track_pitch(np.tile(piece, 20), RATE)[:-1].reshape(20, -1)
    assert max(disagreement(row, found[1]) for row in found[2:-1]) < 0.01


@pytest.mark.parametrize("tracker", ["dio", "harvest"])
def test_agrees_with_world(her_sentence, tracker):
    intervals = cents(
        track_pitch(her_sentence, RATE), track_pitch(her_sentence, RATE, tracker=tracker)
    )
    assert intervals.size > 400
    assert np.mean(np.abs(intervals) < 100) > 0.9
    assert track_pitch([], RATE, tracker=tracker).tolist() == [0]


def test_frame_error_against_the_laryngograph(corpora):
    wrong = []
    for path in sorted((corpora / "fda").glob("*.flac")):
        found, truth = track_pitch(*read_audio(path))[::3], np.loadtxt(path.with_suffix(".f0ref"))
        wrong.extend(abs(a - b) > 0.2 * b for a, b in zip(found, truth, strict=False))
    assert np.mean(wrong) < 0.045
