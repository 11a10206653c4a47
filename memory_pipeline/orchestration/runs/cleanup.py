"""Keeps Dagster's records of a home true and small."""

from pathlib import Path

import dagster as dg

from memory_pipeline.orchestration.runs.liveness import is_held, signs_of_life, upkeep_lock
from memory_pipeline.store.home import Home

_DELETED_AT_ONCE = 50
_FINISHED = dg.RunsFilter(statuses=[dg.DagsterRunStatus[name] for name in ("SUCCESS", "FAILURE", "CANCELED")])


def tidy_runs(home: Home, instance: dg.DagsterInstance) -> list[str]:
    """Mark killed runs as failed and delete old ones. Returns the ids of the runs in progress."""
    with upkeep_lock(home):
        signs = signs_of_life(home)
        alive = sorted({run_id for run_id, sign in signs if is_held(sign)})
        for run_id, sign in signs:
            if run_id not in alive:
                if (run := instance.get_run_by_id(run_id)) and not run.is_finished:
                    instance.report_run_failed(run, "The run's process was killed. The next run finishes its work.")
                sign.unlink(missing_ok=True)
        for run_id in set(_expired_runs(home, instance)) - set(alive):
            instance.delete_run(run_id)
            for suffix in ("", "-wal", "-shm"):  # Dagster empties the run's database, but leaves it
                (home.dagster / "history" / "runs" / f"{run_id}.db{suffix}").unlink(missing_ok=True)
    return alive


def _expired_runs(home: Home, instance: dg.DagsterInstance) -> list[str]:
    """Beyond `schedule.keep_runs`, and in the home's own instance only: a team's history is the team's."""
    kept = home.config.schedule.keep_runs
    if not kept or Path(instance.root_directory).resolve() != home.dagster.resolve():
        return []
    return list(instance.get_run_ids(_FINISHED, limit=kept + _DELETED_AT_ONCE))[kept:]
