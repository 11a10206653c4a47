"""Keeps a home safe when the process forks, as under `multiprocessing` or `gunicorn --preload`.

A child inherits SQLite's belief that it holds the file's locks, but not the locks. Its writes can then be lost, even
on a new connection. So every connection is closed before a fork, and both sides open new ones.

The worker threads of Polars, DuckDB and LanceDB don't survive a fork, and nothing restarts them. A child of a process
that has used them would wait for those threads forever, so it is refused instead.
"""

import os
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakSet

from memory_pipeline.errors import HomeError

_WAIT_SECONDS = 30  # for other threads to finish with their connections
_POLARS_WORKER = re.compile(rb"polars-\d")  # any of them, since each takes its name only when it first runs
_REMEDY = (
    'Start workers with "spawn" (`multiprocessing.get_context("spawn")`), or fork before the first use of the memory '
    "(for gunicorn, without --preload)."
)


class Connection(sqlite3.Connection):
    """It knows whether it is open, and which process opened it."""

    pid: int | None = None

    def close(self) -> None:
        if self.pid == os.getpid():  # in a child, closing could delete the parent's WAL
            super().close()
            self.pid = None


class _Process:
    def __init__(self) -> None:
        self.connections: WeakSet[Connection] = WeakSet()
        self.changed = threading.Condition()
        self.users: dict[int, int] = {}  # by thread, how many connections it is using
        self.forking = False
        self.engines_started_in: int | None = None


_process = _Process()
_inherited: list[object] = []  # A child must not close these, so it keeps them from being collected.


def connect(path: Path, timeout: float) -> Connection:
    """Call it inside `using_connection`. It never creates the file."""
    with _process.changed:
        if any(each.pid not in (None, os.getpid()) for each in _process.connections):
            raise HomeError(f"{path} can't be used, because this process was forked while a log was in use. {_REMEDY}")
        address = f"{path.as_uri()}?mode=rw"
        connection = sqlite3.connect(
            address, timeout, isolation_level=None, check_same_thread=False, factory=Connection, uri=True
        )
        connection.pid = os.getpid()
        _process.connections.add(connection)
    return connection


@contextmanager
def using_connection() -> Iterator[None]:
    """A fork waits for this block to end."""
    thread = threading.get_ident()
    with _process.changed:
        _process.changed.wait_for(lambda: not _process.forking or thread in _process.users)
        _process.users[thread] = _process.users.get(thread, 0) + 1
    try:
        yield
    finally:
        with _process.changed:
            if (depth := _process.users.pop(thread, 1) - 1) > 0:
                _process.users[thread] = depth
            _process.changed.notify_all()


def use_engines() -> None:
    """Call it before work that needs Polars, DuckDB or LanceDB."""
    if engines_are_lost():
        raise HomeError(
            "This process was forked from one that had already read or run a memory, or used Polars, whose threads "
            f"don't survive a fork. It can still `remember` and `ingest`. {_REMEDY}"
        )
    _process.engines_started_in = os.getpid()


def engines_are_lost() -> bool:
    return _process.engines_started_in not in (None, os.getpid())


def keep_forever(inherited: object) -> None:
    _inherited.append(inherited)


def _before_fork() -> None:
    if _process.engines_started_in is None and _polars_has_threads():
        _process.engines_started_in = os.getpid()
    _process.changed.acquire()
    _process.changed.wait_for(lambda: not _process.forking)
    _process.forking = True
    _process.changed.wait_for(lambda: _process.users.keys() <= {threading.get_ident()}, _WAIT_SECONDS)
    if not _process.users:
        for connection in list(_process.connections):
            connection.close()


def _in_parent() -> None:
    _process.forking = False
    _process.changed.notify_all()
    _process.changed.release()


def _in_child() -> None:
    _process.changed, _process.users, _process.forking = threading.Condition(), {}, False
    _inherited.extend(each for each in _process.connections if each.pid)


def _polars_has_threads() -> bool:
    """The program may have used Polars itself. Only Linux tells."""
    for name in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):
            if _POLARS_WORKER.match(name.read_bytes()):
                return True
    return False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
