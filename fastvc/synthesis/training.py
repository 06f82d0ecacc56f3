"""Training a voice, of one speaker or the average of several."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from fastvc.arrays import Float64
from fastvc.batch.mapping import ordered_map, single_threaded_blas, thread_pool
from fastvc.errors import check_choice, warn_left_out
from fastvc.io.transcripts import Corpus, CorpusSource
from fastvc.stats import transforms
from fastvc.synthesis.adaptation import speaker_transform
from fastvc.synthesis.aligner import Aligner
from fastvc.synthesis.contexts import Contexts
from fastvc.synthesis.corpus import align_takes, check_amount, check_learned, read_corpora
from fastvc.synthesis.generation import GlobalVariance
from fastvc.synthesis.model import PRESETS, Model, cluster, realign
from fastvc.synthesis.takes import Take, by_speaker, read_takes, speech_frames
from fastvc.synthesis.text.language import Lexicon, language_named
from fastvc.synthesis.voice import Voice

MIN_SPEECH_S = 20
MAX_AUDIO_S = 3 * 3600
_ROUNDS = 2
_SAMPLED_TAKES = 200  # of each speaker, from which their transforms are estimated
_FRAME_STREAMS = "spectrum", "pitch", "aperiodicity"


def _sample(takes: Sequence[Take]) -> Sequence[Take]:
    return takes[:: len(takes) // _SAMPLED_TAKES + 1]


def _transform(takes: Sequence[Take], name: str, transform: Float64) -> None:
    for take in takes:
        take.values[name] = transforms.apply(transform, take.values[name])


def _standardise(speakers: Sequence[Sequence[Take]]) -> None:
    """Give every speaker the speakers' average mean and spread."""
    for name in _FRAME_STREAMS:
        samples = (speech_frames(_sample(own), name) for own in speakers)
        moments = np.array([(x.mean(axis=0), x.std(axis=0) + 1e-6) for x in samples])
        mean, spread = moments.mean(axis=0)
        for own, (own_mean, own_spread) in zip(speakers, moments, strict=True):
            _transform(own, name, transforms.affine(np.diag(spread / own_spread), own_mean, mean))


def fit_voice(
    contexts: Contexts, aligner: Aligner, takes: Sequence[Take], preset: str, pool: Executor | None
) -> Voice:
    """From aligned takes, which it changes.

    With several speakers, training is speaker-adaptive: the model learns what is left once each
    speaker's own linear transform has been applied.
    """
    speakers = list(by_speaker(takes).values())

    def grow(preset: str) -> Model:
        growths = PRESETS[preset].items()
        return {name: cluster(takes, name, contexts.questions, how, pool) for name, how in growths}

    def normalise(model: Model, own: Sequence[Take]) -> None:
        for name in _FRAME_STREAMS:
            _transform(own, name, speaker_transform(model[name], name, _sample(own)))

    if len(speakers) > 1:
        _standardise(speakers)
    for _ in range(_ROUNDS):
        model = grow("paper")
        if len(speakers) > 1:
            list(ordered_map(partial(normalise, model), speakers, pool))
        list(ordered_map(partial(realign, model), takes, pool))
    model = grow(preset)
    return Voice(contexts, aligner, model, GlobalVariance.measure(model, takes))


def train_aligner(
    corpus: Corpus, contexts: Contexts, pool: Executor | None
) -> tuple[Aligner, list[Take], list[str]]:
    """From a flat start. Also returns the aligned takes, and a line for each that is left out."""
    utterances = corpus.utterances
    # In a fixed random order, so that every speaker has a share if there is too much.
    order = np.random.default_rng(0).permutation(len(utterances))
    takes, unread = read_takes((utterances[n] for n in order), contexts.language, pool, MAX_AUDIO_S)
    left_out = corpus.left_out + unread
    check_amount(takes, MIN_SPEECH_S, left_out)
    aligner = Aligner.train(contexts, takes, pool)
    check_learned(aligner, contexts, takes, pool)
    takes, unmatched = align_takes(aligner, contexts, takes, pool)
    check_amount(takes, MIN_SPEECH_S, left_out + unmatched)
    return aligner, takes, sorted(left_out + unmatched)


def train_voice(
    corpora: CorpusSource | Iterable[CorpusSource],
    *,
    language: str = "en",
    lexicon: Lexicon | None = None,
    preset: str = "forest",
    workers: int | None = None,
) -> Voice:
    """Learn a voice from transcribed speech: one corpus, or a list of them.

    Several speakers give their average voice, which is the start for `Voice.adapt`. A recording
    that cannot be used is named in a `LeftOutWarning`. `preset` is `"forest"`, in which each state
    averages several decision trees, or `"paper"`, with one.
    """
    check_choice("preset", preset, PRESETS)
    contexts = Contexts(language_named(language, lexicon))
    with single_threaded_blas(), thread_pool(workers) as pool:
        aligner, takes, left_out = train_aligner(read_corpora(corpora), contexts, pool)
        warn_left_out(left_out)
        return fit_voice(contexts, aligner, takes, preset, pool)
