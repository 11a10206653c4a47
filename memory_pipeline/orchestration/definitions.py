"""One factory of Dagster definitions, for the UI, the CLI, the tests and a team's own deployment."""

import os
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module

import dagster as dg

from memory_pipeline.build.graph import fingerprints
from memory_pipeline.llm import replay
from memory_pipeline.orchestration.materializing import CATCH_UP_TAG
from memory_pipeline.orchestration.reported_run import ReportedRun, run_resource
from memory_pipeline.orchestration.triggers import Target, inbox_sensor, nightly_schedule
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.store.home import Home

JOB = "consolidate_memory"
CodeVersions = tuple[tuple[str, str], ...]


def build_definitions(
    home: Home | str | os.PathLike[str] | None = None, key_prefix: str | Sequence[str] | None = None
) -> dg.Definitions:
    """The assets, checks, job, schedule and sensor of one home. Default: `MEMORY_PIPELINE_HOME`."""
    opened = home if isinstance(home, Home) else Home(home)
    prefix = tuple(key_prefix.split("/") if isinstance(key_prefix, str) and key_prefix else key_prefix or ())
    return home_definitions(opened, Target(JOB, prefix))


def home_definitions(home: Home, target: Target) -> dg.Definitions:
    return dg.Definitions.merge(
        build_graph(code_versions(home), target.prefix),
        dg.Definitions(
            schedules=[nightly_schedule(home, target)],
            sensors=[inbox_sensor(home, target)],
            resources={"consolidation": run_resource(lambda: ReportedRun(home))},
        ),
    )


@dg.definitions
def defs() -> dg.Definitions:
    """What a workspace loads."""
    return build_definitions()


def code_versions(home: Home) -> CodeVersions:
    versions = {"receipts": derive_id("", replay.fingerprint(home.config))[:8], **fingerprints(home)}
    return *versions.items(), ("published", derive_id("", *versions.values())[:8])


@lru_cache(maxsize=8)
def build_graph(versions: CodeVersions, prefix: tuple[str, ...] = ()) -> dg.Definitions:
    """The definitions that don't depend on which home they serve."""
    # Loaded by name, since a wheel has them inside `memory_pipeline` and a checkout has them beside it.
    assets = import_module("memory_pipeline.assets.definitions").build_assets(prefix, dict(versions))
    checks = import_module("memory_pipeline.checks.definitions").build_checks(prefix)
    job = dg.define_asset_job(
        JOB,
        selection=[asset for asset in assets if isinstance(asset, dg.AssetsDefinition)],
        description="Derives whatever is stale, in any month, passes the gates and publishes.",
        tags={CATCH_UP_TAG: "true"},
    )
    # One process a run: the steps share the run lock and the work database, and a process costs seconds to start.
    return dg.Definitions(assets=assets, asset_checks=checks, jobs=[job], executor=dg.in_process_executor)
