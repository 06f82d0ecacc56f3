import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from signals import RATE, cents

import fastvc
from fastvc import InputError, convert_files, track_pitch
from fastvc.io.f0_files import read_f0, write_f0


def melody(n_frames):
    return 170 * 2 ** (0.4 * np.sin(np.arange(n_frames) / 90))


def share_in_tune(audio, f0_hz):
    return np.mean(np.abs(cents(track_pitch(audio, RATE), f0_hz)) < 50)


def statuses(*arguments, **options):
    return "".join(result.status[0] for result in convert_files(*arguments, **options))


def test_the_output_follows_the_contour_under_the_controls(converter, sentence):
    source = track_pitch(sentence, RATE)
    wanted = melody(source.size)
    for controls, expected in [
        ({}, wanted),
        ({"semitones": 3}, wanted * 2**0.25),
        ({"pitch_strength": 0.5}, np.sqrt(wanted * source)),
    ]:
        out = converter.convert(sentence, RATE, f0_hz=wanted, **controls)
        assert share_in_tune(out, expected) > 0.9


def test_gaps_and_a_few_missing_frames_are_bridged(converters, sentence):
    convert, flat = converters["pitch"].convert, np.full(sentence.size // 80 + 1, 150.0)
    holed = np.where(np.arange(flat.size) % 100 < 50, np.nan, flat)[:-3]
    np.testing.assert_array_equal(
        convert(sentence, RATE, f0_hz=holed), convert(sentence, RATE, f0_hz=flat)
    )
    np.testing.assert_array_equal(convert(sentence, RATE, f0_hz=0 * flat), convert(sentence, RATE))
    with pytest.raises(InputError, match=r"contour lasts .* every 5 ms, but the audio lasts"):
        convert(sentence, RATE, f0_hz=flat[::2])


def test_a_long_file_keeps_time_with_its_contour(converters, man, tmp_path):
    audio, wanted = np.resize(man, 70 * RATE), melody(70 * 200 + 1)
    fastvc.write_audio(tmp_path / "a.wav", audio, RATE, subtype="FLOAT")
    write_f0(tmp_path / "a.npy", wanted)
    expected = converters["pitch"].convert(audio, RATE, f0_hz=wanted)
    assert share_in_tune(expected[60 * RATE :], wanted[60 * 200 :]) > 0.9
    arguments = converters["pitch"], tmp_path / "a.wav", tmp_path / "b.wav"
    convert_files(*arguments, f0_files=tmp_path / "a.npy", workers=2)
    np.testing.assert_array_equal(fastvc.read_audio(tmp_path / "b.wav")[0], expected)


def test_contours_are_found_by_name_and_changes_are_noticed(converters, inputs, tmp_path):
    folder, arguments = tmp_path / "f0", (converters["pitch"], inputs, tmp_path / "out")
    for name in "a.csv", "b.LF0", "c.npy", "c.csv", "deep/e\u0301 f.PitchTier":
        write_f0(folder / name, np.full(201, 150))
    results = convert_files(*arguments, f0_files=folder)
    assert "".join(result.status[0] for result in results) == "ccffc"
    assert "keep one" in results[2].error
    assert "no file of this name" in results[3].error
    (folder / "c.csv").unlink()
    write_f0(folder / "d.npy", np.full(101, 150))
    (folder / "a.csv").write_text("0.2,200\n")
    assert statuses(*arguments, f0_files=folder) == "cscfs"
    assert share_in_tune(fastvc.read_audio(tmp_path / "out" / "a.wav")[0], 200) > 0.9
    assert statuses(*arguments) == "fffcf"  # without contours, the settings are others
    for f0, message in [
        (folder / "a.csv", "5 inputs, so F0 must be a folder"),
        (inputs, "no F0 file there"),
        (tmp_path / "gone", "no such"),
        (np.ones(9), "must be an F0 file"),
    ]:
        with pytest.raises(InputError, match=message):
            convert_files(*arguments, f0_files=f0)


def test_kaldi_segments_are_converted_one_by_one(converters, sentence, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fastvc.write_audio("data/long.wav", sentence, RATE, subtype="FLOAT")
    (tmp_path / "data" / "wav.scp").write_text("long long.wav\n")
    segments, converter = tmp_path / "data" / "segments", converters["pitch"]
    segments.write_text("one long 0.5 2\ntwo long 2 -1\nlate long 90 91\n")
    assert statuses(converter, "data", "out") == "ccf"
    for name, part in {"one": sentence[RATE // 2 : 2 * RATE], "two": sentence[2 * RATE :]}.items():
        np.testing.assert_array_equal(
            fastvc.read_audio(f"out/{name}.wav")[0], converter.convert(part, RATE)
        )
    segments.write_text("one long 0.5 1.5\ntwo long 2 -1\n")
    assert statuses(converter, "data/wav.scp", "out") == "cs"
    write_f0("f0/one.lf0", np.full(201, 150))
    with ProcessPoolExecutor(1, get_context("fork"), os.chdir, ["out"]) as elsewhere:
        options = {"f0_files": "f0", "executor": elsewhere, "overwrite": True}
        assert statuses(converter, "data", "out", **options) == "cf"
    segments.write_text("../one long 0.5 1.5\n")
    with pytest.raises(InputError, match=r"line 1: .* cannot be a file name"):
        convert_files(converter, "data", "out")


def test_the_pitch_command_feeds_convert(cli, model, inputs, tmp_path):
    folder, plot = tmp_path / "f0", tmp_path / "f0.svg"
    (inputs / "bad.wav").write_text("notes")
    done = cli("pitch", inputs, "-o", folder, "--format", "pitchtier", "--plot", plot)
    assert done.returncode == 1
    assert "bad.wav: not a readable" in done.stderr
    assert "5 written, 1 failed" in done.stderr
    assert "deep/é f" in plot.read_text("utf-8")
    source = track_pitch(*fastvc.read_audio(inputs / "b.wav"))
    np.testing.assert_allclose(read_f0(folder / "b.PitchTier"), source, rtol=1e-5)

    (folder / "b.PitchTier").write_text("0.5\t200\n")
    refused = cli("pitch", inputs / "b.wav", "-o", folder / "b.PitchTier")
    assert refused.stderr.endswith("b.PitchTier exists; move it, or allow overwriting\n")
    cli("convert", model, inputs / "b.wav", "-o", tmp_path / "sung.wav", "--f0-files", folder)
    assert cli("pitch", tmp_path / "sung.wav").stdout.startswith("sung: median 200 Hz")
