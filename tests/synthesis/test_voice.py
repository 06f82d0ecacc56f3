import json
import shutil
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
from fastvc.synthesis.corpus import read_corpora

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
    for text in "", " ", "😀", "привет":
        with pytest.raises(fastvc.InputError):
            voice.say_sentences(text)


def test_a_lexicon_is_read_once_and_stays_with_the_new_voice(voice, readings, tmp_path):
    (tmp_path / "words.txt").write_text("zork K AE1 T")
    taught = voice.with_lexicon(tmp_path / "words.txt")
    (tmp_path / "words.txt").unlink()
    np.testing.assert_array_equal(taught.say("zork"), voice.say("cat"))
    assert not np.array_equal(voice.say("zork"), voice.say("cat"))
    adapted = taught.adapt(readings["john"][:8])
    np.testing.assert_array_equal(adapted.say("zork"), adapted.say("cat"))


def test_a_saved_voice_keeps_its_lexicon(voice, cli, tmp_path):
    words, path = tmp_path / "words.txt", tmp_path / "v.npz"
    words.write_text("Zörk K AE T")
    taught = voice.with_lexicon(words)
    words.unlink()
    taught.save(path)
    np.testing.assert_array_equal(fastvc.load(path).say("zork"), voice.say("cat"))
    np.testing.assert_array_equal(
        fastvc.load(path).with_lexicon(None).say("zork"), voice.say("zork")
    )
    words.with_suffix(".tsv").write_text("a\tzork\nb\tcat")
    cli("tts", "say", path, "--file", words.with_suffix(".tsv"), "-o", tmp_path)
    assert (tmp_path / "a.wav").read_bytes() == (tmp_path / "b.wav").read_bytes()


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
    for build in voice.adapt, voice.align, fastvc.train_voice:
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


def test_standard_input_is_utf8(cli, voice, voice_file, tmp_path):
    say = "tts", "say", voice_file, "-", "-o", tmp_path / "a.wav"
    assert b"not UTF-8" in cli(*say, input="Café".encode("cp1252")).stderr
    assert cli(*say, input="Café".encode("utf-8-sig")).returncode == 0
    audio, _ = fastvc.read_audio(tmp_path / "a.wav")
    np.testing.assert_allclose(audio, voice.say("cafe"), atol=1e-4)


def test_existing_files_are_refused_before_any_audio_is_read(cli, voice_file, tmp_path):
    for name in "0.wav", "0.txt", "0.TextGrid", "plot.svg":
        (tmp_path / name).write_text("Not audio.")
    old = shutil.copy(voice_file, tmp_path / "old.npz")
    for command in [
        ("train", tmp_path, "-o", old),
        ("adapt", voice_file, tmp_path, "-o", old),
        ("align", voice_file, tmp_path, "-o", tmp_path),
        ("select", tmp_path, "--target", tmp_path, "--plot", tmp_path / "plot.svg"),
    ]:
        assert "allow overwriting" in cli("tts", *command).stderr
        assert "0.wav" in cli("tts", *command, "--overwrite").stderr


def test_too_many_pairs_are_refused_before_any_audio_is_read():
    candidates = [(f"speaker{n}/0.wav", "Hello.") for n in range(20)]
    with pytest.raises(fastvc.InputError, match="210 voices are over the limit"):
        fastvc.rank_speakers(candidates, candidates[:1], pairs=True)


def test_folders_in_the_home_folder_are_corpora_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in "a", "b":
        folder_of(tmp_path / name / "train", [(noise(RATE), RATE, "Hush.")])
    utterances = read_corpora(["~/a/train", "~/b/train"]).utterances
    assert [one.speaker for one in utterances] == ["train (1)", "train (2)"]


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
