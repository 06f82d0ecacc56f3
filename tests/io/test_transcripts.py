import numpy as np
import pytest
from signals import RATE

import fastvc
from fastvc import InputError
from fastvc.io.recordings import list_recordings, list_speakers
from fastvc.io.transcript_files import read_sentences
from fastvc.io.transcripts import read_corpus
from fastvc.synthesis.corpus import read_speaker

SAID = 'She said "hi", twice.'
LAYOUTS = {
    "festvox": {"etc/txt.done.data": '( a "She said \\"hi\\", twice." )\n(B\t"Two")'},
    "ljspeech": {"metadata.csv": f'a|She said "hi", 2x.|{SAID}\nb|Two'},
    "speaker last": {"metadata.csv": f"a|{SAID}|Mary Ann\nb|Two|Mary Ann"},
    "speaker first": {"metadata.csv": f"a|17|{SAID}\nb|18|Two"},
    "normalised, then more": {"metadata.csv": f"a|{SAID}|{SAID}|x|2.5\nb|2|Two|x|1.5"},
    "headings": {"metadata.csv": f"Book 1\n\nText|Notes|File name\n{SAID}|Too fast.|a\nTwo||b"},
    "commas": {"metadata.csv": 'file_name,transcription\na.wav,"She said ""hi"",\ntwice."\nb,Two'},
    "semicolons": {"metadata.csv": f"a;{SAID};ann\nb;Two;ann;\n;;"},
    "common voice": {"x.tsv": f'client_id\tpath\tsentence\nf\tz\t"Open\nf\ta\t{SAID}\nf\tb\tTwo'},
    "timit": {"wav/a.TXT": f"0 46797 {SAID}", "wav/b.txt": "0 8000 Two"},
    "timed sidecars": {
        "wav/a.txt": '0.000000\t1.5\tShe said "hi",\n1.5\t2.25\ttwice.',
        "wav/b.txt": "[00:00.000 --> 00:02.000]  Two",
    },
    "named sidecars": {"wav/a.txt": f"a\t{SAID}", "wav/b.txt": "b.wav|Two"},
    "ljspeech with paths": {"Metadata.csv": f"wav/a.wav|{SAID}|\nwav\\b.WAV|Two"},
    "ljspeech quoted": {"metadata.csv": '"a"|"She said ""hi"", twice."\n"b"|"2"|"Two"|'},
    "librispeech": {"wav/1-2.trans.txt": f"a {SAID}\nb\tTwo"},
    "sidecar": {"wav/a.txt": SAID.replace(", ", ",\n"), "wav/b.TXT": "Two"},
    "kaldi": {"text": f"u {SAID}\nv Two", "wav.scp": "u wav/a.wav\nv wav/b.wav\nw wav/c.wav"},
    "spreadsheet": {"said.tsv": 'id\ttext\na\t"She said ""hi"", twice."\t\nb\tTwo'},
}


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"\ufeff{text}\n\n", "utf-8", newline="\r\n")


@pytest.fixture
def ann(tmp_path):
    """Listing reads no audio, so the files need not hold any."""
    folder = tmp_path / "corpora" / "all" / "ann"
    save(folder, dict.fromkeys(["wav/a.wav", "wav/b.wav", "wav/c.wav"], ""))
    return folder


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_from_any_starting_point(ann, layout):
    save(ann, LAYOUTS[layout])
    for source in (ann, ann.parent, str(ann / "wav"), sorted((ann / "wav").glob("*.wav"))):
        utterances, left_out = read_corpus(source, "corpus")
        assert [(u.recording.path, u.text, u.speaker) for u in utterances] == [
            (str(ann / "wav" / "a.wav"), SAID, "ann"),
            (str(ann / "wav" / "b.wav"), "Two", "ann"),
        ]
        assert left_out == [f"{ann / 'wav' / 'c.wav'}: no transcript found"]


def test_the_nearest_transcript_wins_and_unrelated_files_do_no_harm(ann):
    save(ann.parent, {"text": "a Far\nb Far\nc Far", "scores.tsv": "a\t1\t2"})
    save(ann, {"text": "a Near\nb Near", "wav/a.txt": "Beside"})
    assert [u.text for u in read_corpus(ann, "corpus").utterances] == ["Beside", "Near", "Far"]


