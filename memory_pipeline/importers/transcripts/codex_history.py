"""What a Codex rollout takes over from other sessions: a fork's or an import's copies, and the turns it reverts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import orjson

from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.times import time_or_none

_BURST = timedelta(seconds=1)  # copies are written without a pause, and nobody types that fast
_UUID = re.compile(r"[0-9a-f]{8}-(?:[0-9a-f]{4}-){3}[0-9a-f]{12}")
_NEARBY = ("", "../../../*/*/*/", "../../../../archived_sessions/", "../sessions/*/*/*/")


class Copies:
    """Follows a rollout's records, and says whether the last one is a copy. Codex stamps a copy with the time of the
    copying, but a turn's id holds the time at which the turn began."""

    def __init__(self) -> None:
        self.is_copy = False
        self.said_at: datetime | None = None  # as near as the file tells
        self._session: object = None
        self._began: datetime | None = None
        self._latest: datetime | None = None
        self._is_fork = self._is_import = False
        self._records = 0

    def follow(self, record: dict[str, Any], item: dict[str, Any]) -> None:
        time, turn = time_or_none(record.get("timestamp")), item.get("turn_id")
        time = time if time and time.tzinfo else None
        self._records += 1
        if time and self._latest and time - self._latest > _BURST and not self._is_import:
            self.is_copy = False
        if record.get("type") == "session_meta":
            self._header(item, time)
        elif isinstance(turn, str) and turn.startswith("external-import-turn"):
            self.is_copy = self._is_import = item.get("type") not in ("task_complete", "turn_complete")
            self.said_at = time_or_none(item.get("started_at")) or self.said_at
        elif self._is_fork and self._began and (began := _time_in(turn)):
            self.is_copy, self.said_at, self._is_import = began < self._began, began, False
        elif self._is_import and (turn or record.get("type") == "turn_context"):
            self.is_copy = self._is_import = False
        self._latest = max(filter(None, (self._latest, time)), default=None)

    def _header(self, header: dict[str, Any], time: datetime | None) -> None:
        if self._session is None:
            self._session, self._began = header.get("id"), _time_in(header.get("id")) or time
            self._is_fork = self.is_copy = bool(header.get("forked_from_id")) and not header.get("history_base")
            self.said_at = _time_in(header.get("forked_from_id"))
        elif header.get("id") != self._session and (self.is_copy or self._records == 2):
            self._is_fork = self.is_copy = True
            self.said_at = time_or_none(header.get("timestamp")) or self.said_at


def reverted_rollouts(file: SourceFile) -> Iterator[tuple[SourceFile, int]]:
    """A revert starts a new file for the same session. Yields the earlier ones, with the first ordinal that is void."""
    header = _header_of(file)
    session = header.get("payload", {})
    base, id = session.get("history_base"), str(session.get("id"))
    if not isinstance(base, dict) or not isinstance(cut := base.get("end_ordinal_exclusive"), int):
        return
    patterns = [f"{folder}rollout-*{id}*" for folder in _NEARBY[1:]] if _UUID.fullmatch(id) else []
    others = {other.path: other for pattern in ("*.jsonl*", *patterns) for other in file.siblings(pattern)}
    for path, other in others.items():
        if id in path.name or not _UUID.search(path.name):
            earlier = _header_of(other)
            is_earlier = str(earlier.get("timestamp")) < str(header.get("timestamp"))
            if earlier.get("payload", {}).get("id") == id and is_earlier:
                yield other, cut


def _header_of(file: SourceFile) -> dict[str, Any]:
    with suppress(ValueError):
        header = orjson.loads(file.head.lstrip().partition("\n")[0])
        if isinstance(header, dict) and isinstance(header.get("payload"), dict):
            return header
    return {}


def _time_in(id: object) -> datetime | None:
    """A UUID of version 7 starts with the milliseconds at which it was made."""
    with suppress(ValueError):
        if (uuid := UUID(str(id))).version == 7:
            return time_or_none(uuid.int >> 80)
    return None
