"""Dagster's Celery executor, with the sign of life that a local run has.

So the sensor starts no second run beside this one, and a run whose own process was killed is marked as failed,
which lets the next one clear its shared folder.
"""

from collections.abc import Iterator
from contextlib import closing

import dagster as dg
from dagster._core.execution.context.system import PlanOrchestrationContext
from dagster._core.execution.plan.plan import ExecutionPlan
from dagster._core.execution.retries import RetryMode
from dagster_celery.executor import CeleryExecutor

from memory_pipeline.orchestration.runs.liveness import living
from memory_pipeline.store.home import Home


class _LivingExecutor(CeleryExecutor):
    def execute(
        self, plan_context: PlanOrchestrationContext, execution_plan: ExecutionPlan
    ) -> Iterator[dg.DagsterEvent]:
        with closing(Home()) as home, living(home, plan_context.run_id):
            yield from super().execute(plan_context, execution_plan)  # type: ignore[no-untyped-call]


@dg.executor(
    config_schema={"broker": dg.StringSource, "backend": dg.StringSource},
    requirements=dg.multiple_process_executor_requirements(),
)
def _celery(context: dg.InitExecutorContext) -> dg.Executor:
    return _LivingExecutor(RetryMode.DISABLED, **context.executor_config)  # type: ignore[no-untyped-call]


celery = _celery.configured(
    {"broker": {"env": "CELERY_BROKER_URL"}, "backend": {"env": "CELERY_RESULT_BACKEND"}}, name="celery"
)
