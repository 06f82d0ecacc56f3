import json

import numpy as np
import pytest
from signals import RATE

import fastvc
from fastvc import ModelFileError


def test_round_trip(converter, sentence, tmp_path):
    converter.save(tmp_path / "m")
    loaded = fastvc.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.convert(sentence, RATE), converter.convert(sentence, RATE))
    np.testing.assert_array_equal(
        loaded.stream(RATE).process(sentence), converter.stream(RATE).process(sentence)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header.update(kind="singer"), "'singer' model"),
        (lambda header: header.update(format_version=2), "newer fastvc"),
        (lambda header: header["settings"].update(feature_version=2), "newer fastvc"),
        (lambda header: header["settings"]["pitch"].update(method="mine"), "import the module"),
        (lambda header: header["settings"]["analysis"].update(f0_min_hz=0), "f0_min_hz"),
        (lambda header: header.pop("settings"), "damaged"),
    ],
)
def test_bad_headers(model, tmp_path, change, message):
    arrays = dict(np.load(model))
    change(header := json.loads(arrays["fastvc"].item()))
    np.savez(tmp_path / "m.npz", **arrays | {"fastvc": json.dumps(header)})
    with pytest.raises(ModelFileError, match=rf"m\.npz: .*{message}"):
        fastvc.load(tmp_path / "m.npz")


def test_every_array_is_checked(model, tmp_path):
    arrays = dict(np.load(model))
    for name in arrays.keys() - {"fastvc"}:
        rest = {key: value for key, value in arrays.items() if key != name}
        for spoiled in (
            {},
            {name: np.ones(7)},
            {name: arrays[name] * np.nan},
            {name: np.array([print])},
        ):
            np.savez(tmp_path / "m.npz", **rest, **spoiled)
            with pytest.raises(ModelFileError):
                fastvc.load(tmp_path / "m.npz")


def test_files_that_are_not_models(model, tmp_path):
    (tmp_path / "cut.npz").write_bytes(model.read_bytes()[:5000])
    (tmp_path / "text.npz").write_text("hello")
    np.savez(tmp_path / "other.npz", x=[1])
    for name, message in {
        "cut": "cut off",
        "text": "not a fastvc",
        "other": "not a fastvc",
        "gone": "No such",
    }.items():
        with pytest.raises(ModelFileError, match=f"{name}.npz: .*{message}"):
            fastvc.load(tmp_path / f"{name}.npz")
