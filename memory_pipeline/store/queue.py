"""The one queue of batches that wait for a language model, shared by every entry point. It holds ids, never words."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.evidence import Span
from memory_pipeline.store.log import Log

BYTES_A_TOKEN = 3  # about right for Chinese, and a quarter too many for English: an estimate should err high
_COLUMNS = "space, lines, members, pairs, priority, estimated_tokens, attempts, strikes, given_up_with"

Pair = tuple[Span, Span]  # an earlier statement and a later one


class Priority(IntEnum):
    NEW = 0
    BACKFILL = 1
    PAIRS = 2


@dataclass(frozen=True, slots=True)
class Batch:
    """The messages of one call, in the order said. Those of `lines` that are no `members` are only context.

    A call about `pairs` has no members, and its lines are the messages that those quote.
    """

    space: str
    lines: tuple[str, ...]
    members: tuple[str, ...]
    pairs: tuple[Pair, ...] = ()

    @classmethod
    def of_pairs(cls, space: str, pairs: Sequence[Pair]) -> "Batch":
        return cls(space, tuple(dict.fromkeys(span.evidence_id for pair in pairs for span in pair)), (), tuple(pairs))

    @property
    def key(self) -> str:
        return derive_id("j", self.space, json.dumps(self.pairs or [self.lines, self.members]))

    def without(self, ids: Collection[str]) -> "Batch":
        if self.pairs:
            return self.of_pairs(self.space, [p for p in self.pairs if all(s.evidence_id not in ids for s in p)])
        return self.only([id for id in self.members if id not in ids], dropping=ids)

    def only(self, members: Collection[str], dropping: Collection[str] = ()) -> "Batch":
        """These members, each with the context that leads up to it."""
        lines: list[str] = []
        context: list[str] = []
        for id in self.lines:
            if id in self.members:
                lines += [*context, id] if id in members else []
                context = []
            elif id not in dropping:
                context.append(id)
        return Batch(self.space, tuple(lines), tuple(id for id in self.members if id in members))


@dataclass(frozen=True, slots=True)
class Job:
    batch: Batch
    priority: Priority
    estimated_tokens: int = 0  # of its members
    attempts: int = 0
    strikes: int = 0
    given_up_with: str | None = None  # a digest of the settings under which it kept failing


def enqueue(log: Log, batch: Batch, priority: Priority, strikes: int = 0) -> None:
    """Queue what is left of a batch after any `forget`. Queueing it twice makes one job."""
    with log.transaction() as connection:
        rows = connection.execute(
            "SELECT id, month, observed_at, length(CAST(text AS BLOB)) FROM messages "
            "WHERE space = ? AND id IN (SELECT value FROM json_each(?)) AND text IS NOT NULL",
            (batch.space, json.dumps(batch.lines)),
        )
        stored = {id: rest for id, *rest in rows}
        batch = batch.without(set(batch.lines) - stored.keys())
        if not (batch.members or batch.pairs):
            return
        month, observed_at, _ = stored[(batch.members or batch.lines)[-1]]
        tokens = sum(stored[id][2] for id in batch.members) // BYTES_A_TOKEN
        *ids, pairs = map(json.dumps, (batch.lines, batch.members, batch.pairs))
        connection.execute(
            "INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
            (batch.space, batch.key, *ids, month, observed_at, tokens, priority, strikes, strikes, pairs),
        )


def update(log: Log, job: Job) -> None:
    with log.transaction() as connection:
        connection.execute(
            "UPDATE jobs SET attempts = ?, strikes = ?, given_up_with = ? WHERE space = ? AND key = ?",
            (job.attempts, job.strikes, job.given_up_with, job.batch.space, job.batch.key),
        )


def remove(log: Log, batch: Batch) -> None:
    with log.transaction() as connection:
        connection.execute("DELETE FROM jobs WHERE space = ? AND key = ?", (batch.space, batch.key))


def find(log: Log, space: str, key: str) -> Job | None:
    return next(iter(_select(log, "space = ? AND key = ?", space, key)), None)


def next_in_turn(log: Log, leased: Collection[str]) -> Job | None:
    """New before backfilled, pairs last, and recent before old. A job that has failed lets the others go first."""
    where = (
        "given_up_with IS NULL AND key NOT IN (SELECT value FROM json_each(?)) "
        "ORDER BY priority, attempts, last_observed_at DESC, key LIMIT 1"
    )
    return next(iter(_select(log, where, json.dumps(list(leased)))), None)


def jobs(log: Log, space: str | None = None, month: str | None = None) -> list[Job]:
    """The jobs of the home, of a space or of one of its months, with those that were given up."""
    named = {column: value for column, value in (("space", space), ("month", month)) if value is not None}
    return _select(log, " AND ".join(f"{column} = ?" for column in named) or "1", *named.values())


def queued_to(log: Log) -> int:
    with log.connection() as connection:
        return int(connection.execute("SELECT position FROM queued_to").fetchone()[0])


def mark_queued(log: Log, position: int) -> None:
    with log.transaction() as connection:
        connection.execute("UPDATE queued_to SET position = max(position, ?)", (position,))


def pairs_from_json(text: str) -> tuple[Pair, ...]:
    return tuple((Span(*earlier), Span(*later)) for earlier, later in json.loads(text))


def _select(log: Log, where: str, *arguments: object) -> list[Job]:
    with log.connection() as connection:
        return [_to_job(*row) for row in connection.execute(f"SELECT {_COLUMNS} FROM jobs WHERE {where}", arguments)]


def _to_job(space: str, lines: str, members: str, pairs: str, priority: int, *rest: Any) -> Job:
    batch = Batch(space, tuple(json.loads(lines)), tuple(json.loads(members)), pairs_from_json(pairs))
    return Job(batch, Priority(priority), *rest)
