"""What a stage reads: a batch of messages if it is monthly, or else one whole space."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from memory_pipeline import gates
from memory_pipeline.judges import Judges
from memory_pipeline.schema.claims import ClaimLink, Quarantined, Statement
from memory_pipeline.schema.evidence import Message, Ruling
from memory_pipeline.schema.frames import from_frame, to_frame
from memory_pipeline.schema.tables import TABLES
from memory_pipeline.stages.links import Search, find_links
from memory_pipeline.stages.reflection_input import Known, know
from memory_pipeline.stages.statements import join_statements
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import WHOLE_SPACE, Partition
from memory_pipeline.store.tables import Progress, Slice, Tables

BATCH_MESSAGES = 20_000  # bounds a run's memory, and what a kill can undo
_BATCH_SPACES = 200


@dataclass
class Batch:
    home: Home
    vocabulary: Vocabulary
    tables: Tables
    slices: tuple[Slice, ...]
    # Refusals come with the claims, so `quarantine` needn't extract again in the same run.
    refusals: dict[tuple[Slice, ...], list[Quarantined]]

    def logged_messages(self) -> Iterator[Message]:
        for piece in self.slices:
            yield from self.home.log.messages(piece.space, month=piece.month, after=piece.after, up_to=piece.up_to)

    def read(self, table: str) -> pl.DataFrame:
        return self.tables.read_slices(table, self.slices)

    @cached_property
    def evidence(self) -> pl.DataFrame:
        return self.read("evidence")

    def messages_by_month(self) -> Iterator[list[Message]]:
        for month in self.evidence.partition_by("space", "log_month"):
            yield from_frame(Message, month)


@dataclass
class Space:
    """One space's stored rows."""

    space: str
    among: "Spaces"
    bookmarks: Sequence[int] = ()  # of the last `Revision` by the stage that is being derived, if that is reusable

    @property
    def home(self) -> Home:
        return self.among.home

    @property
    def vocabulary(self) -> Vocabulary:
        return self.among.vocabulary

    @property
    def rulings(self) -> list[Ruling]:
        return self.among.rulings_by_space[self.space]

    def table(self, name: str) -> pl.DataFrame:
        return self.among.rows_of(name, self.space)

    def reusable(self, table: str, *columns: str) -> pl.DataFrame:
        """These columns of what a stage derived last time. There are no rows if its fingerprint has changed since."""
        return self.among.stored(table, self.space, *columns)

    def find_links(self, judges: Judges, *, afresh: bool = False) -> Search:
        """Unless `afresh`, the last run's search stands as far as its claims are unchanged."""
        evidence, claims, topics = map(self.table, ("evidence", "claims", "topics"))
        last = (to_frame(ClaimLink, []), []) if afresh else (self.reusable("links", "*"), self.bookmarks)
        return find_links(evidence, claims, topics, self.vocabulary, judges, *last)

    @cached_property
    def statements(self) -> list[Statement]:
        evidence, claims, topics, links = map(self.table, ("evidence", "claims", "topics", "links"))
        return join_statements(evidence, claims, topics, links, self.vocabulary, self.rulings)

    @cached_property
    def known(self) -> Known | None:
        """As of the space's last entry and not of the clock, so that a rebuild gives the same rows."""
        evidence, facts = self.table("evidence"), self.table("facts")
        if evidence.is_empty():
            return None
        last = max([evidence.select(pl.max("observed_at")).item(), *(r.observed_at for r in self.rulings)])
        return know(self.space, last, self.statements, evidence, self.rulings, self.vocabulary, facts)


@dataclass(eq=False)
class Spaces(gates.Tables):
    """Several spaces that are read together, since a query costs more than a small space's rows."""

    home: Home
    tables: Tables
    rulings_by_space: dict[str, list[Ruling]]  # those that the run has reached
    vocabulary: Vocabulary
    trusted_origins: Sequence[str]
    _frames: dict[str, pl.DataFrame] = field(default_factory=dict)
    _parts: dict[str, dict[tuple[object, ...], pl.DataFrame]] = field(default_factory=dict)
    _each: list[Space] = field(default_factory=list)
    _stored: dict[tuple[str, tuple[str, ...]], pl.DataFrame] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self.rulings_by_space)

    @property
    def rulings(self) -> list[Ruling]:
        return [ruling for rulings in self.rulings_by_space.values() for ruling in rulings]

    def each(self) -> list[Space]:
        self._each = self._each or [Space(name, self) for name in self.names]
        return self._each

    def drop(self, table: str) -> None:
        """Forget a table that has changed, and whatever was made of it."""
        self._stored.clear()
        if self._frames.pop(table, None) is not None:
            self._parts.pop(table, None)
            self._each = []

    def __iter__(self) -> Iterator[str]:
        return iter(TABLES)

    def __len__(self) -> int:
        return len(TABLES)

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self._frames:
            self._frames[name] = self.tables.read(name, TABLES[name], self.names)
        return self._frames[name]

    def stored(self, table: str, space: str, *columns: str) -> pl.DataFrame:
        """Some columns of a space's rows, as they were before the stage that is being derived."""
        if (table, columns) not in self._stored:
            sql = f"SELECT space AS of_space, {', '.join(columns)} FROM {table} WHERE list_contains(?, space)"
            self._stored[table, columns] = self.tables.query(sql, self.names)
        return self._stored[table, columns].filter(of_space=space).drop("of_space")

    def rows_of(self, table: str, space: str) -> pl.DataFrame:
        if len(self.names) == 1:
            return self[table]
        if table not in self._parts:
            self._parts[table] = self[table].partition_by("space", as_dict=True)
        return self._parts[table].get((space,), to_frame(TABLES[table], []))


def spaces_in_batches(
    home: Home, vocabulary: Vocabulary, tables: Tables, names: Sequence[str], cut: Mapping[Partition, Progress]
) -> Iterator[Spaces]:
    sizes = dict(tables.query("SELECT space, count(*) FROM evidence GROUP BY space").iter_rows())
    batches: list[list[str]] = []
    size = 0
    for name in names:
        size += sizes.get(name, 0)
        if not batches or size > BATCH_MESSAGES or len(batches[-1]) == _BATCH_SPACES:
            batches.append([])
            size = sizes.get(name, 0)
        batches[-1].append(name)
    for batch in batches:
        yield open_spaces(home, vocabulary, tables, batch, cut)


def open_spaces(
    home: Home, vocabulary: Vocabulary, tables: Tables, names: Sequence[str], cut: Mapping[Partition, Progress]
) -> Spaces:
    rulings = {name: _rulings(home, name, cut) for name in names}
    return Spaces(home, tables, rulings, vocabulary, home.config.importing.trusted_origins)


def _rulings(home: Home, space: str, cut: Mapping[Partition, Progress]) -> list[Ruling]:
    reached = cut.get(Partition(space, WHOLE_SPACE))
    return [r for r in home.log.rulings(space) if r.position <= reached.position] if reached else []
