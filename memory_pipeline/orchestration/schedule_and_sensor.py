"""What starts a run by itself: the nightly schedule, and the sensor that watches the inbox."""

import json
from typing import NamedTuple

import dagster as dg

from memory_pipeline.build.forget.retention import forget_expired
from memory_pipeline.build.maintenance.rollback import is_rolled_back
from memory_pipeline.build.publish.last_failure import standing_failure
from memory_pipeline.build.staleness import unpublished
from memory_pipeline.build.status import overdue
from memory_pipeline.errors import BadInput
from memory_pipeline.importers.watched_folders import scan
from memory_pipeline.llm.work import has_work
from memory_pipeline.orchestration.graph.partitions import add_months, latest_month, month_partitions, sort_months
from memory_pipeline.orchestration.runs.cleanup import tidy_runs
from memory_pipeline.orchestration.runs.error_redaction import redacting_errors
from memory_pipeline.store.home import Home

SENSOR_SECONDS = 15


class Target(NamedTuple):
    """The job that they launch."""

    job: str
    prefix: tuple[str, ...] = ()
    by_month: bool = True
    upstream: tuple[dg.AssetKey, ...] = ()


def nightly_schedule(home: Home, target: Target) -> dg.ScheduleDefinition:
    settings = home.config.schedule

    def tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        _import_files(home, context, target)
        forget_expired(home)
        answer = _catch_up(home, context.instance, target, always=bool(target.upstream))
        if isinstance(answer, dg.SkipReason) and not is_rolled_back(home):
            _report_still_fresh(context.instance, dg.AssetKey([*target.prefix, "published"]))
        return answer

    try:
        return dg.ScheduleDefinition(
            name="nightly_consolidation",
            description="Imports the watched folders, and consolidates if anything is new or stale.",
            job_name=target.job,
            cron_schedule=settings.cron,
            execution_timezone=settings.timezone or home.config.timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING if settings.enabled else dg.DefaultScheduleStatus.STOPPED,
            execution_fn=lambda context: redacting_errors("nightly_consolidation", lambda: tick(context)),
        )
    except dg.DagsterInvalidDefinitionError:
        raise BadInput(
            f'{home.config_file}: `schedule.cron`: {settings.cron!r} is no cron line. Write one such as "0 3 * * *".'
        ) from None


def inbox_sensor(home: Home, target: Target) -> dg.SensorDefinition:
    months, published = month_partitions(target.prefix), dg.AssetKey([*target.prefix, "published"])

    def tick(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        before = json.loads(context.cursor or "{}")
        owes_a_run = bool(_import_files(home, context, target)) or before.get("owes_a_run", False)
        answer: dg.RunRequest | dg.SkipReason
        if tidy_runs(home, context.instance):
            add_months(home, context.instance, months)
            answer = dg.SkipReason("A run is in progress. Anything just imported gets the next one.")
        else:
            sort_months(home, context.instance, months)
            nothing = dg.SkipReason("No new messages in the watched folders.")
            answer = _catch_up(home, context.instance, target) if owes_a_run else nothing
            owes_a_run = False
        # The check itself runs only after publishing, and it is needed when that doesn't happen.
        reason = overdue(home)
        changed = bool(reason) != before.get("overdue", False)
        return dg.SensorResult(
            run_requests=[answer] if isinstance(answer, dg.RunRequest) else None,
            skip_reason=answer if isinstance(answer, dg.SkipReason) else None,
            asset_events=[_overdue_result(published, reason)] if changed else [],
            cursor=json.dumps({"owes_a_run": owes_a_run, "overdue": bool(reason)}),
        )

    @dg.sensor(
        job_name=target.job, minimum_interval_seconds=SENSOR_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING
    )
    def inbox(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Imports new and grown files from the watched folders and consolidates them. Keeps the months in step."""
        return redacting_errors("inbox", lambda: tick(context))

    return inbox


def _import_files(
    home: Home, context: dg.SensorEvaluationContext | dg.ScheduleEvaluationContext, target: Target
) -> int:
    """Returns how many messages were new. A bad file is reported only once, so that goes where it is kept."""
    found = scan(home)
    for problem in found.problems:
        context.log.warning(str(problem))
    if found.added or found.problems:
        problems = list(map(str, found.problems))
        observation = dg.AssetObservation(
            [*target.prefix, "log"],
            metadata={"files": found.files, "messages_added": found.added, "problems": problems},
        )
        context.instance.report_runless_asset_event(observation)
    return found.added


def _catch_up(
    home: Home, instance: dg.DagsterInstance, target: Target, *, always: bool = False
) -> dg.RunRequest | dg.SkipReason:
    if is_rolled_back(home):
        return dg.SkipReason("The last snapshot was rolled back. `memory-pipeline run` publishes again.")
    if not (always or unpublished(home) or has_work(home) or standing_failure(home)):
        return dg.SkipReason("Nothing is new: the whole log is published, and no call to a model is due.")
    month = latest_month(home)
    add_months(home, instance, month_partitions(target.prefix))
    return dg.RunRequest(partition_key=month if target.by_month else None)


def _report_still_fresh(instance: dg.DagsterInstance, published: dg.AssetKey) -> None:
    """The freshness policy reads only materializations, and would fail a memory to which nothing was said."""
    for last in instance.fetch_materializations(published, limit=1).records:
        versions = last.asset_materialization.tags if last.asset_materialization else None
        instance.report_runless_asset_event(
            dg.AssetMaterialization(published, "Nothing was new.", {"new_snapshots": 0}, tags=versions)
        )


def _overdue_result(published: dg.AssetKey, reason: str | None) -> dg.AssetCheckEvaluation:
    return dg.AssetCheckEvaluation(
        published, "not_overdue", passed=reason is None, severity=dg.AssetCheckSeverity.WARN, description=reason
    )
