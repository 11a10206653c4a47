"""What calls have cost, and whether the budgets allow another."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, timedelta

from memory_pipeline.config import Extraction
from memory_pipeline.store.home import Home
from memory_pipeline.store.provider_calls import Call, Result, Spent, ended_calls, spent_between, spent_by_run


@dataclass(frozen=True, slots=True, kw_only=True)
class Cost:
    """The `failed_` figures are part of the others. Money is None if no call had a price."""

    calls: int
    input_tokens: int
    output_tokens: int
    money: float | None
    seconds: float
    failed_calls: int
    failed_tokens: int
    failed_money: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class DailyCost:
    day: date  # in UTC
    stage: str  # `extraction` of new messages, a `backfill`, or judging `links`
    model: str
    cost: Cost


@dataclass(frozen=True, slots=True, kw_only=True)
class Costs:
    days: list[DailyCost]
    total: Cost


def costs(home: Home) -> Costs:
    calls = ended_calls(home.log)
    groups = defaultdict(list)
    for call in calls:
        groups[call.started_at.date(), call.stage, call.model].append(call)
    days = [
        DailyCost(day=day, stage=stage, model=model, cost=add_up(groups[day, stage, model]))
        for day, stage, model in sorted(groups)
    ]
    return Costs(days=days, total=add_up(calls))


def add_up(calls: Sequence[Call]) -> Cost:
    failed = [call for call in calls if call.result is not Result.ANSWERED]
    priced = any(call.money is not None for call in calls)
    return Cost(
        calls=len(calls),
        input_tokens=sum(call.input_tokens for call in calls),
        output_tokens=sum(call.output_tokens for call in calls),
        money=round(sum(call.money or 0.0 for call in calls), 8) if priced else None,
        seconds=round(sum((call.seconds for call in calls), 0.0), 3),
        failed_calls=len(failed),
        failed_tokens=sum(call.input_tokens + call.output_tokens for call in failed),
        failed_money=round(sum((call.money or 0.0 for call in failed), 0.0), 8) if priced else None,
    )


def price(settings: Extraction, input_tokens: int, output_tokens: int) -> float | None:
    if settings.input_price is None or settings.output_price is None:
        return None
    return (input_tokens * settings.input_price + output_tokens * settings.output_price) / 1_000_000


def exceeded_budget(home: Home, settings: Extraction, run: str | None, input_tokens: int) -> str | None:
    """The setting that one more call could break, if its reply and those in flight are as long as they may be."""
    tokens = input_tokens + settings.max_output_tokens
    money = price(settings, input_tokens, settings.max_output_tokens) or 0.0
    midnight = home.now().astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    today = spent_between(home.log, midnight, midnight + timedelta(days=1))
    this_run = Spent(0, 0.0, 0) if run is None else spent_by_run(home.log, run)
    needed = {
        "day_budget_tokens": today.tokens + tokens,
        "day_budget_money": today.money + money,
        "run_budget_tokens": this_run.tokens + tokens,
        "run_budget_money": this_run.money + money,
    }
    for setting, amount in needed.items():
        if (budget := getattr(settings, setting)) is not None and amount > budget:
            return setting
    return None
