"""Counts of stored facts, by the status that a read would give them."""

from collections import Counter
from datetime import datetime

from memory_pipeline.schema.enums import Kind, Status
from memory_pipeline.schema.facts import StatusColumns, status_of
from memory_pipeline.schema.frames import column_types, from_frame
from memory_pipeline.schema.times import to_micros
from memory_pipeline.store.tables import Tables


def count_facts(tables: Tables, now: datetime, space: str | None = None) -> Counter[tuple[Kind, Status]]:
    """The facts that are believed now, in one space or in all."""
    alike = tables.query(
        f"SELECT {', '.join(column_types(StatusColumns))}, count(*) AS facts FROM facts "
        "WHERE epoch_us(known_from) <= $1 AND coalesce(epoch_us(known_to) > $1, true) AND space = coalesce($2, space) "
        "GROUP BY ALL",
        to_micros(now),
        space,
    )
    counts: Counter[tuple[Kind, Status]] = Counter()
    for columns, facts in zip(from_frame(StatusColumns, alike), alike["facts"], strict=True):
        counts[columns.kind, status_of(columns, now, now)] += facts
    return counts


def tally_facts(tables: Tables, now: datetime) -> dict[str, int]:
    """Every status is counted, also when it is zero, so that it plots."""
    tally = dict.fromkeys(("kept", "superseded", "disputed", "retracted"), 0)
    for (_, status), facts in count_facts(tables, now).items():
        tally["kept" if status is Status.ACTIVE else status.value] += facts
    earlier = tables.query("SELECT count(*) FROM facts WHERE epoch_us(known_to) <= ?", to_micros(now)).item()
    return tally | {"earlier_versions": earlier}
