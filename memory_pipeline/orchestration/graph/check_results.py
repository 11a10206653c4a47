"""What a check shows in Dagster: ids and counts."""

from collections.abc import Sequence
from dataclasses import asdict

import dagster as dg

from memory_pipeline.build.publish.volume_check import Fall
from memory_pipeline.errors import GateFailed, Offence

_WARN, _ERROR = dg.AssetCheckSeverity.WARN, dg.AssetCheckSeverity.ERROR


def gate_result(key: dg.AssetCheckKey, offences: Sequence[Offence]) -> dg.AssetCheckResult:
    shown = offences[: GateFailed.SHOWN]
    metadata: dict[str, dg.MetadataValue] = {"offending_count": dg.MetadataValue.int(len(offences))}
    if shown:
        metadata["offending_ids"] = dg.MetadataValue.json([offence.id for offence in shown])
        metadata["offending_rows"] = dg.MetadataValue.table([dg.TableRecord(asdict(offence)) for offence in shown])
    return dg.AssetCheckResult(passed=not offences, asset_key=key.asset_key, check_name=key.name, metadata=metadata)


def volume_result(key: dg.AssetCheckKey, falls: Sequence[Fall], blocking: Sequence[Offence]) -> dg.AssetCheckResult:
    metadata: dict[str, dg.MetadataValue] = {"offending_count": dg.MetadataValue.int(len(falls))}
    if shown := falls[: GateFailed.SHOWN]:
        metadata["facts"] = dg.MetadataValue.table([dg.TableRecord(fall._asdict()) for fall in shown])
    return dg.AssetCheckResult(
        passed=not falls,
        asset_key=key.asset_key,
        check_name=key.name,
        severity=_ERROR if blocking else _WARN,
        description=" ".join(map(str, shown)) or None,
        metadata=metadata,
    )


def overdue_result(key: dg.AssetCheckKey, reason: str | None) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=reason is None, asset_key=key.asset_key, check_name=key.name, severity=_WARN, description=reason
    )
