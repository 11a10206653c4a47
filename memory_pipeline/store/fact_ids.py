"""The log's record of where each published fact id stood. It holds offsets, and no words."""

from collections.abc import Sequence
from typing import NamedTuple

from memory_pipeline.schema.evidence import Span
from memory_pipeline.store.log import Log

_SHORTEST_ID = 6
_ROWS_A_TRANSACTION = 5_000  # so that a writer never waits long


class Place(NamedTuple):
    claim: Span
    object: Span | None
    topic: str


def recorded(log: Log) -> list[tuple[str, str]]:
    """The space and id of each."""
    with log.connection() as connection:
        return connection.execute("SELECT space, id FROM fact_ids").fetchall()


def record(log: Log, places: Sequence[tuple[str, str, Place]]) -> None:
    """Each with its space and id. Nothing is recorded of a message that has been forgotten meanwhile."""
    rows = [
        (space, id, *at.claim, *(at.object[1:] if at.object else (None, None)), at.topic) for space, id, at in places
    ]
    for start in range(0, len(rows), _ROWS_A_TRANSACTION):
        with log.transaction() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO fact_ids SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 FROM messages "
                "WHERE space = ?1 AND id = ?3 AND text IS NOT NULL",
                rows[start : start + _ROWS_A_TRANSACTION],
            )


def place_of(log: Log, space: str, id: str) -> Place | None:
    """The id may be shortened, as a brief shows it, to a start that no other id has."""
    with log.connection() as connection:
        query = "SELECT * FROM fact_ids WHERE space = ?1 AND id >= ?2 AND id < ?2 || 'g' LIMIT 2"
        rows = connection.execute(query, (space, id)).fetchall() if len(id) >= _SHORTEST_ID else []
    if len(rows) != 1:
        return None
    _, _, message, claim_start, claim_end, start, end, topic = rows[0]
    return Place(Span(message, claim_start, claim_end), None if start is None else Span(message, start, end), topic)
