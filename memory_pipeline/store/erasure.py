"""The log's side of `forget`: the one exception to append-only."""

import json
from collections.abc import Collection
from datetime import datetime

from memory_pipeline.schema.enums import Action, Source
from memory_pipeline.schema.evidence import Ruling, Span
from memory_pipeline.schema.times import to_micros
from memory_pipeline.store.log import Log
from memory_pipeline.store.receipts import forget_receipts


def erase(log: Log, space: str, ids: Collection[str], now: datetime) -> None:
    """Blank the messages, and all else in the log that may repeat their words. Their ids stay, as tombstones."""
    listed = json.dumps(list(ids))
    with log.transaction() as connection:
        forget_receipts(log, space, ids)
        connection.execute(
            "UPDATE messages SET text = NULL, sealed = NULL, speaker = NULL, project = NULL, conversation = NULL, "
            "origin = NULL, file = NULL, place = NULL, tags = NULL, metadata = NULL "
            "WHERE space = ? AND id IN (SELECT value FROM json_each(?))",
            (space, listed),
        )
        connection.execute(
            "DELETE FROM note_paragraphs WHERE space = ? AND id IN (SELECT value FROM json_each(?))", (space, listed)
        )
        connection.execute(
            "UPDATE decisions SET note = NULL WHERE space = ? AND note IS NOT NULL AND EXISTS (SELECT 1 FROM "
            "json_each(spans) span WHERE json_extract(span.value, '$[0]') IN (SELECT value FROM json_each(?)))",
            (space, listed),
        )
        connection.execute(
            "DELETE FROM fact_ids WHERE space = ? AND evidence_id IN (SELECT value FROM json_each(?))", (space, listed)
        )
        left = "SELECT 1 FROM messages WHERE space = ? AND coalesce(text, sealed) IS NOT NULL LIMIT 1"
        if not connection.execute(left, (space,)).fetchone():
            connection.execute("UPDATE decisions SET note = NULL WHERE space = ?", (space,))
            connection.execute(
                "UPDATE decisions SET details = '{}' WHERE space = ? AND action = ?", (space, Action.OWNER)
            )
        spans = tuple(Span(id, 0, 0) for id in ids)
        log.add_ruling(Ruling(space=space, action=Action.FORGET, observed_at=now, spans=spans))


def tombstones(log: Log, space: str) -> list[str]:
    """The ids of the forgotten messages."""
    with log.connection() as connection:
        query = "SELECT id FROM messages WHERE space = ? AND coalesce(text, sealed) IS NULL ORDER BY id"
        return [id for (id,) in connection.execute(query, (space,))]


def add_tombstone(log: Log, space: str, id: str, now: datetime) -> bool:
    """Block the id of a message that another home forgot. False if this home has the id."""
    with log.transaction() as connection:
        if log.ids_in_use(space, [id]):
            return False
        connection.execute(
            "INSERT INTO messages (position, space, id, month, observed_at, recorded_at, utc_offset_minutes, dated, "
            "role) VALUES (?1, ?2, ?3, ?4, ?5, ?5, 0, 0, ?6)",
            (log.reserve(), space, id, f"{now:%Y-%m}", to_micros(now), Source.USER),
        )
    return True


def unpurged(log: Log) -> tuple[int, dict[str, set[str]]]:
    """The position of the last `forget`, and by space the messages that derived data may still hold."""
    with log.connection() as connection:
        rows = connection.execute(
            "SELECT position, space, spans FROM decisions WHERE position > (SELECT purged_to FROM head) AND action = ?",
            (Action.FORGET,),
        ).fetchall()
    forgotten: dict[str, set[str]] = {}
    for _, space, spans in rows:
        forgotten.setdefault(space, set()).update(id for id, _, _ in json.loads(spans))
    return max((row[0] for row in rows), default=0), forgotten


def is_purge_owed(log: Log) -> bool:
    return bool(unpurged(log)[0])


def purged_to(log: Log) -> int:
    with log.connection() as connection:
        return int(connection.execute("SELECT purged_to FROM head").fetchone()[0])


def finish_purge(log: Log, position: int) -> bool:
    """Rewrite the log's file, since old pages and the WAL hold copies. False if a reader keeps the WAL alive."""
    with log.connection() as connection:
        connection.execute("VACUUM")
        if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            return False
        connection.execute("UPDATE head SET purged_to = ?", (position,))
    return True
