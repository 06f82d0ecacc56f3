"""Recognising what earlier runs wrote."""

import logging
import os
from collections.abc import Callable, Iterable
from functools import cache

from fastvc.batch.journal import Journal, Record
from fastvc.errors import CutOffError, InputError
from fastvc.io.atomic import PathLike
from fastvc.io.kaldi import data_folder
from fastvc.io.reading import open_audio
from fastvc.io.recordings import Recording

_log = logging.getLogger(__name__)


def status_of(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def was_left_short(path: str, status: os.stat_result, record: Record) -> bool:
    """As by a power cut. An edit may be shorter too, but it is newer, and is a whole file."""
    if status.st_size >= record.size:
        return False
    if status.st_mtime_ns == record.mtime_ns:
        return True
    try:
        with open_audio(path) as reader:
            reader.measure_s()
    except InputError as error:
        return isinstance(error, CutOffError)
    return False


def _is_output(root: str, path: str, journal_of: Callable[[str], Journal]) -> bool:
    """By the journal of any folder from `root` down to the file."""
    folder, name = root, path[len(root) :]
    while name:
        if (journal := journal_of(folder)) and (
            journal.latest(name)
            or ((status := status_of(path)) and journal.record_of(name, status))
        ):
            return True
        subfolder, _, name = name.partition(os.sep)
        folder += subfolder + os.sep
    return False


def without_outputs(
    named: list[tuple[Recording, str]], inputs: Iterable[PathLike]
) -> list[tuple[Recording, str]]:
    """Drop the outputs that lie among a folder's recordings. A folder of outputs alone is meant."""
    journal_of, dropped = cache(Journal), set[str]()
    for folder in map(os.path.expanduser, inputs):
        if os.path.isdir(folder) and not data_folder(folder):
            root = os.path.join(folder, "")
            paths = [recording.path for recording, _ in named if recording.path.startswith(root)]
            outputs = [path for path in paths if _is_output(root, path, journal_of)]
            if 0 < len(outputs) < len(paths):
                _log.warning("%s: passing over %d earlier output(s) there", folder, len(outputs))
                dropped.update(outputs)
    return [(recording, name) for recording, name in named if recording.path not in dropped]
