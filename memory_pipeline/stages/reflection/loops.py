"""Open loops: each plan, deadline and wait, and where it stands."""

from dataclasses import replace
from datetime import datetime, timedelta

from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.schema.reflection import OPEN_STATES, Loop, LoopState
from memory_pipeline.stages.reflection.input_sentences import local_day
from memory_pipeline.stages.reflection.named_dates import DAY
from memory_pipeline.stages.reflection.plan_tracking import follow_plans
from memory_pipeline.stages.reflection.plans import Plan, has_faded
from memory_pipeline.stages.reflection.shared_columns import about, grounds, shorten, templates
from memory_pipeline.stages.reflection_input import Known


def find_loops(known: Known) -> list[Loop]:
    """Loops of every state."""
    return sorted((_loop(known, plan) for plan in follow_plans(known)), key=first_opened_first)


def first_opened_first(loop: Loop) -> tuple[datetime, str]:
    return loop.opened_at, loop.id


def closed_by(known: Known, plan: Plan, ruling: Ruling) -> Loop:
    """The plan's loop once a person has closed it."""
    return _loop(known, replace(plan, ending=LoopState(ruling.details["state"]), ruling=ruling))


def later(loop: Loop, now: datetime) -> Loop:
    """The loop when time has passed and nothing more was said."""
    state = _state_at(now, loop)
    return loop if state is loop.state else replace(loop, state=state, wording=_wording(loop, state))


def _loop(known: Known, plan: Plan) -> Loop:
    opener, last, ruling = plan.opener, plan.mentions[-1], plan.ruling
    loop = Loop(
        id=plan.id,
        state=plan.ending or (LoopState.BLOCKED if last.blocked else LoopState.WAITING),
        quote=opener.quote,
        correction=opener.correction.quote if opener.correction else None,
        utc_offset_minutes=opener.utc_offset_minutes,
        opened_at=opener.observed_at,
        last_mentioned_at=last.remark.observed_at,
        due_at=last.due_at,
        closed_at=plan.closed_at,
        closing_quote=last.remark.quote if plan.ending and not ruling else None,
        note=ruling.note if ruling else None,
        **grounds(
            known, "", [mention.remark for mention in plan.mentions], since=ruling.observed_at if ruling else None
        ),
    )
    state = _state_at(known.known_at, loop)
    return replace(loop, state=state, wording=_wording(loop, state))


def _state_at(now: datetime, loop: Loop) -> LoopState:
    if loop.state not in OPEN_STATES:
        return loop.state
    if has_faded(now, loop.last_mentioned_at, loop.due_at):
        return LoopState.FADED
    is_due = loop.state is LoopState.WAITING and loop.due_at and loop.due_at - now <= DAY
    return LoopState.DUE if is_due else loop.state


def _wording(loop: Loop, state: LoopState) -> str:
    words, offset = templates(loop.quote), loop.utc_offset_minutes
    by_person = loop.closed_at and loop.closing_quote is None
    standing = (words["closed_by_person"] if by_person else words)[state].format(
        last=local_day(loop.last_mentioned_at, offset),
        closed=loop.closed_at and local_day(loop.closed_at, offset),
        closing=shorten(loop.closing_quote or ""),
    )
    if loop.due_at and state in OPEN_STATES:
        standing = words["deadline"].format(
            standing=standing, due=local_day(loop.due_at - timedelta.resolution, offset)
        )
    if loop.correction:
        standing = words["corrected"].format(correction=shorten(loop.correction), standing=standing)
    wording = words["loop"].format(
        quote=shorten(loop.quote), opened=local_day(loop.opened_at, offset), standing=standing
    )
    return about(loop.subject, wording)