def test_doubtful_transcripts_are_left_out_with_their_cause(ann):
    save(ann, {"metadata.csv": "a|One\na|Another\nb,Two\nc|\nd|Four", "wav/d.wav": ""})
    utterances, (twice, malformed, empty) = read_corpus(ann, "corpus")
    assert [u.text for u in utterances] == ["Four"]
    assert "a.wav: it has different transcripts" in twice and "line 2" in twice
    assert "b.wav: no transcript" in malformed and "line 3: expected id|text" in malformed
    assert "c.wav: its transcript is empty" in empty


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("metadata.csv", "a|1|ann\nb|2|ann", "several columns could be the text"),
        ("metadata.csv", "a|cat|ann\nb|dog|bob", "several columns could be the text"),
        ("metadata.csv", "a|The cat sat.|Die Katze saß.", "several columns could be the text"),
        ("metadata.csv", "a,Yes, it is.\nb,No.", "several columns could be the text"),
        ("metadata.csv", "id,text\na,Yes, it is.", "line 2: 3 cells under 2 headings"),
        ("metadata.csv", "id|speaker\na|ann", "line 1: no column has the heading text"),
        ("metadata.csv", "The cat sat.|The cat sat.|a", "line 1: expected id"),
        ("text", "a\tThe cat sat.\tann", "with no more columns"),
        ("wav/a.txt", "2260 46797 She had", "could be times or words"),
        ("wav/a.txt", "a|The cat sat.|ann", "the text alone"),
    ],
)
def test_unclear_columns_are_refused(ann, name, text, message):
    save(ann, {name: text})
    with pytest.raises(InputError, match=message):
        read_corpus(ann, "corpus")


def test_numbers_that_are_spoken_stay(ann):
    texts = ["10 20 30, go.", "1914 1918 were hard years.", "0 1 2"]
    save(ann, {f"wav/{name}.txt": text for name, text in zip("abc", texts, strict=True)})
    assert [u.text for u in read_corpus(ann, "corpus").utterances] == texts


def test_a_speaker_is_never_a_missing_text(ann):
    save(ann, {"metadata.csv": "a|bob|The cat sat.\nb|bob|A dog ran.\nc|bob|"})
    assert read_corpus(ann, "corpus").left_out[0].endswith("c.wav: its transcript is empty")


@pytest.mark.parametrize(
    "files",
    [
        {"metadata.csv": "id|text|speaker\na|One|x\nb|Two|y"},
        {"text": "a One\nb Two", "utt2spk": "A, x\nb.wav\ty"},
    ],
)
def test_named_speakers_are_kept_apart(ann, files):
    save(ann, files)
    utterances = read_corpus(ann, "corpus").utterances
    assert [(u.text, u.speaker) for u in utterances] == [("One", "x"), ("Two", "y")]
    with pytest.raises(InputError, match=r"several speakers \(x, y\)"):
        read_speaker(ann, None, "corpus")


def test_texts_given_in_python(ann):
    audio = np.full(10, 0.5, np.float32)
    source = [(ann / "wav" / "a.wav", "One"), (audio, RATE, "Two"), (audio, RATE, " ")]
    (first, second), left_out = read_corpus(source, "child")
    assert (first.recording.stem, first.text, first.speaker) == ("a", "One", "ann")
    assert (second.text, second.speaker, second.recording.load()[1]) == ("Two", "child", RATE)
    assert left_out == ["child recording 2: its transcript is empty"]


def test_unusable_corpora(ann):
    with pytest.raises(InputError, match=r"no recording of the child has a transcript.*a\.wav"):
        read_corpus(ann, "child")
    with pytest.raises(InputError, match="has no recordings"):
        read_corpus([], "child")
    for source in (None, [(np.zeros(9), RATE)]):
        with pytest.raises(InputError, match="the child must be a folder"):
            read_corpus(source, "child")


