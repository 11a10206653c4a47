"""The Dagster assets: the log, a model's receipts, one asset for each stage, and the published snapshot."""

import warnings
from collections.abc import Mapping, Sequence

import dagster as dg

from memory_pipeline.build.graph import STAGES
from memory_pipeline.build.stage import Stage
from memory_pipeline.orchestration.columns import column_lineage, column_schema
from memory_pipeline.orchestration.materializing import Materialized, as_metadata, materialize_stage
from memory_pipeline.orchestration.months import month_partitions
from memory_pipeline.orchestration.reported_run import RunResource
from memory_pipeline.schema.evidence import Message


def build_assets(prefix: Sequence[str], versions: Mapping[str, str]) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    log = dg.AssetSpec(
        dg.AssetKey([*prefix, "log"]),
        description="One row per message, appended by `ingest` and `remember`. Everything else is derived from it.",
        group_name="sources",
        kinds={"sqlite"},
        metadata={"dagster/column_schema": column_schema(Message)},
    )

    @dg.asset(
        key_prefix=prefix,
        deps=[log],
        group_name="sources",
        kinds={"openai", "sqlite"},
        code_version=versions["receipts"],
        op_tags={"dagster/priority": 1},  # first, so that `evidence` takes in the log with the new replies in it
    )
    def receipts(consolidation: RunResource) -> Materialized:
        """One row per reply from a model, kept so that a rebuild pays for nothing twice."""
        return dg.MaterializeResult(metadata=as_metadata(consolidation.ask_model()))

    @dg.asset(
        key_prefix=prefix,
        deps=[[*prefix, name] for name in STAGES],
        group_name="serving",
        kinds={"duckdb", "lancedb"},
        code_version=versions["published"],
    )
    def published(consolidation: RunResource) -> Materialized:
        """The snapshot that agents read: every table upstream, switched in at once, and only past the gates.

        It runs the gates again itself, because Dagster lets a person materialize an asset without its parents' checks.
        """
        return dg.MaterializeResult(metadata=as_metadata(consolidation.stage("published", consolidation.run.publish)))

    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # about single-run backfills
        return [
            log,
            receipts,
            *(_asset_of(stage, prefix, versions[stage.name]) for stage in STAGES.values()),
            published,
        ]


def _asset_of(stage: Stage, prefix: Sequence[str], version: str) -> dg.AssetsDefinition:
    key, embeds = dg.AssetKey([*prefix, stage.name]), stage.name == "search_index"

    @dg.asset(
        key=key,
        description=stage.description,
        deps=[[*prefix, name] for name in stage.reads],
        group_name=stage.group,
        kinds={"duckdb", "lancedb" if embeds else "polars"},
        code_version=version,
        metadata={
            "dagster/column_schema": column_schema(stage.row_type),
            "dagster/column_lineage": column_lineage(key),
        },
        partitions_def=month_partitions(prefix) if stage.monthly else None,
        backfill_policy=dg.BackfillPolicy.single_run() if stage.monthly else None,
        op_tags={"dagster/priority": -embeds},  # last, so that embedding goes on beside the other stages for longest
    )
    def asset(context: dg.AssetExecutionContext, consolidation: RunResource) -> Materialized:
        return materialize_stage(stage, context, consolidation)

    return asset
