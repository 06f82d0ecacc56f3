import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from signals import RATE, level_db, noise

import fastvc
from fastvc.evaluation.trials import _Noise
from fastvc.io.recordings import Recording


@pytest.fixture
def clips(tmp_path, man, woman):
    for name, voice in {"john": man, "linda": woman}.items():
        for n in range(3):
            clip = voice[(32 + 3 * n) * RATE :][: 3 * RATE]
            fastvc.write_audio(tmp_path / "test" / name / f"{name}{n}.wav", clip, RATE)
    return tmp_path / "test"


def test_noise_is_added_at_the_given_ratio(sentence):
    clip = Recording("clip", "clip", (sentence, RATE))
    mixed = _Noise((noise(8000), 22_050), 5).added_to(clip).load()[0]
    assert level_db(sentence) - level_db(mixed - sentence) == pytest.approx(5, abs=0.01)


def test_a_refused_clip_counts_as_rejected(verifier_file, clips):
    verifier = fastvc.load(verifier_file)
    assert fastvc.evaluate_verifier(verifier, clips).detection.eer == 0
    fastvc.write_audio(clips / "john" / "mute.wav", np.zeros(RATE), RATE)
    results = fastvc.evaluate_verifier(verifier, clips)
    assert results.false_rejects == pytest.approx(1 / 7) == results.detection.eer
    assert "mute.wav" in results.refusals[0]


def test_kaldi_trials(verifier_file, clips, tmp_path):
    verifier, path = fastvc.load(verifier_file), tmp_path / "trials"
    lines = "\ufeffjohn john0 target\r\n\r\nlinda\tjohn1  NonTarget \r\n"
    path.write_text(lines, "utf-8", newline="")
    results = fastvc.evaluate_verifier(verifier, clips, trials=path)
    assert results.accepted.tolist() == results.is_target.tolist() == [True, False]
    for line, message in {
        "ann john0 target": "line 4: 'ann' is not enrolled",
        "john john9 target": "line 4: no test recordings are named 'john9'",
        "john linda/john0 target": "line 4: no test recordings are named 'linda/john0'",
        "john john0 nontarget": "line 4: an earlier line gives this trial the other label",
        "john john0": "line 4: expected",
    }.items():
        path.write_text(lines + line, "utf-8", newline="")
        with pytest.raises(fastvc.InputError, match=message):
            fastvc.evaluate_verifier(verifier, clips, trials=path)


def test_trials_name_files_by_path_and_speakers_with_spaces(verifier_file, clips, tmp_path):
    verifier, path = fastvc.load(verifier_file), tmp_path / "trials"
    verifier.enroll("Mary Ann", clips / "linda")
    for name in "john", "linda":
        (clips / name / f"{name}0.wav").rename(clips / name / "0.wav")
    path.write_text("Mary Ann\tlinda/0.wav\ttarget\njohn linda\\0 nontarget\njohn john1.wav target")
    trials = fastvc.evaluate_verifier(verifier, clips, trials=path).trials
    assert [(trial.speaker, trial.recording.label) for trial in trials] == [
        ("Mary Ann", str(clips / "linda" / "0.wav")),
        ("john", str(clips / "linda" / "0.wav")),
        ("john", str(clips / "john" / "john1.wav")),
    ]


def test_trials_in_a_table_name_kaldi_ids_with_slashes(verifier_file, clips, tmp_path):
    (clips / "wav.scp").write_text("j/0 john/john0.wav\nl/0 linda/linda0.wav")
    path = tmp_path / "trials.csv"
    path.write_text("Day 1\nClip,Speaker,Label,Note\nj/0, john, target\nl/0,john,non-target,x\n,,")
    results = fastvc.evaluate_verifier(fastvc.load(verifier_file), clips, trials=path)
    assert results.accepted.tolist() == results.is_target.tolist() == [True, False]


def test_a_folder_is_its_speakers_however_its_accents_are_stored(verifier_file, clips):
    verifier = fastvc.load(verifier_file)
    verifier.enroll("Zo\u00eb", (clips / "linda").rename(clips / "Zoe\u0308"))
    trials = fastvc.evaluate_verifier(verifier, clips).trials
    assert {trial.speaker for trial in trials if trial.is_target} == {"john", "Zo\u00eb"}


def test_commands(cli, clips, tmp_path, background):
    for n, recording in enumerate(background):
        fastvc.write_audio(tmp_path / "background" / f"{n}.wav", *recording)
    model, plot = tmp_path / "v.npz", tmp_path / "det.png"
    train = "verify", "train", tmp_path / "background", "-o", model, "--n-mixtures", 32
    assert cli(*train).returncode == 0
    with ThreadPoolExecutor() as pool:  # neither may undo the other
        pool.map(lambda name: cli("verify", "enroll", model, name, clips / name), ["john", "linda"])
    assert "exists" in cli(*train).stderr
    assert sorted(cli("verify", "list", model).stdout.split()) == ["john", "linda"]
    assert cli("verify", "score", model, clips / "john", "--speaker", "john").returncode == 0
    wrong = cli("verify", "score", model, clips / "john", "--speaker", "linda")
    assert (wrong.returncode, wrong.stdout.count("rejected as linda")) == (1, 3)
    found = json.loads(cli("verify", "evaluate", model, clips, "--json", "--plot", plot).stdout)
    assert (found["eer"], found["target_trials"], plot.read_bytes()[1:4]) == (0, 6, b"PNG")
    again = "verify", "evaluate", model, clips, "--plot", plot
    refused = cli(*again)
    assert (refused.stdout, "det.png exists" in refused.stderr) == ("", True)
    assert "EER        0.00% (95% interval 0.00% to 0.00%)" in cli(*again, "--overwrite").stdout
    assert "a converter is needed" in cli("convert", model, clips, "-o", tmp_path / "out").stderr


def test_converted_speech_passes_for_the_target(cli, verifier_file, converters, clips, tmp_path):
    fastvc.convert_files(converters["voice"], clips / "john", tmp_path / "out")
    for n in range(3):
        shutil.move(clips / "linda" / f"linda{n}.wav", clips / "linda" / f"john{n}.wav")
    options = "--verifier", verifier_file, "--source-speaker", "john", "--json"
    found = json.loads(
        cli("evaluate", tmp_path / "out", "--target", clips / "linda", *options).stdout
    )
    assert (found["accepted_as_target"], found["accepted_as_source"]) == (1, 0)
    unconverted = cli("evaluate", clips / "john", "--target-speaker", "linda", *options).stdout
    assert json.loads(unconverted) == {"accepted_as_target": 0, "accepted_as_source": 1}


def test_folders_are_enrolled_all_or_none(verifier_file, clips, her_sentence):
    verifier = fastvc.load(verifier_file)
    (clips / "john").rename(clips / "jack")
    with pytest.raises(fastvc.InputError, match="'linda' is already enrolled"):
        verifier.enroll_folders(clips)
    assert verifier.speakers == ["john", "linda"]
    verifier.enroll_folders(clips, replace=True)
    assert verifier.speakers == ["john", "linda", "jack"]
    assert verifier.identify(her_sentence, RATE).speaker == "linda"
