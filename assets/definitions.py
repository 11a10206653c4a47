"""The Dagster assets: the log, a model's receipts, one asset for each stage, and the published snapshot."""

import warnings
from collections.abc import Collection, Iterator
from datetime import timedelta

import dagster as dg

from memory_pipeline.build.graph import STAGES
from memory_pipeline.build.stage import Stage
from memory_pipeline.build.status import overdue
from memory_pipeline.orchestration.graph.check_results import gate_result, overdue_result
from memory_pipeline.orchestration.graph.column_metadata import column_lineage, column_schema
from memory_pipeline.orchestration.graph.io_manager import IO_MANAGER_KEY
from memory_pipeline.orchestration.graph.layout import Layout
from memory_pipeline.orchestration.graph.materialize import Materialized, as_metadata, materialize_stage
from memory_pipeline.orchestration.graph.partitions import add_months, month_partitions
from memory_pipeline.orchestration.runs.reported_run import RunResource
from memory_pipeline.schema.evidence import Message


def build_assets(layout: Layout) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # about single-run backfills
        stages = [_asset_of(stage, layout) for stage in STAGES.values()]
    return [_log(layout), _receipts(layout), *stages, _published(layout)]


def _log(layout: Layout) -> dg.AssetSpec:
    return dg.AssetSpec(
        layout.key("log"),
        deps=layout.upstream,
        description="One row per message, appended by `ingest` and `remember`. Everything else is derived from it.",
        group_name="sources",
        kinds={"sqlite"},
        metadata={"dagster/column_schema": column_schema(Message)},
    )


def _receipts(layout: Layout) -> dg.AssetsDefinition:
    @dg.asset(
        key=layout.key("receipts"),
        deps=_deps(["log"], layout),
        group_name="sources",
        kinds={"openai", "sqlite"},
        code_version=layout.code_version("receipts"),
        op_tags={"dagster/priority": 1},  # first, so that `evidence` takes in the log with the new replies in it
    )
    def receipts(context: dg.AssetExecutionContext, consolidation: RunResource) -> Materialized:
        """One row per reply from a model, kept so that a rebuild pays for nothing twice."""
        # As the first step, and one without partitions, it tells Dagster of the months that the log has gained.
        add_months(consolidation.home, context.instance, month_partitions(layout.prefix))
        return dg.MaterializeResult(metadata=as_metadata(consolidation.ask_model(context.log)))

    return receipts


def _asset_of(stage: Stage, layout: Layout) -> dg.AssetsDefinition:
    key, embeds = layout.key(stage.name), stage.name == "search_index"

    @dg.asset(
        key=key,
        description=stage.description,
        deps=_deps(stage.reads, layout),
        group_name=stage.group,
        kinds={"duckdb", "lancedb" if embeds else "polars"},
        code_version=layout.code_version(stage.name),
        metadata={
            "dagster/column_schema": column_schema(stage.row_type),
            "dagster/column_lineage": column_lineage(key),
        },
        io_manager_key=IO_MANAGER_KEY,
        dagster_type=dg.Any,
        partitions_def=month_partitions(layout.prefix) if stage.monthly else None,
        backfill_policy=dg.BackfillPolicy.single_run() if stage.monthly else None,
        op_tags={"dagster/priority": -embeds},  # last, so that embedding goes on beside the other stages for longest
    )
    def asset(context: dg.AssetExecutionContext, consolidation: RunResource) -> Materialized:
        return materialize_stage(stage, context, consolidation)

    return asset


def _published(layout: Layout) -> dg.AssetsDefinition:
    key = layout.key("published")
    spec = dg.AssetSpec(
        key,
        deps=_deps(STAGES, layout),
        description="The snapshot that agents read: every table upstream, switched in at once, and only past the "
        "gates. It runs them again itself, because Dagster can materialize an asset without its parents' checks.",
        group_name="serving",
        kinds={"duckdb", "lancedb"},
        code_version=layout.code_version("published"),
        freshness_policy=dg.FreshnessPolicy.time_window(timedelta(minutes=max(1, 60 * layout.overdue_hours))),
        skippable=True,
    )
    extra_gates = [
        dg.AssetCheckSpec(name, asset=key, description="A gate from `gates.extra`.", blocking=True)
        for name in layout.extra_gates
    ]
    not_overdue = dg.AssetCheckSpec(
        "not_overdue",
        asset=key,
        description="No entry of the log has waited longer than `schedule.overdue_hours` to be published.",
    )

    @dg.multi_asset(
        name=key.to_python_identifier(), specs=[spec], check_specs=[*extra_gates, not_overdue], can_subset=True
    )
    def published(
        context: dg.AssetExecutionContext, consolidation: RunResource
    ) -> Iterator[Materialized | dg.AssetCheckResult]:
        selected = context.selected_asset_check_keys
        asked = [gate.key for gate in extra_gates if gate.key in selected]
        offences = consolidation.check([gate.name for gate in asked], consolidation.run.check_extra) if asked else {}
        if key in context.selected_asset_keys and not any(offences.values()):
            yield dg.MaterializeResult(asset_key=key, metadata=as_metadata(consolidation.publish(context.log)))
        if not_overdue.key in selected:
            reason = consolidation.attempt("not_overdue", lambda: overdue(consolidation.home))
            yield overdue_result(not_overdue.key, reason)
        yield from (gate_result(gate, offences[gate.name]) for gate in asked)

    return published


def _deps(reads: Collection[str], layout: Layout) -> list[dg.AssetKey]:
    """Dagster doesn't order steps through an external asset, so whatever reads the log waits for its writers too."""
    return [*map(layout.key, reads), *(layout.upstream if "log" in reads else ())]
