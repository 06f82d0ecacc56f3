"""From a user's recordings to aligned takes, without those that would spoil a voice."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fastvc.errors import InputError
from fastvc.io import kaldi
from fastvc.io.recordings import guess_speaker
from fastvc.io.transcripts import Corpus, CorpusSource, listed, read_corpus
from fastvc.synthesis.aligner import Aligner
from fastvc.synthesis.contexts import Contexts
from fastvc.synthesis.takes import Take, by_speaker

# In nats a frame. Clean speech has about 3, a child on a phone 4, and the wrong words 6 or more.
_FITTING_MISFIT = 5.0
_MOST_USUAL_MISFIT = 5.7  # of a speaker's median; above it, the transcripts are wrong throughout
_RELATIVE_MISFITS = 1.25, 2.1  # over that median: the least and the most that the limit is
_LEAST_CONTRAST = 1.8  # of wrong transcripts' misfit over right ones'; 3 or more is usual


def _is_folder(item: object) -> bool:
    return isinstance(item, str | os.PathLike) and os.path.isdir(os.path.expanduser(item))


def read_corpora(sources: CorpusSource | Iterable[CorpusSource]) -> Corpus:
    """Each folder or list is a corpus, and single recordings make one together.

    If two corpora use one speaker's name, all names are numbered by their corpus.
    """
    whole: list[Any] = []
    single: list[Any] = []
    for item in listed(sources):
        (whole if _is_folder(item) or isinstance(item, list) else single).append(item)
    if single or not whole:
        whole.append(single)
    corpora = [read_corpus(source, "corpus") for source in whole]
    names = [{one.speaker for one in corpus.utterances} for corpus in corpora]
    is_ambiguous = len(set().union(*names)) < sum(map(len, names))
    utterances = [
        one._replace(speaker=f"{one.speaker} ({n})") if is_ambiguous else one
        for n, corpus in enumerate(corpora, 1)
        for one in corpus.utterances
    ]
    return Corpus(utterances, [line for corpus in corpora for line in corpus.left_out])


def read_speaker(source: CorpusSource, speaker: str | None, role: str) -> Corpus:
    """One speaker's recordings. Subfolders may be sessions; `utt2spk` and tables name speakers."""
    items = listed(source)
    corpus = read_corpus(items, role)
    names = sorted({one.speaker for one in corpus.utterances})
    some = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
    if speaker is not None:
        if speaker not in names:
            raise InputError(f"the {role} has no speaker {speaker!r}, only {some}")
        return Corpus([one for one in corpus.utterances if one.speaker == speaker], corpus.left_out)
    folders = map(os.path.expanduser, filter(_is_folder, items))
    files = (one for one in corpus.utterances if one.recording.array is None)
    is_named = any(one.speaker != guess_speaker(one.recording.path) for one in files)
    if len(names) > 1 and (is_named or any(map(kaldi.read_speakers, folders))):
        raise InputError(f"the {role} has several speakers ({some}); choose one")
    return Corpus([one._replace(speaker=role) for one in corpus.utterances], corpus.left_out)


def _matching(misfits: dict[Take, float]) -> list[Take]:
    usual = float(np.median([*misfits.values()] or 0))
    limit = min(max(_FITTING_MISFIT, usual * _RELATIVE_MISFITS[0]), usual * _RELATIVE_MISFITS[1])
    return [t for t, misfit in misfits.items() if misfit <= limit and usual < _MOST_USUAL_MISFIT]


def align_takes(
    aligner: Aligner, contexts: Contexts, takes: Sequence[Take], pool: Executor | None
) -> tuple[list[Take], list[str]]:
    """The takes that match their transcripts, now aligned, and a line for each of the others."""
    kept: list[Take] = []
    for own in by_speaker(takes).values():
        matching = _matching(aligner.align(contexts, own, pool))
        if 0 < len(matching) < 0.98 * len(own):  # the others have bent the speaker's transform
            matching = list(aligner.align(contexts, matching, pool))
        kept += matching
    unmatched = set(takes).difference(kept)
    return kept, sorted(f"{take.label}: it does not match its transcript" for take in unmatched)


def check_learned(
    aligner: Aligner, contexts: Contexts, takes: Sequence[Take], pool: Executor | None
) -> None:
    """Models that were trained on wrong transcripts fit other wrong ones almost as well."""
    own = [take.copy() for take in max(by_speaker(takes).values(), key=len)[:30]]
    usual = np.median([*aligner.align(contexts, own, pool).values()] or np.inf)
    texts = [take.words for take in own]
    for take, words in zip(own, texts[1:] + texts[:1], strict=True):
        take.words = words
    swapped = [take for take, words in zip(own, texts, strict=True) if take.words != words]
    misfits = aligner.align(contexts, swapped, pool) if swapped else {}
    if misfits and np.median([*misfits.values()]) < _LEAST_CONTRAST * usual:
        raise InputError("the transcripts do not match the recordings; are they out of step?")


def check_amount(takes: Sequence[Take], least_s: float, left_out: Sequence[str]) -> None:
    if (found_s := sum(take.speech_s for take in takes)) < least_s:
        why = f". {len(left_out)} left out, such as {left_out[0]}" if left_out else ""
        raise InputError(
            f"there is {found_s:.0f} s of usable speech, but {least_s:g} s is needed{why}"
        )
