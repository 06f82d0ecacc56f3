import re
from pathlib import Path

import numpy as np
import pytest
from signals import RATE

import fastvc
from fastvc.conversion.files.batch import _model_digest
from fastvc.describing import describe
from fastvc.io.model_file import read_model, write_model

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_the_command_tells_what_training_found(cli, woman, tmp_path):
    folder, path = tmp_path / "private-name", tmp_path / "m.npz"
    fastvc.write_audio(folder / "talk.wav", woman[: 20 * RATE], RATE)
    fastvc.write_audio(folder / "jingle.wav", 0.2 * np.sin(np.arange(5 * RATE) / 10), RATE)
    trained = cli("train", "--any-source", folder, "--pitch-only", "-o", path)
    assert re.search(r"warning: left out \S*jingle.wav: music or noise at 0:00", trained.stderr)
    facts = dict(re.split("  +", line) for line in cli("info", path).stdout.splitlines())
    assert (facts["Kind"], facts["Takes"]) == ("converter", "any speaker")
    assert (facts["Timbre method"], facts["Target's sound"]) == ("none", "clean")
    assert re.match(
        r"2 recordings; 1[5-8] s of speech used; median pitch 2\d\d Hz", facts["Target"]
    )
    assert re.match(r"1 whole recording; (4\.9|5\.0) s of music", facts["Target left out"])
    assert not re.search("private|jingle|talk.wav", str(read_model(path).settings))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("converter", {"Timbre method": "gmm", "Trained on": "not recorded in this file"}),
        ("verifier", {"Band": "up to 8.0 kHz"}),
        ("voice", {"Lexicon": "0 words"}),
    ],
)
def test_the_first_files_are_described(kind, expected):
    expected |= {"Kind": kind, "Versions": "format 1, features 1"}
    assert describe(FIXTURES / f"{kind}-1.npz").items() >= expected.items()


def test_saving_again_keeps_the_digest(sentence, tmp_path):
    old = fastvc.load(FIXTURES / "converter-1.npz")
    assert old.export().settings == read_model(FIXTURES / "converter-1.npz").settings
    new = fastvc.train([(sentence, RATE)], [(sentence, RATE)], timbre=False)
    for converter in old, new:
        converter.save(tmp_path / "m.npz")
        again = fastvc.load(tmp_path / "m.npz")
        assert (_model_digest(again), again.training) == (
            _model_digest(converter),
            converter.training,
        )


def test_unknown_methods_are_named_and_damage_is_reported(tmp_path):
    model = read_model(FIXTURES / "converter-1.npz")
    model.settings["pitch"] |= {"method": "mine", "options": {"depth": 2}}
    write_model(path := tmp_path / "m.npz", model)
    assert describe(path)["Pitch method"] == "mine (depth=2)"
    model.settings["training"] = {"fastvc_version": "1"}
    write_model(path, model)
    with pytest.raises(fastvc.ModelFileError, match=r"m\.npz: .*damaged: 'encoder_version'"):
        describe(path)
