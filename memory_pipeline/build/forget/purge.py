"""Removes forgotten messages from every store, whether or not the gates pass. Each step can be repeated."""

import shutil
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from memory_pipeline import progress
from memory_pipeline.build import work_database
from memory_pipeline.build.derive.deriver import Deriver
from memory_pipeline.build.derive.embedding import vector_store
from memory_pipeline.build.graph import STAGES
from memory_pipeline.build.publish.fact_ids import record_fact_ids
from memory_pipeline.config import Embedding
from memory_pipeline.errors import Damaged, HomeError, MemoryPipelineError
from memory_pipeline.schema.tables import MONTHLY_TABLES, message_column
from memory_pipeline.store import erasure
from memory_pipeline.store.home import Home
from memory_pipeline.store.judge_cache import JudgementCache
from memory_pipeline.store.lock import RunLock
from memory_pipeline.store.snapshots import Snapshots
from memory_pipeline.store.tables import Tables

Forgotten = Mapping[str, set[str]]  # message ids by space

# A model that read a forgotten message may have repeated its words in what it wrote about another one.
_MODEL_WORDS = {
    "claims": "statement != quote OR NOT contains(lower(quote), lower(coalesce(proposed_object, '')))",
    "quarantine": "start IS NULL",
}


def try_purge(home: Home) -> bool:
    """`purge_if_free`, but a failure only gives a notice. Reads hide forgotten messages whether or not it succeeds."""
    try:
        return purge_if_free(home)
    except (MemoryPipelineError, OSError) as error:
        cause = HomeError.from_os_error(home.derived, error) if isinstance(error, OSError) else error
        progress.notice(f"Forgotten messages are hidden, but not yet purged from the home's files. {cause}")
        return False


def purge_if_free(home: Home) -> bool:
    """Purge now, unless a run holds the lock: that run will. Says whether all is purged."""
    lock = RunLock(home)
    while erasure.is_purge_owed(home.log):
        if not lock.try_acquire():
            return False
        try:
            if not purge(home):
                return False
        finally:
            lock.release()
    return True


def purge(home: Home) -> bool:
    """The caller holds the run lock, and has closed the work database."""
    position, forgotten = erasure.unpurged(home.log)
    if not forgotten:
        return True
    kept_texts: dict[str, set[int]] = {space: set() for space in forgotten}
    steps = (_purge_work, _purge_snapshots)
    try:
        for done, step in enumerate(steps):
            progress.advance("Purging", done, len(steps) + 1)
            for space, hashes in step(home, forgotten, position).items():
                kept_texts[space] |= hashes
    finally:
        work_database.scratch(home)  # Half-written copies must not keep a full disk full.
    for space, hashes in kept_texts.items():
        vector_store(home).purge(space, hashes)
        JudgementCache(home.derived).purge(space, forgotten[space])
    progress.advance("Purging", len(steps) + 1, len(steps) + 1)
    return erasure.finish_purge(home.log, position)


def _purge_work(home: Home, forgotten: Forgotten, position: int) -> dict[str, set[int]]:
    work_database.heal(home)
    if not home.work_file.exists():
        return {}
    with Tables(home.work_file) as tables:
        kept_texts = _remove(home, tables, forgotten)
    work_database.compact(home)
    return kept_texts


def _purge_snapshots(home: Home, forgotten: Forgotten, position: int) -> dict[str, set[int]]:
    """Publish the current snapshot again without those messages, and keep no other."""
    snapshots = Snapshots(home.derived)
    try:
        if current := snapshots.current():
            name, copy = snapshots.new_name(), work_database.scratch(home) / "snapshot.duckdb"
            shutil.copyfile(snapshots.path(current.name), copy)
            with Tables(copy) as tables:
                tables.check_derived_from(home.log)
                record_fact_ids(home.log, tables)
                kept_texts = _remove(home, tables, forgotten)
                tables.rewrite_to(rewritten := copy.with_name("rewritten.duckdb"))
            rewritten.replace(snapshots.path(name))
            store = vector_store(home)
            sound = current.vectors and not store.repair(current.vectors)
            pin = (
                store.pin(name, Embedding(**current.vectors["embedding"]))
                if current.vectors and sound
                else current.vectors
            )
            snapshots.switch_to(replace(current, name=name, digest="", vectors=pin, previous=None, purged_to=position))
            return kept_texts
    except (Damaged, FileNotFoundError):
        snapshots.pointer.unlink(missing_ok=True)
    snapshots.keep_only()
    return {}


def _remove(home: Home, tables: Tables, forgotten: Forgotten) -> dict[str, set[int]]:
    """Delete the messages' rows and derive their spaces again. Returns the texts that still need their vectors."""
    deriver = Deriver(home, tables)
    keys = pl.DataFrame([(space, id) for space, ids in forgotten.items() for id in ids], ["space", "id"], orient="row")
    marks = home.log.partitions()
    unreplayed = [
        p
        for p, done in deriver.records.get("claims", {}).items()
        if p in marks and done.position < marks[p].restated_at
    ]
    months = pl.DataFrame(unreplayed, {"space": pl.String, "log_month": pl.String}, orient="row")
    kept_texts = {}
    with tables.transaction():
        for table in MONTHLY_TABLES:
            tables.delete(table, keys.rename({"id": message_column(table)}))
        for table, holds_model_words in _MODEL_WORDS.items():
            sql = f"SELECT space, id FROM {table} SEMI JOIN months USING (space, log_month) WHERE extractor != 'local'"
            suspect = tables.query(f"{sql} AND ({holds_model_words})", months=months)
            tables.delete(table, suspect)
            tables.delete("topics", suspect.rename({"id": "claim_id"}))
        for batch in deriver.spaces(sorted(forgotten)):
            spaces = batch.each()
            for stage in STAGES.values():
                if not stage.monthly:
                    deriver.revise(stage, spaces, reusable=forgotten)
                    _redo_if_settings_differ(deriver, stage.name, forgotten)
            for space in spaces:
                kept_texts[space.space] = set(space.table("search_index")["text_hashes"].explode().drop_nulls())
    return kept_texts


def _redo_if_settings_differ(deriver: Deriver, stage: str, forgotten: Forgotten) -> None:
    """Rows made under other settings than the recorded ones must not pass for current when those return."""
    recorded, now = deriver.records.get(stage, {}), deriver.fingerprints[stage]
    deriver.invalidate([stage], [p for p, done in recorded.items() if p.space in forgotten and done.fingerprint != now])
