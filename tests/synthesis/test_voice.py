import json
from itertools import pairwise

import numpy as np
import parselmouth
import pytest
import soxr
from parselmouth.praat import call
from signals import RATE, level_db, median_f0, noise

import fastvc
from fastvc.io.alignments import read_labels
from fastvc.metrics import Features, compare
from fastvc.synthesis.adaptation import METHODS
from fastvc.synthesis.contexts import FEATURES

TEXT = "The ferry leaves at seven, so bring a warm jacket and something to read."


@pytest.fixture(scope="module")
def voice(voice_file):
    return fastvc.load(voice_file)


def distortion_db(audio, reference):
    return compare(Features.of(audio, RATE), Features.of(reference, RATE)).mcd_db


def pitch_hz(audio):
    return median_f0(fastvc.track_pitch(audio, RATE))


def folder_of(path, readings):
    for n, (audio, rate, text) in enumerate(readings):
        fastvc.write_audio(path / f"{n}.wav", audio, rate)
        (path / f"{n}.txt").write_text(text)
    return path


def test_it_says_the_sentence_in_the_speakers_voice(voice, sentence, man):
    audio = voice.say(TEXT)
    other = voice.say("A quiet mouse would never choose to climb up all those narrow stairs.")
    assert distortion_db(audio, sentence) < distortion_db(other, sentence) - 2
    assert pitch_hz(audio) == pytest.approx(pitch_hz(man), rel=0.03)
    assert audio.size == pytest.approx(sentence.size, rel=0.2)
    assert -30 < level_db(audio) < -18
    assert distortion_db(voice.say(TEXT, filter="mlsa"), audio) < 1


def test_speed_and_pitch(voice):
    plain, changed = voice.say(TEXT), voice.say(TEXT, speed=1.25, semitones=7)
    assert plain.size / changed.size == pytest.approx(1.25, rel=0.01)
    assert pitch_hz(changed) / pitch_hz(plain) == pytest.approx(1.5, rel=0.03)


def test_awkward_texts(voice):
    first, second = voice.say_sentences("Hello there! 😀 How are you?")
    np.testing.assert_array_equal(np.r_[first, second], voice.say("Hello there! How are you?"))
    assert max(map(len, voice.say_sentences("and the cat sat on the mat " * 50))) < 20 * RATE
    assert all(np.isfinite(voice.say(text, speed=4)).all() for text in ("a", "Shh", "Psst"))
    np.testing.assert_array_equal(voice.say("zork", lexicon={"zork": "K AE1 T"}), voice.say("cat"))
    for text in "", " ", "😀", "привет":
        with pytest.raises(fastvc.InputError):
            voice.say_sentences(text)


def test_contexts(voice):
    (words,) = voice.contexts.language.sentences("A tiger, perhaps?")
    rows = voice.contexts.rows(words, [False, True, True])
    columns = dict(zip(FEATURES, rows.T.tolist(), strict=True))
    names = " ".join(voice.contexts.phones[n] for n in columns["phone"])
    assert names == "pau ax t ay g er pau p er hh ae p s pau"
    assert columns["phone_after"][:-1] == columns["phone"][1:]
    assert columns["stress"][1:6] == [0, 1, 1, 0, 0]
    assert columns["syllables_to_phrase_end"][1:6] == [2, 1, 1, 0, 0]
    assert columns["part"][7:13] == [1, 2, 1, 2, 3, 3]
    assert columns["phrase_break"][5] != columns["phrase_break"][7]


@pytest.mark.parametrize("method", METHODS)
def test_adaptation_moves_the_voice_to_the_speaker(voice, readings, her_sentence, woman, method):
    before = voice.say(TEXT)
    after = voice.adapt(readings["ljspeech"][:15], method=method).say(TEXT)
    gain_db = distortion_db(before, her_sentence) - distortion_db(after, her_sentence)
    assert gain_db > (0.2 if method == "map" else 1.2)
    assert pitch_hz(after) == pytest.approx(pitch_hz(woman), rel=0.05)
    np.testing.assert_array_equal(voice.say(TEXT), before)


def test_bad_recordings_are_named_and_do_not_spoil_the_voice(voice, readings, tmp_path):
    good = readings["john"][:12]
    wrong = [(readings["john"][20][0], RATE, TEXT), (noise(RATE), RATE, "Hush."), good[0], good[1]]
    folder = folder_of(tmp_path, good + wrong)
    (folder / "14.txt").unlink()
    (folder / "15.wav").write_text("not audio")
    with pytest.warns(fastvc.LeftOutWarning) as caught:
        spoiled = voice.adapt(folder)
    causes = "12.wav: it does not match", "13.wav: it holds no", "14.wav: no transcript", "15.wav"
    assert all(cause in str(line.message) for cause, line in zip(causes, caught, strict=True))
    for n in range(12, 16):
        (folder / f"{n}.wav").unlink()
    np.testing.assert_array_equal(spoiled.say(TEXT), voice.adapt(folder).say(TEXT))


