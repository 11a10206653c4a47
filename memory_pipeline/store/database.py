"""The log's SQLite file: connections, transactions, migrations, and its failures in plain words."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memory_pipeline.errors import HomeError, LogLost
from memory_pipeline.store import forks

# One folder a format version. A released folder never changes.
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("[0-9]*"))
FORMAT_VERSION = len(MIGRATIONS)
BUSY_SECONDS = 120
_WAL_BYTES = 4 * 2**20


class Database:
    """A pool of connections, so that threads share one object and readers never wait for a writer."""

    def __init__(self, path: Path, *, lost: str | None = None) -> None:
        """With `lost`, the file is left alone, and every use raises that message."""
        self.path, self.lost = path, lost
        self._idle: list[forks.Connection] = []
        self._local = threading.local()
        self._inode: int | None = None
        if not lost:
            try:
                self._migrate()
            except BaseException:
                self.close()
                raise
            self._inode = path.stat().st_ino

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """The connection of this thread's open transaction, or else an idle one."""
        if (held := getattr(self._local, "connection", None)) and held.pid == os.getpid():
            yield held
            return
        self.check_present()
        try:
            with forks.using_connection():
                connection = self._take()
                try:
                    yield connection
                finally:
                    self._idle.append(connection)
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def check_present(self) -> None:
        """SQLite goes on writing to a file that was deleted under it, and those writes would be lost."""
        if self.lost:
            raise LogLost(self.lost)
        if self._inode is not None:
            with suppress(FileNotFoundError):
                if (found := self.path.stat()).st_ino == self._inode and found.st_size:
                    return
            raise LogLost(
                f"{self.path} was deleted, emptied or replaced while this program was using it. Start the program "
                "again. If the log is gone, `memory-pipeline status` says how to get it back."
            )

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing, on one consistent state. An inner transaction joins the outer one."""
        with self.connection() as connection:
            if connection.in_transaction:
                yield connection
                return
            if write and self._wal_bytes() > _WAL_BYTES:
                self._checkpoint(connection)
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            self._local.connection = connection
            try:
                yield connection
                connection.execute("COMMIT")
            finally:
                self._local.connection = None
                if connection.in_transaction:
                    connection.execute("ROLLBACK")

    def close(self) -> None:
        with forks.using_connection():
            while self._idle:
                self._idle.pop().close()

    def _take(self) -> forks.Connection:
        with suppress(IndexError):
            while (connection := self._idle.pop()).pid != os.getpid():
                if connection.pid:
                    forks.keep_forever(connection)
            return connection
        connection = forks.connect(self.path, BUSY_SECONDS)
        connection.executescript(
            "PRAGMA secure_delete = ON; PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 0; "
            f"PRAGMA journal_size_limit = {_WAL_BYTES}"
        )
        return connection

    def _wal_bytes(self) -> int:
        try:
            return self.path.with_name(f"{self.path.name}-wal").stat().st_size
        except FileNotFoundError:
            return 0

    def _checkpoint(self, guard: sqlite3.Connection) -> None:
        """Copy the WAL into the file while `guard` holds the write lock.

        SQLite before 3.51.3 can corrupt a file if a commit resets the WAL during a checkpoint. Its automatic
        checkpoints allow that, so they are off.
        """
        guard.execute("BEGIN IMMEDIATE")
        try:
            with self.connection() as other:
                other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        finally:
            guard.execute("ROLLBACK")

    def _migrate(self) -> None:
        with self.connection() as connection:
            is_current = self._version(connection) == FORMAT_VERSION
            _use_wal(connection)  # a restored backup has a plain journal
            if is_current:
                return
        with self.transaction() as connection:
            for folder in MIGRATIONS[self._version(connection) :]:
                for script in sorted(folder.glob("*.sql")):
                    for statement in script.read_text("utf-8").split(";\n"):
                        connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise HomeError(
                f"{self.path} has format {version}, from a newer memory-pipeline; this one reads up to "
                f"{FORMAT_VERSION}. Upgrade memory-pipeline. The home was not changed."
            )
        return version

    def _explain(self, error: sqlite3.DatabaseError) -> HomeError:
        remedies = {
            sqlite3.SQLITE_FULL: "The disk is full. Free some space and try again; nothing acknowledged is lost.",
            sqlite3.SQLITE_IOERR: "The disk may be full or failing. Check it and try again.",
            sqlite3.SQLITE_READONLY: "The home is read-only. Make it writable, or copy it to a folder that is.",
            sqlite3.SQLITE_CANTOPEN: "The home is read-only or not yours. Check its permissions.",
            sqlite3.SQLITE_BUSY: "Another process holds the log. End it, or try again.",
        }
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return HomeError(f"{self.path}: {error}. {remedies.get(code, 'The log is damaged. Restore it from a backup.')}")


def _use_wal(connection: sqlite3.Connection) -> None:
    # Switching the journal ignores the busy timeout, and processes that create a home together do collide here.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
