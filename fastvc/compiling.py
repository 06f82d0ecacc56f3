"""Compiling every kernel ahead of time."""

from collections.abc import Iterator
from types import MappingProxyType

import numpy as np

from fastvc.conversion.training import train
from fastvc.demo import AUDIO_FOLDER
from fastvc.dsp.vocoder import FILTERS
from fastvc.io.reading import read_audio
from fastvc.io.recordings import Recording
from fastvc.io.transcripts import TranscribedRecording
from fastvc.stats.dtw import dtw
from fastvc.stats.gmm import GaussianMixture
from fastvc.stats.histogram import HistogramEqualizer
from fastvc.stats.neighbors import nearest_neighbors
from fastvc.synthesis.aligner import Aligner
from fastvc.synthesis.contexts import Contexts
from fastvc.synthesis.takes import read_takes
from fastvc.synthesis.text.interface import Language, Syllable, Word
from fastvc.synthesis.training import fit_voice
from fastvc.verification.training import train_verifier

_RATE = 16_000


def _speech(voice: str) -> tuple[np.ndarray, int]:
    """Fifteen seconds of the demo's. Training would refuse a buzz, which is not speech."""
    return read_audio(AUDIO_FOLDER / f"{voice}-train.opus")[0][: 15 * _RATE], _RATE


class _Humming(Language):
    """Stands in for a language, which would need the `tts` extra."""

    phones, vowels, word_classes = ("m", "a"), frozenset("a"), ("content",)
    phone_classes = MappingProxyType({"voiced": frozenset("ma")})

    def sentences(self, text: str) -> Iterator[list[Word]]:
        yield [Word(text, (Syllable(self.phones, 1),), "content", "")] * 38


def _hum(audio: np.ndarray, rate: int) -> None:
    contexts, utterance = (
        Contexts(_Humming()),
        TranscribedRecording(Recording("", "", (audio, rate)), "", ""),
    )
    takes = read_takes([utterance], contexts.language, None, 60)[0]
    aligner = Aligner.train(contexts, takes, None)
    voice = fit_voice(contexts, aligner, list(aligner.align(contexts, takes, None)), "paper", None)
    for name in FILTERS:
        voice.say("", filter=name)


def warmup() -> None:
    """Fill the compile cache, so that no later process has to compile. For container images."""
    low, high = _speech("john"), _speech("ljspeech")
    converters = (
        train([low], [high]),
        train([low], [high], timbre="gmm", parallel=True),
        train(None, [high], timbre="gmm"),
        train([low], [high], pitch="triframe", timbre=False),
    )
    for converter in converters:
        converter.convert(*low)
        converter.stream(_RATE)
    train_verifier([low, high, low], n_mixtures=4)
    _hum(*low)
    for dtype in np.float32, np.float64:
        nearest_neighbors(*np.zeros((2, 1, 1), dtype))
    far = np.array([[-1e10], [0], [1], [3]])  # beyond float32
    GaussianMixture(2).fit(far)
    dtw(far, far + 0.5)
    HistogramEqualizer().fit([0, 1], [0, 1]).transform([0.5])
