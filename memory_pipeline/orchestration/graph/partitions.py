"""The partitions: one for each month that holds messages. An empty home has the current one, since a run needs one."""

from collections.abc import Sequence

import dagster as dg

from memory_pipeline.build.staleness import months
from memory_pipeline.orchestration.runs.liveness import upkeep_lock
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import WHOLE_SPACE


def month_partitions(prefix: Sequence[str] = ()) -> dg.DynamicPartitionsDefinition:
    # The name is shared by a whole deployment, which may hold several homes.
    return dg.DynamicPartitionsDefinition(name="_".join([*prefix, "memory_months"]))


MONTHS = month_partitions()


def wanted_months(home: Home) -> list[str]:
    return months(home) or [f"{home.now():%Y-%m}"]


def latest_month(home: Home) -> str:
    """The month of the message that arrived last."""
    marks = home.log.partitions()
    arrivals = [(mark.position, part.month) for part, mark in marks.items() if part.month != WHOLE_SPACE]
    return max(arrivals)[1] if arrivals else f"{home.now():%Y-%m}"


def add_months(home: Home, instance: dg.DagsterInstance, partitions: dg.DynamicPartitionsDefinition) -> None:
    with upkeep_lock(home):  # Dagster looks, then inserts, and two runs would both insert a new month
        instance.add_dynamic_partitions(str(partitions.name), wanted_months(home))


def sort_months(home: Home, instance: dg.DagsterInstance, partitions: dg.DynamicPartitionsDefinition) -> None:
    """Put the months in calendar order, and drop the empty ones. No run may be in progress.

    Dagster orders dynamic partitions as they were added, so after a late message a range would skip its month.
    Materializations are kept by key, and outlive the move.
    """
    with upkeep_lock(home):
        name, wanted = str(partitions.name), wanted_months(home)
        known = instance.get_dynamic_partitions(name)
        for month in set(known) - set(wanted):
            instance.delete_dynamic_partition(name, month)
        kept = [month for month in known if month in wanted]
        in_place = next((i for i, month in enumerate(kept) if month != wanted[i]), len(kept))
        for month in wanted[in_place:]:
            instance.delete_dynamic_partition(name, month)
            instance.add_dynamic_partitions(name, [month])
