"""What is in the log, what is published, and what waits."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory_pipeline.build import staleness
from memory_pipeline.build.fact_counts import count_facts
from memory_pipeline.build.staleness import VECTORS
from memory_pipeline.errors import BadInput, Damaged
from memory_pipeline.schema.times import from_micros, to_micros
from memory_pipeline.store import erasure
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import WHOLE_SPACE
from memory_pipeline.store.snapshots import Snapshots
from memory_pipeline.store.tables import Tables


@dataclass(frozen=True, slots=True, kw_only=True)
class LogCounts:
    spaces: int
    messages: int
    private: int
    forgotten: int
    dated_in_the_future: int
    decisions: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Published:
    snapshot: str
    published_at: datetime
    messages: int
    quarantined: int
    facts_by_kind: dict[str, int]
    facts_by_status: dict[str, int]
    rolled_back: bool = False  # if so, no run starts by itself until a person has started one


@dataclass(frozen=True, slots=True, kw_only=True)
class Waiting:
    messages: int
    decisions: int
    since: datetime | None  # when the oldest of them reached the log
    stages: list[str]
    vectors: bool  # whether some messages are searched by their words alone for now
    purge: bool


_NEWER = {
    "decisions": "SELECT count(*), min(observed_at) FROM decisions WHERE space = :space AND position > :after",
    "messages": "SELECT count(*), min(recorded_at) FROM messages "
    "WHERE space = :space AND month = :month AND position > :after AND text IS NOT NULL",
}


def log_counts(home: Home, space: str | None) -> LogCounts:
    with home.log.transaction(write=False) as connection:
        spaces, public, private, total, future = connection.execute(
            "SELECT count(DISTINCT space), count(text), count(sealed), count(*), "
            "count(*) FILTER (WHERE observed_at > ?) FROM messages WHERE space = coalesce(?, space)",
            (to_micros(home.now()), space),
        ).fetchone()
        (decisions,) = connection.execute(
            "SELECT count(*) FROM decisions WHERE space = coalesce(?, space)", (space,)
        ).fetchone()
    return LogCounts(
        spaces=spaces,
        messages=public + private,
        private=private,
        forgotten=total - public - private,
        dated_in_the_future=future,
        decisions=decisions,
    )


def published(home: Home, space: str | None) -> Published | None:
    snapshots = Snapshots(home.derived)
    if not (snapshot := snapshots.current()):
        return None
    with Tables(snapshots.path(snapshot.name), read_only=True) as tables:
        tables.check_derived_from(home.log)
        facts = count_facts(tables, home.now(), space)
        messages, quarantined = (
            tables.query(f"SELECT count(*) FROM {table} WHERE space = coalesce(?, space)", space).item()
            for table in ("evidence", "quarantine")
        )
    by_kind, by_status = Counter[str](), Counter[str]()
    for (kind, status), count in facts.items():
        by_kind[kind.value] += count
        by_status[status.value] += count
    return Published(
        snapshot=snapshot.name,
        published_at=datetime.fromisoformat(snapshot.published_at),
        messages=messages,
        quarantined=quarantined,
        rolled_back=snapshot.rolled_back,
        facts_by_kind=dict(sorted(by_kind.items())),
        facts_by_status=dict(sorted(by_status.items())),
    )


def waiting(home: Home, space: str | None = None) -> Waiting:
    try:
        unpublished = staleness.unpublished(home)
    except BadInput:  # A faulty topics.toml hides which stages are stale, but not which entries wait.
        unpublished = staleness.unpublished(home, up_to="evidence")
    parts = [part for part in unpublished if space in (None, part.space)]
    try:
        cut = staleness.cut_of(staleness.published_records(home))
    except Damaged:
        cut = {}
    counts, times = {"messages": 0, "decisions": 0}, []
    with home.log.connection() as connection:
        for part in (part for part in parts if part.stage == "evidence"):
            after = cut[part.partition].position if part.partition in cut else 0
            name = "decisions" if part.month == WHOLE_SPACE else "messages"
            count, oldest = connection.execute(_NEWER[name], part.partition._asdict() | {"after": after}).fetchone()
            counts[name] += count
            times += [from_micros(oldest)] if count else []
    stages = list(dict.fromkeys(part.stage for part in parts))
    return Waiting(
        **counts,
        since=min(times, default=None),
        stages=[stage for stage in stages if stage != VECTORS],
        vectors=VECTORS in stages,
        purge=erasure.is_purge_owed(home.log),
    )


def overdue(home: Home, waits: Waiting | None = None) -> str | None:
    """Why publishing is overdue, if it is."""
    since, hours = (waits or waiting(home)).since, home.config.schedule.overdue_hours
    if since and home.now() - since > timedelta(hours=hours):
        return f"Entries have waited since {since:%Y-%m-%d %H:%M} UTC, over {hours:g} hours. Use `memory-pipeline run`."
    return None
