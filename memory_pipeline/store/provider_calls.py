"""Every request to a provider with its cost, and each provider's health. Neither holds words or a key."""

import json
from dataclasses import astuple, dataclass, fields, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from memory_pipeline.schema.times import from_micros, to_micros
from memory_pipeline.store.log import Log


class Result(StrEnum):
    ANSWERED = "answered"
    UNUSABLE = "unusable"  # the batch's fault: it was refused, or the reply holds no list of claims
    UNSUPPORTED = "unsupported"  # the server lacks an optional parameter
    THROTTLED = "throttled"
    UNAVAILABLE = "unavailable"
    MISCONFIGURED = "misconfigured"  # a bad key, model or address: only a person can mend it
    LOST = "lost"  # its process ended first


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    id: int | None = None
    run: str
    stage: str
    space: str
    job: str
    provider: str
    prompt: str
    model: str
    started_at: datetime
    expires_at: datetime | None  # None: the lease lasts as long as its run
    input_tokens: int
    output_tokens: int
    money: float | None
    seconds: float = 0.0
    result: Result | None = None  # None while it is in flight


@dataclass(frozen=True, slots=True)
class Health:
    """One model at one endpoint. The counts are of failures in a row."""

    provider: str
    failures: int = 0
    unusable_replies: int = 0
    paused_until: datetime | None = None
    problem: str | None = None
    misconfigured: bool = False
    unsupported: tuple[str, ...] = ()

    def is_paused(self, now: datetime) -> bool:
        return self.paused_until is not None and now < self.paused_until


class Spent(NamedTuple):
    tokens: int
    money: float
    answered_calls: int


_CALL_COLUMNS = [field.name for field in fields(Call)]


def save_call(log: Log, call: Call) -> int:
    values = [to_micros(value) if isinstance(value, datetime) else value for value in astuple(call)]
    with log.transaction() as connection:
        query = f"REPLACE INTO calls ({', '.join(_CALL_COLUMNS)}) VALUES ({', '.join('?' * len(values))}) RETURNING id"
        return int(connection.execute(query, values).fetchall()[0][0])


def delete_call(log: Log, id: int) -> None:
    with log.transaction() as connection:
        connection.execute("DELETE FROM calls WHERE id = ?", (id,))


def find_call(log: Log, id: int) -> Call | None:
    return next(iter(_select(log, "id = ?", id)), None)


def calls_in_flight(log: Log) -> list[Call]:
    return _select(log, "result IS NULL")


def ended_calls(log: Log, run: str | None = None) -> list[Call]:
    if run is None:
        return _select(log, "result IS NOT NULL")
    return _select(log, "result IS NOT NULL AND run = ?", run)


def last_run(log: Log) -> str | None:
    return next((call.run for call in _select(log, "id = (SELECT max(id) FROM calls)")), None)


def spent_by_run(log: Log, run: str) -> Spent:
    return _spent(log, "run = ?", run)


def spent_between(log: Log, start: datetime, end: datetime) -> Spent:
    return _spent(log, "started_at >= ? AND started_at < ?", to_micros(start), to_micros(end))


def health_of(log: Log, provider: str) -> Health:
    with log.connection() as connection:
        row = connection.execute("SELECT * FROM providers WHERE key = ?", (provider,)).fetchone()
    if row is None:
        return Health(provider)
    *counts, until, problem, misconfigured, unsupported = row
    return replace(
        Health(*counts),
        paused_until=None if until is None else from_micros(until),
        problem=problem,
        misconfigured=bool(misconfigured),
        unsupported=tuple(json.loads(unsupported)),
    )


def save_health(log: Log, health: Health) -> None:
    *plain, unsupported = (to_micros(value) if isinstance(value, datetime) else value for value in astuple(health))
    with log.transaction() as connection:
        connection.execute("REPLACE INTO providers VALUES (?, ?, ?, ?, ?, ?, ?)", (*plain, json.dumps(unsupported)))


def _spent(log: Log, where: str, *arguments: object) -> Spent:
    sums = "total(input_tokens + output_tokens), total(money), count(*) FILTER (WHERE result = 'answered')"
    with log.connection() as connection:
        tokens, money, answered = connection.execute(f"SELECT {sums} FROM calls WHERE {where}", arguments).fetchone()
    return Spent(int(tokens), money, answered)


def _select(log: Log, where: str, *arguments: object) -> list[Call]:
    with log.connection() as connection:
        rows = connection.execute(f"SELECT {', '.join(_CALL_COLUMNS)} FROM calls WHERE {where}", arguments)
        return [_to_call(dict(zip(_CALL_COLUMNS, row, strict=True))) for row in rows]


def _to_call(row: dict[str, Any]) -> Call:
    times = {name: from_micros(row[name]) for name in ("started_at", "expires_at") if row[name] is not None}
    return Call(**{**row, **times, "result": row["result"] and Result(row["result"])})
