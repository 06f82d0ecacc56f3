"""The speech that benchmarks run on: the corpora in FASTVC_CORPORA, or else the demo's."""

import itertools
import os
from functools import cache
from pathlib import Path

import numpy as np

import fastvc
from fastvc.demo import AUDIO_FOLDER

RATE = 16_000
ROOT = Path(os.environ["FASTVC_CORPORA"]) if os.environ.get("FASTVC_CORPORA") else None
SPEAKERS = {
    "arctic": ["rms", "bdl", "clb", "slt"],
    "vcc2016": ["SF1", "SF2", "TF2", "SM1", "TM1", "TM3"],
}
HELD_OUT = {"clb", "SF2", "TM1"}  # nothing is tuned on these
MAIN_PAIRS = [("SF1", "TF2"), ("SM1", "TM3"), ("SF1", "TM3"), ("SM1", "TF2")]


def root():
    if ROOT is None:
        raise SystemExit("set FASTVC_CORPORA to the folder of corpora; see CONTRIBUTING.md")
    return ROOT


def all_pairs(corpus):
    return list(itertools.permutations(SPEAKERS[corpus], 2))


def files(speaker, part):
    """`part` is "source" or "target", which share no sentence, or "parallel" or "eval"."""
    if speaker in SPEAKERS["arctic"]:
        paths = sorted(
            (root() / "arctic" / ("eval" if part == "eval" else "train") / speaker).iterdir()
        )
        return {"source": paths[:25], "target": paths[25:]}.get(part, paths)
    folder = {"eval": "eval", "target": "train-b"}.get(part, "train-a")
    return sorted((root() / "vcc2016" / folder / speaker).iterdir())


def training_files(source, target, parallel=False):
    if parallel:
        return files(source, "parallel"), files(target, "parallel")
    return files(source, "source"), files(target, "target")


@cache
def sentences(part, count):
    """`count` decoded sentences of about three seconds, by the "source" or the "target"."""
    if ROOT is None:
        voice = "john" if part == "source" else "ljspeech"
        audio = fastvc.read_audio(AUDIO_FOLDER / f"{voice}-train.opus")[0]
        pieces = np.array_split(audio, audio.size // (3 * RATE))
        # Repeats get a little noise, so that no two frames are the same.
        rng = np.random.default_rng(0)
        repeated = itertools.islice(itertools.cycle(pieces), count)
        return [piece + rng.normal(0, 3e-4, piece.size).astype(np.float32) for piece in repeated]
    paths = files("SF1" if part == "source" else "TM3", part)
    return [fastvc.read_audio(path)[0] for path in itertools.islice(itertools.cycle(paths), count)]


def children():
    """Each child's twenty recordings."""
    return {path.name: sorted(path.iterdir()) for path in sorted(root().glob("children/wav/*"))}
