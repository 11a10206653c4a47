"""Finds the words behind a row that a gate refused, so that a person can retract it."""

import polars as pl

from memory_pipeline.errors import BadInput, NotFound
from memory_pipeline.read.view import View
from memory_pipeline.schema.evidence import Span
from memory_pipeline.schema.tables import MONTHLY_TABLES, TABLES
from memory_pipeline.store.home import Home
from memory_pipeline.store.lock import RunLock
from memory_pipeline.store.tables import Tables


def spans_of_unpublished(home: Home, view: View, id: str) -> list[Span]:
    """A row that failed a gate is in the work database alone."""
    if home.work_file.exists():
        lock = RunLock(home)
        if not lock.try_acquire():
            raise NotFound(
                f"Space {view.space!r} has no published fact {id!r}. If a gate refused that row, try again when the "
                "run under way has ended."
            )
        try:
            with Tables(home.work_file) as work:
                claims = work.read("claims", TABLES["claims"], [view.space])
                for table in ("claims", *(name for name in TABLES if name not in MONTHLY_TABLES)):
                    rows = work.read(table, TABLES[table], [view.space]).filter(pl.col("id") == id)
                    if rows.height and table not in ("claims", "facts"):
                        return _spans_of_reflection(view, work, table, rows)
                    if rows.height:
                        cited = rows["claim_ids"].explode().drop_nulls().to_list() if table == "facts" else [id]
                        found = claims.filter(pl.col("id").is_in(cited)).select("evidence_id", "start", "end")
                        return [Span(*span) for span in found.iter_rows()]
        finally:
            lock.release()
    raise NotFound(f"Space {view.space!r} has no fact {id!r}. `memory-pipeline facts` lists the ids.")


def _spans_of_reflection(view: View, work: Tables, table: str, rows: pl.DataFrame) -> list[Span]:
    """Empty spans: they retract no fact, and let `forget` find the reason."""
    if view.snapshot_digest() == work.digests(TABLES).get(view.space):
        raise BadInput(
            f"{rows['id'][0]} is one of the {table}, which follow from their messages, and no gate refuses it. "
            "Retract a fact that it rests on, or end a loop with `memory-pipeline close-loop`."
        )
    return [Span(id, 0, 0) for id in rows["evidence_ids"].explode().drop_nulls()]
