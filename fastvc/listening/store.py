"""A test's one SQLite file: its design, its audio, and each listener's trials and answers."""

import dataclasses
import json
import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from fastvc.errors import FastvcError, InputError
from fastvc.io.atomic import PathLike, replacing
from fastvc.listening.design import Design

FORMAT_VERSION = 1
FILE_NAME = "test.sqlite"
_APPLICATION_ID = int.from_bytes(b"fvcL")
_LOCK_WAIT_S = 30
_NOW = "strftime('%Y-%m-%dT%H:%M:%fZ')"
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE test (id TEXT NOT NULL, design TEXT NOT NULL, chime BLOB NOT NULL);
CREATE TABLE samples (
    system TEXT NOT NULL, sentence TEXT NOT NULL, wav BLOB NOT NULL, UNIQUE (system, sentence)
);
CREATE TABLE listeners (
    number INTEGER PRIMARY KEY, secret TEXT NOT NULL UNIQUE, started_at TEXT NOT NULL
);
CREATE TABLE trials (
    listener INTEGER NOT NULL REFERENCES listeners,
    position INTEGER NOT NULL,
    token TEXT NOT NULL UNIQUE,
    sentence TEXT NOT NULL,
    system TEXT NOT NULL,
    system_b TEXT,
    was_played INTEGER NOT NULL DEFAULT 0,
    answer TEXT,
    answered_at TEXT,
    PRIMARY KEY (listener, position)
);
"""


class StoreError(FastvcError):
    """The test's file cannot be read or written."""


class OpenTrial(NamedTuple):
    position: int  # from 1
    token: str  # random; all that the browser learns of the trial
    sentence: str
    system: str
    system_b: str | None
    was_played: bool  # kept only where a sample plays once


class Answer(NamedTuple):
    listener: int
    position: int
    sentence: str
    system: str  # sample A, if there are two
    system_b: str | None
    answer: str
    answered_at: str  # ISO 8601, UTC


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(f"{path}: {error}") from None


def check_vacant(folder: Path) -> None:
    if (folder / FILE_NAME).exists():
        raise InputError(f"{folder} already holds a test, with any answers; name a new folder")
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise InputError(f"{folder} is not an empty folder; name a new one")


def write_test(
    folder: Path, design: Design, chime: bytes, samples: Iterable[tuple[str, str, bytes]]
) -> None:
    """`samples` are (system, sentence, WAV file). The test appears whole or not at all."""
    path, settings = folder / FILE_NAME, json.dumps(dataclasses.asdict(design))
    with replacing(path, private=True) as scratch, _explaining(path):
        with closing(sqlite3.connect(scratch)) as database, database:
            database.executescript(f"PRAGMA journal_mode = OFF; {_SCHEMA}")
            row = secrets.token_hex(8), settings, chime
            database.execute("INSERT INTO test VALUES (?, ?, ?)", row)
            database.executemany("INSERT INTO samples VALUES (?, ?, ?)", samples)
        check_vacant(folder)  # another test may have been made there meanwhile


class Store:
    """An open test, which threads may share. A change is on the disk when its method returns.

    There is no write-ahead log, so a copy of the one file has every answer, even after a crash.
    """

    def __init__(self, folder: PathLike) -> None:
        self.path = Path(folder).expanduser() / FILE_NAME
        if not self.path.is_file():
            raise InputError(f"{folder}: not a folder that `fastvc listen create` made")
        self._lock = threading.Lock()
        with _explaining(self.path):
            self._database = sqlite3.connect(
                self.path, timeout=_LOCK_WAIT_S, isolation_level=None, check_same_thread=False
            )
        try:
            self.id, self.design = self._read_header()
        except FastvcError:
            self.close()
            raise

    def _read_header(self) -> tuple[str, Design]:
        if self._run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise InputError(f"{self.path}: not a fastvc listening test")
        if (version := self._run("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise InputError(
                f"{self.path}: it is from a newer fastvc (format {version}); upgrade fastvc"
            )
        self._run("PRAGMA synchronous = EXTRA")
        ((test_id, settings),) = self._run("SELECT id, design FROM test")
        return test_id, Design(**json.loads(settings))

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock, _explaining(self.path):
            return self._database.execute(statement, values).fetchall()

    def chime(self) -> bytes:
        return self._run("SELECT chime FROM test")[0][0]

    def sample(self, system: str, sentence: str) -> bytes:
        query = "SELECT wav FROM samples WHERE system = ? AND sentence = ?"
        return self._run(query, system, sentence)[0][0]

    def add_listener(self) -> tuple[int, str]:
        """Give the next listener their trials. Return their number, and their cookie's secret."""
        secret = secrets.token_hex(16)
        with self._lock, _explaining(self.path), self._database as database:
            database.execute("BEGIN IMMEDIATE")
            (number,) = database.execute("SELECT count(*) + 1 FROM listeners").fetchone()
            database.execute(f"INSERT INTO listeners VALUES (?, ?, {_NOW})", (number, secret))
            database.executemany(
                "INSERT INTO trials (listener, position, token, sentence, system, system_b) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (number, position, secrets.token_hex(12), sentence, *(*systems, None)[:2])
                    for position, (sentence, systems) in enumerate(self.design.trials(number), 1)
                ),
            )
        return number, secret

    def find_listener(self, secret: str) -> int | None:
        rows = self._run("SELECT number FROM listeners WHERE secret = ?", secret)
        return rows[0][0] if rows else None

    def open_trial(self, listener: int) -> OpenTrial | None:
        """The listener's first trial without an answer."""
        rows = self._run(
            f"SELECT {', '.join(OpenTrial._fields)} FROM trials "
            "WHERE listener = ? AND answer IS NULL ORDER BY position LIMIT 1",
            listener,
        )
        return OpenTrial(*rows[0]) if rows else None

    def has_trial(self, listener: int, token: str) -> bool:
        query = "SELECT 1 FROM trials WHERE listener = ? AND token = ?"
        return bool(self._run(query, listener, token))

    def mark_played(self, token: str) -> None:
        self._run("UPDATE trials SET was_played = 1 WHERE token = ?", token)

    def save_answer(self, token: str, answer: str) -> None:
        """A trial keeps its first answer."""
        self._run(
            f"UPDATE trials SET answer = ?, answered_at = {_NOW} "
            "WHERE token = ? AND answer IS NULL",
            answer,
            token,
        )

    def answers(self) -> list[Answer]:
        rows = self._run(
            f"SELECT {', '.join(Answer._fields)} FROM trials "
            "WHERE answer IS NOT NULL ORDER BY listener, position"
        )
        return list(map(Answer._make, rows))

    def start_times(self) -> dict[int, str]:
        return dict(self._run("SELECT number, started_at FROM listeners"))
