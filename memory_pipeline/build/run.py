"""One run: it derives the stages, checks them and publishes, under the run lock."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Self

from memory_pipeline import gates
from memory_pipeline.build import checking, workfile
from memory_pipeline.build.deriving import Deriver
from memory_pipeline.build.early_embedding import EarlyEmbedding
from memory_pipeline.build.embedding import SpacePassages, embed_missing, vector_store
from memory_pipeline.build.graph import STAGES, dependents
from memory_pipeline.build.purge import purge, purge_if_free
from memory_pipeline.build.staleness import NEW_ENTRIES, VECTORS, StalePart, summarise
from memory_pipeline.errors import Damaged, GateFailed, HomeError, Offence, RunFailed
from memory_pipeline.llm.work import extract_pending
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.tables import TABLES
from memory_pipeline.store import erasure
from memory_pipeline.store.home import Home
from memory_pipeline.store.lock import RunLock
from memory_pipeline.store.log import WHOLE_SPACE
from memory_pipeline.store.snapshots import Snapshot, Snapshots
from memory_pipeline.store.tables import Connect, Slice, Tables

_GROWTH_BEFORE_COMPACTING = 1.15


class Run:
    def __init__(self, home: Home, connect: Connect | None = None) -> None:
        self.home = home
        self.touched: dict[str, set[str]] = defaultdict(set)  # by stage, the months that this run has redone
        self._connect = connect
        self._lock: RunLock | None = None
        self._deriver: Deriver | None = None
        self._early: EarlyEmbedding | None = None
        self._snapshots = Snapshots(home.derived)
        self._vectors_lost = False
        self._purged_to = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        """Let go of the run lock. The next stage takes it again."""
        self._stop_embedding_early()
        if self._lock:
            try:
                self._close_work()
            finally:
                self._lock.release()
                self._lock = None
            purge_if_free(self.home)  # what was forgotten while this run held the lock

    def derive(self, stage: str, months: Collection[str] | None = None, restate: bool = False) -> dict[str, int]:
        """Redo what is stale in those months, or with `restate` all of them. Returns the table's counts."""
        if restate:
            self.restate(stage, months)
        with self._working() as deriver:
            parts = deriver.derive(stage, months, self.home.log.partitions())
            if stage == "evidence" and self._early is None:
                self._early = EarlyEmbedding(self.home, parts)
            self.touched[stage] |= {part.month for part in parts} - {WHOLE_SPACE}
            counts = {"parts_redone": len(parts)} | deriver.count(stage)
            return counts | (self._embed(deriver, months) if stage == "search_index" else {})

    def restate(self, stage: str, months: Collection[str] | None = None) -> None:
        """Mark a stage and all that depends on it as stale, so that any later run finishes the work."""
        with self._working() as deriver, deriver.tables.transaction():
            chosen = [part for part in deriver.records.get("evidence", {}) if months is None or part.month in months]
            deriver.invalidate([stage, *dependents(stage)], chosen)

    def is_restating(self, stage: str, months: Collection[str]) -> bool:
        """Whether an interrupted backfill has already redone some of those months, and owes the others."""
        with self._working() as deriver:
            owed = [part for part in deriver.stale([stage]) if part.reason != NEW_ENTRIES]
            return any(part.month in (WHOLE_SPACE, *months) for part in owed)

    def check(self, gate: str) -> list[Offence]:
        with self._working() as deriver:
            return checking.check(deriver, [gate])

    def publish(self) -> dict[str, int]:
        """Verify the gates again, since Dagster can materialize an asset without its upstream checks."""
        if erasure.is_purge_owed(self.home.log):
            self._close_work()
        with self._working() as deriver:
            if remaining := deriver.stale(STAGES):
                raise RunFailed(
                    f"Nothing was published, because these are still to be rebuilt: {summarise(remaining)}. "
                    "`memory-pipeline run` finishes them."
                )
            if offences := checking.check(deriver, gates.GATES):
                raise GateFailed(offences)
            digests = deriver.digests()
            digest = derive_id(
                "",
                sorted(digests.items()),
                sorted((name, sorted(done.items())) for name, done in deriver.records.items()),
            )
            current = self._published()
            is_new = not (current and current.digest == digest and self._is_sound(current)) or self._vectors_lost
            if is_new:
                deriver.tables.checkpoint()
                self._close_work()
                self._write_snapshot(digest, current)
        return {"spaces": len(digests), "new_snapshots": int(is_new)}

    @contextmanager
    def _working(self) -> Iterator[Deriver]:
        try:
            if self._lock is None:
                lock = RunLock(self.home)
                lock.acquire()
                self._lock = lock
                workfile.heal(self.home)
            if self._deriver is None:
                purge(self.home)
                self._purged_to = erasure.purged_to(self.home.log)
                self._deriver = Deriver(self.home, Tables(self.home.work_file, connect=self._connect))
            yield self._deriver
        except BaseException as error:
            self._close_work()  # a transaction was rolled back, so the progress held in memory may be ahead
            if isinstance(error, OSError):
                raise HomeError.from_os_error(self.home.derived, error) from None
            raise

    def _stop_embedding_early(self) -> None:
        early, self._early = self._early, None
        if early:
            early.stop()

    def _close_work(self) -> None:
        deriver, self._deriver = self._deriver, None
        if deriver:
            deriver.tables.close()

    def _embed(self, deriver: Deriver, months: Collection[str] | None) -> dict[str, int]:
        published = self._published()
        self._vectors_lost |= vector_store(self.home).repair(published.vectors if published else None)
        if self._vectors_lost or not published:
            deriver.invalidate([VECTORS], list(deriver.records.get(VECTORS, {})))
        unindexed = {part.partition for part in deriver.stale(["search_index"])}
        parts = [
            p
            for p in deriver.stale([VECTORS])
            if p.partition not in unindexed and (months is None or p.month in months)
        ]
        counts = embed_missing(self.home, _passages(deriver, parts), self._early)
        self._stop_embedding_early()
        if not counts["waiting"]:
            deriver.reach(VECTORS, [Slice(part.space, part.month, part.after, part.up_to) for part in parts])
        return counts

    def _published(self) -> Snapshot | None:
        try:
            return self._snapshots.current()
        except Damaged:
            return None

    def _is_sound(self, snapshot: Snapshot) -> bool:
        try:
            with Tables(self._snapshots.path(snapshot.name), read_only=True) as tables:
                tables.progress()
                tables.digests(TABLES)
        except Damaged:
            return False
        return True

    def _write_snapshot(self, digest: str, current: Snapshot | None) -> None:
        work = self.home.work_file
        compact_bytes = current.compact_bytes if current else work.stat().st_size
        if work.stat().st_size > _GROWTH_BEFORE_COMPACTING * compact_bytes:
            workfile.compact(self.home)
            compact_bytes = work.stat().st_size
        name, store = self._snapshots.new_name(), vector_store(self.home)
        try:
            shutil.copyfile(work, self._snapshots.path(name))
        except OSError:
            self._snapshots.path(name).unlink(missing_ok=True)
            raise
        self._snapshots.switch_to(
            Snapshot(
                name=name,
                published_at=self.home.now().isoformat(),
                digest=digest,
                vectors=store.pin(name, self.home.config.embedding),
                previous=current.name if current else None,
                purged_to=self._purged_to,
                compact_bytes=compact_bytes,
            )
        )
        store.prune([name, current.name] if current else [name])
        self._vectors_lost = False


def run_engine(home: Home) -> None:
    """A whole run without Dagster, which therefore keeps no record of it."""
    extract_pending(home)
    with Run(home) as run:
        for stage in STAGES:
            run.derive(stage)
        run.publish()


def _passages(deriver: Deriver, parts: list[StalePart]) -> Iterator[SpacePassages]:
    for batch in deriver.batches("Finding texts to embed", parts) if parts else ():
        evidence = batch.evidence.select("space", "id", "text").partition_by("space", as_dict=True)
        for key, passages in batch.read("search_index").partition_by("space", as_dict=True).items():
            yield str(key[0]), passages, evidence[key]
