"""An output folder that knows which of its files are finished, and from what they were made.

The journal is a hidden text file that only grows, with a line for each `Record`. The line is
written before the output takes its name, so a crash at any moment leaves no output that is
unaccounted for.
"""

import hashlib
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

JOURNAL_NAME = ".fastvc-journal"
_LOCK_NAME = ".fastvc-lock"
_SCRATCH_PREFIX = ".fastvc-part-"
_log = logging.getLogger(__name__)


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


class Record(NamedTuple):
    """The first journals have the first two fields only, and the defaults stand for the rest."""

    identity: str  # a digest of the output's name, size and modification time
    job: str  # a digest of the settings, fastvc's version, and the size and times of the input
    origin: str = ""  # a digest of the settings and the input's path
    name: str = ""  # a digest of the output's name
    size: int = 0
    mtime_ns: int = 0
    version: str = "0.1.0"


def _identity(name: str, status: os.stat_result) -> str:
    return digest(name, status.st_size, status.st_mtime_ns)


def scratch_path(folder: str) -> str:
    """Where a worker may write an output until it is whole."""
    return os.path.join(folder, _SCRATCH_PREFIX + secrets.token_hex(8))


def _parse(line: str) -> Record | None:
    """None for a line that a crash cut off."""
    match line.split():
        case [identity, job]:
            return Record(identity, job)
        case [identity, job, origin, name, size, mtime_ns, version]:
            with suppress(ValueError):
                return Record(identity, job, origin, name, int(size), int(mtime_ns), version)
    return None


class Journal:
    """What a folder's journal says. It says nothing if there is none."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        records: list[Record] = []
        path = os.path.join(folder, JOURNAL_NAME)
        with suppress(OSError), open(path, encoding="latin-1") as lines:
            records = list(filter(None, map(_parse, lines)))
        self._by_identity = {record.identity: record for record in records}
        self._by_name = {record.name: record for record in records}

    def __bool__(self) -> bool:
        return bool(self._by_identity)

    def record_of(self, name: str, status: os.stat_result) -> Record | None:
        """How this file was made, or None if it is not as fastvc left it."""
        return self._by_identity.get(_identity(name, status))

    def latest(self, name: str) -> Record | None:
        """The last output of this name, whatever has become of it."""
        return self._by_name.get(digest(name))


class OutputFolder(Journal):
    def __init__(self, folder: str, journal: BinaryIO, version: str) -> None:
        super().__init__(folder)
        self._journal, self._version, self._folders = journal, version, {folder}

    def note(self, name: str, status: os.stat_result, job: str, origin: str, version: str) -> None:
        size, mtime_ns = status.st_size, status.st_mtime_ns
        record = Record(_identity(name, status), job, origin, digest(name), size, mtime_ns, version)
        # The line break comes first, so a line that a crash cut off cannot spoil the next.
        line = ("\n" + " ".join(map(str, record))).encode()
        while line:
            line = line[self._journal.write(line) :]

    def commit(self, scratch: str, name: str, job: str, origin: str) -> None:
        final = os.path.join(self.folder, name)
        if (parent := os.path.dirname(final)) not in self._folders:
            os.makedirs(parent, exist_ok=True)
            self._folders.add(parent)
        self.note(name, os.stat(scratch), job, origin, self._version)
        os.replace(scratch, final)


@contextmanager
def taking_turns(folder: str) -> Iterator[None]:
    """Make the folder, and keep other runs waiting. A run that is killed loses its lock."""
    from filelock import FileLock, Timeout

    os.makedirs(folder, exist_ok=True)
    lock = FileLock(os.path.join(folder, _LOCK_NAME))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        _log.warning("%s: another run is writing there; waiting for it to finish", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def open_outputs(folder: str, version: str) -> Iterator[OutputFolder]:
    """Have the folder alone. Unfinished files, of this run or a killed one, go at the end."""
    with taking_turns(folder), open(os.path.join(folder, JOURNAL_NAME), "ab", 0) as journal:
        try:
            yield OutputFolder(folder, journal, version)
        finally:
            for name in os.listdir(folder):
                if name.startswith(_SCRATCH_PREFIX):
                    with suppress(OSError):
                        os.remove(os.path.join(folder, name))
