"""The one door for reads. All that a `View` hands out has passed space, project, `known_at`, tombstones and privacy.

The unfiltered snapshot is private to it, and import-linter keeps other modules from opening that themselves.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from memory_pipeline.read.cache import Cache
from memory_pipeline.read.facts.backing_messages import Backing, BackingTable
from memory_pipeline.read.facts.lookup import FactLookup, FactTable
from memory_pipeline.read.log_view import LogView
from memory_pipeline.read.overlay import Latest, Overlay
from memory_pipeline.read.scope import Scope
from memory_pipeline.schema.claims import Quarantined, Statement
from memory_pipeline.schema.enums import Stance, Status
from memory_pipeline.schema.evidence import Message, Ruling, Span
from memory_pipeline.schema.fact_history import FactState
from memory_pipeline.schema.facts import Fact, FactVersion, as_known_at
from memory_pipeline.schema.frames import from_frame, row_at, to_frame
from memory_pipeline.schema.tables import references
from memory_pipeline.schema.times import to_micros
from memory_pipeline.stages.fact_history import fact_history
from memory_pipeline.stages.facts import facts_at
from memory_pipeline.stages.facts.sentence_parts import own_words, statements_at, statements_behind
from memory_pipeline.stages.people import Naming, name_key
from memory_pipeline.stages.reflection_input import Known, know
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.store import fact_ids, ledger
from memory_pipeline.store.fact_ids import Place
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import WHOLE_SPACE
from memory_pipeline.store.vectors import StoredVectors, VectorStore

Row = TypeVar("Row")
Mask = NDArray[np.bool_]


class Quote(NamedTuple):
    """A claim in its message."""

    claim_id: str
    extractor: str
    message: Message
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.message.text[self.start : self.end]

    @property
    def span(self) -> Span:
        return Span(self.message.id, self.start, self.end)


class Searchable(NamedTuple):
    """The whole snapshot, so that one search index serves every read, and the rows of it that this read may use."""

    messages: pl.DataFrame
    passages: pl.DataFrame
    hits: Mask  # the messages that may be shown
    searched: Mask  # also those of other projects through which a personal fact is found


class View:
    def __init__(self, home: Home, latest: Latest, scope: Scope, vocabulary: Vocabulary) -> None:
        self.config = home.config
        self.vocabulary = vocabulary
        self.space, self.project = scope.space, scope.project
        self.known_at, self.valid_at = scope.known_at, scope.valid_at
        self.cache: Cache = latest.stored.cache  # shared by all views of the snapshot, so a key names what it covers
        self._home, self._latest, self._stored, self._scope = home, latest, latest.stored, scope
        self._overlay = Overlay(latest, vocabulary, scope.known_at)

    def at(self, known_at: datetime, valid_at: datetime | None = None) -> "View":
        """The same state of the home, as known at another time."""
        return self._with(replace(self._scope, known_at=known_at, valid_at=valid_at or known_at))

    @cached_property
    def across_projects(self) -> "View":
        """For asking whether something exists. Don't show the words that it gives."""
        return self._with(replace(self._scope, project=None))

    # Messages

    def message(self, id: str) -> Message | None:
        row = self._stored.row_of.get(id)
        message = self._tail_by_id.get(id) if row is None else row_at(Message, self._stored.messages, row)
        return message if message and self._scope.sees(message) else None

    def messages(self) -> list[Message]:
        """In the order said."""
        stored = from_frame(Message, self.consolidated())
        return sorted([*stored, *self.tail], key=lambda m: (m.observed_at, m.conversation or "", m.position))

    def messages_from(self, place: tuple[int, str, int] | None, count: int) -> list[Message]:
        """A few of `messages`, without building the rest. `place` is a time in microseconds, conversation, position."""

        def place_of(message: Message) -> tuple[int, str, int]:
            return to_micros(message.observed_at), message.conversation or "", message.position

        rows, tail = self.consolidated(), self.tail
        if place:
            start = bisect_left(range(rows.height), place, key=lambda row: place_of(row_at(Message, rows, row)))
            rows, tail = rows[start:], tail[bisect_left(tail, place, key=place_of) :]
        return sorted([*from_frame(Message, rows.head(count)), *tail[:count]], key=place_of)[:count]

    def consolidated(self) -> pl.DataFrame:
        """The messages that a run has read, in the order said."""
        return self._stored.messages.filter(self._mask)

    @cached_property
    def tail(self) -> list[Message]:
        """The messages that no run has read yet, in the order said."""
        known = self._latest.tail[: bisect_right(self._latest.tail, self.known_at, key=attrgetter("observed_at"))]
        return known if self.project is None else list(filter(self._scope.sees, known))

    def private(self) -> list[Message]:
        return list(filter(self._scope.sees, self._home.log.private_messages(self.space)))

    def count_private(self) -> int:
        return LogView(self._home.log, self._scope).count_private()

    # Claims

    def quotes(self, *, claims: Collection[str] | None = None, messages: Collection[str] | None = None) -> list[Quote]:
        """The claims with these ids, or in these messages, or else all, in the order said.

        Of another project's message, only the quote of a personal fact is seen, as if it were the whole message.
        """
        wanted = [pl.col("known_from") <= self.known_at]
        wanted += [] if claims is None else [pl.col("id").is_in(list(claims))]
        wanted += [] if messages is None else [pl.col("evidence_id").is_in(list(messages))]
        rows = self._stored.table("claims").filter(wanted).sort("observed_at", "evidence_id", "start")
        cited = self._stored.messages[[self._stored.row_of[id] for id in rows["evidence_id"].unique()]]
        by_id, quotes = {message.id: message for message in from_frame(Message, cited)}, []
        columns = rows.select("id", "extractor", "evidence_id", "start", "end")
        for id, extractor, evidence_id, start, end in columns.iter_rows():
            quote = Quote(id, extractor, by_id[evidence_id], start, end)
            if self._scope.sees(quote.message):
                quotes.append(quote)
            elif id in self._claim_ids:
                quotes.append(Quote(id, extractor, replace(quote.message, text=quote.text), 0, end - start))
        return quotes

    @cached_property
    def statements(self) -> list[Statement]:
        """In the order said. One on a personal topic is seen from every project."""
        return [*filter(self._sees, self._overlay.statements)]

    def statements_in(self, messages: Iterable[str]) -> list[Statement]:
        return [*filter(self._sees, self._overlay.neighbours.in_messages(dict.fromkeys(messages)))]

    @cached_property
    def names(self) -> dict[str, Naming]:
        """By its key, each name that a claim is about, and whom it meant last."""
        written = dict(self._stored.table("claims").select("id", "subject").iter_rows())
        namings = (Naming(written[s.claim_id], s.subject) for s in self.statements if s.stance is not Stance.SLIGHT)
        return {name_key(naming.name): naming for naming in namings}

    def about_claims(self, table: str, column: str, claim_ids: Collection[str]) -> pl.DataFrame:
        """The rows of `claims`, `topics` or `links` whose column names one of these claims, as far as they are seen."""
        seen = [quote.claim_id for quote in self.quotes(claims=claim_ids)]
        return self._stored.table(table).filter(pl.col(column).is_in(seen))

    def worth(self, claim_id: str) -> float | None:
        """The judges' score for a claim that this view has handed out."""
        claims = self._stored.table("claims")
        return self.cache.get("worth", lambda: dict[str, float](claims.select("id", "worth").iter_rows())).get(claim_id)

    def quarantine(self) -> list[Quarantined]:
        seen = self.consolidated().select(evidence_id="id")
        rows = self._stored.table("quarantine").filter(pl.col("known_from") <= self.known_at)
        return from_frame(Quarantined, rows.join(seen, on="evidence_id", how="semi").sort("known_from", "id"))

    # Facts

    def facts(self, history: bool = False, topic: str | None = None, subject: str | None = None) -> list[Fact]:
        """What holds at `valid_at`; with `history`, all that is known, whenever it held."""
        return list(self.facts_from(None, history, topic, subject))

    def facts_from(
        self, place: tuple[int, str] | None, history: bool, topic: str | None, subject: str | None
    ) -> Iterator[Fact]:
        """`facts`, each built only as it is asked for. `place` is a time in microseconds and an id."""
        versions = self.lookup.in_order(self._versions(topic, subject, past=False), place)
        return (self.lookup.fact(version) for version in versions if history or self.lookup.holds(version))

    def versions(
        self, topic: str | None = None, subject: str | None = None, *, past: bool = False
    ) -> list[FactVersion]:
        """The versions that are believed; with `past`, also those that once were."""
        return from_frame(FactVersion, self._versions(topic, subject, past=past))

    def fact(self, id: str) -> Fact | None:
        version = self.version(id)
        return self.lookup.fact(version) if version else None

    def version(self, id: str) -> FactVersion | None:
        """The fact with this id, or the one that today's rules read in the words that the id once stood for."""
        if (version := self.lookup.by_id(id)) or not (place := self.place_of(id)):
            return version
        said = self.statements_in([place.claim.evidence_id])
        wanted = statements_at(*place, said)
        backed = self.lookup.backed_by(place.claim.evidence_id)
        return next((each for each in backed if any(s in wanted for s in statements_behind(each, said))), None)

    def place_of(self, id: str) -> Place | None:
        """Where the words of a fact id stand, if this snapshot or an earlier one has published it."""
        stored = self._overlay.stored_facts
        if rows := stored.rows_by_id.get(id):
            version = min(map(stored.at, rows), key=attrgetter("known_from"))
            message = version.evidence_ids[version.claim_ids.index(version.claim_id)]
            said = statements_behind(version, self.statements_in([message]))
            if version.known_from > self.known_at or not said:
                return None
            return Place(said[0].span, own_words(said[0]), version.topic)
        place = fact_ids.place_of(self._home.log, self.space, id)
        message_id = place.claim.evidence_id if place else ""
        return place if place and (self.message(message_id) or self.statements_in([message_id])) else None

    def lone_statement(self, id: str) -> Statement | None:
        """The statement of a fact that no other can join. Ruling on it needs no facts derived."""
        place = self.place_of(id)
        said = statements_at(*place, self.statements_in([place.claim.evidence_id])) if place else []
        return said[0] if len(said) == 1 and self._overlay.neighbours.is_alone(said[0]) else None

    def around(self, id: str) -> "View":
        """A view with only the facts that are derived together with this one, for ruling on it.

        It is made from those few statements, however many facts and newer rulings the space has.
        """
        if not (place := self.place_of(id)):
            return self
        seeds = [said for said in self.statements_in([place.claim.evidence_id]) if said.span.overlaps(place.claim)]
        statements, rulings = self._overlay.neighbours.around(seeds, self._latest.rulings)
        narrowed = self._with(self._scope)
        narrowed._fact_table = FactTable.of(facts_at(statements, rulings, self.vocabulary, self.known_at))
        return narrowed if narrowed.version(id) else self

    def facts_for(self, evidence_ids: Iterable[str], *, retracted: bool = False) -> list[Fact]:
        """The facts that these messages back, in their order."""
        versions = {version.id: version for id in evidence_ids for version in self.lookup.backed_by(id)}
        facts = map(self.lookup.fact, versions.values())
        return [fact for fact in facts if retracted or fact.status is not Status.RETRACTED]

    def backing(self) -> Backing:
        """The rows of `searchable` that back the facts of this view."""
        facts, stored = self._fact_table, self._stored
        backing = self.cache.latest(
            "backing", facts, lambda: BackingTable(facts.frame, stored.table("claims"), stored.messages)
        )
        return backing.within(self._scope, self.vocabulary)

    @cached_property
    def lookup(self) -> FactLookup:
        return FactLookup(self._fact_table, self._stored, self.vocabulary, self._scope)

    @property
    def rulings(self) -> list[Ruling]:
        return self._overlay.rulings

    # Tables

    def stored_rows(self, table: str) -> pl.DataFrame:
        """A stored table that is no reflection, as it was at `known_at`."""
        if table == "evidence":
            return self.consolidated()
        if table == "facts":
            versions = sorted(self.versions(past=True), key=attrgetter("known_from", "id"))
            return to_frame(FactVersion, (as_known_at(version, self.known_at) for version in versions))
        rows = self._stored.table(table)
        if "known_from" in rows.columns:
            rows = rows.filter(pl.col("known_from") <= self.known_at)
        for column, source in references(table).items():
            rows = rows.filter(pl.col(column).is_in(self.stored_rows(source)["id"].implode()).fill_null(True))
        return rows.sort(name for name, kind in rows.schema.items() if not kind.is_nested())

    def fact_history(self) -> list[FactState]:
        states = fact_history(self.versions(past=True), self._stored.messages, self.known_at)
        return sorted(states, key=attrgetter("known_from", "id"))

    # Reflection

    def known(self) -> Known:
        return self._known

    def reflected(self, table: str, row_type: type[Row], find: Callable[[Known], list[Row]]) -> list[Row]:
        """The rows as of the last entry that the view knows. They hold until it knows another, so they are kept."""
        times = self._stored.messages["observed_at"].head(int(self._known_mask.sum()))

        def derive() -> list[Row]:
            if self._knows_what_the_run_knew():  # so a brief need not read every sentence again
                return from_frame(row_type, self._stored.table(table))
            last = max([*times.tail(1), *(ruling.observed_at for ruling in self.rulings)], default=self.known_at)
            return find(self.at(last).known())

        key = (self.project, len(times), tuple(each.position for each in self.rulings), self.vocabulary.fingerprint)
        return self.cache.latest(table, key, derive)

    def ledger_records(self) -> list[ledger.Record]:
        """An entry goes when any message that it cites is forgotten."""
        records = ledger.records(self._home.log, self.space, self.known_at)
        cited = {id for record in records for id in record.evidence_ids}
        gone = {id for id in cited if self.across_projects.message(id) is None}
        return [each for each in records if gone.isdisjoint(each.evidence_ids) and self.message(each.evidence_ids[0])]

    def ledger_marks(self) -> dict[str, list[tuple[ledger.Mark, datetime]]]:
        return ledger.marks(self._home.log, self.space, self.known_at)

    # Search

    def searchable(self) -> Searchable:
        searched = self._mask if self.project is None else self._mask | self._behind_personal_facts()
        return Searchable(self._stored.messages, self._stored.table("search_index"), self._mask, searched)

    @property
    def vector_pin(self) -> dict[str, Any] | None:
        """Names the snapshot's vectors and their model."""
        return self._stored.vectors

    def vectors(self, pin: dict[str, Any]) -> StoredVectors:
        """The space's vectors, by the hash of their text. They are reached through `searchable`'s passages."""
        store = VectorStore(self._home.derived / "vectors")
        return (self._stored.whole or self._stored).cache.get("vectors", lambda: store.read(pin, self.space))

    def snapshot_digest(self) -> str | None:
        return self._stored.source.digest(self.space) if self._stored.source else None

    def _with(self, scope: Scope) -> "View":
        return View(self._home, self._latest, scope, self.vocabulary)

    @cached_property
    def _known_mask(self) -> Mask:
        times = self.cache.get("times", lambda: self._stored.messages["observed_at"].cast(pl.Int64).to_numpy())
        mask = np.zeros(len(times), dtype=np.bool_)
        mask[: np.searchsorted(times, to_micros(self.known_at), side="right")] = True
        return mask

    @cached_property
    def _mask(self) -> Mask:
        if self.project is None:
            return self._known_mask
        in_project: Mask = self.cache.latest(
            "project",
            self.project,
            lambda: self._stored.messages.select(self._scope.project_filter).to_series().to_numpy(),
        )
        return self._known_mask & in_project

    def _behind_personal_facts(self) -> Mask:
        """The messages through which a fact without a project is found, from whichever project they are."""

        def first_cited() -> NDArray[np.int64]:
            cited = (
                self._stored.table("facts")
                .filter(pl.col("project").is_null())
                .explode("evidence_ids", "evidence_known_from")
                .group_by(id="evidence_ids")
                .agg(since=pl.max_horizontal("known_from", "evidence_known_from").min().cast(pl.Int64))
            )
            since = self._stored.messages.select("id").join(cited, on="id", how="left", maintain_order="left")["since"]
            return since.fill_null(np.iinfo(np.int64).max).to_numpy()

        return self.cache.get("first cited", first_cited) <= to_micros(self.known_at)

    def _versions(self, topic: str | None, subject: str | None, *, past: bool) -> pl.DataFrame:
        found = self._fact_table.select(self.known_at, topic=topic, subject=subject, past=past)
        if subject and found.is_empty() and (person := self.names.get(name_key(subject))):
            found = self._fact_table.select(self.known_at, topic=topic, subject=person.subject, past=past)
        return found if self.project is None else found.filter(self._scope.project_filter)

    def _sees(self, said: Statement) -> bool:
        if said.known_from > self.known_at:
            return False
        return self._scope.has_project(said.project) or self.vocabulary.topic(said.topic).personal

    @cached_property
    def _tail_by_id(self) -> dict[str, Message]:
        return {message.id: message for message in self._latest.tail}

    @cached_property
    def _claim_ids(self) -> set[str]:
        return {said.claim_id for said in self.statements}

    @cached_property
    def _known(self) -> Known:
        facts = self._fact_table.frame
        return know(
            self.space, self.known_at, self.statements, self.consolidated(), self.rulings, self.vocabulary, facts
        )

    def _knows_what_the_run_knew(self) -> bool:
        if self._stored.forgotten or self._stored.vocabulary != self.vocabulary.fingerprint or not self._mask.all():
            return False
        reached = self._stored.positions.get(WHOLE_SPACE, 0)
        return all(each.position <= reached and each.observed_at <= self.known_at for each in self._latest.rulings)

    @cached_property
    def _fact_table(self) -> FactTable:
        return self._overlay.facts
