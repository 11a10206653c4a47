"""The team's own gate, which memory/config.toml names."""

from collections.abc import Mapping

import polars as pl


def no_email_addresses(tables: Mapping[str, pl.DataFrame]) -> pl.Series:
    return tables["facts"].filter(pl.col("quote").str.contains(r"\S+@\S+\.\w+"))["id"]
