"""Speaker verification, beside librosa with scikit-learn, and bob.learn.em where it is present."""

import copy
from functools import cache

import librosa
import numpy as np
import pytest
import sklearn.mixture
import soundfile

import fastvc
from benchmarks.corpora import RATE, ROOT, sentences
from benchmarks.results import duration
from benchmarks.speed.test_systems import command

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
N_SPEAKERS, ROUNDS = 28, 10


@cache
def background():
    """Ten minutes of speech."""
    if ROOT is None:
        return [(a, RATE) for part in ("source", "target") for a in sentences(part, 100)]
    paths = sorted((ROOT / "librispeech" / "background").iterdir())[:48]
    return [fastvc.read_audio(path) for path in paths]


def peer_features(audio):
    sizes = {"n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 26}
    x = librosa.feature.mfcc(y=audio, sr=RATE, n_mfcc=13, window="hamming", **sizes).T
    x = x[x[:, 0] > x[:, 0].max() - 30 * np.sqrt(26)].astype(np.float64)
    return (x - x.mean(axis=0)) / x.std(axis=0)


def peer_frames():
    return np.concatenate([peer_features(audio) for audio, _ in background()])


def sklearn_model(rounds=ROUNDS):
    options = {"covariance_type": "diag", "max_iter": rounds, "tol": 0, "random_state": 0}
    return sklearn.mixture.GaussianMixture(512, **options).fit(peer_frames())


def bob_model(bob):
    start = bob.KMeansMachine(512, max_iter=5)
    options = {"update_variances": True, "update_weights": True, "convergence_threshold": None}
    return bob.GMMMachine(512, max_fitting_steps=ROUNDS, k_means_trainer=start, **options).fit(
        peer_frames()
    )


def train(preset):
    normalize = "mvn" if preset == "paper" else None
    options = {"preset": preset, "normalize": normalize, "n_mixtures": 512, "workers": 1}
    return fastvc.train_verifier(background(), **options)


@cache
def enrolled(preset, count):
    verifier = train(preset)
    for n in range(count):
        verifier.enroll(str(n), [background()[(n + k) % len(background())] for k in (0, 1)])
    return verifier


def clip():
    return np.concatenate(sentences("source", 3))[: RATE * 5 // 2]


@pytest.mark.parametrize("peer", ["librosa + scikit-learn", "librosa + bob.learn.em"])
def test_training(race, peer):
    bob = pytest.importorskip("bob.learn.em") if "bob" in peer else None
    race(
        "`train_verifier`, paper's system",
        "10 min, 512 mixtures",
        lambda: train("paper"),
        peer,
        lambda: bob_model(bob) if bob else sklearn_model(),
    )


@pytest.mark.parametrize("preset", ["paper", "robust"])
def test_scoring(race, preset):
    verifier, audio, ubm = enrolled(preset, N_SPEAKERS), clip(), sklearn_model(rounds=1)
    models = [copy.deepcopy(ubm) for _ in range(N_SPEAKERS)]  # the cost is the same, adapted or not

    def theirs():
        x = peer_features(audio)
        return np.array([model.score(x) for model in models]) - ubm.score(x)

    name = "paper's system" if preset == "paper" else "default"
    size = f"2.5 s, {N_SPEAKERS} speakers"
    ours = lambda: verifier.score(audio, RATE)  # noqa: E731
    race(f"`Verifier.score`, {name}", size, ours, "librosa + scikit-learn", theirs)


def test_scoring_against_bob(race):
    """bob's quickest way is a linear approximation of the ratio."""
    bob, ubm = pytest.importorskip("bob.learn.em"), sklearn_model(rounds=1)
    machine = bob.GMMMachine(512, weights=ubm.weights_)
    machine.means, machine.variances = ubm.means_, ubm.covariances_
    verifier, audio, means = (
        enrolled("paper", N_SPEAKERS),
        clip(),
        np.stack([ubm.means_] * N_SPEAKERS),
    )
    race(
        "`Verifier.score`, paper's system",
        f"2.5 s, {N_SPEAKERS} speakers",
        lambda: verifier.score(audio, RATE),
        "librosa + bob.learn.em",
        lambda: bob.linear_scoring(means, machine, machine.acc_stats(peer_features(audio))),
    )


def test_a_thousand_speakers(record, benchmark):
    model = enrolled("robust", N_SPEAKERS).export()
    model.settings["speakers"] = list(map(str, range(1000)))
    for name in "shifts", "tails":  # each copy has memory of its own, so the cost is the same
        model.arrays[name] = model.arrays[name][np.arange(1000) % N_SPEAKERS]
    benchmark(fastvc.Verifier.restore(model).score, clip(), RATE)
    record("`Verifier.score`, 2.5 s, 1,000 speakers, one core", duration(benchmark.stats["median"]))


def test_two_hours(record, tmp_path):
    paths = (
        sorted(ROOT.glob("librispeech/**/*.opus")) + sorted(ROOT.glob("vcc*/t*/*/*"))
        if ROOT
        else []
    )
    recordings, total_s = [*map(fastvc.read_audio, paths), *background() * 13], 0.0
    for n, (audio, rate) in enumerate(recordings):
        if total_s < 7200:
            soundfile.write(tmp_path / f"{n}.wav", audio, rate)
            total_s += audio.size / rate
    for preset in "robust", "paper":
        options = "-o", tmp_path / f"{preset}.npz", "--preset", preset, "--workers", 2
        wall_s, peak = command("verify", "train", tmp_path, *options)
        label = f"`fastvc verify train`, `{preset}`, {total_s / 3600:.1f} h of WAV, two cores"
        record(label, f"{duration(wall_s)}, {peak}")
