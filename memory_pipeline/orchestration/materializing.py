"""Runs one stage for an asset, and tells Dagster what it did."""

import dagster as dg

from memory_pipeline.build.stage import Stage
from memory_pipeline.orchestration.columns import column_lineage
from memory_pipeline.orchestration.reported_run import Counts, ReportedRun

# On a run that brings everything up to date. Any other run is a person's request to redo what they selected.
CATCH_UP_TAG = "memory_pipeline/catch_up"

Context = dg.AssetExecutionContext
Materialized = dg.MaterializeResult[None]


def materialize_stage(stage: Stage, context: Context, reported: ReportedRun) -> Materialized:
    restate = CATCH_UP_TAG not in context.run.tags or "dagster/backfill" in context.run.tags
    months = list(context.partition_keys) if stage.monthly and restate else None
    if months and "receipts" in stage.reads:
        reported.ask_model_again(months)
    counts = reported.stage(stage.name, lambda: reported.run.derive(stage.name, months, restate))
    if stage.monthly:
        _report_other_months(context, reported.run.touched.get(stage.name, set()))
    return dg.MaterializeResult(
        metadata={**as_metadata(counts), "dagster/column_lineage": column_lineage(context.asset_key)}
    )


def as_metadata(counts: Counts) -> dict[str, int | float]:
    return {"dagster/row_count" if name == "rows" else name: count for name, count in counts.items()}


def _report_other_months(context: Context, touched: set[str]) -> None:
    """A run is launched for one month, not a range: stale months needn't be neighbours, and each event costs time."""
    for month in sorted(touched - set(context.partition_keys)):
        version = {"dagster/data_version": context.run.run_id}
        context.log_event(dg.AssetMaterialization(context.asset_key, partition=month, tags=version))
