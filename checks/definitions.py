"""Each gate, as a blocking check on every asset whose rows it reads. A table's gates share one step.

The checks of `published` are made in that asset's own step, since a user's gates must run before it.
"""

from collections.abc import Iterator, Sequence
from inspect import getdoc

import dagster as dg

from memory_pipeline.build.graph import STAGES
from memory_pipeline.errors import VOLUME
from memory_pipeline.gates import CHECKED_TABLES, GATES
from memory_pipeline.orchestration.graph.check_results import gate_result, volume_result
from memory_pipeline.orchestration.runs.reported_run import RunResource

_VOLUME = "No space is about to lose many of its facts. A large fall warns, and a near-total one blocks until accepted."


def build_checks(prefix: Sequence[str]) -> list[dg.AssetChecksDefinition]:
    return [_checks_of(dg.AssetKey([*prefix, table])) for table in STAGES if table in CHECKED_TABLES]


def _checks_of(asset: dg.AssetKey) -> dg.AssetChecksDefinition:
    table = asset.path[-1]
    gates = {name: getdoc(gate.find) for name, gate in GATES.items() if table in gate.tables}
    if table == "facts":
        gates[VOLUME] = _VOLUME

    @dg.multi_asset_check(
        name=f"{asset.to_python_identifier()}_gates",
        specs=[dg.AssetCheckSpec(name, asset=asset, description=text, blocking=True) for name, text in gates.items()],
        can_subset=True,
    )
    def checks(context: dg.AssetCheckExecutionContext, consolidation: RunResource) -> Iterator[dg.AssetCheckResult]:
        selected = sorted(context.selected_asset_check_keys)
        offences = consolidation.check([key.name for key in selected], lambda: consolidation.run.check([table]))
        for key in selected:
            if key.name == VOLUME:
                yield volume_result(key, consolidation.run.falls, offences[VOLUME])
            else:
                yield gate_result(key, offences[key.name])

    return checks
