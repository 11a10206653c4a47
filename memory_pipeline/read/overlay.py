"""Lays the log's newer rulings over a snapshot, so that they show before a run. Only a `View` filters the result."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import polars as pl

from memory_pipeline.read.facts.lookup import FactTable
from memory_pipeline.read.facts.neighbours import Neighbours
from memory_pipeline.read.stored_space import Stored
from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import Message, Ruling
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.schema.frames import to_frame
from memory_pipeline.stages.facts import refresh_facts
from memory_pipeline.stages.facts.ruling_targets import FACT_ACTIONS
from memory_pipeline.stages.statements import join_statements
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.store.log import WHOLE_SPACE


@dataclass(frozen=True, kw_only=True)
class Latest:
    """All of one space: its snapshot, and the log's newer entries."""

    stored: Stored
    tail: list[Message]  # in the order said
    rulings: list[Ruling]
    name_rulings: list[Ruling]  # those of them that merge or split people
    reached: dict[str, int]  # by month, the log position that this includes
    head: int
    stamped_at: datetime  # the latest time that the home's clock gave to a ruling or to a message of the tail

    @property
    def nbytes(self) -> int:
        return self.stored.nbytes + 1000 * len(self.tail)


class Overlay:
    """A whole space's statements and facts. They are kept in the snapshot's cache, for every read that agrees."""

    def __init__(self, latest: Latest, vocabulary: Vocabulary, known_at: datetime) -> None:
        self._latest, self._stored, self._cache = latest, latest.stored, latest.stored.cache
        self._vocabulary, self._known_at = vocabulary, known_at

    @cached_property
    def rulings(self) -> list[Ruling]:
        return [ruling for ruling in self._latest.rulings if ruling.observed_at <= self._known_at]

    @property
    def statements(self) -> list[Statement]:
        evidence, claims, topics, links = map(self._stored.table, ("evidence", "claims", "topics", "links"))
        return self._cache.latest(
            "statements",
            (self._vocabulary.fingerprint, self._names_ruled),
            lambda: join_statements(evidence, claims, topics, links, self._vocabulary, self.rulings),
        )

    @property
    def neighbours(self) -> Neighbours:
        return self._cache.latest(
            "neighbours",
            (self._vocabulary.fingerprint, self._names_ruled),
            lambda: Neighbours(self.statements, self._vocabulary),
        )

    @property
    def stored_facts(self) -> FactTable:
        return self._cache.get("stored facts", lambda: FactTable(self._stored.table("facts")))

    @property
    def facts(self) -> FactTable:
        """The stored facts, with the groups that a newer ruling touches derived again."""
        stored, rulings = self._stored, self._latest.rulings
        reached = stored.positions.get(WHOLE_SPACE, 0)
        newer = [each for each in rulings if each.position > reached]
        last = max((r.position for r in newer if r.action in FACT_ACTIONS or r.action is Action.FORGET), default=0)
        names_run = tuple(each.position for each in self._latest.name_rulings if each.position <= reached)
        if not (last or stored.forgotten or self._names_ruled != names_run):
            return self.stored_facts

        def build() -> FactTable:
            frame = stored.table("facts")
            digests = dict(frame.select("group_id", "group_digest").iter_rows())
            versions, outdated = refresh_facts(self.statements, rulings, self._vocabulary, digests)
            kept = frame.filter(~pl.col("group_id").is_in(list(outdated)))
            return FactTable(pl.concat([kept, to_frame(FactVersion, versions)], rechunk=True))

        return self._cache.latest("facts", (last, self._names_ruled), build)

    @cached_property
    def _names_ruled(self) -> tuple[int, ...]:
        """A merge or a split restates facts of any age, so one that is not known yet must be undone for this read."""
        return tuple(each.position for each in self._latest.name_rulings if each.observed_at <= self._known_at)
