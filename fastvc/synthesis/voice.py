"""A voice that speaks text."""

import dataclasses
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from fastvc.arrays import Float32, evenly
from fastvc.audio import ANALYSIS_RATE
from fastvc.batch.mapping import ordered_map, single_threaded_blas, thread_pool
from fastvc.dsp.pitch import limit_f0
from fastvc.dsp.vocoder import FILTERS, vocode
from fastvc.errors import InputError, check_choice, check_number, warn_left_out
from fastvc.io.atomic import PathLike
from fastvc.io.model_file import ModelData, check_features, write_model
from fastvc.io.transcripts import Corpus, CorpusSource, read_corpus
from fastvc.synthesis import storage
from fastvc.synthesis.adaptation import METHODS, adapt_stream, fluent
from fastvc.synthesis.aligner import Aligner
from fastvc.synthesis.contexts import Contexts
from fastvc.synthesis.corpus import align_takes, check_amount, read_speaker
from fastvc.synthesis.generation import GlobalVariance, Parameters, likeliest, state_durations
from fastvc.synthesis.labels import Alignment
from fastvc.synthesis.model import LABELLING_COSTS, Model, StateTrees, realign
from fastvc.synthesis.takes import Take, by_speaker, read_takes
from fastvc.synthesis.text.language import Lexicon, Word, language_named

FEATURE_VERSION = 1
MIN_ADAPTATION_S, MAX_ADAPTATION_S = 3, 3600
_ALIGNING_TAKES = 100  # of each speaker, to which the model adapts before it aligns them all


@dataclass(frozen=True, eq=False, repr=False)
class Voice:
    """Get one from `train_voice`, `adapt` or `load`. It never changes, so threads can share it."""

    KIND = "voice"
    rate = ANALYSIS_RATE

    contexts: Contexts
    aligner: Aligner
    model: Model
    variance: GlobalVariance

    def __repr__(self) -> str:
        return f"Voice(language={self.contexts.language.name!r}, rate={self.rate})"

    def with_lexicon(self, lexicon: Lexicon | None) -> Self:
        """This voice with your own pronunciations, a file or a mapping, in place of any it had.

        It speaks, adapts and aligns with them, and `save` stores them.
        """
        language = language_named(self.contexts.language.name, lexicon)
        return dataclasses.replace(self, contexts=Contexts(language))

    def parameters(self, words: Sequence[Word], speed: float = 1.0) -> Parameters:
        """The vocoder's input for one sentence."""
        rows = self.contexts.rows(words, [bool(word.punctuation) for word in words])
        parameters = likeliest(self.model, rows, state_durations(self.model, rows, speed))
        self.variance.restore(parameters)
        return parameters

    def say_sentences(
        self, text: str, *, speed: float = 1.0, semitones: float = 0.0, filter: str = "fft"
    ) -> Iterator[Float32]:
        """Like `say`, but yields each sentence as soon as it is ready."""
        speed = check_number("speed", speed, 0.25, 4)
        check_choice("filter", filter, FILTERS)
        ratio = 2 ** (check_number("semitones", semitones, -24, 24) / 12)

        def speak(words: Sequence[Word]) -> Float32:
            f0_hz, cepstra, aperiodicity_db, _ = self.parameters(words, speed)
            return vocode(limit_f0(ratio * f0_hz), cepstra, aperiodicity_db, filter)

        return map(speak, self.contexts.language.sentences(text))

    def say(
        self, text: str, *, speed: float = 1.0, semitones: float = 0.0, filter: str = "fft"
    ) -> Float32:
        """The text as mono audio at `rate`.

        `speed` is from 0.25 to 4, and `semitones` moves the pitch. `filter` is `"fft"` or `"mlsa"`.
        """
        sentences = self.say_sentences(text, speed=speed, semitones=semitones, filter=filter)
        return np.concatenate(list(sentences))

    def _aligned_takes(
        self, corpus: Corpus, most_s: float, pool: Executor | None
    ) -> tuple[list[Take], list[str]]:
        takes, unread = read_takes(corpus.utterances, self.contexts.language, pool, most_s)
        takes, unmatched = align_takes(self.aligner, self.contexts, takes, pool)
        return takes, sorted([*corpus.left_out, *unread, *unmatched])

    def adapted_to(self, takes: Sequence[Take], method: str, pool: Executor | None) -> Self:
        takes = fluent(self.model["duration"], takes)

        def adapt(name: str) -> StateTrees:
            return adapt_stream(self.model[name], name, takes, method)

        model = dict(zip(self.model, ordered_map(adapt, self.model, pool), strict=True))
        return dataclasses.replace(self, model=model, variance=GlobalVariance.measure(model, takes))

    def adapt(
        self,
        recordings: CorpusSource,
        *,
        method: str = METHODS[0],
        speaker: str | None = None,
        workers: int | None = None,
    ) -> Self:
        """A new voice that sounds like the speaker of a minute or more of transcribed speech.

        `method` is `"csmaplr+map"`, `"csmaplr"`, `"mllr+map"`, `"mllr"` or `"map"`. `speaker` picks
        one out of a corpus. A recording that cannot be used is named in a `LeftOutWarning`.
        """
        check_choice("method", method, METHODS)
        corpus = read_speaker(recordings, speaker, "corpus")
        with single_threaded_blas(), thread_pool(workers) as pool:
            takes, left_out = self._aligned_takes(corpus, MAX_ADAPTATION_S, pool)
            check_amount(takes, MIN_ADAPTATION_S, left_out)
            warn_left_out(left_out)
            return self.adapted_to(takes, method, pool)

    def align(self, recordings: CorpusSource, *, workers: int | None = None) -> list[Alignment]:
        """The times of the words and phones in transcribed speech, by any speakers."""
        corpus = read_corpus(recordings, "corpus")
        with single_threaded_blas(), thread_pool(workers) as pool:
            takes, left_out = self._aligned_takes(corpus, np.inf, pool)
            if not takes:
                raise InputError(f"no recording could be aligned, such as {left_out[0]}")
            for own in by_speaker(takes).values():
                some, names = evenly(own, _ALIGNING_TAKES), ("spectrum", "duration")
                moved = {n: adapt_stream(self.model[n], n, some, "csmaplr") for n in names}
                label = partial(realign, self.model | moved, cost_weights=LABELLING_COSTS)
                list(ordered_map(label, own, pool))
        warn_left_out(left_out)
        return [Alignment.of(take, self.contexts) for take in takes]

    def export(self) -> ModelData:
        settings = {
            "feature_version": FEATURE_VERSION,
            "language": self.contexts.language.name,
            "phones": self.contexts.phones,
            "lexicon": storage.export_lexicon(self.contexts.language.lexicon),
        }
        return ModelData(
            self.KIND, settings, storage.export(self.aligner, self.model, self.variance)
        )

    @classmethod
    def restore(cls, model: ModelData) -> Self:
        check_features(model.settings, FEATURE_VERSION)
        lexicon = storage.restore_lexicon(model.settings.get("lexicon"))
        contexts = Contexts(language_named(model.settings["language"], lexicon))
        return cls(contexts, *storage.restore(model.arrays, model.settings["phones"], contexts))

    def save(self, path: PathLike) -> None:
        """Write one `.npz` file, with the lexicon. It appears whole or not at all."""
        write_model(path, self.export())
