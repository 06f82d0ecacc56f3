"""Kaldi's `segments` and `utt2spk`."""

import math
import os
from collections.abc import Iterator
from typing import NamedTuple

from fastvc.errors import InputError, naming
from fastvc.io.atomic import PathLike
from fastvc.io.listing import check_id, find_audio
from fastvc.io.text_files import split_fields, text_lines


class Span(NamedTuple):
    path: str
    start_s: float
    end_s: float  # infinite for the rest of the file


def data_folder(given: PathLike) -> str | None:
    """The Kaldi folder that a path names, itself or through its `wav.scp`."""
    path = os.path.expanduser(given)
    folder = os.path.dirname(path) or os.curdir if os.path.basename(path) == "wav.scp" else path
    return folder if os.path.isfile(os.path.join(folder, "wav.scp")) else None


def has_segments(given: PathLike) -> bool:
    folder = data_folder(given)
    return folder is not None and os.path.isfile(os.path.join(folder, "segments"))


def _lines(listing: str) -> list[tuple[str, str]]:
    if not (lines := list(text_lines(listing))):
        raise InputError(f"{listing}: the file is empty; fill it or remove it")
    return lines


def read_segments(given: PathLike) -> Iterator[tuple[str, Span]]:
    """Each utterance's id and span, for a path that `has_segments`."""
    paths = {name: path for path, name in find_audio(given)}
    listing = os.path.join(data_folder(given) or "", "segments")
    seen = set()
    for place, line in _lines(listing):
        try:
            utterance, recording, start, end = split_fields(line, 4) or []
            start_s, end_s = float(start), math.inf if float(end) == -1 else float(end)
        except ValueError:
            raise InputError(
                f"{place}: expected two ids, then a start and an end such as 1.25; got {line!r}"
            ) from None
        if recording not in paths:
            raise InputError(f"{place}: wav.scp has no recording {recording!r}")
        if not 0 <= start_s < end_s:
            raise InputError(f"{place}: a segment cannot run from {start} to {end} s")
        if utterance in seen:
            raise InputError(f"{place}: there is already a segment {utterance!r}")
        seen.add(utterance)
        with naming(place):
            check_id(utterance)
        yield utterance, Span(paths[recording], start_s, end_s)


def read_speakers(folder: PathLike) -> dict[str, str]:
    """Each utterance's speaker by the folder's `utt2spk`, or nothing if it has none."""
    listing, speakers = os.path.join(folder, "utt2spk"), dict[str, str]()
    for place, line in _lines(listing) if os.path.isfile(listing) else ():
        if (fields := split_fields(line, 2)) is None:
            raise InputError(f"{place}: expected an utterance's id and its speaker; got {line!r}")
        utterance, speaker = fields
        if speakers.setdefault(utterance, speaker) != speaker:
            raise InputError(f"{place}: {utterance!r} already has another speaker")
    return speakers
