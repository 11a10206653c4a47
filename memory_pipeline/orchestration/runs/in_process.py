"""Runs the consolidation job in this process, on the home's own instance, where the UI shows it."""

import signal
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import dagster as dg
from sqlalchemy.exc import DBAPIError

from memory_pipeline.errors import HomeError, RunFailed
from memory_pipeline.orchestration.definitions import JOB, build_graph
from memory_pipeline.orchestration.graph.layout import Layout, layout_of
from memory_pipeline.orchestration.graph.partitions import latest_month
from memory_pipeline.orchestration.instance import open_instance
from memory_pipeline.orchestration.runs.reported_run import RESOURCE_KEY, ReportedRun, run_resource
from memory_pipeline.orchestration.runs.reports import RunReport
from memory_pipeline.store.home import Home

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_job(home: Home, model_run: str | None = None, *, accept_volume: bool = False) -> RunReport:
    """Bring every stale month up to date and publish, or raise the engine's error."""
    run = ReportedRun(home, model_run, accept_volume=accept_volume)
    try:
        with _keeping_sigterm(), open_instance(home) as instance:
            result = _job(layout_of(home)).execute_in_process(
                run_config=_QUIET,
                instance=instance,
                # As a tag, the month is not looked up, and the sensor may be sorting the months at this moment.
                tags={"dagster/partition": latest_month(home)},
                resources={RESOURCE_KEY: run_resource(lambda: run)},
                raise_on_error=False,
            )
    except OSError as error:
        raise HomeError.from_os_error(home.dagster, error) from None
    except (DBAPIError, sqlite3.Error) as error:
        raise _unusable_records(home, getattr(error, "orig", error)) from None
    if run.interrupted:
        raise KeyboardInterrupt
    if error_of_run := run.error:
        raise error_of_run
    if not result.success:
        raise RunFailed(f"Dagster could not finish run {result.run_id}. `memory-pipeline ui` shows why.")
    return run.report


@lru_cache(maxsize=8)
def _job(layout: Layout) -> dg.JobDefinition:
    unbound = dg.Definitions(resources={RESOURCE_KEY: dg.ResourceDefinition.none_resource()})
    return dg.Definitions.merge(build_graph(layout), unbound).resolve_job_def(JOB)


@contextmanager
def _keeping_sigterm() -> Iterator[None]:
    """Dagster turns SIGTERM into Ctrl-C and leaves it so, but the process is the caller's."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


def _unusable_records(home: Home, error: object) -> HomeError:
    return HomeError(
        f"{home.dagster}: {error}. Check that the disk has room and the home is writable. If Dagster's records are "
        "damaged, delete this folder: only the history of runs is lost."
    )
