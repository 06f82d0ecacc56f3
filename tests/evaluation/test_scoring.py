import json
import math

import numpy as np
import pytest
from signals import RATE

import fastvc
from fastvc import InputError, metrics


def test_f0_measures_on_known_answers():
    a, b = [100, 200, 0, 400, np.nan], [200, 400, 300, 800, 0]
    assert metrics.f0_correlation(a, b) == pytest.approx(1)
    assert metrics.f0_rmse_cents(a, b) == pytest.approx(1200)
    assert metrics.voicing_error(a, b) == pytest.approx(0.2)
    assert math.isnan(metrics.f0_correlation([100, 100], [100, 200]))
    with pytest.raises(InputError, match="aligned"):
        metrics.f0_correlation([100], [100, 200])


def test_mcd_ignores_level_and_timing():
    a = 10 * np.random.default_rng(0).normal(size=(30, 25))
    b = np.repeat(a, 2, axis=0) + np.r_[5, 0.1, np.zeros(23)]
    assert metrics.mcd(a, b) == pytest.approx(0.1 * 10 / np.log(10) * 2**0.5)


def test_evaluate_and_its_report(tmp_path, sentence, cli):
    name = "<b>&x"
    higher = fastvc.change_pitch(sentence, RATE, fastvc.track_pitch(sentence, RATE) * 2 ** (1 / 6))
    fastvc.write_audio(tmp_path / "out" / f"{name}.wav", higher, RATE)
    fastvc.write_audio(tmp_path / "target" / f"{name}.flac", np.r_[np.zeros(4000), sentence], RATE)
    done = cli(
        "evaluate",
        tmp_path / "out",
        "--target",
        tmp_path / "target",
        "--json",
        "--report",
        tmp_path / "r.html",
    )
    scores = json.loads(done.stdout)
    assert scores["f0_rmse_cents"] == pytest.approx(200, abs=15)
    assert scores["f0_correlation"] > 0.98
    assert scores["by_file"][name]["mcd_db"] == scores["mcd_db"] < 2.5
    page = (tmp_path / "r.html").read_text()
    assert (
        page.count("<audio"),
        page.count("<img"),
        page.count("&lt;b&gt;&amp;x"),
        page.count(name),
    ) == (2, 1, 2, 0)


def test_unpaired_and_silent_files_are_named(tmp_path, inputs, sentence):
    fastvc.write_audio(tmp_path / "target" / "a.wav", np.zeros(99), RATE)
    with pytest.raises(InputError, match=r"b\.wav has no target"):
        fastvc.evaluate(inputs, tmp_path / "target")
    with pytest.raises(InputError, match=r"target.a\.wav: there is no voiced speech"):
        fastvc.evaluate(inputs / "a.wav", tmp_path / "target")


def test_names_pair_in_either_unicode_form(tmp_path, sentence):
    fastvc.write_audio(tmp_path / "out" / "caf\u00e9.wav", sentence, RATE)
    fastvc.write_audio(tmp_path / "target" / "cafe\u0301.wav", sentence, RATE)
    assert fastvc.evaluate(tmp_path / "out", tmp_path / "target").mean.mcd_db == 0
