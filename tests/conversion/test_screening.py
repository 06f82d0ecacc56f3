"""Training looks at what it is given."""

import re

import numpy as np
import pytest
from scipy import signal
from signals import RATE, noise

import fastvc
from fastvc import InputError, LeftOutWarning, RecordingWarning
from fastvc.content.encoder import Encoding

pytestmark = pytest.mark.filterwarnings(
    "error::fastvc.errors.LeftOutWarning", "error::fastvc.errors.RecordingWarning"
)


class Spy(fastvc.TimbreMethod):
    """Stores what it was given."""

    name = "screening-spy"

    def fit(self, source, target, parallel, executor):
        sides = {"target": target} | ({"source": source} if source else {})
        return {
            f"{role}_{name}": np.concatenate([getattr(u, name) for u in side])
            for role, side in sides.items()
            for name in ("f0_hz", "envelope")
        } | {f"{role}_sizes": [u.f0_hz.size for u in side] for role, side in sides.items()}

    def predict(self, parameters, heard, wanted):
        return heard.envelope


def learn(source, target, **options):
    sides = (side and [(audio, RATE) for audio in side] for side in (source, target))
    return fastvc.train(*sides, **{"timbre": Spy(), "pitch": "meanvar", "workers": 1} | options)


def given(converter, name):
    return converter.timbre.parameters[name]


def low_pitch_hz(converter, role="target"):
    f0_hz = given(converter, f"{role}_f0_hz")
    return np.quantile(f0_hz[f0_hz > 0], 0.05)


