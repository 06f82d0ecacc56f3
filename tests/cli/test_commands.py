import shutil
import subprocess
import sys

import pytest
from signals import RATE, median_f0

import fastvc
from fastvc.demo.run import AUDIO_FOLDER, FILES

MAN, WOMAN = AUDIO_FOLDER / "john-train.opus", AUDIO_FOLDER / "ljspeech-train.opus"
SENTENCE = AUDIO_FOLDER / "john-test.opus"


def test_demo(cli, tmp_path):
    done = cli("demo", cwd=tmp_path)
    folder = tmp_path / "fastvc-demo"
    assert str(folder) in done.stdout
    assert {path.name for path in folder.iterdir()} == FILES.keys()
    before, after = (
        median_f0(fastvc.track_pitch(*fastvc.read_audio(folder / n)))
        for n in ("source.wav", "output.wav")
    )
    assert after > 1.4 * before
    (folder / "README.txt").write_text("mine")
    assert "exists; move it" in cli("demo", cwd=tmp_path).stderr
    assert (folder / "README.txt").read_text() == "mine"
    assert cli("demo", "--overwrite", cwd=tmp_path).returncode == 0
    assert sum(path.stat().st_size for path in AUDIO_FOLDER.iterdir()) < 1e6


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([MAN, WOMAN], "pitch='intonation', timbre='content', any_source=False"),
        (
            [MAN, WOMAN, "--pitch-only", "--pitch", "triframe"],
            "pitch='triframe', timbre=False, any_source=False",
        ),
        (
            ["--any-source", WOMAN, "--timbre", "gmm"],
            "pitch='intonation', timbre='gmm', any_source=True",
        ),
    ],
)
def test_train_then_convert(cli, tmp_path, inputs, arguments, expected):
    assert cli("train", *arguments, "-o", tmp_path / "m.npz").returncode == 0
    converter = fastvc.load(tmp_path / "m.npz")
    assert expected in repr(converter)
    assert (
        cli(
            "convert",
            tmp_path / "m.npz",
            inputs / "a.wav",
            "-o",
            tmp_path / "one.flac",
            "--semitones",
            -2,
        ).returncode
        == 0
    )
    wanted = converter.convert(fastvc.read_audio(inputs / "a.wav")[0], RATE, semitones=-2)
    assert fastvc.read_audio(tmp_path / "one.flac")[0] == pytest.approx(wanted, abs=1e-4)


def test_errors_are_one_line_and_leave_nothing(cli, tmp_path, inputs, model):
    (tmp_path / "notes.wav").write_text("notes")
    for arguments, message in [
        (["train", "nowhere", inputs, "-o", "m.npz"], "nowhere: no such file"),
        (["train", inputs / "a.wav", inputs / "b.wav", "-o", "m.npz"], "too short"),
        (["train", inputs, "notes.wav", "-o", "m.npz"], "notes.wav: not a readable audio file"),
        (["train", inputs, inputs, "-o", "notes.wav"], "not a model"),
        (["train", inputs, inputs, "-o", "notes.wav/m.npz"], "m.npz (Not a directory)"),
        (["train", inputs, inputs, "-o", ""], "is a folder"),
        (["convert", model, inputs, "-o", ""], "name is empty"),
        (["convert", "notes.wav", inputs, "-o", "out"], "notes.wav: not a fastvc model"),
        (["convert", model, "notes.wav", "-o", "x.wav"], "notes.wav: not a readable audio file"),
        (["convert", model, inputs, "-o", "notes.wav/out"], "Not a directory"),
        (["convert", model, inputs, "-o", "out", "--workers", 0], "workers must be"),
    ]:
        done = cli(*arguments, cwd=tmp_path)
        (line,) = done.stderr.splitlines()
        assert done.returncode == 1
        assert line.startswith("error: ")
        assert message in line
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"in", "notes.wav"}


def test_an_output_that_exists_is_refused_before_any_input_is_read(cli, tmp_path, inputs, model):
    for command, name in [
        (lambda audio: ["train", "--any-source", audio, "--pitch-only", "-o"], "m.npz"),
        (lambda audio: ["convert", model, audio, "-o"], "b.wav"),
        (lambda audio: ["evaluate", audio, "--target", audio, "--report"], "r.html"),
        (lambda audio: ["pitch", audio, "-o"], "b.csv"),
        (lambda audio: ["pitch", audio, "--plot"], "b.png"),
    ]:
        path = shutil.copyfile(model, tmp_path / name)
        refusal = cli(*command(inputs / "missing.wav"), path).stderr
        assert f"{name} exists" in refusal
        assert "allow overwriting" in refusal
        assert path.read_bytes() == model.read_bytes()
        assert cli(*command(SENTENCE), path, "--overwrite").returncode == 0
        assert path.read_bytes() != model.read_bytes()
    (tmp_path / "f.png").mkdir()
    assert "is a folder" in cli("pitch", inputs, "--plot", tmp_path / "f.png", "--overwrite").stderr


def test_importing_and_help_load_nothing_heavy():
    script = "import sys, fastvc.cli; print({'numpy', 'numba', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyworld", None)
    with pytest.raises(fastvc.MissingExtraError, match=r'pip install "\.\[world\]"'):
        fastvc.track_pitch([0.0], RATE, tracker="dio")
