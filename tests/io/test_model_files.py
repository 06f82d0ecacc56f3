import itertools
import json

import numpy as np
import pytest
from signals import RATE

import fastvc
from fastvc import ModelFileError
from fastvc.io.model_file import read_model, write_model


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


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("voice", "pitch/register"),
        ("voice", "pitch/causal/heights"),
        ("voice", "timbre/target/layer_0"),
        ("gmm", "timbre/means"),
        ("gmm", "timbre/source_mean"),
    ],
)
def test_values_that_would_overflow_are_refused(converters, tmp_path, kind, name):
    converters[kind].save(tmp_path / "m.npz")
    arrays = dict(np.load(tmp_path / "m.npz"))
    np.savez(tmp_path / "m.npz", **arrays | {name: arrays[name] * 1e30})
    with pytest.raises(ModelFileError, match="out of range"):
        fastvc.load(tmp_path / "m.npz")


def test_the_other_byte_order_gives_the_same_model(man, sentence, tmp_path):
    converter = fastvc.train(
        [(man[: 9 * RATE], RATE)], [(sentence, RATE)], timbre=False, pitch="gmm"
    )
    converter.save(path := tmp_path / "m.npz")
    arrays = dict(np.load(path))
    np.savez(path, **{name: a.astype(a.dtype.newbyteorder()) for name, a in arrays.items()})
    np.testing.assert_array_equal(
        fastvc.load(path).convert(sentence, RATE), converter.convert(sentence, RATE)
    )


def test_each_kind_is_told_from_the_others(model, verifier_file, voice_file):
    kinds = {model: fastvc.Converter, verifier_file: fastvc.Verifier, voice_file: fastvc.Voice}
    for (path, found), (_, wanted) in itertools.permutations(kinds.items(), 2):
        with pytest.raises(ModelFileError, match=f"a {found.KIND}, but a {wanted.KIND} is needed"):
            fastvc.load(path, wanted)


@pytest.mark.parametrize("fixture", ["verifier_file", "voice_file"])
def test_the_other_kinds_check_their_version_and_every_shape(request, tmp_path, fixture):
    data = read_model(request.getfixturevalue(fixture))
    write_model(path := tmp_path / "m.npz", data._replace(settings={"feature_version": 99}))
    with pytest.raises(ModelFileError, match="newer fastvc"):
        fastvc.load(path)
    for name, array in data.arrays.items():
        header = json.dumps({"format_version": 1, "kind": data.kind, "settings": data.settings})
        np.savez(path, fastvc=header, **data.arrays | {name: array[..., :-1]})
        with pytest.raises(ModelFileError):
            fastvc.load(path)
