"""Lets an asset or a check of the user's take one of the tables as an input."""

import dagster as dg
import polars as pl

from memory_pipeline.orchestration.graph.partitions import month_partitions
from memory_pipeline.orchestration.runs.error_redaction import redacting_errors
from memory_pipeline.orchestration.runs.reported_run import RESOURCE_KEY, ReportedRun

IO_MANAGER_KEY = "memory_tables"


class TableInputs(dg.IOManager):
    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """A stage stores its own rows, in one transaction with its progress."""

    def load_input(self, context: dg.InputContext) -> pl.DataFrame | pl.LazyFrame:
        """All spaces' rows: those of this run if it has derived the table, and else those that are published."""
        reported: ReportedRun = getattr(context.resources, RESOURCE_KEY)
        *prefix, table = context.asset_key.path
        latest = context.instance.fetch_materializations(context.asset_key, limit=1).records
        is_derived = table in reported.report.stages or any(each.run_id == reported.report.run_id for each in latest)
        months = context.asset_partition_keys if context.has_asset_partitions else []
        if months and set(months) >= set(context.instance.get_dynamic_partitions(str(month_partitions(prefix).name))):
            months = []  # a message may be newer than Dagster's list of months
        rows = redacting_errors(table, lambda: reported.run.read(table, months or None, published=not is_derived))
        return rows.lazy() if context.dagster_type.typing_type is pl.LazyFrame else rows


@dg.io_manager(required_resource_keys={RESOURCE_KEY}, description="Loads a table of the memory as a Polars frame.")
def table_inputs() -> TableInputs:
    return TableInputs()
