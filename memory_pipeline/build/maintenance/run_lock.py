"""Work on the derived data that is no run: `verify`, a preview, a rollback."""

from collections.abc import Iterator
from contextlib import contextmanager

from memory_pipeline.build import work_database
from memory_pipeline.build.forget.purge import purge, purge_if_free
from memory_pipeline.store.home import Home
from memory_pipeline.store.lock import RunLock


@contextmanager
def holding_run_lock(home: Home) -> Iterator[None]:
    """What was forgotten is purged before the work, and again after it."""
    lock = RunLock(home)
    lock.acquire()
    try:
        purge(home)
        yield
    finally:
        try:
            work_database.scratch(home)
        finally:
            lock.release()
        purge_if_free(home)
