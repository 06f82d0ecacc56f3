import ntpath
import os
from types import SimpleNamespace

import pytest

from fastvc import InputError
from fastvc.io import listing
from fastvc.io.listing import find_audio


def names(*arguments):
    return [entry.name.replace(os.sep, "/") for entry in find_audio(*arguments)]


def test_folders_give_their_audio_only(inputs):
    for name in (".DS_Store", "._a.wav", "notes.txt", "Z.FLAC"):
        (inputs / name).touch()
    (inputs / "loop").symlink_to(inputs)
    assert names(inputs) == ["Z", "a", "b", "c", "d", "deep/é f"]
    assert names(inputs, inputs / "deep") == ["Z", "a", "b", "c", "d"]


def test_lists_as_people_save_them(inputs):
    text = f'\ufeff# mine\r\n\r\n a.wav \r\n"{inputs / "deep" / "é f.wav"}"\r\n'
    (inputs / "files.TXT").write_text(text, "utf-8", newline="")
    assert find_audio(inputs / "files.TXT") == [
        (str(inputs / "a.wav"), "a"),
        (str(inputs / "deep" / "é f.wav"), os.path.join("deep", "é f")),
    ]


def test_kaldi_paths_start_at_the_working_directory_or_beside_the_file(inputs, monkeypatch):
    monkeypatch.chdir(inputs.parent)
    (inputs / "wav.scp").write_text(
        "\ufeffone\tin/a.wav\r\n\r\ntwo   deep/é f.wav\r\n", "utf-8", newline=""
    )
    assert (
        find_audio("in")
        == find_audio("in/wav.scp")
        == [("in/a.wav", "one"), ("in/deep/é f.wav", "two")]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a a.wav\nb sox b.flac -t wav - |\n", "line 2: this is a shell command"),
        (b"a\n", "line 1: expected an id and a path"),
        (b"../a a.wav\n", "cannot be a file name"),
        ("a a.wav".encode("utf-16"), "save it as UTF-8"),
        (b"\n", "no audio files"),
    ],
)
def test_bad_scp_files(tmp_path, content, message):
    (tmp_path / "wav.scp").write_bytes(content)
    with pytest.raises(InputError, match=message):
        find_audio(tmp_path / "wav.scp")


def test_empty_and_missing_folders_are_named(tmp_path):
    with pytest.raises(InputError, match=f"{tmp_path.name}: no audio"):
        find_audio(tmp_path)
    with pytest.raises(InputError, match="nowhere: no such"):
        find_audio(tmp_path / "nowhere")


def test_a_huge_list_is_refused_unread(tmp_path):
    with open(tmp_path / "list.txt", "wb") as file:
        file.truncate(2 << 30)
    with pytest.raises(InputError, match="limit of 1 GiB"):
        find_audio(tmp_path / "list.txt")


@pytest.mark.parametrize(("name", "line"), [("list.txt", "a.wav"), ("wav.scp", "one a.wav")])
def test_a_path_that_could_be_two_files_is_refused(inputs, monkeypatch, name, line):
    (inputs / name).write_text(line)
    monkeypatch.chdir(inputs)
    assert len(find_audio(inputs / name)) == 1
    (inputs / "deep" / "a.wav").touch()
    monkeypatch.chdir(inputs / "deep")
    with pytest.raises(InputError, match=r"line 1: a\.wav could be .*deep.a\.wav or .*in.a\.wav"):
        find_audio(inputs / name)


def test_files_on_two_windows_drives(monkeypatch):
    monkeypatch.setattr(listing, "os", SimpleNamespace(path=ntpath))
    paths = [r"C:\x\a.wav", r"c:\x\y\b.wav", r"D:\z\c.wav", r"\\host\share\d.wav"]
    assert [entry.name for entry in listing._name_files(paths)] == ["a", r"y\b", "c", "d"]
