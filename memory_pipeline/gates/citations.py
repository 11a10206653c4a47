"""Every reference from a derived row to a message, in one long table."""

import polars as pl

from memory_pipeline.gates.offences import ROW
from memory_pipeline.gates.tables import REFLECTIONS, Tables, rows_of, with_message
from memory_pipeline.schema.frames import TIME, column_types
from memory_pipeline.schema.tables import TABLES


def citations(tables: Tables) -> pl.LazyFrame:
    """A row for each message that a row cites, with that message's `role`, `origin` and `observed_at`.

    `backs` is whether the row rests on the message, and `known_from` is when the row knew of it.
    """
    timeless = pl.lit(None, TIME)
    backing = [
        rows_of(tables, "claims"),
        link_ends(tables),
        fact_evidence(tables),
        *(reflected_evidence(tables, n) for n in REFLECTIONS),
    ]
    pointing = [
        rows_of(tables, "quarantine"),
        rows_of(tables, "topics").with_columns(id="claim_id", known_from=timeless),
        rows_of(tables, "search_index").with_columns(known_from=timeless),
        rows_of(tables, "facts").rename({"proposal_id": "evidence_id"}).drop_nulls("evidence_id"),
    ]
    cited = pl.concat(
        rows.select(*ROW, "evidence_id", "known_from", backs=backs)
        for backs, frames in ((True, backing), (False, pointing))
        for rows in frames
    )
    return with_message(cited, tables, "role", "origin", "observed_at")


def link_ends(tables: Tables) -> pl.LazyFrame:
    """Two rows for each link: its earlier claim and its later one."""
    return pl.concat(
        rows_of(tables, "links").select(*ROW, "known_from", claim_id=f"{end}_id", evidence_id=f"{end}_evidence_id")
        for end in ("earlier", "later")
    )


def fact_evidence(tables: Tables) -> pl.LazyFrame:
    """A row for each claim behind each version of a fact. Here `known_from` is when that claim joined."""
    lists = {"claim_ids": "claim_id", "evidence_ids": "evidence_id", "evidence_known_from": "known_from"}
    whole = rows_of(tables, "facts").filter(~is_ragged(), pl.col("evidence_ids").list.len() > 0)
    return whole.select(*ROW, *lists).explode(*lists).rename(lists)


def reflected_evidence(tables: Tables, name: str) -> pl.LazyFrame:
    """A row for each message behind a reflected row, counter-examples included."""
    cited = pl.concat_list(column for column in column_types(TABLES[name]) if column.endswith("evidence_ids"))
    return rows_of(tables, name).with_columns(evidence_id=cited).explode("evidence_id").drop_nulls("evidence_id")


def is_ragged() -> pl.Expr:
    """Whether a fact's parallel lists of claims, messages and times differ in length."""
    claims, messages, times = (pl.col(name).list.len() for name in ("claim_ids", "evidence_ids", "evidence_known_from"))
    return claims.ne_missing(messages) | times.ne_missing(messages)
