"""Cuts each version of a fact wherever a read would begin to differ.

A stored version lists all the evidence that ever joined it, so joining on its `known_from` would leak the future.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime

import polars as pl

from memory_pipeline.schema.evidence import local_time
from memory_pipeline.schema.fact_history import FactState
from memory_pipeline.schema.facts import FactVersion, confidence_of, evidence_known_at, status_of


def fact_history(versions: Iterable[FactVersion], messages: pl.DataFrame, known_at: datetime) -> list[FactState]:
    """The states of one space's facts up to `known_at`. Those that held then have no end."""
    listed = list(versions)
    cited = messages.filter(pl.col("id").is_in(list({id for version in listed for id in version.evidence_ids})))
    times = cited.select("id", "observed_at", "utc_offset_minutes").iter_rows()
    said_at = {id: local_time(observed_at, offset) for id, observed_at, offset in times}
    return [state for version in listed for state in _states(version, said_at, known_at)]


def _states(version: FactVersion, said_at: Mapping[str, datetime], known_at: datetime) -> Iterator[FactState]:
    end = version.known_to if version.known_to and version.known_to <= known_at else None
    # More evidence changes a fact, and so does the mere passing of its end or of its dispute's.
    turns = {version.known_from, *version.evidence_known_from, version.valid_to, version.disputed_until}
    moments = sorted(at for at in turns if at and version.known_from <= at <= known_at and not (end and at >= end))
    last: FactState | None = None
    for moment in moments:
        state = _state_at(version, said_at, moment)
        if last is None or (state.status, state.evidence_ids) != (last.status, last.evidence_ids):
            yield from [replace(last, known_to=moment)] if last else []
            last = state
    yield from [replace(last, known_to=end)] if last else []


def _state_at(version: FactVersion, said_at: Mapping[str, datetime], moment: datetime) -> FactState:
    evidence_ids = evidence_known_at(version, moment)
    said = [said_at[id] for id in evidence_ids]
    occasions = len({each.date() for each in said})
    return FactState(
        space=version.space,
        id=version.id,
        subject=version.subject,
        topic=version.topic,
        object=version.object,
        negated=version.negated,
        project=version.project,
        kind=version.kind,
        status=status_of(version, moment, moment),
        quote=version.quote,
        conditions=version.conditions,
        source=version.source,
        evidence_ids=tuple(evidence_ids),
        occasions=occasions,
        confidence=confidence_of(version, occasions),
        verified=version.verified_at is not None,
        observed_at=max(said, default=moment),
        valid_from=version.valid_from,
        valid_to=version.valid_to,
        known_from=moment,
        known_to=None,
    )
