"""One run: it derives the stages, checks them and publishes, under the run lock."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from typing import Self

import polars as pl

from memory_pipeline import judges, progress
from memory_pipeline.build import work_database
from memory_pipeline.build.derive import link_candidates
from memory_pipeline.build.derive.deriver import Deriver
from memory_pipeline.build.derive.early_embedding import EarlyEmbedding
from memory_pipeline.build.derive.embedding import SpacePassages, embed_missing, vector_store
from memory_pipeline.build.forget.purge import purge, purge_if_free
from memory_pipeline.build.graph import STAGES
from memory_pipeline.build.publish import gate_runner, volume_check
from memory_pipeline.build.publish.fact_ids import record_fact_ids
from memory_pipeline.build.publish.last_failure import clear_failure, record_failure
from memory_pipeline.build.staleness import NEW_ENTRIES, VECTORS, StalePart, summarise
from memory_pipeline.errors import Damaged, GateFailed, HomeError, Offence, RunFailed, explain
from memory_pipeline.llm.leases import new_run_id
from memory_pipeline.llm.pairs import judges_pairs
from memory_pipeline.llm.work import extract_pending, judge_pending
from memory_pipeline.schema.tables import TABLES
from memory_pipeline.store import erasure
from memory_pipeline.store.home import Home
from memory_pipeline.store.lock import RunLock
from memory_pipeline.store.log import WHOLE_SPACE
from memory_pipeline.store.snapshots import Snapshot, Snapshots
from memory_pipeline.store.tables import Connect, Slice, Tables

_RELEASE = 2
_GROWTH_BEFORE_COMPACTING = 1.15
_SLACK_BYTES = 2**20  # or a small home would be rewritten by every run


class Run:
    def __init__(self, home: Home, connect: Connect | None = None, *, accept_volume: bool = False) -> None:
        self.home = home
        self.touched: dict[str, Counter[str]] = defaultdict(Counter)  # by stage and month, the spaces redone
        self.falls: list[volume_check.Fall] = []  # as of the last check of `facts`
        self._connect = connect
        self._accept_volume = accept_volume
        self._extra: tuple[object, list[Offence]] | None = None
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
        """Redo what is stale in those months, or with `restate` all of them. Returns counts of the work done."""
        if restate:
            self.restate(stage, months)
        with self._working() as deriver:
            parts = deriver.derive(stage, months, self.home.log.partitions() if stage == "evidence" else None)
            if stage == "evidence" and self._early is None:
                self._early = EarlyEmbedding(self.home, parts)
            self.touched[stage].update(part.month for part in parts if part.month != WHOLE_SPACE)
            return {"parts_redone": len(parts)} | (self._embed(deriver, months) if stage == "search_index" else {})

    def ask_about_pairs(self, model_run: str) -> dict[str, int | float]:
        """Before `links`, have the model judge the pairs that it will meet. The run lock is let go for the calls."""
        if not judges_pairs(self.home.config):
            return {}
        with self._working() as deriver:
            queued = link_candidates.queue_candidates(deriver)
        if not queued:
            return {}
        self.release()
        cost = judge_pending(self.home, model_run)
        with self._working() as deriver:
            link_candidates.take_in_verdicts(deriver)
        return {"queued": queued, **cost}

    def count(self, stage: str, month: str | None = None) -> dict[str, int]:
        with self._working() as deriver:
            return deriver.count(stage, month)

    def read(self, table: str, months: Collection[str] | None, *, published: bool) -> pl.DataFrame:
        """All spaces' stored rows, from the work database or the snapshot, once what was forgotten is purged."""
        had_lock = self._lock is not None
        if erasure.is_purge_owed(self.home.log):
            self._close_work()
        try:
            with self._working() as deriver:
                if not published:
                    return deriver.tables.read_all(table, TABLES[table], months)
                if not (snapshot := self._snapshots.current()):
                    raise RunFailed("Nothing is published yet. Start with `memory-pipeline run`.")
                with Tables(self._snapshots.path(snapshot.name), read_only=True) as tables:
                    return tables.read_all(table, TABLES[table], months)
        finally:
            if not had_lock:
                self.release()

    def restate(self, stage: str, months: Collection[str] | None = None) -> None:
        """Mark a stage and all that depends on it as stale, so that any later run finishes the work."""
        with self._working() as deriver:
            deriver.restate(stage, months)

    def is_restating(self, stage: str, months: Collection[str]) -> bool:
        """Whether an interrupted backfill has already redone some of those months, and owes the others."""
        with self._working() as deriver:
            owed = [part for part in deriver.stale([stage]) if part.reason != NEW_ENTRIES]
            return any(part.month in (WHOLE_SPACE, *months) for part in owed)

    def check(self, tables: Collection[str] = STAGES) -> list[Offence]:
        """What the built-in gates refuse in these tables."""
        with self._working() as deriver:
            offences = gate_runner.check(deriver, tables)
            if "facts" in tables:
                self.falls = volume_check.falls(deriver)
                offences += [fall.as_offence() for fall in self.falls if fall.blocks and not self._accept_volume]
            return offences

    def check_extra(self) -> list[Offence]:
        """What the user's own gates refuse in the tables that are about to be published."""
        with self._working() as deriver:
            if remaining := deriver.stale(STAGES):
                raise RunFailed(
                    f"Nothing was published, because these are still to be rebuilt: {summarise(remaining)}. "
                    "`memory-pipeline run` finishes them."
                )
            if not self.home.config.gates.extra:
                return []
            asked = deriver.digest(), self.home.config.gates
            if self._extra is None or self._extra[0] != asked:
                self._extra = asked, gate_runner.check_extra(deriver)
            return self._extra[1]

    def publish(self) -> dict[str, int]:
        """Run the gates again, since Dagster can materialize an asset without its upstream checks."""
        if erasure.is_purge_owed(self.home.log):
            self._close_work()
        with self._working() as deriver:
            if offences := self.check_extra() + self.check():
                raise GateFailed(offences)
            for fall in self.falls:
                progress.notice(f"{fall} `memory-pipeline rollback` returns readers to the snapshot before.")
            digest, spaces = deriver.digest(), len(deriver.digests("evidence"))
            current = self._published()
            is_new = not (current and current.digest == digest and self._is_sound(current)) or self._vectors_lost
            if is_new:
                self._record_fact_ids(deriver.tables, current)
                deriver.tables.checkpoint()
                self._close_work()
                self._write_snapshot(digest, current, deriver.vocabulary.fingerprint)
            elif current and current.rolled_back:
                self._snapshots.switch_to(replace(current, rolled_back=False))
            clear_failure(self.home)
        return {"spaces": spaces, "new_snapshots": int(is_new)}

    @contextmanager
    def _working(self) -> Iterator[Deriver]:
        try:
            if self._lock is None:
                lock = RunLock(self.home)
                lock.acquire()
                self._lock = lock
                work_database.heal(self.home)
            if self._deriver is None:
                judges.prepare(self.home.config)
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

    def _record_fact_ids(self, new: Tables, outgoing: Snapshot | None) -> None:
        if outgoing and (outgoing.release != _RELEASE or not outgoing.digest):  # an older release or a purge made it
            with suppress(Damaged), Tables(self._snapshots.path(outgoing.name), read_only=True) as tables:
                tables.check_derived_from(self.home.log)
                record_fact_ids(self.home.log, tables)
        record_fact_ids(self.home.log, new)

    def _write_snapshot(self, digest: str, current: Snapshot | None, vocabulary: str) -> None:
        work = self.home.work_file
        compact_bytes = current.compact_bytes if current else work.stat().st_size
        if work.stat().st_size > max(_GROWTH_BEFORE_COMPACTING * compact_bytes, compact_bytes + _SLACK_BYTES):
            work_database.compact(self.home)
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
                vocabulary=vocabulary,
                release=_RELEASE,
                previous_details=asdict(replace(current, previous_details=None)) if current else None,
            )
        )
        store.prune([name, current.name] if current else [name])
        self._vectors_lost = False


def run_engine(home: Home) -> None:
    """A whole run without Dagster, which therefore keeps no record of it."""
    try:
        extract_pending(home, model_run := new_run_id())
        with Run(home) as run:
            for stage in STAGES:
                if stage == "links":
                    run.ask_about_pairs(model_run)
                run.derive(stage)
            run.publish()
    except Exception as error:
        record_failure(home, explain("run", error))
        raise


def _passages(deriver: Deriver, parts: list[StalePart]) -> Iterator[SpacePassages]:
    for batch in deriver.batches("Finding texts to embed", parts) if parts else ():
        evidence = batch.evidence.select("space", "id", "text").partition_by("space", as_dict=True)
        for key, passages in batch.read("search_index").partition_by("space", as_dict=True).items():
            yield str(key[0]), passages, evidence[key]
