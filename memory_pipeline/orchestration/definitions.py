"""One factory of Dagster definitions, for the UI, the CLI, the tests and a team's own deployment."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from importlib import import_module

import dagster as dg

from memory_pipeline.orchestration.failure_alerts import failure_sensor
from memory_pipeline.orchestration.graph.io_manager import IO_MANAGER_KEY, table_inputs
from memory_pipeline.orchestration.graph.layout import Layout, layout_of
from memory_pipeline.orchestration.graph.materialize import CATCH_UP_TAG
from memory_pipeline.orchestration.runs.reported_run import RESOURCE_KEY, ReportedRun, run_resource
from memory_pipeline.orchestration.schedule_and_sensor import Target, inbox_sensor, nightly_schedule
from memory_pipeline.store.home import Home

JOB = "consolidate_memory"
# One process a run: the steps share the run lock and the work database, and a process costs seconds to start.
_IN_PROCESS = dg.Definitions(executor=dg.in_process_executor)


def build_definitions(
    home: Home | str | os.PathLike[str] | None = None,
    key_prefix: str | Sequence[str] | None = None,
    *,
    upstream: Iterable[dg.AssetKey | str | Sequence[str]] = (),
) -> dg.Definitions:
    """The assets, checks, job, schedule and sensors of one home. Default: `MEMORY_PIPELINE_HOME`.

    `upstream` names your assets that write to its log. They run before `evidence`.
    """
    opened = home if isinstance(home, Home) else Home(home)
    listed = [upstream] if isinstance(upstream, str | dg.AssetKey) else upstream
    keys = tuple(each if isinstance(each, dg.AssetKey) else dg.AssetKey(_path(each)) for each in listed)
    return home_definitions(opened, Target(JOB, _path(key_prefix or ()), upstream=keys))


def home_definitions(home: Home, target: Target) -> dg.Definitions:
    return dg.Definitions.merge(
        build_graph(layout_of(home, target.prefix, target.upstream)),
        dg.Definitions(
            schedules=[nightly_schedule(home, target)],
            sensors=[inbox_sensor(home, target), failure_sensor(home, target.prefix, target.job)],
            resources={RESOURCE_KEY: run_resource(lambda: ReportedRun(home), target.prefix)},
        ),
    )


def alone(definitions: dg.Definitions) -> dg.Definitions:
    """For a code location that holds nothing else: a run from the UI takes one process too."""
    return dg.Definitions.merge(definitions, _IN_PROCESS)


@dg.definitions
def defs() -> dg.Definitions:
    """What a workspace loads."""
    return alone(build_definitions())


@lru_cache(maxsize=8)
def build_graph(layout: Layout) -> dg.Definitions:
    """The definitions that don't depend on which home they serve."""
    # Loaded by name, since a wheel has them inside `memory_pipeline` and a checkout has them beside it.
    assets = import_module("memory_pipeline.assets.definitions").build_assets(layout)
    checks = import_module("memory_pipeline.checks.definitions").build_checks(layout.prefix)
    selection: dg.AssetSelection = dg.AssetSelection.assets(
        *(asset for asset in assets if isinstance(asset, dg.AssetsDefinition))
    )
    if layout.upstream:  # a job has one kind of partition, and ours are months
        selection |= dg.AssetSelection.assets(*layout.upstream) & dg.AssetSelection.from_string('partitions:"none"')
    job = dg.define_asset_job(
        JOB,
        selection=selection,
        description="Derives whatever is stale, in any month, passes the gates and publishes.",
        tags={CATCH_UP_TAG: "true"},
        executor_def=dg.in_process_executor,
    )
    return dg.Definitions(assets=assets, asset_checks=checks, jobs=[job], resources={IO_MANAGER_KEY: table_inputs})


def _path(key: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(key.split("/") if isinstance(key, str) else key)
