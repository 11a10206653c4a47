"""Stored versions as facts. What depends on the present (status, freshness, an archived dispute) is decided here."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from memory_pipeline.judges.labels import Trait
from memory_pipeline.read.facts.wording import Note, Others, Said, notes_on, word_fact
from memory_pipeline.read.scope import Scope
from memory_pipeline.read.stored_space import Stored
from memory_pipeline.schema.enums import Freshness, Stance, Status, Timing
from memory_pipeline.schema.evidence import local_time
from memory_pipeline.schema.facts import Fact, FactVersion, confidence_of, evidence_known_at, status_of
from memory_pipeline.schema.frames import from_frame, row_at, to_frame
from memory_pipeline.schema.times import from_micros
from memory_pipeline.stages.reflection_input import believed_at
from memory_pipeline.stages.sensitivity import is_sensitive
from memory_pipeline.stages.vocabulary import Vocabulary

SHORTEST_ID = 6  # characters
_ROWS_A_STEP = 500


class MessageStatus(NamedTuple):
    """What has become of the facts that one message backs."""

    superseded: bool = False
    retracted: bool = False
    replaced_by: tuple[str, ...] = ()  # the messages that say what holds instead
    doubted_by: tuple[str, ...] = ()  # those that may


class FactTable:
    """A space's versions, made into objects only as they are asked for."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame
        self.nbytes = 2 * int(frame.estimated_size())
        self._objects: dict[int, FactVersion] = {}

    def select(self, known_at: datetime, *, topic: str | None, subject: str | None, past: bool) -> pl.DataFrame:
        wanted = [pl.col("known_from") <= known_at if past else believed_at(known_at)]
        wanted += [pl.col("topic") == topic] if topic else []
        wanted += [pl.col("subject").str.to_lowercase() == subject.lower()] if subject else []
        return self.frame.filter(wanted)

    @classmethod
    def of(cls, versions: list[FactVersion]) -> "FactTable":
        table = cls(to_frame(FactVersion, versions))
        table._objects = dict(enumerate(versions))
        return table

    def at(self, row: int) -> FactVersion:
        if row not in self._objects:
            self._objects[row] = row_at(FactVersion, self.frame, row)
        return self._objects[row]

    def believed(self, rows: list[int], known_at: datetime) -> list[FactVersion]:
        versions = map(self.at, rows)
        return [v for v in versions if v.known_from <= known_at and (v.known_to is None or known_at < v.known_to)]

    @cached_property
    def rows_by_id(self) -> dict[str, list[int]]:
        return _index(self.frame.with_row_index().select("id", "index"))

    def ids_starting(self, start: str) -> list[str]:
        ids = self._sorted_ids
        following = (ids[place] for place in range(bisect_left(ids, start), len(ids)))
        return list(takewhile(lambda id: id.startswith(start), following))

    @cached_property
    def _sorted_ids(self) -> list[str]:
        return sorted(self.rows_by_id)

    @cached_property
    def rows_by_message(self) -> dict[str, list[int]]:
        return _index(self.frame.with_row_index().sort("id").select("evidence_ids", "index").explode("evidence_ids"))

    @cached_property
    def rows_by_successor(self) -> dict[str, list[int]]:
        later = pl.coalesce("superseded_by", "maybe_superseded_by")
        return _index(self.frame.with_row_index().sort("id").select(later, "index").drop_nulls())

    @cached_property
    def ever_ended(self) -> frozenset[str]:
        """The messages behind any version that is superseded, doubted or retracted, which are few."""
        ended = self.frame.filter(
            pl.coalesce("superseded_by", "maybe_superseded_by").is_not_null() | pl.col("retracted")
        )
        return frozenset(ended["evidence_ids"].explode().drop_nulls())


def _index(pairs: pl.DataFrame) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for key, row in zip(*(column.to_list() for column in pairs), strict=True):
        rows[key].append(row)
    return rows


