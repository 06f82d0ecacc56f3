import pytest

from fastvc import InputError
from fastvc.synthesis.text.language import language_named


def say(text, lexicon):
    return [
        " ".join(" ".join(s.phones) + str(s.stress) for s in word.syllables)
        for sentence in language_named("en", lexicon).sentences(text)
        for word in sentence
    ]


def test_files_as_people_save_them(tmp_path):
    text = "\ufeff;;; mine\r\n\r\nSIÂN\tSH AA1 N # Welsh\r\nsian(2) S AY1 N\r\n"
    text += " tomato  t ah0 m aa1 t ow0"
    (tmp_path / "words.txt").write_text(text, "utf-8", newline="")
    assert say("Sian tomato", tmp_path / "words.txt") == ["sh aa n1", "t ax0 m aa1 t ow0"]


@pytest.mark.parametrize(
    "text",
    [
        "Zork: K AE1 T",
        "Zork:K AE1 T",
        "Zork = /K AE1 T/",
        "Zork - K AE1 T",
        "Zork -> [K AE1 T]",
        "Zork,K,AE1,T,",
        "\u201cZork\u201d K AE1 T",
        '"Zork";"K AE1 T"\n"";""',
        "My words\n\nWord\tPhones\tNotes\nZork\tK AE1 T\ta game",
        "zork\t0.99\t0.1\tK AE1 T",
        "Zork|K AE1 T\nZork(2): D AO1 G",
    ],
)
def test_other_layouts(tmp_path, text):
    (tmp_path / "words.txt").write_text(text, "utf-8")
    assert say("zork", tmp_path / "words.txt") == ["k ae t1"]


def test_words_may_hold_separators(tmp_path):
    (tmp_path / "words.txt").write_text("1,000 K EY1\nre:invent: R IY1\nC++ S IY1")
    assert say("1,000 re:invent C++", tmp_path / "words.txt") == ["k ey1", "r iy1", "s iy1"]


def test_entries_cover_their_regular_forms_only():
    lexicon = {"Nike": "N AY1 K", "ben": ["B", "IY1", "N"]}
    assert say("Nike's Nikes bend", lexicon) == ["n ay k s1", "n ay k s1", "b eh n d1"]


def test_entries_come_before_every_rule():
    lexicon = {
        "R2-D2": "AA1 R T UW0",
        "Dr.": "D R",
        "the": "DH IY1",
        "東京": "T OW K",
        "3": "T R IY",
    }
    assert say('"R2-D2\'s" the (東京)', lexicon) == ["aa r1 t uw z0", "dh iy1", "t ow k1"]
    assert say("Dr. 3", lexicon) == ["d ax r0", "t r iy1"]
    assert say("30", lexicon) == say("thirty", None)


def test_a_lexicon_stays_with_its_language():
    assert say("cat", {"cat": "D AO G"}) == ["d ao g1"]
    assert say("cat", None) == ["k ae t1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a EY1\nb B Q1", "line 2: 'Q1' is not a phone"),
        (b"b B1 IY", "line 1: 'B1' is not a phone"),
        (b"cat\tK AE1 T\tN", "line 1: 'cat' has phones in several columns"),
        (b"\nlonely", "line 2: 'lonely' has no phones"),
        (b"a EY1\nA AH0", "line 2: 'A' already has other phones"),
        ("a EY1".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_bad_files(tmp_path, content, message):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        language_named("en", tmp_path / "words.txt")


@pytest.mark.parametrize(
    ("lexicon", "message"),
    [
        ("nowhere.txt", "nowhere.txt: No such file"),
        ({"New York": "N UW1"}, "entry for 'New York': expected one word"),
        ({"a": 5}, "expected a word and its phones"),
        (["a EY1"], "must be a file, or a mapping"),
    ],
)
def test_bad_arguments(lexicon, message):
    with pytest.raises(InputError, match=message):
        language_named("en", lexicon)
