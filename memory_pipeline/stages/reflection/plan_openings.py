"""Which sentences open a loop, and which of those loops are firm enough to list."""

from datetime import timedelta
from functools import lru_cache

from memory_pipeline.judges.labels import Trait, Use
from memory_pipeline.judges.words import judge_by_words
from memory_pipeline.schema.enums import Kind
from memory_pipeline.stages.reflection.clause_meaning import CLOSING, Update
from memory_pipeline.stages.reflection.clause_words import Clause
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.goals import Goal
from memory_pipeline.stages.reflection.input_sentences import Remark
from memory_pipeline.stages.reflection.named_dates import DAY, Deadline, named_deadline, since_last_such_date
from memory_pipeline.stages.reflection.parsing import LONGEST_SENTENCE, names_a_limit

_SPEAK_FOR_THEMSELVES = frozenset({Update.PLAN, Update.WAIT, Update.BLOCK, Update.POSTPONE, Update.DROP})
_ABOUT_A_LOOP = _SPEAK_FOR_THEMSELVES | {Update.PROMISE}
_MAY_END = CLOSING | {Update.HAPPEN}
_TOO_LONG_AGO = timedelta(days=270)
_SURE = 0.8
_NO_WAIT = (Use.CHATTER, Use.VENTING, Use.HYPOTHETICAL, Use.PASTED, Use.PREFERENCE, Use.LESSON, Use.PAST)
# A wait reads much like a report of the moment, so these tell only against a plan.
_NO_PLAN = (*_NO_WAIT, Use.MOMENTARY, Use.EVENT)
_WAITS = frozenset({Update.WAIT, Update.BLOCK})


def clauses_of(remark: Remark) -> tuple[Clause, ...]:
    """Its clauses. If the judges find a loop in it that no cue names, one is added that opens it."""
    clauses = _with_limit(remark)
    cues, updates = remark.parsed.cues, {clause.update for clause in clauses}
    is_dated_plan = updates == {None} and Cue.TIME in cues and Cue.HEDGE not in cues and _is_claimed_plan(remark)
    if not (is_dated_plan or _is_judged_open(remark)) or not updates.isdisjoint(_ABOUT_A_LOOP):
        return clauses
    main = next((clause for clause in clauses if Cue.TIME in clause.sense.cues), clauses[0])
    # "The boiler service is booked for the 3rd" may end one loop, and opens another.
    kept = (clause for clause in clauses if clause is not main or clause.update in _MAY_END or clause.words[-1].past)
    return (*kept, main._replace(update=Update.PROMISE))


def is_firm(remark: Remark, clause: Clause, deadline: Deadline | None) -> bool:
    """Whether it is something that can close. The judges overrule the cues where they are sure."""
    if _is_judged_open(remark):
        return True
    if not _is_firm_by_cues(remark, clause, deadline):
        return False
    is_dated_ahead = deadline is not None and deadline.end - remark.observed_at > DAY
    return is_dated_ahead or not _is_surely_something_else(remark.quote, clause.update in _WAITS)


def _is_judged_open(remark: Remark) -> bool:
    is_done = remark.shows(Trait.CLOSES_LOOP, Trait.WENT_WELL, Trait.WENT_BADLY)
    return remark.shows(Trait.OPENS_LOOP) and not is_done and remark.parsed.cues.isdisjoint((Cue.HABIT, Cue.HEDGE))


@lru_cache(maxsize=1 << 15)
def _is_surely_something_else(quote: str, waits: bool) -> bool:
    """A taste, small talk or what is over in an hour: "I love going to the beach", "I'm gonna grab a snack"."""
    return judge_by_words(quote[:LONGEST_SENTENCE]).use(*(_NO_WAIT if waits else _NO_PLAN)) > _SURE


def _with_limit(remark: Remark) -> tuple[Clause, ...]:
    """A plan may have no verb of planning. Then a limit ("I owe Sam a report by Friday") makes it one."""
    clauses, cues = remark.parsed.clauses, remark.parsed.cues
    if Cue.TIME not in cues or Cue.HEDGE in cues or any(clause.update in _SPEAK_FOR_THEMSELVES for clause in clauses):
        return clauses
    stated = next((clause for clause in clauses if clause.update), None)
    if stated and stated.update is Update.PROMISE and not stated.sense.impersonal:
        return clauses
    dated = stated or next((clause for clause in clauses if Cue.TIME in clause.sense.cues), clauses[0])
    owed = dated._replace(update=Update.PLAN)
    return (owed,) if Cue.LIMIT in cues and _is_owed(remark, owed) else clauses


def _is_firm_by_cues(remark: Remark, clause: Clause, deadline: Deadline | None) -> bool:
    cues = clause.sense.cues
    is_meant = _is_claimed_plan(remark) or bool(remark.statements and Cue.PLAN in cues)  # 我有个做副业的打算
    personal = not clause.sense.impersonal or (is_meant and Cue.SELF in cues and Cue.DUTY not in cues)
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
    is_owed = _is_claimed_plan(remark) or not cues.isdisjoint((Cue.PENDING, Cue.REPLIED))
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
