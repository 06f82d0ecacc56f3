"""Making a test from one folder for each system."""

import os
import secrets
from collections.abc import Collection, Sequence
from pathlib import Path

from fastvc.batch.mapping import ordered_map, thread_pool
from fastvc.errors import InputError, check_choice, check_whole
from fastvc.io.atomic import PathLike
from fastvc.listening.design import Design, list_conditions
from fastvc.listening.folders import Files, Systems, list_files, name_systems, shared_stems, some_of
from fastvc.listening.kinds import KINDS, NATURAL, TARGET
from fastvc.listening.sounds import Playback
from fastvc.listening.store import check_vacant, write_test
from fastvc.listening.texts import read_transcripts

USUAL_TRIALS = 30


def _check_materials(kind: str, systems: Collection[str], **given: object) -> None:
    for option, owner, content in [
        (TARGET, "abx", "the target's own readings"),
        (NATURAL, "mos", "natural speech, as an anchor"),
        ("text", "transcription", "each file's sentence"),
    ]:
        if kind == owner and given[option] is None:
            raise InputError(f"{kind} tests need --{option}, with {content}")
        if kind != owner and given[option] is not None:
            raise InputError(f"--{option} is only for {owner} tests")
    for name in (TARGET, NATURAL):
        if name in systems and given[name] is not None:
            raise InputError(f"{name} is the name of --{name}; name the system, as in NAME=FOLDER")
    if len(systems) < (least := 2 if KINDS[kind].is_paired else 1):
        raise InputError(f"{kind} tests need {least} or more systems; got {len(systems)}")


def _choices(kind: str, labels: Sequence[str] | None) -> dict[str, str]:
    usual = KINDS[kind].choices
    if labels and len(labels) != len(usual):
        raise InputError(f"{kind} tests take {len(usual)} labels; got {len(labels)}")
    return dict(zip(usual, labels or usual.values(), strict=True))


def _per_condition(kind: str, wanted: int | None, n_conditions: int, n_sentences: int) -> int:
    most = n_sentences // n_conditions if KINDS[kind].is_typed else n_sentences
    if wanted is None:
        wanted = max(1, min(most, USUAL_TRIALS // n_conditions))
    wanted = check_whole("--per-condition", wanted, 1)
    if wanted > most:
        needed = wanted * n_conditions if KINDS[kind].is_typed else wanted
        raise InputError(
            f"{wanted} trials of each condition need {needed} sentences, so that no listener "
            f"gets one again; there are {n_sentences}"
        )
    return wanted


def _anchor_files(natural: PathLike, sentences: list[str]) -> tuple[Files, list[str]]:
    """Natural readings of the test's sentences if all are there, or else whatever is there."""
    files = list_files(natural)
    if missing := set(sentences).difference(files):
        names = some_of(missing) if len(missing) < len(sentences) else "the test's sentences"
        return files, [f"{natural} lacks {names}, so the anchors come from all its files."]
    return {stem: files[stem] for stem in sentences}, []


def create(
    kind: str,
    systems: Systems,
    folder: PathLike,
    *,
    target: PathLike | None = None,
    natural: PathLike | None = None,
    text: PathLike | None = None,
    per_condition: int | None = None,
    anchors: int | None = None,
    skip_unpaired: bool = False,
    instructions: str | None = None,
    question: str | None = None,
    labels: Sequence[str] | None = None,
    seed: int | None = None,
    workers: int | None = None,
) -> Design:
    """Make a test in `folder`, which must be new or empty. The test holds its own audio.

    `kind` is "abx" (with `target`), "preference", "mos" (with `natural`) or "transcription"
    (with `text`). `systems` are folders, or a mapping from names to folders. A listener gets
    `per_condition` trials of each system or pair, by default about 30 in all, and `anchors`
    trials of natural speech. The result's `notes` name whatever was left out. The audio is
    prepared on `workers` threads, by default one for each core.
    """
    check_choice("the kind", kind := kind.lower(), KINDS)
    folders = name_systems(systems)
    _check_materials(kind, folders, target=target, natural=natural, text=text)
    choices = _choices(kind, labels)
    if anchors is not None and natural is None:
        raise InputError("--anchors is only for mos tests")
    check_vacant(folder := Path(folder).expanduser())

    files = {name: list_files(path) for name, path in folders.items()}
    wanted = set[str]().union(*files.values())
    sources: dict[str, Collection[str]] = {os.fspath(folders[n]): files[n] for n in folders}
    transcripts: dict[str, str] = {}
    if target is not None:
        sources[os.fspath(target)] = files[TARGET] = list_files(target)
    if text is not None:
        sources[os.fspath(text)] = transcripts = read_transcripts(text, wanted)
    sentences, notes = shared_stems(wanted, sources, skip_unpaired=skip_unpaired)
    n_conditions = len(list_conditions(kind, list(folders)))
    per_condition = _per_condition(kind, per_condition, n_conditions, len(sentences))
    recordings = {(name, stem): files[name][stem] for name in files for stem in sentences}

    natural_files: Files = {}
    if natural is not None:
        natural_files, anchor_notes = _anchor_files(natural, sentences)
        usual = min(per_condition, len(natural_files))
        anchors = check_whole(
            "--anchors", usual if anchors is None else anchors, 1, len(natural_files)
        )
        recordings |= {(NATURAL, stem): file for stem, file in natural_files.items()}
        notes += anchor_notes

    playback = Playback.fit(recordings.values(), workers)
    design = Design(
        kind=kind,
        systems=list(folders),
        sentences=sentences,
        per_condition=per_condition,
        natural_sentences=sorted(natural_files),
        anchors=anchors or 0,
        transcripts={stem: transcripts[stem] for stem in sentences if stem in transcripts},
        instructions=instructions or KINDS[kind].instructions,
        question=question or KINDS[kind].question,
        choices=choices,
        rate=playback.rate,
        loudness_lufs=playback.loudness_lufs,
        seed=secrets.randbits(48) if seed is None else check_whole("the seed", seed, 0),
        notes=notes + playback.notes,
    )
    with thread_pool(workers) as pool:
        wavs = ordered_map(playback.render, recordings.values(), pool)
        samples = ((name, stem, wav) for (name, stem), wav in zip(recordings, wavs, strict=True))
        write_test(folder, design, playback.chime(), samples)
    return design
