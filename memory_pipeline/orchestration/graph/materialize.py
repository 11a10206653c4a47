"""Derives one stage for its asset, and tells Dagster what it did."""

from functools import partial

import dagster as dg

from memory_pipeline.build.stage import Stage
from memory_pipeline.orchestration.graph.column_metadata import column_lineage
from memory_pipeline.orchestration.runs.reported_run import Counts, ReportedRun

# On a run that brings everything up to date. Any other run is a person's request to redo what they selected.
CATCH_UP_TAG = "memory_pipeline/catch_up"

Materialized = dg.MaterializeResult[None]


def materialize_stage(stage: Stage, context: dg.AssetExecutionContext, reported: ReportedRun) -> Materialized:
    restate = CATCH_UP_TAG not in context.run.tags or "dagster/backfill" in context.run.tags
    months = list(context.partition_keys) if stage.monthly and restate else None
    if months and "receipts" in stage.reads:
        reported.ask_model_again(months, context.log)
    if stage.name == "links":
        reported.ask_about_pairs(context.log)

    def derive() -> Counts:
        done = reported.run.derive(stage.name, months, restate)
        return reported.run.count(stage.name) | done

    counts = reported.stage(stage.name, derive, context.log)
    if stage.monthly:
        _report_months(stage, context, reported, counts["rows"])
    metadata = {} if stage.monthly else as_metadata(counts)
    return dg.MaterializeResult(
        value=None, metadata={**metadata, "dagster/column_lineage": column_lineage(context.asset_key)}
    )


def as_metadata(counts: Counts, rows: str = "dagster/row_count") -> dict[str, int | float]:
    return {rows if name == "rows" else name: count for name, count in counts.items()}


def _report_months(stage: Stage, context: dg.AssetExecutionContext, reported: ReportedRun, rows: float) -> None:
    """Give each month its own counts. Dagster's `row_count` is the whole table's."""
    launched_for, redone = context.partition_keys, reported.run.touched[stage.name]
    months = sorted({*launched_for, *redone})
    for month in months:
        counts = reported.attempt(stage.name, partial(reported.run.count, stage.name, month))
        metadata = as_metadata({**counts, "parts_redone": redone[month]}, "dagster/partition_row_count")
        metadata["dagster/row_count"] = rows
        if month in launched_for:
            context.add_asset_metadata(metadata, partition_key=month)
        else:  # a run is launched for one month, since stale months needn't be neighbours
            version = {"dagster/data_version": context.run.run_id}
            event = dg.AssetMaterialization(context.asset_key, partition=month, metadata=metadata, tags=version)
            context.log_event(event)
