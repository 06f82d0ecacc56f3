import pytest
from parselmouth import read
from parselmouth.praat import call

from fastvc import InputError
from fastvc.io.alignments import Interval, read_labels, write_hts_labels, write_textgrid

PHONES = [Interval(0.0, 0.1 + 0.2, "pau"), Interval(0.3, 0.345, "ax")]


def test_praat_opens_textgrids(tmp_path):
    words = [Interval(0.1, 0.1, "skipped"), Interval(0.3, 0.345, 'a "café"')]
    write_textgrid(tmp_path / "a.TextGrid", {"words": words, "phones": PHONES, "none": []}, 0.5)
    grid = read(str(tmp_path / "a.TextGrid"))
    assert [call(grid, "Get tier name", n) for n in (1, 2, 3)] == ["words", "phones", "none"]
    assert [call(grid, "Get label of interval", 1, n) for n in (1, 2, 3)] == ["", 'a "café"', ""]
    assert [call(grid, "Get end time of interval", 2, n) for n in (1, 2, 3)] == [0.3, 0.345, 0.5]


def test_hts_labels(tmp_path):
    write_hts_labels(tmp_path / "a.lab", PHONES)
    assert (tmp_path / "a.lab").read_text() == "0 3000000 pau\n3000000 3450000 ax\n"
    assert read_labels(tmp_path / "a.lab") == [(0, 0.3, "pau"), (0.3, 0.345, "ax")]


def test_festvox_labels(tmp_path):
    text = "\ufeffseparator ;\r\nnfields 1\r\n#\r\n  0.3 125 pau\r\n\r\n0.345\t26\tax ; x\r\n"
    (tmp_path / "a.lab").write_text(text, "utf-8", newline="")
    assert read_labels(tmp_path / "a.lab") == [(0, 0.3, "pau"), (0.3, 0.345, "ax")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.3 125 pau", "line 1: expected"),
        ("#\n0.3 125 a\n0.2 125 b", "the interval 'b': its end"),
        ("#\n", "no labels"),
    ],
)
def test_bad_label_files(tmp_path, text, message):
    (tmp_path / "a.lab").write_text(text)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "a.lab")


def test_bad_intervals_write_nothing(tmp_path):
    with pytest.raises(InputError, match="the tier 'phones': the interval 'ax': its end"):
        write_textgrid(tmp_path / "a.TextGrid", {"phones": PHONES}, 0.31)
    with pytest.raises(InputError, match="the interval 'pau': its start"):
        write_hts_labels(tmp_path / "a.lab", PHONES[::-1])
    with pytest.raises(InputError, match="must be one word"):
        write_hts_labels(tmp_path / "a.lab", [Interval(0, 1, "a b")])
    assert not list(tmp_path.iterdir())
