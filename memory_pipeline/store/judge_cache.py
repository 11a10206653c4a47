"""The encoder's answers, by the hash of their text, so that a backfill judges nothing twice."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from memory_pipeline.errors import HomeError

_TABLE = """
    CREATE TABLE IF NOT EXISTS answers (
        space TEXT, hash BLOB, first_id TEXT, last_id TEXT, answer BLOB, PRIMARY KEY (space, hash)
    )
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Key(NamedTuple):
    space: str
    hash: bytes

    @classmethod
    def of(cls, space: str, judge: str, question: object) -> "Key":
        return cls(space, blake2b(ascii((judge, question)).encode(), digest_size=12).digest())


class JudgementCache:
    """It holds no words. Each answer names the messages that it came from, and goes when one of them is forgotten."""

    def __init__(self, derived: Path) -> None:
        self._path = derived / "judgements.sqlite"

    def get(self, keys: Sequence[Key]) -> dict[Key, bytes]:
        found = {}
        with self._open() as connection:
            for key in dict.fromkeys(keys):
                if row := connection.execute("SELECT answer FROM answers WHERE space = ? AND hash = ?", key).fetchone():
                    found[key] = row[0]
        return found

    def add(self, rows: Sequence[tuple[Key, str, str, bytes]]) -> None:
        with self._open() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?)", [(*key, *rest) for key, *rest in rows]
            )

    def purge(self, space: str, evidence_ids: Collection[str]) -> None:
        if self._path.exists():
            with self._open() as connection:
                connection.create_function("forgotten", 1, evidence_ids.__contains__)
                connection.execute(
                    "DELETE FROM answers WHERE space = ? AND (forgotten(first_id) OR forgotten(last_id))", [space]
                )

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction. A damaged file is deleted, and is empty from then on."""
        self._path.parent.mkdir(exist_ok=True, mode=0o700)
        self._path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(self._path, timeout=120)) as connection, connection:
                with suppress(sqlite3.DatabaseError):  # the first query meets the same failure
                    connection.executescript(f"PRAGMA secure_delete = ON; {_TABLE}")
                yield connection
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in _DAMAGE:
                raise HomeError(f"{self._path}: {error}. Check the disk, and try again.") from None
            self._path.unlink()
