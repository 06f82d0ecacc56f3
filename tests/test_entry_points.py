"""Recordings as users bring them, through every entry point that they can reach."""

import signal
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import soundfile
import soxr
from signals import RATE, cents, level_db, median_f0, noise, vowel

import fastvc
from fastvc import InputError, track_pitch


def with_hum(audio):
    return audio + 0.3 * audio.std() * np.sin(2 * np.pi * 50 * np.arange(audio.size) / RATE)


# Each ends as the clean recording does.
SPOILS = {
    "quiet": lambda a: (a * 10**-2.5, RATE),
    "clipped": lambda a: ((2 * a / np.abs(a).max()).clip(-1, 1), RATE),
    "offset": lambda a: (a + 0.2, RATE),
    "hum": lambda a: (with_hum(a), RATE),
    "after a click": lambda a: (np.r_[noise(800, 0.3), np.zeros(8000), 0.03 * a], RATE),
    "after a pause": lambda a: (np.r_[np.zeros(3 * RATE), a], RATE),
    "22.05 kHz": lambda a: (soxr.resample(a, RATE, 22_050), 22_050),
    "96 kHz": lambda a: (soxr.resample(a, RATE, 96_000), 96_000),
}
spoils = pytest.mark.parametrize("spoil", SPOILS.values(), ids=SPOILS)


@pytest.fixture
def verifier(verifier_file):
    return fastvc.load(verifier_file)


@pytest.fixture(scope="module")
def voice(voice_file):
    return fastvc.load(voice_file)


@spoils
def test_poor_recordings_convert_as_clean_ones_do(converter, sentence, spoil):
    audio, rate = spoil(sentence)
    size = sentence.size * rate // RATE
    for run in converter.convert, lambda audio, rate: converter.stream(rate).process(audio):
        out, clean = run(audio, rate)[-size:], run(sentence, RATE)
        intervals = cents(track_pitch(out, rate)[:1000], track_pitch(clean, RATE)[:1000])
        assert np.median(np.abs(intervals)) < 35
        assert out.std() / audio[-size:].std() == pytest.approx(1, abs=0.25)
        assert np.abs(out).max() <= 1


@spoils
def test_poor_recordings_train_as_clean_ones_do(man, her_sentence, spoil):
    def pitch(target):
        converter = fastvc.train([(man[: 9 * RATE], RATE)], [target], timbre=False, pitch="meanvar")
        return converter.convert_f0([90, 140])

    assert np.abs(cents(pitch(spoil(her_sentence)), pitch((her_sentence, RATE)))).max() < 50


@spoils
def test_poor_recordings_are_enrolled_and_verified(verifier, man, sentence, her_sentence, spoil):
    assert verifier.identify(*spoil(sentence))[::3] == ("john", True)
    verifier.enroll("john", [spoil(man[: 15 * RATE])], replace=True)
    assert verifier.verify("john", sentence, RATE).accepted
    assert not verifier.verify("john", her_sentence, RATE).accepted


@spoils
def test_poor_recordings_are_aligned_as_clean_ones_are(voice, readings, spoil):
    def before_the_end_s(audio, rate):
        (found,) = voice.align([(audio, rate, text)])
        return [audio.size / rate - word.start_s for word in found.words]

    audio, _, text = readings["john"][3]
    np.testing.assert_allclose(
        before_the_end_s(*spoil(audio)), before_the_end_s(audio, RATE), atol=0.03
    )


def test_a_voice_adapts_to_a_mix_of_poor_recordings(voice, readings):
    clean = readings["ljspeech"][: len(SPOILS)]
    poor = [(*spoil(a), text) for spoil, (a, _, text) in zip(SPOILS.values(), clean, strict=True)]
    ours, theirs = (voice.adapt(takes).say("How are you today?") for takes in (poor, clean))
    assert median_f0(track_pitch(ours, RATE)) == pytest.approx(
        median_f0(track_pitch(theirs, RATE)), rel=0.03
    )
    assert level_db(ours) == pytest.approx(level_db(theirs), abs=3)


