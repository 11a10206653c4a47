"""`rollback`: return readers to the snapshot before the current one."""

from dataclasses import replace

from memory_pipeline.build.maintenance.run_lock import holding_run_lock
from memory_pipeline.errors import Damaged, RunFailed
from memory_pipeline.schema.tables import TABLES
from memory_pipeline.store.home import Home
from memory_pipeline.store.snapshots import Snapshot, Snapshots
from memory_pipeline.store.tables import Tables


def roll_back(home: Home) -> None:
    """Readers lay the log's newer entries over any snapshot, so no message or ruling is lost."""
    snapshots = Snapshots(home.derived)
    with holding_run_lock(home):  # its purge leaves no snapshot that holds what was forgotten
        current = snapshots.current()
        if not (current and current.previous and current.previous_details):
            raise RunFailed(
                "There is no earlier snapshot. One is kept after each run that changes something, until `forget` or "
                "a rollback removes it. To undo a change, put back the code or setting and use `memory-pipeline run`."
            )
        earlier = Snapshot(**current.previous_details)
        try:
            with Tables(snapshots.path(earlier.name), read_only=True) as tables:
                tables.check_derived_from(home.log)
                tables.digests(TABLES)
        except Damaged:
            raise RunFailed("The earlier snapshot can't be read, so readers keep the current one.") from None
        snapshots.switch_to(replace(earlier, previous=None, rolled_back=True))


def is_rolled_back(home: Home) -> bool:
    """Until a person starts a run, nothing should start one by itself: it would publish the same rows again."""
    try:
        current = Snapshots(home.derived).current()
    except Damaged:
        return False
    return bool(current and current.rolled_back)
