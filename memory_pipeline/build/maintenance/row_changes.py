"""How two sets of stored rows differ: for `backfill` to report, and for `verify` to refuse."""

from dataclasses import dataclass

import polars as pl

from memory_pipeline.errors import Damaged
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.schema.frames import conform, to_frame
from memory_pipeline.store.home import Home
from memory_pipeline.store.snapshots import Snapshots
from memory_pipeline.store.tables import Tables

_INCIDENTAL = ("group_id", "group_digest")


@dataclass(frozen=True, slots=True)
class FactChange:
    change: str  # added, removed or changed
    space: str
    id: str
    topic: str
    quote: str


def published_facts(home: Home) -> pl.DataFrame:
    snapshots = Snapshots(home.derived)
    try:
        if snapshot := snapshots.current():
            with Tables(snapshots.path(snapshot.name), read_only=True) as tables:
                return latest_facts(tables)
    except Damaged:
        pass
    return to_frame(FactVersion, [])


def latest_facts(tables: Tables) -> pl.DataFrame:
    """The latest version of each fact, in all spaces."""
    return conform(FactVersion, tables.query("SELECT * FROM facts WHERE known_to IS NULL"))


def fact_changes(before: pl.DataFrame, after: pl.DataFrame) -> list[FactChange]:
    gone, come = rows_not_in(before, after), rows_not_in(after, before)
    # A claim that moves to another topic gets another fact id, but a person would call that a change.
    same = ["space", "claim_id"]
    by_change = {
        "added": come.join(gone, on=same, how="anti").join(gone, on=["space", "id"], how="anti"),
        "removed": gone.join(come, on=same, how="anti").join(come, on=["space", "id"], how="anti"),
    }
    by_change["changed"] = come.join(by_change["added"], on=["space", "id"], how="anti")
    return [
        FactChange(change, *row)
        for change, rows in by_change.items()
        for row in rows.sort("space", "known_from", "id").select("space", "id", "topic", "quote").iter_rows()
    ]


def rows_not_in(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Counting repeats, so that a doubled row is a difference too."""

    def keyed(frame: pl.DataFrame) -> pl.DataFrame:
        hashed = frame.with_columns(row_hash=frame.drop(_INCIDENTAL, strict=False).hash_rows())
        return hashed.with_columns(repeat=pl.int_range(pl.len()).over("row_hash"))

    return keyed(rows).join(keyed(others), on=["row_hash", "repeat"], how="anti").drop("row_hash", "repeat")
