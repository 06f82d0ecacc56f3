"""An output folder that knows which of its files are finished, and from what they were made.

The journal is a hidden text file that only grows. A line holds two digests: one of an output's
name, size and modification time, and one of the job that made it. The line is written before the
output takes its name, so a crash at any moment leaves no output that is unaccounted for.
"""

import hashlib
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

JOURNAL_NAME = ".fastvc-journal"
_SCRATCH_PREFIX = ".fastvc-part-"


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def _identity(name: str, status: os.stat_result) -> str:
    return digest(name, status.st_size, status.st_mtime_ns)


def scratch_path(folder: str, name: str) -> str:
    """Where a worker may write the output `name` until it is whole."""
    return os.path.join(folder, f"{_SCRATCH_PREFIX}{digest(name)}-{secrets.token_hex(4)}")


class OutputFolder:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        os.makedirs(folder, exist_ok=True)
        self._file = open(os.path.join(folder, JOURNAL_NAME), "a+b", buffering=0)  # noqa: SIM115
        self._file.seek(0)
        lines = self._file.readall().decode("latin-1").splitlines()
        self._jobs = dict(line.partition(" ")[::2] for line in lines)
        self._folders = {folder}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def job_of(self, name: str, status: os.stat_result) -> str | None:
        """The job that made this file, or None if it is not as fastvc left it."""
        return self._jobs.get(_identity(name, status))

    def commit(self, scratch: str, name: str, job: str) -> None:
        final = os.path.join(self.folder, name)
        if (parent := os.path.dirname(final)) not in self._folders:
            os.makedirs(parent, exist_ok=True)
            self._folders.add(parent)
        # The line break comes first, so a line that a crash cut off cannot spoil the next.
        line = f"\n{_identity(name, os.stat(scratch))} {job}".encode()
        while line:
            line = line[self._file.write(line) :]
        os.replace(scratch, final)

    def remove_scratch(self, names: Iterable[str]) -> None:
        """Delete unfinished files of these outputs. Another run may be making others."""
        with os.scandir(self.folder) as items:
            unfinished = [item for item in items if item.name.startswith(_SCRATCH_PREFIX)]
        ours = {digest(name) for name in names} if unfinished else set()
        for item in unfinished:
            if item.name.split("-")[2] in ours:
                with suppress(FileNotFoundError):
                    os.remove(item)
