"""One asset before the memory, and one after it."""

from pathlib import Path

import dagster as dg
import polars as pl

from memory_pipeline.components import MemoryResource

DATA = Path(__file__).parents[3] / "data"


@dg.asset(kinds={"parquet"})
def support_chats(memory: MemoryResource) -> dg.MaterializeResult:
    """The warehouse's chats, added to the memory's log. A row that is there already adds nothing."""
    with memory.get_memory() as opened:
        report = opened.ingest(DATA / "chats.parquet")
    return dg.MaterializeResult(metadata={"added": report.added, "rejected": report.rejected})


@dg.asset(ins={"facts": dg.AssetIn(["memory", "facts"])}, deps=[["memory", "published"]], kinds={"polars"})
def facts_by_topic(facts: pl.DataFrame) -> dg.MaterializeResult:
    """One row per customer and topic, with the number of facts that nothing has replaced."""
    standing = facts.filter(pl.col("known_to").is_null(), pl.col("superseded_by").is_null(), ~pl.col("retracted"))
    counts = standing.group_by("space", "topic").len("facts").sort("space", "topic")
    counts.write_csv(DATA / "facts_by_topic.csv")
    return dg.MaterializeResult(metadata={"dagster/row_count": counts.height})
