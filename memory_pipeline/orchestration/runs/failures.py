"""What went wrong in a run, from Dagster's records. That includes the user's own steps and checks."""

from typing import NamedTuple

import dagster as dg

from memory_pipeline.build.graph import STAGES
from memory_pipeline.errors import RunFailed

_Event = dg.DagsterEventType
_READ = {
    _Event.STEP_FAILURE,
    _Event.ASSET_CHECK_EVALUATION,
    _Event.ASSET_MATERIALIZATION_PLANNED,
    _Event.ASSET_MATERIALIZATION,
}


class RunFailures(NamedTuple):
    steps: list[str]
    checks: list[dg.AssetCheckEvaluation]  # blocking ones, on the memory's assets
    planned: set[str]  # those of the memory's assets that the run was to materialize
    materialized: set[str]

    def as_error(self) -> RunFailed | None:
        """If they stand in the way of publishing."""
        if self.checks:
            names = ", ".join(f"{check.asset_key.to_user_string()}:{check.check_name}" for check in self.checks)
            return RunFailed(f"The blocking check {names} did not pass.")
        if self.steps and "published" in self.planned - self.materialized:
            return RunFailed(f"Nothing was published, after a failure in {', '.join(self.steps)}.")
        return None


def failures_of(instance: dg.DagsterInstance, run_id: str, prefix: tuple[str, ...]) -> RunFailures:
    own = {dg.AssetKey([*prefix, name]): name for name in ("receipts", *STAGES, "published")}
    found = RunFailures([], [], set(), set())
    for entry in instance.all_logs(run_id, of_type=_READ):
        event = entry.get_dagster_event()
        if event.is_step_failure:
            found.steps.append(str(event.step_key))
        elif isinstance(check := event.event_specific_data, dg.AssetCheckEvaluation):
            blocks = check.blocking and not check.passed and check.severity is dg.AssetCheckSeverity.ERROR
            found.checks.extend([check] if blocks and check.asset_key in own else [])
        elif event.asset_key in own:
            (found.materialized if event.is_step_materialization else found.planned).add(own[event.asset_key])
    return found
