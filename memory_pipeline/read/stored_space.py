"""One space of one snapshot. It never changes, so whatever is computed from it can be kept."""

import threading
from copy import copy
from datetime import datetime
from functools import cached_property

import polars as pl

from memory_pipeline.read.cache import Cache
from memory_pipeline.schema.frames import from_frame, to_frame
from memory_pipeline.schema.labels import Filter, Labels
from memory_pipeline.schema.tables import MONTHLY_TABLES, TABLES, message_column
from memory_pipeline.schema.times import EPOCH
from memory_pipeline.stages.statements import SAID_ORDER
from memory_pipeline.store.log import Log
from memory_pipeline.store.snapshots import Snapshot, Snapshots
from memory_pipeline.store.tables import Tables

_ID_BYTES = 100


class OpenSnapshot:
    """A snapshot's file, shared between threads. It stays readable after a run has deleted it."""

    def __init__(self, snapshots: Snapshots, snapshot: Snapshot, log: Log) -> None:
        self.snapshot = snapshot
        self._tables = Tables(snapshots.path(snapshot.name), read_only=True)
        self._tables.check_derived_from(log)
        self._lock = threading.Lock()

    def read(self, table: str, space: str) -> pl.DataFrame:
        with self._lock:
            return self._tables.read(table, TABLES[table], [space])

    def positions(self, space: str) -> dict[str, int]:
        """By month, how much of the log it holds."""
        with self._lock:
            reached = self._tables.progress(space).get("evidence", {})
        return {partition.month: done.position for partition, done in reached.items()}

    @cached_property
    def versions(self) -> dict[str, object]:
        """By space, what stays the same from one snapshot to the next only if its rows do."""
        with self._lock:
            found = self._tables.query("SELECT space, sum(hash(p))::TEXT FROM progress p GROUP BY space")
        return {space: (digest, self.snapshot.purged_to) for space, digest in found.iter_rows()}

    def digest(self, space: str) -> str | None:
        with self._lock:
            return self._tables.digests(TABLES).get(space)

    def close(self) -> None:
        with self._lock:
            self._tables.close()


class Stored:
    def __init__(self, source: OpenSnapshot | None, space: str, forgotten: frozenset[str]) -> None:
        self.source = source
        self.space = space
        self.forgotten = forgotten  # since the snapshot was made
        self.vectors = source.snapshot.vectors if source else None
        self.vocabulary = source.snapshot.vocabulary if source else None
        self.positions = source.positions(space) if source else {}
        self.cache = Cache()
        self.whole: Stored | None = None  # of which this is a filtered part
        self.early: dict[str, pl.DataFrame] = {}  # by table, rows that no run has stored yet

    def move_to(self, source: OpenSnapshot) -> None:
        """Read on from a newer snapshot, in which this space has the same rows."""
        self.source, self.vectors, self.vocabulary = source, source.snapshot.vectors, source.snapshot.vocabulary

    def within(self, filter: Filter) -> "Stored":
        """As if every other message had been forgotten, so facts are derived again without them."""
        groups = self.messages.group_by(filter.columns).agg("id")
        is_outside = [not filter.takes(labels) for labels in from_frame(Labels, groups)]
        outside = (
            groups["id"].filter(pl.Series(is_outside, dtype=pl.Boolean)).explode().to_list() if any(is_outside) else ()
        )
        part = copy(self)
        part.forgotten, part.cache, part.whole = self.forgotten.union(outside), Cache(), self
        return part

    def with_early(self, rows: dict[str, pl.DataFrame]) -> "Stored":
        extended = copy(self)
        extended.early = {name: pl.concat([self.early.get(name, new.clear()), new]) for name, new in rows.items()}
        extended.cache = Cache()
        return extended

    @property
    def nbytes(self) -> int:
        return self.cache.nbytes + _ID_BYTES * len(self.forgotten)

    def table(self, name: str) -> pl.DataFrame:
        return self.cache.get(("table", name), lambda: self._load(name))

    @property
    def messages(self) -> pl.DataFrame:
        return self.table("evidence")

    @property
    def row_of(self) -> dict[str, int]:
        """Each message's row in `messages`."""
        return self.cache.get("row_of", lambda: {id: row for row, id in enumerate(self.messages["id"].to_list())})

    @property
    def stamped_at(self) -> datetime:
        """The latest time that the home's clock gave to a message."""

        def latest() -> datetime:
            stamped = self.messages.select("observed_at", "recorded_at").filter(observed_at=pl.col("recorded_at"))
            return stamped["observed_at"][-1] if stamped.height else EPOCH

        return self.cache.get("stamped at", latest)

    def _load(self, name: str) -> pl.DataFrame:
        if self.whole:
            rows = self.whole.table(name)
        else:
            rows = self.source.read(name, self.space) if self.source else to_frame(TABLES[name], [])
            rows = pl.concat([rows, self.early[name]]) if name in self.early else rows
        if self.forgotten and name in MONTHLY_TABLES:
            rows = rows.filter(~pl.col(message_column(name)).is_in(list(self.forgotten)))
        return (rows.sort(SAID_ORDER) if name == "evidence" else rows).rechunk()
