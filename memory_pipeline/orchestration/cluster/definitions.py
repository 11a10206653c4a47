"""What a cluster's workspace loads: the home's definitions, whose schedule and sensor launch the cluster's job."""

import dagster as dg
from celery import current_task

from memory_pipeline.orchestration.cluster.job import consolidate_on_cluster
from memory_pipeline.orchestration.definitions import alone, home_definitions
from memory_pipeline.orchestration.schedule_and_sensor import Target
from memory_pipeline.store.home import Home


@dg.definitions
def defs() -> dg.Definitions:
    job = dg.Definitions(jobs=[consolidate_on_cluster])
    if current_task:  # a worker loads this to find its step, and may have no home
        return job
    target = Target(consolidate_on_cluster.name, by_month=False)
    return alone(dg.Definitions.merge(home_definitions(Home(), target), job))
