"""`backfill`: restate a stage and what depends on it, and say what that changed."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from memory_pipeline.build import staleness
from memory_pipeline.build.graph import STAGES, dependents
from memory_pipeline.build.maintenance import row_changes
from memory_pipeline.build.maintenance.preview import preview_backfill
from memory_pipeline.build.maintenance.row_changes import FactChange
from memory_pipeline.build.run import Run
from memory_pipeline.build.staleness import ASKED_FOR, NEW_ENTRIES
from memory_pipeline.errors import BadArgument, BadInput, Offence
from memory_pipeline.llm.work import Estimate, estimate_backfill, queue_backfill
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import WHOLE_SPACE

_MONTH = re.compile(r"\d{4}-(0[1-9]|1[0-2])")


@dataclass(frozen=True, slots=True)
class Step:
    stage: str
    reason: str
    months: list[str]  # none for a stage that is derived a whole space at a time
    spaces: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Backfill:
    plan: list[Step]
    estimate: Estimate | None  # what the language model would be asked, if one is used
    changes: list[FactChange]  # none in a dry run
    offences: list[Offence] = field(default_factory=list)  # in a preview, what the gates would refuse


def backfill(
    home: Home,
    stage: str,
    first: str | None,
    last: str | None,
    *,
    dry_run: bool,
    preview: bool,
    run: Callable[[], object],
) -> Backfill:
    """The range is what is forced. Whatever else is stale is finished too, or nothing could be published."""
    if stage not in STAGES:
        raise BadArgument(f"{stage!r} is no stage. The stages are {', '.join(STAGES)}.")
    months = _months_between(home, first, last)
    asks_model = stage == "claims" and home.config.extraction.extractor == "openai"
    plan = _plan(home, stage, months)
    estimate = estimate_backfill(home, months) if asks_model else None
    if dry_run:
        return Backfill(plan=plan, estimate=estimate, changes=[])
    if preview:
        changed, offences = preview_backfill(home, stage, months)
        return Backfill(plan=plan, estimate=estimate, changes=changed, offences=offences)
    before = row_changes.published_facts(home)
    if asks_model:
        queue_backfill(home, months)
    with Run(home) as marking:
        if not marking.is_restating(stage, months):
            marking.restate(stage, months)
    run()
    return Backfill(
        plan=plan, estimate=estimate, changes=row_changes.fact_changes(before, row_changes.published_facts(home))
    )


def _months_between(home: Home, first: str | None, last: str | None) -> list[str]:
    for month in filter(None, (first, last)):
        if not _MONTH.fullmatch(month):
            raise BadArgument(f"{month!r} is no month. Write it as 2026-03.")
    held = staleness.months(home)
    months = [month for month in held if (first or month) <= month <= (last or month)]
    if held and not months:
        raise BadInput(f"No message falls in that range of months. The log runs from {held[0]} to {held[-1]}.")
    return months


def _plan(home: Home, stage: str, months: list[str]) -> list[Step]:
    chosen = [partition for partition in home.log.partitions() if partition.month in months]
    reasons = {(part.stage, part.space, part.month): part.reason for part in staleness.unpublished(home)}
    for name in (stage, *dependents(stage)):
        for space, month in chosen:
            key = (name, space, month if STAGES[name].monthly else WHOLE_SPACE)
            if reasons.get(key, NEW_ENTRIES) == NEW_ENTRIES:
                reasons[key] = ASKED_FOR if name == stage else f"it depends on {stage}"
    grouped = defaultdict(list)
    for (name, space, month), reason in reasons.items():
        grouped[name, reason].append((space, month))
    return [
        Step(name, reason, sorted({month for _, month in parts} - {WHOLE_SPACE}), len({space for space, _ in parts}))
        for wanted in STAGES
        for (name, reason), parts in grouped.items()
        if name == wanted
    ]
