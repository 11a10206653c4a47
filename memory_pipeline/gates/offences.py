"""From broken rules to offences. What a person has retracted offends no more."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import polars as pl

from memory_pipeline.errors import Offence
from memory_pipeline.gates.tables import REFLECTIONS, Tables
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import Span

ROW = ("table", "space", "id")  # the columns that name a row


class Breach(NamedTuple):
    table: str
    space: str
    id: str
    reason: str


def breaches(rows: pl.LazyFrame, rules: Mapping[str, pl.Expr]) -> Iterator[Breach]:
    """The first rule that each row breaks."""
    reason = pl.coalesce(pl.when(broken).then(pl.lit(name)) for name, broken in rules.items())
    return map(Breach._make, rows.select(*ROW, reason=reason).drop_nulls("reason").collect().iter_rows())


def report(gate: str, tables: Tables, found: Iterable[Breach]) -> list[Offence]:
    distinct = set(found)
    excused = {space: _retracted(tables, space) for space in {breach.space for breach in distinct}}
    return sorted(Offence(gate, *breach) for breach in distinct if breach.id not in excused[breach.space])


def _retracted(tables: Tables, space: str) -> set[str]:
    """The ids that a retraction names, the claims on its spans, and the rows that rest on those claims."""
    named: set[str] = set()
    spans: dict[str, list[Span]] = defaultdict(list)
    for ruling in tables.rulings:
        if ruling.space == space and ruling.action is Action.RETRACT:
            named.update(ruling.details.get("ids", ()))
            if not ruling.details.get("spared"):  # or else the sentence still backs another fact
                for span in ruling.spans:
                    spans[span.evidence_id].append(span)
    if not named and not spans:
        return named

    def citing(table: str, column: str, ids: Iterable[str]) -> list[str]:
        cited = tables[table].filter(space=space).select("id", column).explode(column)
        return cited.filter(pl.col(column).is_in(list(ids)))["id"].to_list()

    stored = tables["claims"].filter(space=space).select("id", "evidence_id", "start", "end")
    claims = {
        id: evidence_id
        for id, evidence_id, start, end in stored.iter_rows()
        if id in named or any(span.overlaps(Span(evidence_id, start, end)) for span in spans.get(evidence_id, ()))
    }
    reflections = (citing(name, "evidence_ids", claims.values()) for name in REFLECTIONS)
    return named.union(claims, citing("facts", "claim_ids", claims), *reflections)
