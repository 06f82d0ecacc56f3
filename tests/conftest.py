import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from signals import RATE

import fastvc
from fastvc.demo import AUDIO_FOLDER

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def _demo(name):
    return fastvc.read_audio(AUDIO_FOLDER / f"{name}.opus")[0]


@pytest.fixture(scope="session")
def man():
    return _demo("john-train")


@pytest.fixture(scope="session")
def woman():
    return _demo("ljspeech-train")


@pytest.fixture(scope="session")
def sentence():
    """The man's reading of a sentence that is not in the training speech."""
    return _demo("john-test")


@pytest.fixture(scope="session")
def her_sentence():
    return _demo("ljspeech-test")


@pytest.fixture(scope="session")
def converters(man, woman):
    source, target = [(man, RATE)], [(woman, RATE)]
    return {
        "voice": fastvc.train(source, target),
        "pitch": fastvc.train(source, target, timbre=False),
        "any": fastvc.train(None, target),
        "gmm": fastvc.train(source, target, timbre="gmm"),
        "gmm-any": fastvc.train(None, target, timbre="gmm"),
        "shift": fastvc.train(source, target, timbre=False, pitch="shift"),
        "meanvar": fastvc.train(source, target, timbre=False, pitch="meanvar"),
    }


@pytest.fixture(params=["voice", "pitch", "any", "gmm"])
def converter(request, converters):
    return converters[request.param]


@pytest.fixture(scope="session")
def model(converters, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "voice.npz"
    converters["voice"].save(path)
    return path


@pytest.fixture
def inputs(tmp_path, man):
    """Five short WAV files, one of them in a subfolder."""
    for n, name in enumerate(["a", "b", "c", "d", "deep/é f"]):
        fastvc.write_audio(tmp_path / "in" / f"{name}.wav", man[n * RATE : (n + 1) * RATE], RATE)
    return tmp_path / "in"


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("FASTVC_CORPORA"):
        pytest.skip("FASTVC_CORPORA is not set")
    return Path(os.environ["FASTVC_CORPORA"])


@pytest.fixture
def cli():
    def run(*arguments, **options):
        options.setdefault("text", "input" not in options)
        command = [sys.executable, "-Werror::DeprecationWarning", "-m", "fastvc"]
        command += map(str, arguments)
        return subprocess.run(command, capture_output=True, timeout=300, **options)

    return run


@pytest.fixture(scope="session")
def background(man, woman):
    """Twelve made-up speakers: the second halves of the two voices, played at other speeds."""
    rates = 14_200, 14_700, 17_400, 18_000, 19_000, 20_000
    return [(voice[-20 * RATE :], rate) for voice in (man, woman) for rate in rates]


@pytest.fixture(scope="session")
def verifier_file(background, man, woman, tmp_path_factory):
    verifier = fastvc.train_verifier(background, n_mixtures=64)
    verifier.enroll("john", [(man[: 30 * RATE], RATE)])
    verifier.enroll("linda", [(woman[: 30 * RATE], RATE)])
    path = tmp_path_factory.mktemp("verifier") / "verifier.npz"
    verifier.save(path)
    return path


@pytest.fixture(scope="session")
def readings(man, woman):
    """Each demo voice's 24 sentences, as (audio, rate, text), cut at the silences between them."""
    result = {}
    for name, audio in {"john": man, "ljspeech": woman}.items():
        texts = (AUDIO_FOLDER / f"{name}-train.txt").read_text("utf-8").splitlines()
        energies = np.cumsum(np.square(audio, dtype=np.float64))
        quiet, cuts = energies[RATE * 6 // 10 :] - energies[: -RATE * 6 // 10], []
        for _ in texts[1:]:
            cuts.append(quiet.argmin())
            quiet[max(cuts[-1] - RATE, 0) : cuts[-1] + RATE] = np.inf
        pieces = np.split(audio, np.sort(cuts) + RATE * 3 // 10)
        result[name] = [(piece, RATE, text) for piece, text in zip(pieces, texts, strict=True)]
    return result


@pytest.fixture(scope="session")
def voice_file(readings, tmp_path_factory):
    path = tmp_path_factory.mktemp("voice") / "john.npz"
    fastvc.train_voice(readings["john"]).save(path)
    return path