def test_transcripts_that_are_all_wrong_are_refused(voice, readings):
    own = readings["ljspeech"]
    shifted = [(a[0], RATE, b[2]) for a, b in pairwise(own)]
    for build in voice.adapt, fastvc.train_voice:
        with pytest.raises(fastvc.InputError, match="match"):
            build(shifted)


def test_a_long_take_at_another_rate_aligns_as_its_sentences_do(voice, readings, man):
    text, pieces = " ".join(one[2] for one in readings["john"]), readings["john"]
    (whole,) = voice.align([(soxr.resample(man, RATE, 44_100), 44_100, text)])
    starts_s = np.cumsum([0, *(one[0].size / RATE for one in pieces)])
    expected = [
        start + word.start_s
        for start, one in zip(starts_s, voice.align(pieces), strict=False)
        for word in one.words
    ]
    errors = np.abs([word.start_s for word in whole.words] - np.array(expected))
    assert np.mean(errors < 0.025) > 0.9


def test_an_average_voice_lies_between_and_ignores_the_workers(readings, man, woman):
    corpora = [own[:12] for own in readings.values()]
    one, two = (fastvc.train_voice(corpora, preset="paper", workers=n).say(TEXT) for n in (1, 2))
    np.testing.assert_array_equal(one, two)
    assert pitch_hz(one) == pytest.approx(np.sqrt(pitch_hz(man) * pitch_hz(woman)), rel=0.05)


def test_boundaries_are_near_the_given_labels(corpora):
    folder = corpora / "arctic-tts" / "cmu_us_slt_arctic"
    labels = {path.stem: read_labels(path) for path in (folder / "lab").iterdir()}
    paths = [folder / "wav" / f"{stem}.opus" for stem in sorted(labels)]
    errors = [
        np.abs([phone.end_s - theirs.end_s for phone in one.phones]).min()
        for one in fastvc.train_voice(paths, preset="paper").align(paths)
        for theirs in labels[one.stem][:-1]
    ]
    assert np.mean(np.array(errors) <= 0.025) > 0.85


def test_commands(cli, voice_file, readings, tmp_path):
    folder, child = folder_of(tmp_path / "her", readings["ljspeech"][:8]), tmp_path / "child.npz"
    (folder / "7.txt").unlink()
    done = cli("tts", "adapt", voice_file, folder, "-o", child)
    assert (done.returncode, "warning: left out" in done.stderr) == (0, True)
    (tmp_path / "lines.tsv").write_text("a\tHello.\nb\tGood night, moon.\n")
    say = "tts", "say", child, "--file", tmp_path / "lines.tsv", "-o", tmp_path / "out"
    assert cli(*say).returncode == 0
    expected = fastvc.load(child).say("Good night, moon.")
    np.testing.assert_allclose(
        fastvc.read_audio(tmp_path / "out" / "b.wav")[0], expected, atol=1e-4
    )
    assert "a.wav exists" in cli(*say).stderr
    assert cli("tts", "align", child, folder, "-o", tmp_path / "grids").returncode == 0
    grid = parselmouth.read(str(tmp_path / "grids" / "0.TextGrid"))
    assert call(grid, "Get label of interval", 1, 3) == "library"


def test_selection_finds_the_closest_speaker(cli, readings, tmp_path):
    for name, own in readings.items():
        folder_of(tmp_path / "all" / name, own[:14])
    higher = [(audio, 17_000, text) for audio, _, text in readings["ljspeech"][14:]]
    target = folder_of(tmp_path / "child", higher)
    ranking = fastvc.rank_speakers(tmp_path / "all", target, pairs=True)
    assert [one.name for one in ranking] == ["ljspeech", "john + ljspeech", "john"]
    assert ranking[0].f0_rmse_cents < ranking[1].f0_rmse_cents < ranking[2].f0_rmse_cents
    assert ranking.recommended == ["john", "ljspeech"]
    options = "--target", target, "--quick", "--json", "--plot", tmp_path / "plot.svg"
    found = json.loads(cli("tts", "select", tmp_path / "all", *options).stdout)
    assert [one["speakers"] for one in found["candidates"]] == [["ljspeech"], ["john"]]
    assert (tmp_path / "plot.svg").exists()
