"""A speaker's recordings, whether they are files or arrays."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, Self, cast

from numpy.typing import ArrayLike

from fastvc.arrays import Float32
from fastvc.audio import as_audio, check_layout, check_rate
from fastvc.batch.mapping import stop_if_abandoned
from fastvc.dsp.segments import Segment, split, split_array
from fastvc.errors import InputError, naming
from fastvc.io import kaldi
from fastvc.io.atomic import PathLike
from fastvc.io.listing import as_paths, find_audio
from fastvc.io.reader import AudioReader
from fastvc.io.reading import open_audio

_LIBRISPEECH_ID = re.compile(r"(\d+)-\d{3,}-\d{4}")
_AUDIO_FOLDERS = frozenset({"wav", "wavs", "audio", "clips", "flac", "recordings"})


class Recording(NamedTuple):
    label: str  # the path, or a description for messages
    stem: str
    array: tuple[ArrayLike, int] | None = None
    span: kaldi.Span | None = None  # if it is only a part of a file

    @property
    def path(self) -> str:
        return self.span.path if self.span else self.label

    def absolute(self) -> Self:
        """The same file, from any working directory."""
        path = os.path.abspath(self.path)
        return (
            self._replace(span=self.span._replace(path=path))
            if self.span
            else self._replace(label=path)
        )

    @contextmanager
    def open(self) -> Iterator[AudioReader]:
        with open_audio(self.path) as reader:
            if self.span:
                reader.restrict(self.span.start_s, self.span.end_s)
            yield reader

    def duration_s(self) -> float:
        with naming(self.label):
            if self.array is not None:
                return len(check_layout(self.array[0])) / check_rate(self.array[1])
            with self.open() as reader:
                return reader.measure_s()

    def load(self) -> tuple[Float32, int]:
        with naming(self.label):
            if self.array is None:
                with self.open() as reader:
                    return reader.read_rest(), reader.rate
            return as_audio(self.array[0]), check_rate(self.array[1])

    def segments(self) -> Iterator[Segment]:
        """The audio in pieces of bounded length."""
        with naming(self.label), ExitStack() as stack:
            if self.array is None:
                reader = stack.enter_context(self.open())
                segments = split(reader.read, reader.rate)
            else:
                segments = split_array(check_layout(self.array[0]), check_rate(self.array[1]))
            for segment in segments:
                stop_if_abandoned()
                yield segment


Recordings = PathLike | Iterable[PathLike] | Iterable[tuple[ArrayLike, int]] | Iterable[Recording]


def name_recordings(
    inputs: PathLike | Iterable[PathLike], skip: PathLike | None = None
) -> list[tuple[Recording, str]]:
    """What `find_audio` finds, with its names; but Kaldi's `segments` stand for their files."""
    named, others = [], []
    for path in as_paths(inputs):
        if kaldi.has_segments(path):
            for name, span in kaldi.read_segments(path):
                named.append((Recording(f"{span.path}, segment {name}", name, span=span), name))
        else:
            others.append(path)
    entries = find_audio(others, skip)
    return named + [(Recording(path, os.path.basename(name)), name) for path, name in entries]


def list_recordings(recordings: Recordings, role: str) -> list[Recording]:
    """Accept a folder, a list file, paths, or (audio, rate) pairs. `role` is for messages."""
    remedy = f"the {role} must be a folder, a list of paths, or a list of (audio, rate) pairs"
    if not isinstance(recordings, str | os.PathLike | Iterable):
        raise InputError(remedy)
    items = [recordings] if isinstance(recordings, str | os.PathLike) else list(recordings)
    if items and all(isinstance(item, Recording) for item in items):
        return cast(list[Recording], items)
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    if paths and len(paths) == len(items):
        return [recording for recording, _ in name_recordings(paths)]
    pairs = [
        (item[0], item[1]) for item in items if isinstance(item, tuple | list) and len(item) == 2
    ]
    if not items or len(pairs) != len(items):
        raise InputError(remedy)
    return [Recording(f"{role} recording {n}", str(n), pair) for n, pair in enumerate(pairs)]


def guess_speaker(path: PathLike) -> str:
    """The speaker in a LibriSpeech id, or else the file's folder, passing over `wav`."""
    file = Path(os.path.abspath(path))
    if match := _LIBRISPEECH_ID.fullmatch(file.stem):
        return match[1]
    return next((up.name for up in file.parents if up.name.lower() not in _AUDIO_FOLDERS), "")


def list_speakers(folder: PathLike) -> dict[str, list[Recording]]:
    """Each speaker's recordings: by `utt2spk` if there is one, or else by first-level subfolder."""
    root = os.path.expanduser(folder)
    if not os.path.isdir(root):
        raise InputError(f"{root}: no such folder")
    named = kaldi.read_speakers(root)
    speakers: dict[str, list[Recording]] = {}
    for recording, _ in name_recordings(root):
        if named and recording.stem not in named:
            raise InputError(f"{os.path.join(root, 'utt2spk')}: no speaker for {recording.stem!r}")
        file, top = Path(os.path.abspath(recording.path)), os.path.abspath(root)
        subfolders = file.relative_to(top).parts[:-1] if file.is_relative_to(top) else ()
        names = (name for name in subfolders if name.lower() not in _AUDIO_FOLDERS)
        speaker = named.get(recording.stem) or next(names, "") or guess_speaker(recording.path)
        speakers.setdefault(speaker, []).append(recording)
    return speakers


def index_by_stem(recordings: Sequence[Recording]) -> dict[str, Recording]:
    found: dict[str, Recording] = {}
    for recording in recordings:
        stem = unicodedata.normalize("NFC", recording.stem)  # macOS stores accents apart
        if stem in found:
            raise InputError(
                f"{found[stem].label} and {recording.label} have the same name, so they cannot "
                "be paired"
            )
        found[stem] = recording
    return found


def unpaired(first: Sequence[Recording], second: Sequence[Recording]) -> list[Recording]:
    """The recordings of either side that `pair_by_stem` leaves out."""
    ones, others = index_by_stem(first), index_by_stem(second)
    return [(ones.get(stem) or others[stem]) for stem in sorted(ones.keys() ^ others.keys())]


def pair_by_stem(
    first: Sequence[Recording], second: Sequence[Recording]
) -> list[tuple[Recording, Recording]]:
    """The recordings whose names both sides have. Arrays are paired by position."""
    ones, others = index_by_stem(first), index_by_stem(second)
    if first[0].array is not None and len(first) != len(second):
        raise InputError(
            f"arrays are paired by position, but there are {len(first)} and {len(second)}"
        )
    pairs = [(recording, others[stem]) for stem, recording in ones.items() if stem in others]
    if not pairs:
        raise InputError(
            f"no file name is shared, as between {first[0].label} and {second[0].label}; "
            "readings of one sentence need the same name"
        )
    return pairs