def test_clicks_do_not_set_a_voices_level(voice, readings):
    clean = readings["ljspeech"][:6]
    clicked = [(*SPOILS["after a click"](audio), text) for audio, _, text in clean]
    muted = [(np.r_[np.zeros(800), audio[800:]], rate, text) for audio, rate, text in clicked]
    ours, theirs = (voice.adapt(takes).say("How are you today?") for takes in (clicked, muted))
    assert level_db(ours) == pytest.approx(level_db(theirs), abs=0.7)


@pytest.mark.parametrize("f0_hz", [70, 400, 1000])
def test_high_and_low_voices_are_shifted_without_octave_jumps(converters, f0_hz):
    audio, converter = vowel(f0_hz, vibrato=0.02)[0], converters["pitch"]
    controls = {"pitch_strength": 0, "semitones": 1}
    live = converter.stream(RATE, **controls).process(audio)
    for out in converter.convert(audio, RATE, **controls), live:
        f0 = track_pitch(out, RATE)[30:-10]
        assert f0.all()
        assert np.abs(cents(f0, f0_hz) - 100).max() < 60


def test_odd_sounds_stream_to_finite_output_and_silence_stays_silent(converter):
    tone = np.sin(2 * np.pi * 200 * np.arange(RATE) / RATE)
    for audio in tone, np.sign(tone), 30 * tone, 1e-20 * tone, noise(RATE, 0.2), 0 * tone:
        out = converter.stream(RATE).process(audio)
        assert np.abs(out).max() <= 1
        assert level_db(out) < level_db(audio) + 10
    assert not out.any()


@pytest.mark.parametrize("size", [0, 1, 160, 1440])
def test_short_recordings(converters, verifier, voice, sentence, tmp_path, size):
    path = tmp_path / "a.wav"
    fastvc.write_audio(path, sentence[6000 : 6000 + size], RATE)
    fastvc.convert_files(converters["voice"], path, tmp_path / "b.wav")
    assert soundfile.info(tmp_path / "b.wav").frames == size
    for run, message in [
        (lambda: fastvc.train(None, path), "too short"),
        (lambda: fastvc.train_verifier(path), "0 s of usable speech"),
        (lambda: verifier.enroll("ann", path), "too short"),
        (lambda: fastvc.train_voice([(path, "Hello.")]), "0 s of usable speech"),
        (lambda: voice.adapt([(path, "Hello.")]), "0 s of usable speech"),
    ]:
        with pytest.raises(InputError, match=message):
            run()


@pytest.mark.parametrize("cause", ["NaN", "cut off", "empty", "not a readable", "channels", "rate"])
def test_a_bad_file_is_named_with_its_cause(converters, verifier, voice, sentence, tmp_path, cause):
    good, path = tmp_path / "john" / "good.wav", tmp_path / "john" / "bad é.wav"
    fastvc.write_audio(good, sentence, RATE)
    match cause:
        case "NaN":
            soundfile.write(path, np.r_[sentence, np.nan], RATE, "FLOAT")
        case "channels":
            soundfile.write(path, np.zeros((9, 65)), RATE)
        case "rate":
            soundfile.write(path, sentence, 384_000)
        case _:
            path.write_bytes({"cut off": good.read_bytes()[:9000], "empty": b""}.get(cause, b"hi"))
    message, folder = rf"bad é\.wav: .*{cause}", path.parent
    for run in [
        lambda: fastvc.read_audio(path),
        lambda: fastvc.train(None, folder),
        lambda: fastvc.evaluate(folder, folder),
        lambda: fastvc.train_verifier(folder),
        lambda: verifier.enroll("ann", folder),
        lambda: fastvc.evaluate_verifier(verifier, tmp_path),
        lambda: fastvc.train_voice([(path, "Hello.")]),
        lambda: voice.adapt([(path, "Hello.")]),
        lambda: voice.align([(path, "Hello.")]),
    ]:
        with pytest.raises(InputError, match=message):
            run()
    bad, converted = fastvc.convert_files(converters["pitch"], folder, tmp_path / "out")
    assert (bad.input, converted.status) == (str(path), "converted")
    assert cause in bad.error


