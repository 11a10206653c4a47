"""Forecasts: how earlier plans fared that once stood where an open plan stands now."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice, pairwise
from typing import NamedTuple

from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.reflection import ENOUGH_EPISODES, Forecast, LoopState
from memory_pipeline.stages.reflection.clause_meaning import Update
from memory_pipeline.stages.reflection.input_sentences import Remark, once_per_known
from memory_pipeline.stages.reflection.named_dates import happened_on
from memory_pipeline.stages.reflection.plan_tracking import follow_plans
from memory_pipeline.stages.reflection.plans import Mention, Plan
from memory_pipeline.stages.reflection.shared_columns import evidence_ids, grounds, shorten, templates
from memory_pipeline.stages.reflection_input import Known

MOST_COMPARED = 50  # the latest
_SEARCHED = 500
_STILL_OPEN = (Update.NOT_DONE, Update.PLAN, Update.BLOCK, Update.PROGRESS, Update.WAIT)


class Result(NamedTuple):
    """Whether a plan met one of its deadlines."""

    plan: Plan
    due_at: datetime
    slipped: bool
    settled_at: datetime
    told_by: Remark


def make_forecasts(known: Known) -> list[Forecast]:
    """One for each open plan whose deadline is still to come, the nearest first."""
    earlier: dict[tuple[str, bool], list[Result]] = defaultdict(list)
    for result in find_results(known):
        earlier[result.plan.opener.subject, result.plan.waits].append(result)
    forecasts = [
        _forecast(known, plan, due_at, earlier[plan.opener.subject, plan.waits])
        for plan in follow_plans(known)
        if not plan.ending and (due_at := plan.mentions[-1].due_at) and due_at > known.known_at
    ]
    return sorted(forecasts, key=lambda forecast: (forecast.due_at, forecast.id))


@once_per_known
def find_results(known: Known) -> list[Result]:
    """Every deadline with a known outcome, in the order settled. A plan that faded has none."""
    results = [
        result
        for plan in follow_plans(known)
        for due_at in dict.fromkeys(mention.due_at for mention in plan.mentions)
        if due_at and (result := _result(plan, due_at))
    ]
    return sorted(results, key=lambda result: result.settled_at)


def _result(plan: Plan, due_at: datetime) -> Result | None:
    for before, mention in pairwise(plan.mentions):
        said_at = mention.remark.observed_at
        if before.due_at == due_at and (
            mention.update is Update.POSTPONE or (mention.update in _STILL_OPEN and said_at >= due_at)
        ):
            return Result(plan, due_at, True, said_at, mention.remark)
    last, closed_at = plan.mentions[-1], plan.closed_at
    if closed_at is None or last.due_at != due_at:
        return None
    if plan.ending is LoopState.ABANDONED or closed_at < due_at:
        return Result(plan, due_at, plan.ending is LoopState.ABANDONED, closed_at, last.remark)
    if plan.ruling:
        return None  # ticking it off afterwards doesn't say when it was done
    days = happened_on(last.remark)
    return Result(plan, due_at, days is None or days.start >= plan.opener.day_of(due_at), closed_at, last.remark)


def _comparable(plan: Plan, distance: timedelta, earlier: list[Result]) -> Iterator[Result]:
    """The plans that were open at this distance from their own deadline, and as blocked or put off as this one."""
    now, seen = plan.mentions[-1], {plan}
    for result in islice(reversed(earlier), _SEARCHED):
        if result.plan in seen or result.due_at - result.plan.opener.observed_at < distance:
            continue
        moment = result.due_at - distance
        then = _standing(result.plan, moment) if result.settled_at > moment else None
        if then and (then.due_at, then.blocked, then.put_off) == (result.due_at, now.blocked, now.put_off):
            seen.add(result.plan)
            yield result


def _standing(plan: Plan, moment: datetime) -> Mention | None:
    return next((mention for mention in reversed(plan.mentions) if mention.remark.known_from <= moment), None)


def _forecast(known: Known, plan: Plan, due_at: datetime, earlier: list[Result]) -> Forecast:
    compared = list(islice(_comparable(plan, due_at - known.known_at, earlier), MOST_COMPARED))[::-1]
    slipped = [result.plan.id for result in compared if result.slipped]
    # Laplace's rule, so that ten out of ten is not called certain.
    probability = round((len(slipped) + 1) / (len(compared) + 2), 3) if len(compared) >= ENOUGH_EPISODES else None
    opener = plan.opener
    words = templates(opener.quote)
    record = words["probability" if probability else "too_few" if compared else "no_comparable"].format(
        slipped=len(slipped), comparable=len(compared), probability=probability
    )
    due = opener.day_of(due_at - timedelta.resolution)
    own = [mention.remark for mention in plan.mentions]
    others = [remark for result in compared for remark in (result.plan.opener, result.told_by)]
    wording = words["forecast"].format(quote=shorten(opener.quote), due=due, record=record)
    columns = grounds(known, wording, own, beside=others, since=max((r.settled_at for r in compared), default=None))
    columns["evidence_ids"] = evidence_ids([*own, *others])
    return Forecast(
        id=derive_id("fc", plan.id, due_at.timestamp(), *((r.plan.id, r.slipped) for r in compared)),
        loop_id=plan.id,
        quote=opener.quote,
        predicted_at=known.known_at,
        due_at=due_at,
        comparable=len(compared),
        slipped=len(slipped),
        probability=probability,
        comparable_loop_ids=tuple(result.plan.id for result in compared),
        comparable_quotes=tuple(result.plan.opener.quote for result in compared),
        slipped_loop_ids=tuple(slipped),
        **columns,
    )
