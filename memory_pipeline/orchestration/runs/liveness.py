"""Tells a run in progress from a killed one. Readers ask too, so it does not import Dagster."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from memory_pipeline.store.home import Home


@contextmanager
def living(home: Home, run_id: str) -> Iterator[None]:
    """Show other processes that this run is in progress. Each process of a run keeps a file of its own locked."""
    path = running_folder(home) / f"{run_id}.{secrets.token_hex(4)}.lock"
    sign = FileLock(path, thread_local=False)
    with upkeep_lock(home):  # or a file that exists and is not yet locked would be taken for a killed run's
        sign.acquire()
    try:
        yield
    finally:
        with upkeep_lock(home):
            sign.release()
            with suppress(PermissionError):  # Windows can't delete a file that is open, as when a reader is asking
                path.unlink(missing_ok=True)


def running_folder(home: Home) -> Path:
    return home.dagster / "running"


def signs_of_life(home: Home) -> list[tuple[str, Path]]:
    """Each with its run's id."""
    return [(path.name.partition(".")[0], path) for path in running_folder(home).glob("*.lock")]


def is_alive(home: Home, run_id: str) -> bool:
    return any(is_held(path) for owner, path in signs_of_life(home) if owner == run_id)


def is_held(sign: Path) -> bool:
    """The system frees the file when its process ends, however it ends."""
    try:
        with FileLock(sign, blocking=False):
            return False
    except Timeout:
        return True
    except OSError:  # a read-only copy of a home
        return False


def upkeep_lock(home: Home) -> FileLock:
    return FileLock(home.dagster / "upkeep.lock")