def test_untidy_and_empty_folders(verifier, voice, readings, tmp_path):
    folder = tmp_path / "john"
    for n, name in enumerate(["a b.WAV", "é/b.flac", "é/deep/c.Ogg"]):
        (audio, _, text), rate = readings["john"][n], [16_000, 44_100, 48_000][n]
        fastvc.write_audio(folder / name, soxr.resample(audio, RATE, rate), rate)
        (folder / name).with_suffix(".txt").write_text(text, "utf-8-sig")
    for name in ".DS_Store", "._a b.WAV", "notes.md", "empty/._x.wav":
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(b"\0\5\x16\7")
    assert len(voice.align(folder)) == 3
    results = fastvc.evaluate_verifier(verifier, tmp_path)
    assert (len(results.trials), results.detection.eer) == (6, 0)
    assert fastvc.train(folder, folder, timbre=False, pitch="shift").convert_f0([99]) == 99
    for run in [
        lambda empty: fastvc.train(None, empty),
        lambda empty: verifier.enroll("ann", empty),
        lambda empty: fastvc.evaluate_verifier(verifier, empty),
        fastvc.train_verifier,
        fastvc.train_voice,
        voice.adapt,
        voice.align,
    ]:
        with pytest.raises(InputError, match="empty: no audio files"):
            run(folder / "empty")


def test_trials_as_people_save_them(verifier, sentence, tmp_path):
    fastvc.write_audio(tmp_path / "u1.wav", sentence, RATE)
    (tmp_path / "trials").write_bytes(b"\xef\xbb\xbfjohn\tu1  Target\r\n\r\nlinda u1 NONTARGET")
    results = fastvc.evaluate_verifier(verifier, tmp_path, trials=tmp_path / "trials")
    assert results.is_target.tolist() == results.accepted.tolist() == [True, False]


def test_verifiers_and_voices_serve_threads_and_processes(verifier, voice, sentence):
    scores, speech = verifier.score(sentence, RATE), voice.say("Hello there.")
    for pool in (
        ThreadPoolExecutor(4),
        *(ProcessPoolExecutor(1, get_context(how)) for how in ("fork", "spawn")),
    ):
        with pool:
            assert list(pool.map(verifier.score, [sentence] * 4, [RATE] * 4)) == [scores] * 4
            for out in pool.map(voice.say, ["Hello there."] * 4):
                np.testing.assert_array_equal(out, speech)


def peak_bytes(run):
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_long_file_is_not_held_twice(converters, man, tmp_path):
    audio, path = np.resize(2 * man, 900 * RATE), tmp_path / "a.wav"
    assert peak_bytes(lambda: fastvc.write_audio(path, audio, RATE, subtype="FLOAT")) < 20e6
    assert peak_bytes(lambda: fastvc.read_audio(path)) < audio.nbytes + 30e6
    np.testing.assert_array_equal(fastvc.read_audio(path)[0], audio)
    arguments = converters["pitch"], path, tmp_path / "b.wav"
    assert peak_bytes(lambda: fastvc.convert_files(*arguments, workers=1)) < 30e6


@pytest.mark.parametrize("name", ["train", "train_verifier", "convert_many"])
def test_ctrl_c_does_not_wait_for_a_long_recording(converters, name):
    hours = [(np.broadcast_to(np.float32(0), 5 * 3600 * RATE), RATE)]
    run = {
        "train": lambda: fastvc.train(None, hours, workers=2),
        "train_verifier": lambda: fastvc.train_verifier(hours, workers=2),
        "convert_many": lambda: next(converters["voice"].convert_many(hours, workers=2)),
    }[name]
    previous, start_s = signal.signal(signal.SIGALRM, signal.default_int_handler), time.monotonic()
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            run()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert time.monotonic() - start_s < 1.5
