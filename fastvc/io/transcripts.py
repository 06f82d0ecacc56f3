"""Pairing recordings with their transcripts and speakers, in the layouts that corpora have."""

import fnmatch
import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from fastvc.errors import InputError
from fastvc.io import kaldi
from fastvc.io.atomic import PathLike
from fastvc.io.listing import find_audio, is_audio
from fastvc.io.recordings import Recording, guess_speaker, list_recordings
from fastvc.io.transcript_files import FORMATS, Reader, read_sidecar
from fastvc.io.transcript_tables import Transcript

CorpusSource = PathLike | Iterable[PathLike | tuple[PathLike, str] | tuple[ArrayLike, int, str]]

_LEVELS_ABOVE = 2  # how far above a given folder, or a given file's, transcripts may lie


class TranscribedRecording(NamedTuple):
    recording: Recording
    text: str
    speaker: str


class Corpus(NamedTuple):
    utterances: list[TranscribedRecording]
    left_out: list[str]  # a line for each recording that has no transcript


def _key(name: str) -> str:
    """An id or a path, whatever its letter case, its slashes and its audio suffix."""
    stem = os.path.splitext(name)[0] if is_audio(name) else name
    return unicodedata.normalize("NFC", stem).casefold().replace("\\", "/").removeprefix("./")


class _Folder:
    """What one folder's files say of recordings.

    The files may be about something else, so their faults matter only when a transcript is missed.
    """

    def __init__(self, path: Path) -> None:
        self.faults: list[str] = []
        self._path = path
        self._files: dict[str, Path] = {}
        for folder in (path / "etc", path):
            with suppress(OSError):
                names = sorted(name for name in os.listdir(folder) if name[0] != ".")
                self._files |= {_key(name): folder / name for name in names if not is_audio(name)}
        self._kaldi_ids: dict[str, str] = {}
        if kaldi.data_folder(path) and not kaldi.has_segments(path):
            with suppress(InputError):
                self._kaldi_ids = {os.path.abspath(file): name for file, name in find_audio(path)}

    @cached_property
    def _tables(self) -> list[dict[str, dict[str, Transcript]]]:
        return [self._read(pattern, read) for pattern, read in FORMATS.items()]

    @cached_property
    def _speakers(self) -> dict[str, str]:
        return {_key(name): speaker for name, speaker in kaldi.read_speakers(self._path).items()}

    def _read(self, pattern: str, read: Reader) -> dict[str, dict[str, Transcript]]:
        """For each id, its transcripts by their texts."""
        table: dict[str, dict[str, Transcript]] = {}
        for name in fnmatch.filter(self._files, pattern):
            try:
                for row in read(self._files[name]) if self._files[name].is_file() else ():
                    if isinstance(row, str):
                        self.faults.append(row)
                    else:
                        table.setdefault(_key(row.name), {})[row.text] = row
            except InputError as error:
                self.faults.append(str(error))
        return table

    def sidecar(self, audio: Path) -> str | None:
        file = self._files.get(_key(audio.name) + ".txt")
        return read_sidecar(file) if file else None

    def transcript(self, recording: Recording, audio: Path) -> Transcript | None:
        names = [self._kaldi_ids.get(str(audio), recording.stem)]
        if recording.span is None:  # the longest ending of the path is the surest match
            names[:0] = [str(Path(*audio.parts[n:])) for n in range(len(audio.parts) - 1)]
        keys = list(map(_key, names))
        texts = next((table[key] for table in self._tables for key in keys if key in table), {})
        if len(texts) > 1:
            places = " and ".join(row.place for row in texts.values())
            raise InputError(f"it has different transcripts in {places}")
        return next(iter(texts.values()), None)

    def speaker(self, recording: Recording, audio: Path) -> str | None:
        return self._speakers.get(_key(self._kaldi_ids.get(str(audio), recording.stem)))


class _Finder:
    def __init__(self) -> None:
        self._folders: dict[Path, _Folder] = {}

    def _folder(self, path: Path) -> _Folder:
        if path not in self._folders:
            self._folders[path] = _Folder(path)
        return self._folders[path]

    def _around(self, audio: Path, given: Path) -> Iterator[_Folder]:
        """The folders that may describe a recording, the likeliest first."""
        if data := kaldi.data_folder(given):
            yield self._folder(Path(data))
        depth = len(audio.parent.parts) - len(given.parts) if given in audio.parents else 0
        yield from map(self._folder, audio.parents[: depth + _LEVELS_ABOVE + 1])

    def transcribe(self, recording: Recording, given: PathLike) -> TranscribedRecording | str:
        """The utterance, or a line that says why there is none."""
        audio, faults, speaker = _absolute(recording.path), [], ""
        try:
            text = None if recording.span else self._folder(audio.parent).sidecar(audio)
            for folder in self._around(audio, _absolute(given)) if text is None else ():
                if (row := folder.transcript(recording, audio)) is not None:
                    text, speaker = row.text, row.speaker
                    break
                faults += folder.faults[:1]
        except InputError as error:
            return f"{recording.label}: {error}"
        if text is None:
            cause = f" ({faults[0]})" if faults else ""
            return f"{recording.label}: no transcript found{cause}"
        return self.complete(recording, text, given, speaker)

    def complete(
        self, recording: Recording, text: str, given: PathLike, speaker: str = ""
    ) -> TranscribedRecording:
        audio = _absolute(recording.path)
        named = (f.speaker(recording, audio) for f in self._around(audio, _absolute(given)))
        return TranscribedRecording(
            recording, text, next(filter(None, named), speaker or guess_speaker(audio))
        )


def listed(source: Any) -> list[Any]:
    """The items of a collection, or else the one item that `source` is."""
    is_collection = isinstance(source, Iterable) and not isinstance(source, str)
    return list(source) if is_collection else [source]


def _absolute(path: PathLike) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _read_item(
    item: Any, number: int, role: str, finder: _Finder
) -> Iterator[TranscribedRecording | str]:
    match item:
        case str() | os.PathLike():
            for recording in list_recordings(item, role):
                yield finder.transcribe(recording, item)
        case (str() | os.PathLike() as path, str(text)):
            file = os.path.expanduser(path)
            yield finder.complete(Recording(file, Path(file).stem), text, file)
        case (audio, rate, str(text)):
            recording = Recording(f"{role} recording {number}", str(number), (audio, rate))
            yield TranscribedRecording(recording, text, role)
        case _:
            raise InputError(
                f"the {role} must be a folder, or a list of paths, of (path, text) or of "
                "(audio, rate, text)"
            )


def read_corpus(source: CorpusSource, role: str) -> Corpus:
    """Find each recording's transcript and speaker; no audio is read. `role` is for messages.

    A corpus in which nothing has a transcript is an error.
    """
    if not (items := listed(source)):
        raise InputError(f"the {role} has no recordings")
    corpus, finder = Corpus([], []), _Finder()
    for number, item in enumerate(items):
        for found in _read_item(item, number, role, finder):
            if isinstance(found, str):
                corpus.left_out.append(found)
            elif not found.text.strip():
                corpus.left_out.append(f"{found.recording.label}: its transcript is empty")
            else:
                corpus.utterances.append(found)
    if not corpus.utterances:
        raise InputError(
            f"no recording of the {role} has a transcript; put what x.wav says in x.txt beside it. "
            f"{corpus.left_out[0]}"
        )
    return corpus
