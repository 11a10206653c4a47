"""Computes `fact_history` for a sample of facts, and holds each of its rows against what had been said by then."""

from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter

import polars as pl

from memory_pipeline.gates.citations import is_ragged
from memory_pipeline.gates.offences import Breach
from memory_pipeline.gates.tables import Tables
from memory_pipeline.schema.evidence import local_time
from memory_pipeline.schema.fact_history import FactState
from memory_pipeline.schema.facts import FactVersion, confidence_of
from memory_pipeline.schema.frames import from_frame
from memory_pipeline.schema.times import END_OF_TIME
from memory_pipeline.stages import fact_history

SAMPLED_VERSIONS = 40  # those with the most evidence, since only later evidence can leak
SAMPLED_EVIDENCE = 25  # of each


def history_keeps_to_its_time(tables: Tables) -> Iterator[Breach]:
    if "facts" not in tables.checked:
        return
    evidence = pl.col("evidence_ids").list.len()
    sample = (
        tables["facts"]
        .filter(evidence > 1, ~is_ragged())
        .top_k(SAMPLED_VERSIONS, by=[evidence, "space", "id", "known_from"])
        .with_columns(pl.col("claim_ids", "evidence_ids", "evidence_known_from").list.head(SAMPLED_EVIDENCE))
    )
    cited = sample.select("space", id="evidence_ids").explode("id")
    by_space = tables["evidence"].join(cited, on=["space", "id"], how="semi").partition_by("space", as_dict=True)
    for (space,), rows in sample.partition_by("space", as_dict=True).items():
        messages = by_space.get((space,), tables["evidence"].clear())
        said = {id: local_time(*at) for id, *at in messages.select("id", "observed_at", "utc_offset_minutes").rows()}
        # One that cites a missing message is `provenance`'s to refuse.
        versions = [version for version in from_frame(FactVersion, rows) if said.keys() >= set(version.evidence_ids)]
        for state in fact_history.fact_history(versions, messages, END_OF_TIME):
            believed = (v for v in versions if v.id == state.id and v.known_from <= state.known_from)
            version = max(believed, key=attrgetter("known_from"), default=None)
            if version is None or _looks_ahead(state, version, said):
                yield Breach("facts", space, state.id, "history_looks_ahead")


def _looks_ahead(state: FactState, version: FactVersion, said: dict[str, datetime]) -> bool:
    joined = zip(version.evidence_ids, version.evidence_known_from, strict=True)
    known = {id for id, since in joined if max(since, said[id]) <= state.known_from}
    days = len({said[id].date() for id in known})
    found = set(state.evidence_ids), state.occasions, state.confidence
    return found != (known, days, confidence_of(version, days)) or state.observed_at > state.known_from
