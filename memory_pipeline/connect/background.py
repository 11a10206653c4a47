"""An import and a run in a process of their own, which outlives the agent that asked for them.

Any number of hooks and servers may ask at once. One process works, one waits to follow it, and the rest leave.
"""

import logging
import subprocess
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path

from filelock import FileLock, Timeout

from memory_pipeline import progress
from memory_pipeline.connect.launch_commands import python_module
from memory_pipeline.errors import MemoryPipelineError
from memory_pipeline.store.home import Home

LOG_NAME = "background.log"
_LOG_BYTES = 100_000


def start_run(home: Path) -> subprocess.Popen[bytes]:
    return start("memory_pipeline.connect.background", home)


def start(module: str, home: Path, *arguments: str) -> subprocess.Popen[bytes]:
    """It shares no pipe with the caller, since an agent waits for a hook's pipes to close."""
    return subprocess.Popen(
        [*python_module(module), str(home), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=home,
        start_new_session=True,
    )


def run_in_turn(folder: Path) -> None:
    working = FileLock(folder / "background.lock", mode=0o600)
    try:
        with FileLock(folder / "background-next.lock", mode=0o600, blocking=False):
            working.acquire(poll_interval=0.5)
    except Timeout:
        return  # The one that waits has not begun, so it will see what we were started for.
    try:
        _catch_up(Home(folder))
    except (MemoryPipelineError, OSError) as error:
        progress.notice(str(error))
    finally:
        working.release()


def _catch_up(home: Home) -> None:
    from memory_pipeline.build.forget.retention import forget_expired
    from memory_pipeline.build.maintenance.rollback import is_rolled_back
    from memory_pipeline.build.staleness import unpublished
    from memory_pipeline.importers.watched_folders import import_watched
    from memory_pipeline.llm.work import has_work

    import_watched(home)
    forget_expired(home)
    if (unpublished(home) or has_work(home)) and not is_rolled_back(home):
        from memory_pipeline.orchestration.runs.in_process import run_job

        run_job(home)


def log_to_home(folder: Path) -> None:
    """Nobody watches a background process, and a bad file is reported only once."""
    handler = RotatingFileHandler(folder / LOG_NAME, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    progress.logger.addHandler(handler)


def _main(folder: Path) -> None:
    log_to_home(folder)
    if (folder / "log.sqlite").exists():  # A home that was deleted meanwhile stays deleted.
        run_in_turn(folder)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
