import io
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pyloudnorm
import pytest
import soundfile
import soxr
from listeners import RATE, SENTENCES, Listener, recognise, tone

from fastvc import FastvcError, InputError, MissingExtraError, listening
from fastvc.listening.store import Store
from fastvc.listening.texts import read_transcripts, read_variants


def stored_design(folder):
    with Store(folder) as store:
        return store.design


def test_every_unpaired_file_is_named(make_test, folders):
    for path in ["alpha/line1.wav", "bravo/line2.wav", "bravo/line3.wav", "human/line4.wav"]:
        os.remove(path)
    lacks = "alpha lacks line1; bravo lacks line2, line3; human lacks line4"
    with pytest.raises(InputError, match=lacks):
        make_test("abx")
    assert not list(folders.glob("test*"))
    design = stored_design(make_test("abx", skip_unpaired=True))
    assert design.sentences == ["line0", "line5"]
    assert lacks in design.notes[0]


def test_a_missing_transcript_is_named(make_test):
    Path("sentences.tsv").write_text("".join(f"line{n}\tWord {n}.\n" for n in (0, 1, 2, 3, 4, 9)))
    with pytest.raises(InputError, match=r"sentences\.tsv lacks line5"):
        make_test("transcription")


def test_anchors_may_be_other_sentences(make_test):
    shutil.copy("human/line0.wav", "human/story.wav")
    assert stored_design(make_test("mos")).natural_sentences == list(SENTENCES)
    os.remove("human/line0.wav")
    assert "human lacks line0, so" in stored_design(make_test("mos")).notes[0]
    for stem in list(SENTENCES)[1:]:
        os.remove(f"human/{stem}.wav")
    design = stored_design(make_test("mos"))
    assert (design.natural_sentences, design.anchors) == (["story"], 1)
    assert "human lacks the test's sentences" in design.notes[0]


def test_stems_pair_across_formats_subfolders_and_unicode_forms(make_test):
    os.mkdir("bravo/deep")
    soundfile.write("alpha/caf\u00e9.wav", tone(400), RATE)
    soundfile.write("bravo/deep/cafe\u0301.FLAC", tone(600), RATE)
    assert "caf\u00e9" in stored_design(make_test("preference")).sentences
    shutil.copy("bravo/line0.wav", "bravo/deep")
    with pytest.raises(InputError, match="have the same name"):
        make_test("preference")


def test_kaldi_segments_are_samples(make_test):
    Path("data").mkdir()
    soundfile.write("data/long.wav", np.r_[tone(800, 0.5), tone(820, 0.25)], RATE)
    Path("data/wav.scp").write_text("long long.wav")
    Path("data/segments").write_text("line0 long 0 0.5\nline1 long 0.5 0.75")
    with Store(make_test("preference", ["alpha", "data"], skip_unpaired=True)) as store:
        wav = store.sample("data", "line1")
    assert (recognise(wav), soundfile.info(io.BytesIO(wav)).duration) == (("carol", "line1"), 0.25)


def test_each_sample_keeps_its_name_on_any_number_of_threads(make_test):
    names = [(system, stem) for system in ("alpha", "bravo") for stem in SENTENCES]
    for workers in 1, 3:
        with Store(make_test("preference", workers=workers)) as store:
            assert [recognise(store.sample(*name)) for name in names] == names


def test_systems_are_named(make_test):
    for copy in ["old/alpha", "lr=1"]:
        shutil.copytree("alpha", copy)
    design = stored_design(make_test("preference", ["alpha/", "old/alpha", "B=bravo", "lr=1"]))
    assert design.systems == ["alpha", os.path.join("old", "alpha"), "B", "lr=1"]


def test_creating_never_overwrites_answers(make_test):
    folder = make_test("preference")
    Listener(listening.make_app(folder)).answer("a")
    before = (folder / "test.sqlite").read_bytes()
    with pytest.raises(InputError, match="already holds a test"):
        listening.create("preference", ["alpha", "carol"], folder)
    assert (folder / "test.sqlite").read_bytes() == before
    with pytest.raises(InputError, match="not an empty folder"):
        listening.create("preference", ["alpha", "carol"], "bravo")


@pytest.mark.parametrize("click", [0, 0.9])
def test_loudness_rate_and_format_are_matched(make_test, sentence, her_sentence, click):
    clicked = 0.02 * sentence / sentence.std()
    clicked[100] = click
    for name, audio, rate in [
        ("quiet/a.wav", 0.002 * sentence + 0.05, RATE),
        ("wide/a.aiff", np.c_[(soxr.resample(her_sentence, RATE, 22_050),) * 2], 22_050),
        ("clicked/a.wav", clicked, RATE),
    ]:
        Path(name).parent.mkdir()
        soundfile.write(name, audio, rate, "FLOAT")
    with Store(make_test("preference", ["quiet", "wide", "clicked"])) as store:
        design, wavs = store.design, [store.sample(s, "a") for s in store.design.systems]
        wavs.append(store.chime())
    assert (design.loudness_lufs == -23) != bool(click)
    assert ("a peak in clicked" in design.notes[0]) == bool(click)
    assert "16000, 22050 Hz" in design.notes[-1]
    assert len({wav[8:40] for wav in wavs}) == 1  # the header, between its two sizes
    for wav in wavs:
        audio, rate = soundfile.read(io.BytesIO(wav))
        loudness = pyloudnorm.Meter(rate).integrated_loudness(audio)
        assert loudness == pytest.approx(design.loudness_lufs, abs=0.1)
        assert np.abs(audio).max() < 0.9
        assert abs(audio.mean()) < 1e-3


