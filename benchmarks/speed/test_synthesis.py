"""Text to speech, beside Flite's library; and the time that building a voice takes."""

import ctypes
import ctypes.util
import time

import numpy as np
import pysptk
import pytest
import pyworld
from pysptk.synthesis import MLSADF, Synthesizer

import fastvc
from benchmarks.corpora import RATE, ROOT, sentences
from benchmarks.results import duration
from benchmarks.speed.test_systems import command
from fastvc.dsp.vocoder import mlsa_filter
from fastvc.synthesis.selection import story_sentences

needs_corpora = pytest.mark.skipif(ROOT is None, reason="needs transcribed speech")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("voice") / "average.npz"
    fastvc.warmup()
    corpora = sorted(ROOT.glob("arctic-tts/cmu_*"))
    return path, *command("tts", "train", *corpora, "-o", path, "--workers", 2)


@pytest.fixture(scope="module")
def flite():
    """In this process, so that its start-up is not timed."""
    names = [ctypes.util.find_library(name) for name in ("flite", "flite_cmu_us_slt")]
    if not all(names):
        pytest.skip("Flite is not installed")
    core, slt = map(ctypes.CDLL, names)
    slt.register_cmu_us_slt.restype = core.flite_text_to_wave.restype = ctypes.c_void_p
    core.flite_init()
    voice = ctypes.c_void_p(slt.register_cmu_us_slt(None))
    return lambda text: core.delete_wave(
        ctypes.c_void_p(core.flite_text_to_wave(text.encode(), voice))
    )


@needs_corpora
def test_building_a_voice(record, trained):
    path, wall_s, peak = trained
    record("`fastvc tts train`, 100 min of Opus, two cores", f"{duration(wall_s)}, {peak}")
    speech, voice, times = ROOT / "arctic" / "train" / "rms", fastvc.load(path), []
    for _ in range(3):
        start = time.perf_counter()
        voice.adapt(speech, workers=2)
        times.append(time.perf_counter() - start)
    wall_s, _ = command("tts", "adapt", path, speech, "-o", path.with_name("rms.npz"))
    result = f"{duration(min(times))}; as a command {duration(wall_s)}"
    record("`Voice.adapt`, 50 sentences, two cores", result)
    wall_s, _ = command("tts", "say", path, "Once upon a time.", "-o", path.with_name("a.wav"))
    record("`fastvc tts say`, one sentence, whole process", duration(wall_s))


@needs_corpora
@pytest.mark.parametrize(("size", "texts"), [("One word", ["Hello."]), ("40 sentences", None)])
def test_speaking(race, trained, flite, size, texts):
    voice, texts = fastvc.load(trained[0]), texts or story_sentences()
    ours, theirs = (lambda say=say: list(map(say, texts)) for say in (voice.say, flite))
    race("`Voice.say`", size, ours, "Flite", theirs)


def test_band_aperiodicity(race):
    audio = np.concatenate(sentences("source", 4))
    f0_hz = fastvc.track_pitch(audio, RATE)
    given = audio.astype(np.float64), f0_hz.astype(np.float64), np.arange(f0_hz.size) / 200
    race(
        "`band_aperiodicity`",
        f"{audio.size / RATE:.0f} s",
        lambda: fastvc.band_aperiodicity(audio, RATE, f0_hz=f0_hz),
        "D4C",
        lambda: pyworld.d4c(*given, RATE),
    )


def test_mlsa_filter(race):
    cepstra = fastvc.mel_cepstra(np.concatenate(sentences("source", 4)), RATE, order=39)
    source = np.random.default_rng(0).standard_normal(80 * len(cepstra))
    peer = Synthesizer(MLSADF(39, 0.41, pd=5), 80)
    race(
        "MLSA filter",
        f"{source.size / RATE:.0f} s",
        lambda: mlsa_filter(source, cepstra),
        "pysptk",
        lambda: peer.synthesis(source, pysptk.mc2b(cepstra.astype(np.float64), 0.41)),
    )
