"""The sensor that tells a webhook of a failed run. It sends ids and counts, and never an error's text."""

import time
from typing import Any

import dagster as dg
import httpx2

from memory_pipeline.build.publish.last_failure import record_failure, standing_failure
from memory_pipeline.build.staleness import unpublished
from memory_pipeline.orchestration.graph.materialize import CATCH_UP_TAG
from memory_pipeline.orchestration.runs.failures import RunFailures, failures_of
from memory_pipeline.store.home import Home

_SENT = ("offending_count", "offending_ids")
_TIMEOUT_SECONDS = 10
_PAUSES_SECONDS = (0, 1, 3)  # before each try


def failure_sensor(home: Home, prefix: tuple[str, ...], job: str) -> dg.SensorDefinition:
    # A run from the command line or from Python belongs to no code location.
    @dg.run_failure_sensor(monitor_all_code_locations=True, default_status=dg.DefaultSensorStatus.RUNNING)
    def memory_failure_alert(context: dg.RunFailureSensorContext) -> None:
        """Posts the ids and counts of a failed run to `alerts.webhook_url`, if that is set."""
        run = context.dagster_run
        failures = failures_of(context.instance, run.run_id, prefix)
        if not (failures.planned or failures.checks or _is_own_job(run, job)):
            return
        # With a process for each step, none of ours may have been there to see the user's check fail.
        if (error := failures.as_error()) and not standing_failure(home) and unpublished(home):
            record_failure(home, error)
        if url := home.config.alerts.webhook_url:
            _post(url, _payload(run, failures))

    return memory_failure_alert


def _is_own_job(run: dg.DagsterRun, job: str) -> bool:
    """The cluster's job plans no asset. An asset job of this name that plans none of ours is another home's."""
    return run.job_name == job and CATCH_UP_TAG not in run.tags


def _payload(run: dg.DagsterRun, failures: RunFailures) -> dict[str, Any]:
    checks = [
        {
            "asset": check.asset_key.to_user_string(),
            "check": check.check_name,
            **{name: entry.value for name, entry in check.metadata.items() if name in _SENT},
        }
        for check in failures.checks
    ]
    return {
        "text": f"memory-pipeline: run {run.run_id} failed. {failures.as_error() or ''}".strip(),
        "run_id": run.run_id,
        "job": run.job_name,
        "published": "published" in failures.materialized,
        "failed_steps": failures.steps,
        "failed_checks": checks,
    }


def _post(url: str, payload: dict[str, Any]) -> None:
    """A webhook's address is often its secret, so no error may quote it."""
    for pause in _PAUSES_SECONDS:
        time.sleep(pause)
        try:
            response = httpx2.post(url, json=payload, timeout=_TIMEOUT_SECONDS)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            problem = type(error).__name__
            continue
        if response.is_success:
            return
        problem = f"status {response.status_code}"
    raise dg.Failure(f"The alert of run {payload['run_id']} was not delivered ({problem}). Check `alerts.webhook_url`.")
