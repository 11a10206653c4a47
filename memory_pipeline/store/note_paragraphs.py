"""Which notes hold which paragraphs. A paragraph is logged once, however many notes it is in or moves to."""

import json
from collections.abc import Collection

from memory_pipeline.store.log import Log

_LISTED = "id IN (SELECT value FROM json_each(?3))"


def paragraphs_of(log: Log, space: str, file: str) -> dict[str, bool]:
    """The ids of those that the note has held, and whether each was there when it was last read."""
    with log.connection() as connection:
        rows = connection.execute(
            "SELECT id, present FROM note_paragraphs WHERE space = ?1 AND file = ?2 UNION ALL "
            "SELECT id, 0 FROM messages m WHERE space = ?1 AND file = ?2 AND role = 'user' AND speaker IS NULL "
            "AND (file LIKE '%.md' OR file LIKE '%.markdown' OR file LIKE '%.txt') "
            "AND NOT EXISTS (SELECT 1 FROM note_paragraphs p WHERE p.space = ?1 AND p.id = m.id)",
            (space, file),
        )
        return {id: bool(present) for id, present in rows}


def notes_holding(log: Log, space: str, id: str) -> list[str]:
    with log.connection() as connection:
        query = "SELECT file FROM note_paragraphs WHERE space = ? AND id = ? AND present"
        return [file for (file,) in connection.execute(query, (space, id))]


def mark_paragraphs(log: Log, space: str, file: str, ids: Collection[str], *, present: bool) -> None:
    """A paragraph that is gone is gone from every note; one that is present has left none."""
    arguments = (space, file, json.dumps(list(ids)), present)
    with log.transaction() as connection:
        connection.execute(
            f"DELETE FROM note_paragraphs WHERE space = ?1 AND {_LISTED} AND NOT (present AND ?4)", arguments
        )
        connection.execute(
            "INSERT OR REPLACE INTO note_paragraphs SELECT ?1, ?2, id, ?4 FROM messages "
            f"WHERE space = ?1 AND {_LISTED} AND text IS NOT NULL",
            arguments,
        )


def drop_paragraphs(log: Log, space: str, file: str, ids: Collection[str]) -> None:
    with log.transaction() as connection:
        query = f"DELETE FROM note_paragraphs WHERE space = ?1 AND file = ?2 AND {_LISTED}"
        connection.execute(query, (space, file, json.dumps(list(ids))))