@pytest.mark.parametrize("suffix", ["wav", "flac", "m4a"])
def test_segments_are_spans_of_their_files(tmp_path, man, suffix):
    path = tmp_path / f"long.{suffix}"
    if suffix == "m4a":  # the suffix chooses the decoder, which also reads WAV
        fastvc.write_audio(tmp_path / "long.wav", man[: 3 * RATE], RATE)
        (tmp_path / "long.wav").rename(path)
    else:
        fastvc.write_audio(path, man[: 3 * RATE], RATE)
    files = {"wav.scp": f"r {path.name}", "text": "u One\nv Two", "utt2spk": "u ann\nv bob\nw bob"}
    save(tmp_path, files | {"segments": "u r 0.5 1.25\nv\tr\t2 -1\nw r 2.5 9"})
    whole = fastvc.read_audio(path)[0]
    first, second, beyond = list_recordings(tmp_path / "wav.scp", "corpus")
    np.testing.assert_array_equal(first.load()[0], whole[8000:20_000])
    np.testing.assert_array_equal(next(first.segments()).audio, whole[8000:20_000])
    np.testing.assert_array_equal(second.load()[0], whole[32_000:])
    with pytest.raises(InputError, match=r"segment w: 2\.5 to 9 s passes the end"):
        beyond.load()
    corpus = read_corpus(tmp_path, "corpus")
    assert corpus.utterances == [(first, "One", "ann"), (second, "Two", "bob")]
    assert corpus.left_out == [f"{path}, segment w: no transcript found"]
    assert list_speakers(tmp_path) == {"ann": [first], "bob": [second, beyond]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("u r 0,5 1", "line 1: expected two ids"),
        ("u q 0 1", "wav.scp has no recording 'q'"),
        ("u r 0 1\nu r 1 2", "line 2: there is already a segment 'u'"),
        ("u r 2 1", "cannot run from 2 to 1"),
        ("u r nan 1", "cannot run from nan"),
        ("", "the file is empty"),
    ],
)
def test_bad_segments(tmp_path, line, message):
    save(tmp_path, {"wav.scp": "r r.wav", "segments": line})
    with pytest.raises(InputError, match=message):
        list_recordings(tmp_path, "corpus")


def test_a_folder_in_place_of_a_recording_is_named(tmp_path):
    (tmp_path / "wav.scp").write_text("one /\n")
    (tmp_path / "text").write_text("one Hello.\n")
    with pytest.raises(InputError, match=r"^/: "):
        read_corpus(tmp_path, "corpus").utterances[0].recording.load()


def test_speakers_by_subfolder_or_id(ann):
    save(ann.parent, {"bob/day 1/a.wav": "", "19-198-0001.flac": "", "2024-01-05.wav": ""})
    counts = {name: len(recordings) for name, recordings in list_speakers(ann.parent).items()}
    assert counts == {"19": 1, "all": 1, "ann": 3, "bob": 1}
    save(ann, {"utt2spk": "a x\nb y"})
    with pytest.raises(InputError, match="utt2spk: no speaker for 'c'"):
        list_speakers(ann)
    save(ann, {"utt2spk": ""})
    with pytest.raises(InputError, match="utt2spk: the file is empty"):
        list_speakers(ann)


def test_sentences(tmp_path):
    save(tmp_path, LAYOUTS["spreadsheet"])
    assert read_sentences(tmp_path / "said.tsv") == {"a": SAID, "b": "Two"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("The cat sat.", "line 1: expected a name, a tab and a sentence"),
        ("The cat sat.\ta", "line 1: expected a name, a tab and a sentence"),
        ("a\tOne\na\tTwo", "line 2: 'a' already has another"),
        ("../a\tOne", "cannot be a file name"),
        ("", "no sentences"),
    ],
)
def test_bad_sentences(tmp_path, text, message):
    save(tmp_path, {"said.tsv": text})
    with pytest.raises(InputError, match=message):
        read_sentences(tmp_path / "said.tsv")


@pytest.mark.parametrize(
    ("folder", "count", "n_speakers"),
    [("arctic/train/rms", 50, 1), ("children", 160, 8), ("children/wav/1050", 20, 1)],
)
def test_real_corpora(corpora, folder, count, n_speakers):
    utterances, left_out = read_corpus(corpora / folder, "corpus")
    assert (len(utterances), left_out) == (count, [])
    assert len({utterance.speaker for utterance in utterances}) == n_speakers
