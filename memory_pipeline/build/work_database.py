"""The work database's file. Whoever touches it holds the run lock."""

import shutil
from pathlib import Path

from memory_pipeline import progress
from memory_pipeline.build.staleness import cut_of
from memory_pipeline.errors import Damaged
from memory_pipeline.schema.tables import TABLES
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import Mark
from memory_pipeline.store.tables import Tables


def scratch(home: Home) -> Path:
    """An empty folder inside the home, so that what a kill leaves there is cleared by the next run or purge."""
    folder = home.derived / "scratch"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def heal(home: Home) -> None:
    """Discard a work database that is damaged, or that is ahead of a log restored from a backup."""
    scratch(home)
    if not home.work_file.exists():
        discard(home)
        return
    try:
        with Tables(home.work_file) as tables:
            tables.digests([*TABLES, "progress", "checked", "bookmarks"])
            tables.check_derived_from(home.log)
            cut = cut_of(tables.progress(stage="evidence"))
        marks = home.log.partitions()
        if all(reached.position <= marks.get(partition, Mark(0, 0)).position for partition, reached in cut.items()):
            return
    except Damaged:
        pass
    progress.notice("The work database is damaged or belongs to another log. Rebuilding it.")
    discard(home)


def discard(home: Home) -> None:
    for path in home.derived.glob(f"{home.work_file.name}*"):
        path.unlink()


def compact(home: Home) -> None:
    """DuckDB keeps deleted rows in its file until the file is written anew."""
    rewritten = scratch(home) / "rewritten.duckdb"
    with Tables(home.work_file) as tables:
        tables.checkpoint()
        tables.rewrite_to(rewritten)
    rewritten.replace(home.work_file)
