import numpy as np
import pytest
from signals import RATE

import fastvc
from fastvc import InputError
from fastvc.errors import check_free
from fastvc.io.atomic import replacing


def test_a_tilde_is_the_home_folder_for_reading_and_writing(converters, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    fastvc.write_audio("~/a.wav", np.full(9, 0.5), RATE)
    fastvc.write_f0("~/a.csv", [100])
    converters["pitch"].save("~/a.npz")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert fastvc.read_audio("~/a.wav")[0].tolist() == [0.5] * 9
    assert fastvc.read_f0("~/a.csv").tolist() == [100]
    assert repr(fastvc.load("~/a.npz")) == repr(converters["pitch"])
    with pytest.raises(InputError, match=r"a\.npz exists"):
        check_free("~/a.npz", overwrite=False)


def test_a_replaced_file_keeps_its_permissions(converters, tmp_path):
    (path := tmp_path / "m.npz").touch(0o600)
    converters["pitch"].save(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_private_file_is_private_before_its_first_byte(tmp_path, verifier_file):
    with replacing(tmp_path / "a", private=True) as scratch:
        assert scratch.stat().st_mode & 0o777 == 0o600
    assert verifier_file.stat().st_mode & 0o777 == 0o600


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "a.wav").touch(0o444)
    with pytest.raises(InputError, match=r"a\.wav is read-only"):
        fastvc.write_audio(path, np.zeros(9), RATE)
    assert not path.read_bytes()
