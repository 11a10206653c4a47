"""`POST messages`: `remember` for one message or a list, in one transaction, and harmless to repeat."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from memory_pipeline.errors import BadInput, NotFound
from memory_pipeline.importers.report import Problem
from memory_pipeline.memory import Memory
from memory_pipeline.schema.times import from_micros, to_micros

REPEAT_MINUTES = 10
_ENTRIES_SEARCHED = 5_000  # for the write that a request repeats
_NAMING_FACTS = ("assumes", "replaces")

Row = Mapping[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Stored:
    """`ids` has an entry for each message sent, null for a rejected one. `id` is the first."""

    id: str | None
    ids: list[str | None]
    added: int
    duplicates: int
    rejected: int
    problems: list[Problem]


class _NoRepeat(Exception):
    pass


def store(memory: Memory, space: str, rows: Sequence[Row], *, alone: bool) -> Stored:
    """One bad message of a list costs no other. A message that came `alone` raises its error instead."""
    log = memory._home.log
    with suppress(_NoRepeat), log.transaction():
        return _repeat(memory, space, rows)
    ids: list[str | None] = []
    added, problems = 0, []
    # A message that names facts makes a read, which must not see, and keep, what is not yet committed.
    with nullcontext() if any(row.get(name) for row in rows for name in _NAMING_FACTS) else log.transaction():
        for number, row in enumerate(rows, 1):
            try:
                with log.transaction():
                    head, id = log.head(), memory.remember(**row, space=space)
                    added += log.has_at(head + 1, space, id)
                ids.append(id)
            except (BadInput, NotFound) as error:
                if alone:
                    raise
                ids.append(None)
                problems.append(Problem(None, f"record {number}", str(error)))
    return _stored(ids, added, problems)


def _repeat(memory: Memory, space: str, rows: Sequence[Row]) -> Stored:
    """With an id or a time, a message is known again by its id. Without, it is a repeat if nothing else has been said
    in its conversation since: dated as the last messages there, it then has their id."""
    log = memory._home.log
    head, since = log.head(), memory._home.now() - timedelta(minutes=REPEAT_MINUTES)
    undated = [row for row in rows if not (row.get("id") or row.get("time"))]
    if not undated:
        raise _NoRepeat
    times: dict[str | None, list[int]] = {}
    with log.connection() as connection:
        for conversation in {row.get("conversation") for row in undated}:
            found = connection.execute(
                "SELECT observed_at FROM messages WHERE position > ? AND +space = ? AND conversation IS ? "
                "AND observed_at >= ? ORDER BY position DESC LIMIT ?",
                (
                    head - _ENTRIES_SEARCHED,
                    space,
                    conversation,
                    to_micros(since),
                    sum(row.get("conversation") == conversation for row in undated),
                ),
            )
            times[conversation] = [time for (time,) in found]
    ids: list[str | None] = []
    for row in rows:
        trial = {name: value for name, value in row.items() if name not in _NAMING_FACTS}
        try:
            if not (row.get("id") or row.get("time")):
                trial["time"] = from_micros(times[row.get("conversation")].pop())
            ids.append(memory.remember(**trial, space=space))
        except (BadInput, IndexError):
            raise _NoRepeat from None
        if log.head() != head:
            raise _NoRepeat
    return _stored(ids, 0, [])


def _stored(ids: list[str | None], added: int, problems: list[Problem]) -> Stored:
    first, duplicates = ids[0] if ids else None, len(ids) - added - len(problems)
    return Stored(id=first, ids=ids, added=added, duplicates=duplicates, rejected=len(problems), problems=problems)
