"""Which sentences open a loop, and which of those loops are firm enough to list."""

from datetime import timedelta

from memory_pipeline.schema.enums import Kind
from memory_pipeline.stages.reflection.clauses import Clause
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.days import Deadline, named_deadline, since_last_such_date
from memory_pipeline.stages.reflection.goals import Goal
from memory_pipeline.stages.reflection.parsing import names_a_limit
from memory_pipeline.stages.reflection.remarks import Remark
from memory_pipeline.stages.reflection.updates import Update

_SPEAK_FOR_THEMSELVES = frozenset({Update.PLAN, Update.WAIT, Update.BLOCK, Update.POSTPONE, Update.DROP})
_TOO_LONG_AGO = timedelta(days=270)


def clauses_of(remark: Remark) -> tuple[Clause, ...]:
    """A plan may have no cue. Then a limit ("I owe Sam a report by Friday") or the extractor's word makes it one."""
    clauses, cues = remark.parsed.clauses, remark.parsed.cues
    if Cue.TIME not in cues or Cue.HEDGE in cues or any(clause.update in _SPEAK_FOR_THEMSELVES for clause in clauses):
        return clauses
    stated = next((clause for clause in clauses if clause.update), None)
    if stated and stated.update is Update.PROMISE and not stated.sense.impersonal:
        return clauses
    dated = stated or next((clause for clause in clauses if Cue.TIME in clause.sense.cues), clauses[0])
    if Cue.LIMIT in cues and _is_owed(remark, owed := dated._replace(update=Update.PLAN)):
        return (owed,)
    return (dated._replace(update=Update.PROMISE),) if not stated and _is_claimed_plan(remark) else clauses


def is_firm(remark: Remark, clause: Clause, deadline: Deadline | None) -> bool:
    cues = clause.sense.cues
    personal = not clause.sense.impersonal or (_is_claimed_plan(remark) and Cue.SELF in cues and Cue.DUTY not in cues)
    if Cue.HABIT in remark.parsed.cues:
        return False
    if clause.update is Update.PROMISE:
        is_considered = bool(remark.statements) + (Cue.MUSING in cues) + (Cue.BEGIN in cues) >= 2  # any two signs
        return personal and bool(deadline or (is_considered and Goal.of(clause).telling))
    if clause.update is Update.PLAN:
        if deadline:
            return personal or Cue.ANAPHOR not in cues or Cue.SELF in cues
        return personal and (Cue.DUTY not in cues or _names_a_thing(clause))  # not "I gotta run"
    # A thing can be pending, but "the dog waiting for a treat" is no wait of the speaker's.
    is_owed = _is_claimed_plan(remark) or bool(remark.statements and cues & {Cue.PENDING, Cue.REPLIED})
    waits_apart = Cue.WAIT in remark.parsed.cues - cues  # "…, still waiting"
    return personal or Cue.SELF in remark.parsed.cues or is_owed or waits_apart or clause.update is Update.BLOCK


def _is_owed(remark: Remark, clause: Clause) -> bool:
    """A past form ("I need my taxes filed by March 15") is no report if the last such date is long gone."""
    cues = remark.parsed.cues
    if not (remark.statements or Cue.SELF in cues) or not names_a_limit(remark.quote):
        return False
    if Cue.PAST in cues and since_last_such_date(remark) < _TOO_LONG_AGO:
        return False
    return named_deadline(remark, clause) is not None


def _is_claimed_plan(remark: Remark) -> bool:
    return any(statement.kind is Kind.PLAN for statement in remark.statements)


def _names_a_thing(clause: Clause) -> bool:
    return len(clause.words) > 1 or any(len(w.surface) > 1 or w.listed for phrase in clause.phrases for w in phrase)