def melody(seconds):
    notes_hz = np.resize([110, 110, 131, 147, 110, 98], 2 * seconds).repeat(RATE // 2)
    return 0.15 * (np.cumsum(notes_hz) / RATE % 1 - 0.5)


def spans_s(warning):
    found = re.findall(r"(\d+):([\d.]+)", str(warning.message).split(" at ")[-1])
    return np.reshape([60 * int(minutes) + float(rest) for minutes, rest in found], (-1, 2))


@pytest.fixture(scope="module")
def his(readings):
    return [audio for audio, *_ in readings["john"]]


@pytest.fixture(scope="module")
def hers(readings):
    return [audio for audio, *_ in readings["ljspeech"]]


@pytest.mark.parametrize(
    "sound", [melody(10), 0.2 * np.sin(np.arange(10 * RATE) / 10), noise(10 * RATE)]
)
def test_a_speaker_without_speech_is_refused(hers, sound):
    for role, sides in {"target": (None, [sound]), "source": ([sound], hers[:3])}.items():
        with pytest.raises(InputError, match=f"the {role} .* 10 s of music, tones or noise"):
            learn(*sides, timbre=False)


def test_as_is_learns_from_anything():
    converter = learn(None, [melody(10)], as_is=True)
    assert converter.training.target.median_f0_hz == pytest.approx(110, abs=2)


def test_music_between_phrases_is_cut_and_named(hers):
    first, last = np.concatenate(hers[:7]), np.concatenate(hers[7:10])
    start_s = first.size / RATE
    assert 20 < start_s < 30  # so that the music lies across two segments
    with pytest.warns(LeftOutWarning, match="target recording 0: music or noise at") as caught:
        converter = learn(None, [np.r_[first, melody(12), last]])
    np.testing.assert_allclose(spans_s(*caught), [[start_s, start_s + 12]], atol=0.3)
    alone = learn(None, [np.r_[first, last]])
    assert low_pitch_hz(converter) == pytest.approx(low_pitch_hz(alone), rel=0.02)
    assert len(given(converter, "target_envelope")) == pytest.approx(
        len(given(alone, "target_envelope")), abs=60
    )
    assert converter.pitch.register == pytest.approx(alone.pitch.register, abs=0.01)
    assert converter.training.target.music_s == pytest.approx(12, abs=0.4)


def test_an_interviewer_is_cut_and_named(his, hers):
    turns = [*hers[:3], his[10], *hers[3:6], his[11], his[12], *hers[6:9], his[13], hers[9]]
    ends_s = np.cumsum([turn.size for turn in turns]) / RATE
    with pytest.warns(LeftOutWarning, match="recording 0: another talker at") as caught:
        converter = learn(None, [np.concatenate(turns)])
    np.testing.assert_allclose(spans_s(*caught), ends_s[[[2, 3], [6, 8], [11, 12]]], atol=0.4)
    alone = learn(None, hers[:10])
    assert low_pitch_hz(converter) == pytest.approx(low_pitch_hz(alone), rel=0.03)
    assert converter.pitch.register == pytest.approx(alone.pitch.register, abs=0.01)
    assert low_pitch_hz(learn(None, turns, as_is=True)) < 0.75 * low_pitch_hz(alone)


def test_a_talker_at_the_same_pitch_is_left_out_of_pitch_alone_too(his, hers):
    def median_hz(clips):
        f0_hz = fastvc.track_pitch(np.concatenate(clips), RATE)
        return np.median(f0_hz[f0_hz > 0])

    ratio = median_hz(hers[:10]) / median_hz(his[10:14])
    raised = [fastvc.change_pitch(a, RATE, ratio * fastvc.track_pitch(a, RATE)) for a in his[10:14]]
    with pytest.warns(LeftOutWarning) as caught:
        converter = learn(hers[:10] + raised, his[:4], timbre=False)
    named = [re.search(r"source recording (\d+): another", str(w.message))[1] for w in caught]
    assert named == ["10", "11", "12", "13"]
    assert converter.pitch.register == learn(hers[:10], his[:4], timbre=False).pitch.register
    assert (converter.training.source.n_recordings, converter.training.source.n_used) == (14, 10)


def test_equal_talkers_are_a_guess_that_is_told(his, hers):
    with pytest.warns((LeftOutWarning, RecordingWarning)) as caught:
        converter = learn(None, hers[:7] + his[:6])
    (advice,) = (str(w.message) for w in caught if w.category is RecordingWarning)
    kept_hz, rival_hz = map(int, re.findall(r"near (\d+) Hz", advice))
    assert "two talkers with about equal time" in advice
    assert converter.training.target.median_f0_hz == pytest.approx(kept_hz, rel=0.05)
    assert max(kept_hz, rival_hz) > 1.4 * min(kept_hz, rival_hz)


def test_parallel_readings_stay_paired(his, hers):
    source = [melody(4), np.r_[melody(3), his[1]], *his[2:6]]
    with pytest.warns(LeftOutWarning) as caught:
        converter = learn(source, hers[:6], parallel=True)
    assert [str(w.message).split(" at ")[0] for w in caught] == [
        "left out source recording 0: music or noise",
        "left out source recording 1: music or noise",
        "left out target recording 0: the other speaker's file of this name is left out",
    ]
    for role, clips in {"source": his, "target": hers}.items():
        sizes = [clip.size / 80 for clip in clips[1:6]]
        np.testing.assert_allclose(given(converter, f"{role}_sizes"), sizes, atol=30)


def test_one_speaker_is_left_exactly_as_recorded(his, hers):
    other_microphone = [signal.lfilter([1, -0.9], [1, -0.3], audio) for audio in his[8:12]]
    for clips in his[:8] + other_microphone, hers[:12], hers[:3]:
        np.testing.assert_equal(
            learn(None, clips).export().arrays, learn(None, clips, as_is=True).export().arrays
        )


def test_a_clip_without_pauses_is_not_noisy(sentence):
    assert learn(None, [sentence[6000:11_000]] * 3).training.target.n_noisy == 0


def echoing(audio):
    tail = noise(RATE // 2, 0.04) * 1000 ** -np.linspace(0, 1, RATE // 2)
    return 0.5 * signal.oaconvolve(audio, np.r_[1, np.zeros(200), 2 * tail])[: audio.size]


def noisy(audio):
    return audio + noise(audio.size, 0.2 * audio.std())


@pytest.mark.parametrize(
    ("spoil", "message", "counts"),
    [
        (noisy, "has noise in 4 of 4 .* quiet place", (4, 0)),
        (echoing, "has echo .* in 4 of 4 .* soft furnishings", (0, 4)),
    ],
)
def test_a_poor_target_is_cleaned_with_one_warning(his, monkeypatch, spoil, message, counts):
    # An echo's voiced tail may be cut, and the frames would then not line up with the clean ones.
    monkeypatch.setattr(fastvc.Frames, "cut", lambda frames, _: frames)
    clips = list(map(spoil, his[:4]))
    with pytest.warns(RecordingWarning, match=message) as caught:
        converter = learn(clips, clips)
    assert len(caught) == 1
    assert (converter.training.target.n_noisy, converter.training.target.n_echoing) == counts
    clean = learn(None, his[:4])
    voiced = given(clean, "target_f0_hz") > 0
    before, after = (
        np.linalg.norm((envelope - given(clean, "target_envelope"))[voiced, 1:], axis=1).mean()
        for envelope in (given(converter, "source_envelope"), given(converter, "target_envelope"))
    )
    assert after < 0.92 * before
    learn(None, clips, timbre=False)  # pitch takes no harm, so there is no warning


def test_cut_frames_keep_their_rows_together():
    times = np.arange(14, dtype=np.float32)
    encoding = Encoding(times[::4, None], times[::2, None])
    frames = fastvc.Frames(times, times, times[:, None], encoding=encoding)
    cut = frames.cut(np.array([True, False, False, True]))
    assert cut.f0_hz.tolist() == cut.envelope[:, 0].tolist() == [0, 1, 2, 3, 12, 13]
    assert [rows[:, 0].tolist() for rows in cut.encoding] == [[0, 12], [0, 2, 12]]