@pytest.mark.parametrize(
    ("audio", "message"),
    [
        (np.zeros(RATE), "silent"),
        (tone(400, 0.01), "this lasts 0.01 s"),
        (tone(400, 61), "this lasts 61.00 s"),
        (tone(2, 2), "a click or a rumble"),
        (np.full(RATE, np.nan), "NaN"),
    ],
)
def test_unusable_audio_is_named(make_test, folders, audio, message):
    soundfile.write("bravo/line3.wav", audio, RATE, "FLOAT")
    with pytest.raises(InputError, match=rf"line3\.wav: .*{message}"):
        make_test("preference")
    assert not list(folders.glob("test*"))


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("mushra", {}, "must be one of abx"),
        ("abx", {"target": None}, "need --target"),
        ("mos", {"natural": None}, "need --natural"),
        ("mos", {"anchors": 7}, "from 1 to 6"),
        ("mos", {"labels": ["Bad", "Good"]}, "take 5 labels"),
        ("mos", {"systems": ["natural=alpha"]}, "name the system"),
        ("preference", {"target": "human"}, "only for abx"),
        ("preference", {"anchors": 1}, "only for mos"),
        ("preference", {"systems": ["alpha"]}, "2 or more systems"),
        ("preference", {"systems": ["alpha", "alpha/"]}, "two systems are called alpha"),
        ("preference", {"systems": ["alpha", "nowhere"]}, "nowhere: no such file"),
        ("preference", {"per_condition": 0}, "at least 1"),
        ("preference", {"workers": 0}, "workers must be"),
        ("transcription", {"per_condition": 4}, "need 8 sentences.*there are 6"),
    ],
)
def test_wrong_options_are_refused(make_test, kind, options, message):
    with pytest.raises(InputError, match=message):
        make_test(kind, **options)


def test_a_missing_extra_is_named(make_test, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyloudnorm", None)
    with pytest.raises(MissingExtraError, match=r"\[listen\]"):
        make_test("preference")


def test_other_and_newer_files_are_refused(make_test):
    folder = make_test("preference")
    with closing(sqlite3.connect(folder / "test.sqlite")) as database:
        for pragma, message in [("user_version", "newer fastvc"), ("application_id", "not a")]:
            database.execute(f"PRAGMA {pragma} = 2")
            with pytest.raises(InputError, match=message):
                listening.results(folder)
    (folder / "test.sqlite").write_text("notes")
    with pytest.raises(FastvcError, match=r"test\.sqlite: file is not a database"):
        listening.results(folder)
    with pytest.raises(InputError, match="alpha: not a folder that"):
        listening.results("alpha")


@pytest.mark.parametrize(
    "text",
    [
        'a\tSay "hi", Al.\nb 2\tGo.\nc\tUnused.',
        '\ufeff\r\nstem\ttext\r\na.wav \t Say "hi", Al.\t\r\nB 2.WAV\t\tGo.\r\n',
        '"a"\t"Say ""hi"", Al."\n""\t""\n"b 2"\t"Go."\n',
        'a   Say "hi", Al.\nb 2\tGo.\nb 2\tGo.\n',
    ],
)
def test_transcripts_as_people_save_them(tmp_path, text):
    (tmp_path / "s.tsv").write_bytes(text.encode())
    assert read_transcripts(tmp_path / "s.tsv", {"a", "b 2"}) == {
        "a": 'Say "hi", Al.',
        "b 2": "Go.",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tOne.\na\tTwo.", "line 2: 'a' already has another"),
        ("a\tOne.\nb\tone", "a and b are one sentence"),
        ("a\tOne.\tA note", "line 1: expected"),
        ("a\t...", "a needs a sentence"),
        ("a\tOne\nand two", "line 2: expected"),
        ("c\tOne.", "none names a"),
        ("a\t" + "word " * 300, "1000 characters at most"),
    ],
)
def test_unclear_transcripts_are_refused(tmp_path, text, message):
    (tmp_path / "s.tsv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_transcripts(tmp_path / "s.tsv", {"a", "b"})


def test_variants_as_people_type_them(tmp_path):
    path = tmp_path / "variants.txt"
    path.write_text('# Mine\ngrey,gray,\n,,\nok; okay # both\nall right\talright\n"1,000"=thousand')
    groups = [["grey", "gray"], ["ok", "okay"], ["all right", "alright"], ["1,000", "thousand"]]
    assert read_variants(path) == groups
    path.write_text("grey, gray\nall right alright")
    with pytest.raises(InputError, match="line 2: expected spellings with commas"):
        read_variants(path)
