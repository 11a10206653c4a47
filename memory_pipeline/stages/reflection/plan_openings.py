"""Which sentences open a loop, and which of those loops are firm enough to list."""

from functools import lru_cache

from memory_pipeline.judges.labels import Trait, Use
from memory_pipeline.judges.words import judge_by_words
from memory_pipeline.schema.enums import Kind
from memory_pipeline.stages.reflection.clause_meaning import OPENING, Update
from memory_pipeline.stages.reflection.clause_words import Clause
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.input_sentences import Remark
from memory_pipeline.stages.reflection.named_dates import DAY, Deadline
from memory_pipeline.stages.reflection.parsing import LONGEST_SENTENCE

_ABOUT_A_LOOP = OPENING | {Update.BLOCK, Update.POSTPONE, Update.DROP}
_INTENDS = (Update.PLAN, Update.PROMISE)
_SURE = 0.8
_NO_LOOP = (Use.CHATTER, Use.VENTING, Use.HYPOTHETICAL, Use.PASTED, Use.PREFERENCE, Use.LESSON, Use.PAST)
# A wait reads much like a report of the moment, so these tell only against a plan.
_NO_PLAN = (*_NO_LOOP, Use.MOMENTARY, Use.EVENT)


def clauses_of(remark: Remark) -> tuple[Clause, ...]:
    """Its clauses. If the judges find a loop in it that no cue names, one is added that opens it."""
    clauses, cues = remark.parsed.clauses, remark.parsed.cues
    is_dated_plan = Cue.TIME in cues and _is_claimed_plan(remark) and not any(clause.update for clause in clauses)
    if not (is_dated_plan or _is_judged_open(remark)) or any(clause.update in _ABOUT_A_LOOP for clause in clauses):
        return clauses
    # "The boiler service is booked for the 3rd" may end one loop, and opens another.
    main = next((clause for clause in clauses if Cue.TIME in clause.sense.cues), clauses[0])
    return (*clauses, main._replace(update=Update.PROMISE))


def is_firm(remark: Remark, clause: Clause, deadline: Deadline | None) -> bool:
    """Whether it is something that can close. The judges overrule the cues where they are sure."""
    if _is_judged_open(remark):
        return True
    if not _is_firm_by_cues(remark, clause, deadline):
        return False
    is_dated_ahead = deadline is not None and deadline.end - remark.observed_at > DAY
    return is_dated_ahead or not _is_surely_something_else(remark.quote, clause.update in _INTENDS)


def _is_judged_open(remark: Remark) -> bool:
    is_done = remark.shows(Trait.CLOSES_LOOP, Trait.WENT_WELL, Trait.WENT_BADLY)
    return remark.shows(Trait.OPENS_LOOP) and not is_done and remark.parsed.cues.isdisjoint((Cue.HABIT, Cue.HEDGE))


@lru_cache(maxsize=1 << 15)
def _is_surely_something_else(quote: str, intends: bool) -> bool:
    """A taste, small talk or what is over in an hour: "I love going to the beach", "I'm gonna grab a snack"."""
    return judge_by_words(quote[:LONGEST_SENTENCE]).use(*(_NO_PLAN if intends else _NO_LOOP)) > _SURE


def _is_firm_by_cues(remark: Remark, clause: Clause, deadline: Deadline | None) -> bool:
    cues = clause.sense.cues
    if Cue.HABIT in remark.parsed.cues:
        return False
    is_meant = _is_claimed_plan(remark) or bool(remark.statements and Cue.PLAN in cues)  # 我有个做副业的打算
    personal = not clause.sense.impersonal or (is_meant and Cue.SELF in cues)
    if clause.update is Update.PROMISE:
        is_considered = bool(remark.statements) + (Cue.MUSING in cues) + (Cue.BEGIN in cues) >= 2  # any two signs
        return personal and bool(deadline or is_considered or _is_claimed_plan(remark))
    if clause.update is Update.PLAN:
        names_a_thing = any(len(word.surface) > 1 for phrase in clause.phrases for word in phrase)  # not "I gotta run"
        return bool(deadline) or (personal and (names_a_thing or Cue.DUTY not in cues))
    # A thing can be pending or blocked, but "the dog waiting for a treat" is no wait of the speaker's.
    return personal or is_meant or Cue.WAIT not in cues


def _is_claimed_plan(remark: Remark) -> bool:
    return any(statement.kind is Kind.PLAN for statement in remark.statements)
