"""The gates, each of which blocks `published` and shows the ids of the rows that it refuses, and one warning."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import dagster as dg

from memory_pipeline.build.status import overdue
from memory_pipeline.errors import GateFailed, Offence
from memory_pipeline.orchestration.reported_run import RunResource


def build_checks(prefix: Sequence[str]) -> list[dg.AssetChecksDefinition]:
    def key(name: str) -> dg.AssetKey:
        return dg.AssetKey([*prefix, name])

    @dg.asset_check(asset=key("facts"), blocking=True)
    def numeric_conditions(consolidation: RunResource) -> dg.AssetCheckResult:
        """No claim or fact has a number that its quote lacks, or has lost what a number or a qualifier depends on."""
        return _result(consolidation.check("numeric_conditions"))

    # These two read every derived table, so they sit on the last assets before `published`. They share a step, since a
    # step waits for the blocking checks of all that it reads, and each would wait for the other.
    @dg.multi_asset_check(
        name=key("provenance_and_leakage").to_python_identifier(),
        specs=[
            dg.AssetCheckSpec(
                "provenance",
                asset=key("patterns"),
                additional_deps=[key("associations"), key("loops"), key("forecasts")],
                description="Every claim, fact and reflection rests on stored evidence that can back it, at depth 1.",
                blocking=True,
            ),
            dg.AssetCheckSpec(
                "look_ahead_leakage",
                asset=key("forecasts"),
                additional_deps=[key("patterns"), key("associations"), key("loops")],
                description="No row is known before its evidence, and a replay up to a cut gives what was stored.",
                blocking=True,
            ),
        ],
        can_subset=True,
    )
    def provenance_and_leakage(
        context: dg.AssetCheckExecutionContext, consolidation: RunResource
    ) -> Iterator[dg.AssetCheckResult]:
        for each in sorted(context.selected_asset_check_keys):
            yield _result(consolidation.check(each.name), each)

    @dg.asset_check(asset=key("published"))
    def not_overdue(consolidation: RunResource) -> dg.AssetCheckResult:
        """No entry of the log has waited longer than `schedule.overdue_hours` to be published."""
        reason = consolidation.attempt("not_overdue", lambda: overdue(consolidation.home))
        return dg.AssetCheckResult(passed=reason is None, severity=dg.AssetCheckSeverity.WARN, description=reason)

    return [numeric_conditions, provenance_and_leakage, not_overdue]


def _result(offences: list[Offence], key: dg.AssetCheckKey | None = None) -> dg.AssetCheckResult:
    shown = offences[: GateFailed.SHOWN]
    metadata: dict[str, dg.MetadataValue] = {"offending_count": dg.MetadataValue.int(len(offences))}
    if shown:
        metadata["offending_ids"] = dg.MetadataValue.json([offence.id for offence in shown])
        metadata["offending_rows"] = dg.MetadataValue.table([dg.TableRecord(asdict(offence)) for offence in shown])
    return dg.AssetCheckResult(
        passed=not offences, asset_key=key and key.asset_key, check_name=key and key.name, metadata=metadata
    )
