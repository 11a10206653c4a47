"""Writes data/chats.parquet, which stands for a table of the team's warehouse."""

from pathlib import Path

import polars as pl

CHATS = [
    ("t1", "ana", "user", "2026-01-10T09:00Z", "I live in Lyon."),
    ("t2", "ana", "assistant", "2026-01-10T09:01Z", "Then your order ships from France."),
    ("t3", "ben", "user", "2026-02-02T14:30Z", "I don't eat peanuts."),
    ("t4", "ana", "user", "2026-03-05T11:00Z", "I moved to Oslo."),
]

chats = pl.DataFrame(CHATS, ["id", "space", "role", "time", "text"], orient="row")
chats = chats.with_columns(pl.col("time").str.to_datetime("%Y-%m-%dT%H:%MZ", time_zone="UTC"))
chats.write_parquet(Path(__file__).parent / "data" / "chats.parquet", mkdir=True)
