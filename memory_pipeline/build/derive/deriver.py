"""Brings one DuckDB file's tables up to date, a batch and a transaction at a time, so that a kill loses little."""

import gc
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl

from memory_pipeline import progress
from memory_pipeline.build.derive.stage_inputs import (
    BATCH_MESSAGES,
    Batch,
    Space,
    Spaces,
    open_spaces,
    spaces_in_batches,
)
from memory_pipeline.build.graph import STAGES, dependents, fingerprints
from memory_pipeline.build.stage import Revision, Stage
from memory_pipeline.build.staleness import VECTORS, StalePart, cut_of, stale_parts, with_vectors
from memory_pipeline.schema.claims import Quarantined
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.frames import to_frame
from memory_pipeline.schema.tables import message_column
from memory_pipeline.stages.vocabulary import load_vocabulary
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import WHOLE_SPACE, Mark, Partition
from memory_pipeline.store.tables import Progress, Slice, Tables

_KEPT_BATCHES = 10  # of spaces, between the stages and gates that read the same rows


class Deriver:
    def __init__(self, home: Home, tables: Tables) -> None:
        self.home, self.tables = home, tables
        self.vocabulary = load_vocabulary(home.topics_file)
        self.fingerprints = with_vectors(fingerprints(home))
        self.records, self.bookmarks = tables.progress(), tables.bookmarks()
        self._months: dict[str, set[Partition]] = defaultdict(set)  # those that `evidence` has reached, by space
        for partition in self.records.get("evidence", {}):
            self._months[partition.space].add(partition)
        # Only these spaces can be stale, so that a run's many questions about staleness cost what has changed.
        self._unsettled = {part.space for part in stale_parts(self.records, cut_of(self.records), self.fingerprints)}
        self._refusals: dict[tuple[Slice, ...], list[Quarantined]] = {}
        self._kept: tuple[list[str], list[Spaces]] | None = None
        self._digests: dict[str, dict[str, str]] = {}
        with tables.transaction():
            for stage in STAGES.values():
                tables.declare(stage.name, stage.row_type, monthly=stage.monthly)

    def digests(self, name: str) -> dict[str, str]:
        """For each space, a digest of its rows in one table."""
        if name not in self._digests:
            self._digests[name] = self.tables.digests([name])
        return self._digests[name]

    def digest(self) -> str:
        """Of all that a snapshot would hold."""
        by_table = [*map(self.digests, STAGES), self.tables.digests(["progress"])]
        return derive_id("", [sorted(digests.items()) for digests in by_table])

    def stale(self, names: Iterable[str], marks: Mapping[Partition, Mark] | None = None) -> list[StalePart]:
        """What these stages lack to reach `marks`, or else the run's cut."""
        current = {name: self.fingerprints[name] for name in names}
        if marks is None:
            cut = self.records.get("evidence", {})
            marks = {p: Mark(cut[p].position, 0) for space in self._unsettled for p in self._months[space]}
        return stale_parts(self.records, marks, current)

    def derive(
        self, name: str, months: Collection[str] | None = None, marks: Mapping[Partition, Mark] | None = None
    ) -> list[StalePart]:
        """Redo the stale parts whose inputs are ready, and return them. Only `evidence` takes the log's `marks`."""
        stage = STAGES[name]
        behind = self.stale(stage.upstream)
        blocked = {part.partition if stage.monthly else Partition(part.space, WHOLE_SPACE) for part in behind}
        parts = [
            part
            for part in self.stale([name], marks if name == "evidence" else None)
            if part.partition not in blocked and (months is None or part.month in (WHOLE_SPACE, *months))
        ]
        if parts:
            self._digests.pop(name, None)
            (self._derive_months if stage.monthly else self._derive_spaces)(stage, parts)
        return parts

    def count(self, name: str, month: str | None = None) -> dict[str, int]:
        """The `rows` of a table, or of one month of it, and its stage's tally of them."""
        tally = STAGES[name].tally
        sql = f"SELECT {'NULL' if callable(tally) else tally}::TEXT, count(*) FROM {name}"
        where, arguments = ("WHERE log_month = ?", [month]) if month else ("", [])
        counts = dict(self.tables.query(f"{sql} {where} GROUP BY ALL ORDER BY ALL", *arguments).iter_rows())
        named = tally(self.tables, self.home.now()) if callable(tally) else {k: v for k, v in counts.items() if k}
        return {"rows": sum(counts.values()), **named}

    def restate(self, name: str, months: Collection[str] | None = None) -> None:
        """Mark a stage and all that depends on it as stale in those months."""
        chosen = [part for part in self.records.get("evidence", {}) if months is None or part.month in months]
        with self.tables.transaction():
            self.invalidate([name, *dependents(name)], chosen)

    def invalidate(self, names: Iterable[str], partitions: Collection[Partition]) -> None:
        """Mark these stages' rows for those months, or their spaces, as to be redone."""
        spaces = {Partition(partition.space, WHOLE_SPACE) for partition in partitions}
        for name in names:
            recorded = self.records.get(name, {})
            affected = partitions if name == VECTORS or STAGES[name].monthly else spaces
            self.record(name, {p: Progress("", recorded[p].position) for p in affected if p in recorded})

    def record(self, name: str, done: Mapping[Partition, Progress]) -> None:
        if done:
            self.tables.record(name, done)
            self.records.setdefault(name, {}).update(done)
            self._unsettled.update(partition.space for partition in done)
            for partition in done if name == "evidence" else ():
                self._months[partition.space].add(partition)

    def reach(self, name: str, slices: Iterable[Slice]) -> None:
        self.record(name, {Partition(s.space, s.month): Progress(self.fingerprints[name], s.up_to) for s in slices})

    def batches(self, task: str, parts: Sequence[StalePart]) -> Iterator[Batch]:
        """The parts' messages, a bounded number at a time."""
        pieces: list[tuple[Slice, int]] = []
        for part in parts:
            positions = self.home.log.positions(part.space, part.month, part.after, part.up_to)
            ends = [*positions[BATCH_MESSAGES - 1 : -1 : BATCH_MESSAGES], part.up_to]
            for index, (after, up_to) in enumerate(zip([part.after, *ends], ends, strict=False)):
                size = min(BATCH_MESSAGES, len(positions) - index * BATCH_MESSAGES)
                pieces.append((Slice(part.space, part.month, after, up_to), size))
        total, done = sum(size for _, size in pieces), 0
        pieces.reverse()
        while pieces:
            progress.advance(task, done, total)
            slices, full_at = [], done + BATCH_MESSAGES
            while pieces and done < full_at:
                piece, size = pieces.pop()
                slices.append(piece)
                done += size
            yield Batch(self.home, self.vocabulary, self.tables, tuple(slices), self._refusals)
        progress.advance(task, total, total)

    def spaces(self, names: Sequence[str]) -> Iterator[Spaces]:
        """Each stage and gate reads what the one before it has loaded, unless that is too much to keep."""
        if self._kept and self._kept[0] == sorted(names):
            yield from self._kept[1]
            return
        self._kept = None
        kept: list[Spaces] = []
        batches = spaces_in_batches(self.home, self.vocabulary, self.tables, names, self.records.get("evidence", {}))
        for count, batch in enumerate(batches, 1):
            kept = [*kept, batch] if count <= _KEPT_BATCHES else []
            yield batch
        self._kept = (sorted(names), kept) if kept else None

    def whole(self) -> Spaces:
        """All spaces at once."""
        cut = self.records.get("evidence", {})
        return open_spaces(self.home, self.vocabulary, self.tables, sorted({part.space for part in cut}), cut)

    def revise(self, stage: Stage, spaces: Sequence[Space], reusable: Collection[str] = ()) -> None:
        """Derive and store a whole-space stage's rows."""
        if not spaces:
            return
        name, among = stage.name, spaces[0].among
        self.tables.delete(name, pl.DataFrame({"space": [s.space for s in spaces if s.space not in reusable]}))
        among.drop(name)
        rows: list[object] = []
        whole, partly, bookmarks = [], [], {}
        for space in spaces:
            last = self.bookmarks.get((name, space.space), [])
            space.bookmarks = last if space.space in reusable else []
            derived = stage.derive(space)
            revision = derived if isinstance(derived, Revision) else Revision(derived)
            rows += revision.rows
            if list(revision.bookmarks) != last:
                bookmarks[name, space.space] = list(revision.bookmarks)
            if revision.outdated is not None:
                partly.append(revision.outdated.with_columns(space=pl.lit(space.space)))
            elif space.space in reusable:
                whole.append(space.space)
        self.tables.delete(name, pl.DataFrame({"space": whole}))
        if partly:
            self.tables.delete(name, pl.concat(partly))
        self.tables.insert(name, _validated(stage, rows))
        self.tables.set_bookmarks(bookmarks)
        self.bookmarks |= bookmarks
        among.drop(name)

    def _derive_months(self, stage: Stage, parts: Sequence[StalePart]) -> None:
        if stage.name == "evidence":  # the rulings that a run has reached move with it
            self._kept = None
        for spaces in self._kept[1] if self._kept else ():
            spaces.drop(stage.name)
        downstream = dependents(stage.name)
        downstream += [VECTORS] if "search_index" in (stage.name, *downstream) else []
        for batch in self.batches(stage.name, parts):
            rows = _with_bookkeeping(stage, batch, _validated(stage, stage.derive(batch)))
            begun = [Partition(s.space, s.month) for s in batch.slices if s.after == 0]
            with self.tables.transaction():
                self.invalidate(downstream, [p for p in begun if p in self.records.get(stage.name, {})])
                self.tables.delete_slices(stage.name, batch.slices)
                self.tables.insert(stage.name, rows)
                self.reach(stage.name, batch.slices)

    def _derive_spaces(self, stage: Stage, parts: Sequence[StalePart]) -> None:
        by_space = {part.space: part for part in parts}
        done = 0
        for spaces in map(Spaces.each, self.spaces(list(by_space))):
            progress.advance(stage.name, done, len(parts))
            mine = [by_space[space.space] for space in spaces]
            with collector_paused(), self.tables.transaction():
                self.invalidate(dependents(stage.name), [part.partition for part in mine if not part.after])
                self.revise(stage, spaces, reusable={part.space for part in mine if part.after})
                self.reach(stage.name, [Slice(part.space, part.month, part.after, part.up_to) for part in mine])
            done += len(spaces)
        progress.advance(stage.name, done, len(parts))


@contextmanager
def collector_paused() -> Iterator[None]:
    """A space is many small objects without cycles. Searching them for garbage took a quarter of the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _validated(stage: Stage, derived: pl.DataFrame | Iterable[object]) -> pl.DataFrame:
    rows = derived if isinstance(derived, pl.DataFrame) else to_frame(stage.row_type, derived)
    if rows.height:
        from memory_pipeline.schema.models import validate  # pandera takes a second to import

        validate(stage.row_type, rows)
    return rows


def _with_bookkeeping(stage: Stage, batch: Batch, rows: pl.DataFrame) -> pl.DataFrame:
    if stage.name == "evidence":
        return rows.with_columns(log_month=pl.col("observed_at").dt.strftime("%Y-%m"), log_position="position")
    places = batch.evidence.select("space", "log_month", "log_position", pl.col("id").alias(message_column(stage.name)))
    return rows.join(places, on=["space", message_column(stage.name)], maintain_order="left")