class FactLookup:
    """The facts that one view sees, by id or by message."""

    def __init__(self, table: FactTable, stored: Stored, vocabulary: Vocabulary, scope: Scope) -> None:
        self._table, self._stored, self._vocabulary = table, stored, vocabulary
        self._scope, self._known_at, self._valid_at = scope, scope.known_at, scope.valid_at

    def by_id(self, id: str | None) -> FactVersion | None:
        """By its id, or by a start of it that no other fact has, as a brief prints."""
        if not id or len(id) < SHORTEST_ID:
            return None
        ids = [id] if id in self._table.rows_by_id else self._table.ids_starting(id)
        versions = self._believed([row for each in ids for row in self._table.rows_by_id[each]])
        return versions[0] if len({version.id for version in versions}) == 1 else None

    def short_id(self, id: str) -> str:
        return next(id[:size] for size in count(SHORTEST_ID) if size >= len(id) or self.by_id(id[:size]))

    def backed_by(self, evidence_id: str) -> list[FactVersion]:
        versions = self._believed(self._table.rows_by_message.get(evidence_id, []))
        return [version for version in versions if evidence_id in self.evidence_ids(version)]

    def evidence_ids(self, version: FactVersion) -> list[str]:
        return evidence_known_at(version, self._known_at)

    def status(self, version: FactVersion) -> Status:
        return status_of(version, self._known_at, self._valid_at)

    def holds(self, version: FactVersion) -> bool:
        """A past event counts from when it happened, and a plan from when it was made."""
        if self.status(version) in (Status.RETRACTED, Status.SUPERSEDED):
            return False
        if version.valid_from is None or version.valid_from <= self._valid_at:
            return True
        announced = version.timing in (Timing.FUTURE, Timing.OCCASION)
        return announced and self._said(version.evidence_ids[0]).at <= self._valid_at

    def message_status(self, evidence_id: str) -> MessageStatus:
        if evidence_id not in self._table.ever_ended:
            return MessageStatus()
        versions = self.backed_by(evidence_id)
        replaced = [v for v in versions if v.superseded_by and self.status(v) is Status.SUPERSEDED]
        current = [id for version in replaced for id in self.evidence_ids(self.current(version))[-3:]]
        doubts = [id for later in filter(None, map(self.doubter, versions)) for id in self.evidence_ids(later)[-1:]]
        return MessageStatus(
            doubted_by=tuple(dict.fromkeys(id for id in doubts if id != evidence_id)),
            superseded=bool(replaced),
            retracted=any(version.retracted for version in versions),
            replaced_by=tuple(dict.fromkeys(id for id in current if id != evidence_id)),
        )

    def in_order(self, versions: pl.DataFrame, place: tuple[int, str] | None) -> Iterator[FactVersion]:
        """By when each was last said, in microseconds, and then by id. It starts at `place`."""
        times = self._stored.messages.lazy().select(evidence_ids="id", at=pl.col("observed_at").cast(pl.Int64))
        at, id = place or (np.iinfo(np.int64).min, "")
        order = (
            versions.lazy()
            .select("id", "evidence_ids", "evidence_known_from")
            .with_row_index()
            .explode("evidence_ids", "evidence_known_from")
            .filter(pl.col("evidence_known_from") <= self._known_at)
            .join(times, on="evidence_ids")
            .group_by("index", "id")
            .agg(pl.max("at"))
            .filter((pl.col("at") > at) | ((pl.col("at") == at) & (pl.col("id") >= id)))
            .sort("at", "id")
            .collect()
        )
        for step in order.iter_slices(_ROWS_A_STEP):
            yield from from_frame(FactVersion, versions[step["index"]])

    def fact(self, version: FactVersion) -> Fact:
        return self.fact_and_notes(version)[0]

    def fact_and_notes(self, version: FactVersion) -> tuple[Fact, list[Note]]:
        """Also the parts of its wording, for a shorter one."""
        evidence_ids = self.evidence_ids(version)
        said = sorted(map(self._said, evidence_ids))
        occasions = len({each.day for each in said})
        status = self.status(version)
        freshness = self._freshness(version, said[-1].at)
        proposal = self.proposal(version)
        successor, rival, challenger = map(
            self.by_id, (version.superseded_by, version.disputed_with, version.challenged_by)
        )
        others = Others(successor, rival, challenger, self.doubter(version), self._successor_of_other_half(version))
        # The wording quotes the others and the proposal too.
        sensitive = any(map(self._is_sensitive, filter(None, (version, *others)))) or bool(
            proposal and is_sensitive(proposal, self._vocabulary)
        )
        notes = notes_on(version, status, freshness, said, proposal, others)
        fact = Fact(
            id=version.id,
            space=version.space,
            subject=version.subject,
            topic=version.topic,
            object=version.object,
            project=version.project,
            kind=version.kind,
            status=status,
            quote=version.quote,
            wording=word_fact(version, notes),
            conditions=list(version.conditions),
            evidence_ids=evidence_ids,
            freshness=freshness,
            confidence=confidence_of(version, occasions),
            occasions=occasions,
            source=version.source,
            speaker=version.speaker,
            language=version.language,
            observed_at=said[-1].at,
            valid_from=version.valid_from,
            valid_to=version.valid_to,
            precision=version.precision,
            known_from=version.known_from,
            known_to=version.known_to if version.known_to and version.known_to <= self._known_at else None,
            verified=version.verified_at is not None,
            pinned=version.pinned,
            sensitive=sensitive,
            inferred=version.inferred,
            relayed=version.relayed,
            draft=version.stance is Stance.DRAFT,
            reason=version.reason,
            alternatives=list(version.alternatives),
            proposal=proposal,
            superseded_by=version.superseded_by,
            disputed_with=version.disputed_with,
            challenged_by=version.challenged_by,
            retraction_reason=version.retraction_reason,
            maybe_superseded_by=others.doubter.id if others.doubter else None,
            replaces=[earlier.id for earlier in self.replaced_by(version)],
        )
        return fact, notes

    def doubter(self, version: FactVersion) -> FactVersion | None:
        """The later fact that may replace it."""
        return self.by_id(version.maybe_superseded_by)

    def replaced_by(self, version: FactVersion) -> list[FactVersion]:
        """The facts that it superseded."""
        earlier = self.followed_by(version.id)
        return [each for each in earlier if each.superseded_by and self.status(each) is not Status.DISPUTED]

    def followed_by(self, id: str) -> list[FactVersion]:
        """The facts that this one superseded, disputes or puts in doubt."""
        return self._believed(self._table.rows_by_successor.get(id, []))

    def current(self, version: FactVersion) -> FactVersion:
        """The end of its chain of successors."""
        seen = {version.id}
        while self.status(version) is Status.SUPERSEDED and (following := self.by_id(version.superseded_by)):
            if following.id in seen:
                break
            seen.add(following.id)
            version = following
        return version

    def _successor_of_other_half(self, version: FactVersion) -> FactVersion | None:
        """The facts of a compound sentence share its quote, so each must say if another is out of date."""
        message = version.evidence_ids[version.claim_ids.index(version.claim_id)]
        halves = self.backed_by(message) if message in self._table.ever_ended and not version.superseded_by else ()
        ended = (v for v in halves if version.claim_id in v.claim_ids and self.status(v) is Status.SUPERSEDED)
        return next((later for half in ended if (later := self.by_id(half.superseded_by))), None)

    def _believed(self, rows: list[int]) -> list[FactVersion]:
        return [v for v in self._table.believed(rows, self._known_at) if self._scope.has_project(v.project)]

    def _freshness(self, version: FactVersion, last_said: datetime) -> Freshness:
        days = self._vocabulary.topic(version.topic).stale_after_days
        # A plan doesn't age before it is due.
        due = version.valid_from if version.timing is Timing.FUTURE else None
        return freshness_after(self._known_at - max(filter(None, (last_said, version.verified_at, due))), days)

    def _is_sensitive(self, version: FactVersion) -> bool:
        return version.claim_id in self._sensitive_claims or self._vocabulary.topic(version.topic).sensitive

    def _said(self, evidence_id: str) -> Said:
        micros, offset, dated = self._clocks[self._stored.row_of[evidence_id]].tolist()
        at = from_micros(micros)
        return Said(at, local_time(at, offset).date(), bool(dated))

    def proposal(self, version: FactVersion) -> str | None:
        """The assistant's turn that a yes answered."""
        row = self._stored.row_of.get(version.proposal_id) if version.proposal_id else None
        return None if row is None else str(self._stored.messages["text"][row])

    @cached_property
    def _clocks(self) -> NDArray[np.int64]:
        columns = pl.col("observed_at", "utc_offset_minutes", "dated").cast(pl.Int64)
        return self._stored.cache.get("clocks", lambda: self._stored.messages.select(columns).to_numpy(order="c"))

    @cached_property
    def _sensitive_claims(self) -> frozenset[str]:
        """One sentence can say a plain thing and a sensitive one, and its facts share the quote."""
        plain = [key for key, topic in self._vocabulary.items() if not topic.sensitive]
        is_sensitive = ~pl.col("topic").is_in(plain) | pl.col("traits").list.contains(Trait.SENSITIVE.value)
        return self._stored.cache.latest(
            "sensitive",
            tuple(plain),
            lambda: frozenset(self._stored.table("topics").filter(is_sensitive)["claim_id"].to_list()),
        )


def freshness_after(age: timedelta, stale_after_days: int | None) -> Freshness:
    if stale_after_days is None or age < timedelta(days=stale_after_days / 2):
        return Freshness.FRESH
    return Freshness.AGING if age < timedelta(days=stale_after_days) else Freshness.STALE
