"""What a batch may replace, and what it must leave."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
from signals import RATE

import fastvc
from fastvc import convert_files
from fastvc.conversion.files import batch, job
from fastvc.conversion.rendering import Renderer
from fastvc.io import writing

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(converters, out):
    def statuses(inputs, output=out, converter=converters["pitch"], **options):
        return "".join(r.status[0] for r in convert_files(converter, inputs, output, **options))

    return statuses


def test_the_outputs_of_other_inputs_models_and_settings_are_kept(run, converters, inputs, out):
    friday = shutil.copytree(inputs, inputs.with_name("friday"))
    (friday / "b.wav").replace(friday / "a.wav")
    assert run(inputs) == "ccccc"
    before = (out / "a.wav").read_bytes()
    assert run(friday) == "ffff"
    assert run(inputs, semitones=1) == run(inputs, converter=converters["shift"]) == "fffff"
    assert (out / "a.wav").read_bytes() == before
    assert run(inputs) == "sssss"
    assert run(friday, overwrite=True) == "cccc"
    assert run(inputs) == "fsfff"


def test_a_short_output_is_renewed_and_a_trimmed_one_is_kept(run, inputs, out):
    run(inputs)
    whole = (out / "a.wav").read_bytes()
    os.truncate(out / "a.wav", 5000)
    os.truncate(out / "b.wav", 0)
    fastvc.write_audio(out / "c.wav", fastvc.read_audio(out / "c.wav")[0][:99], RATE)
    assert run(inputs, semitones=1) == "fffff"
    assert run(inputs) == "ccfss"
    assert (out / "a.wav").read_bytes() == whole


def test_an_upgrade_renews_outputs_only_when_asked(run, inputs, monkeypatch):
    run(inputs)
    monkeypatch.setattr(batch, "__version__", "99")
    assert [run(inputs), run(inputs, overwrite=True)] == ["sssss", "ccccc"]


def test_the_first_journals_are_honoured(run, tmp_path, out, monkeypatch):
    out.mkdir()
    shutil.copy(FIXTURES / "journal-1.txt", out / ".fastvc-journal")
    for name in "a.wav", "b.wav":
        for folder in tmp_path / "in", out:
            fastvc.write_audio(folder / name, np.zeros(160), RATE)
        os.utime(out / name, ns=(10**18, 10**18))
    converter, versions = fastvc.load(FIXTURES / "converter-1.npz"), {"a": (1, 2, 3, 4), "b": ()}
    monkeypatch.setattr(batch, "_version_of", lambda path: versions[Path(path).stem])
    assert run(tmp_path / "in", converter=converter) == "sf"
    versions["a"] = ()  # by now the journal knows where this input is
    assert run(tmp_path / "in", converter=converter) == "cf"


def test_a_second_run_waits_for_the_first(run, inputs, caplog):
    with ThreadPoolExecutor(1) as pool:
        second = []

        def start_another(*_):
            if not second:
                second.append(pool.submit(run, inputs))
                while "waiting" not in caplog.text and not second[0].done():
                    threading.Event().wait(0.01)

        assert run(inputs, progress=start_another, workers=1) == "ccccc"
        assert second[0].result() == "sssss"


def test_modes_are_kept_from_the_first_byte_and_read_only_files_stay(run, inputs, out, monkeypatch):
    run(inputs)
    (out / "a.wav").chmod(0o600)
    (out / "b.wav").chmod(0o444)
    modes = []

    def write(path, *arguments):
        modes.append(os.stat(path).st_mode & 0o777)
        return writing.write_channels(path, *arguments)

    monkeypatch.setattr(job, "write_channels", write)
    assert run(inputs, semitones=1, overwrite=True, workers=1) == "cfccc"
    assert modes[0] == (out / "a.wav").stat().st_mode & 0o777 == 0o600


def test_earlier_outputs_among_the_inputs_are_passed_over(run, inputs, tmp_path):
    run(inputs, inputs / "first")
    run(inputs / "a.wav", inputs / "deep" / "mine.wav")
    assert run(inputs, inputs / "second") == "ccccc"
    assert [run(inputs, inputs, format="flac") for _ in range(2)] == ["ccccc", "sssss"]
    assert run(inputs / "first", tmp_path / "again") == "ccccc"


def test_whatever_goes_wrong_with_an_entry_it_fails_alone(run, inputs, monkeypatch):
    (inputs / "e.wav").symlink_to("e.wav")
    (inputs / "loop").symlink_to("loop")
    fastvc.write_audio(inputs / "a.wav", np.zeros(99), RATE)
    scandir, render = os.scandir, Renderer.__call__

    def closed(folder):  # root could list it whatever its mode
        if os.path.basename(folder) == "deep":
            raise PermissionError
        return scandir(folder)

    def faulty(self, segment):
        return render(self, segment) if segment.audio.size > 99 else 1 / 0

    monkeypatch.setattr(os, "scandir", closed)
    monkeypatch.setattr(Renderer, "__call__", faulty)
    assert run(inputs) == "fcccff"


def test_videos_and_audio_books_are_found(run, inputs, out):
    (inputs / "a.wav").rename(inputs / "a.MKV")
    (inputs / "b.wav").rename(inputs / "b.m4b")
    assert run(inputs) == "ccccc"
    assert (out / "a.wav").exists()


def test_an_output_past_4_gib(run, inputs, out, monkeypatch):
    monkeypatch.setattr(writing, "MAX_BYTES", 1000)
    assert run(inputs / "a.wav") == "c"
    assert soundfile.info(out / "a.wav").format == "RF64"
    monkeypatch.setattr(Renderer, "__call__", lambda *_: pytest.fail("the work was started"))
    assert run(inputs / "a.wav", format="aiff") == "f"
