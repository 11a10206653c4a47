"""What scans have seen of the watched files. It only saves work: without it, a scan reads them all and adds nothing."""

import json
from typing import NamedTuple

from memory_pipeline.store.log import Log


class Watch(NamedTuple):
    path: str
    space: str


class Seen(NamedTuple):
    stamp: str
    problems: frozenset[str]  # digests of those that have been reported


def seen_files(log: Log) -> dict[Watch, Seen]:
    with log.connection() as connection:
        rows = connection.execute("SELECT path, space, stamp, problems FROM watched_files")
        return {Watch(path, space): Seen(stamp, frozenset(json.loads(told))) for path, space, stamp, told in rows}


def mark_seen(log: Log, watch: Watch, seen: Seen) -> frozenset[str]:
    """Returns the problems that had been reported before, by this process or by another."""
    with log.transaction() as connection:
        row = connection.execute("SELECT problems FROM watched_files WHERE path = ? AND space = ?", watch).fetchone()
        connection.execute(
            "INSERT OR REPLACE INTO watched_files VALUES (?, ?, ?, ?)",
            (*watch, seen.stamp, json.dumps(sorted(seen.problems))),
        )
    return frozenset(json.loads(row[0]) if row else ())


def drop_seen(log: Log, watches: list[Watch]) -> None:
    with log.transaction() as connection:
        connection.executemany("DELETE FROM watched_files WHERE path = ? AND space = ?", watches)
