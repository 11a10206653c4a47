"""What a clause's cues, in their order, do to a loop and say of an outcome."""

from enum import IntEnum, auto
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from memory_pipeline.stages.reflection.cues import Cue


class Update(IntEnum):
    """What a clause does to a loop."""

    PLAN = auto()
    PROMISE = auto()  # a plan so weak that it needs a date or a reported end
    WAIT = auto()
    BLOCK = auto()
    POSTPONE = auto()
    PROGRESS = auto()
    NOT_DONE = auto()
    FINISH = auto()
    ARRIVE = auto()
    DROP = auto()
    HAPPEN = auto()  # it is told in the past, and nothing more is said


OPENING = frozenset({Update.PLAN, Update.PROMISE, Update.WAIT})
CLOSING = frozenset({Update.FINISH, Update.ARRIVE, Update.DROP})
_GIVING_UP = frozenset({Cue.DROPPED, Cue.CEASED, Cue.REFUSAL, Cue.AFTER_ALL, Cue.PLAN})
_ACTORS = frozenset({Cue.SELF, Cue.OTHER, Cue.YOU, Cue.ANAPHOR, Cue.THING})

_PLAIN, _AFTER_NOT, _AFTER_NOT_YET = range(3)
_DENIALS = {Cue.NOT: _AFTER_NOT, Cue.NOT_YET: _AFTER_NOT_YET, Cue.OMITTED: _AFTER_NOT_YET}

# A cue's update when it is plain, after "not", and after "not yet".
_UPDATES: dict[Cue, tuple[Update | None, Update | None, Update | None]] = {
    Cue.PLAN: (Update.PLAN, Update.DROP, None),
    Cue.DUTY: (Update.PLAN, Update.DROP, None),
    Cue.WEAK_PROMISE: (Update.PROMISE, Update.DROP, None),
    Cue.MUSING: (Update.PROMISE, Update.DROP, None),
    Cue.WAIT: (Update.WAIT, None, None),
    Cue.PENDING: (Update.WAIT, None, None),
    Cue.BLOCKED: (Update.BLOCK, Update.PROGRESS, None),
    Cue.POSTPONED: (Update.POSTPONE, None, None),
    Cue.FINISHED: (Update.FINISH, Update.NOT_DONE, Update.NOT_DONE),
    Cue.REPLIED: (Update.ARRIVE, Update.WAIT, Update.WAIT),
    Cue.ANSWERED: (Update.ARRIVE, Update.ARRIVE, Update.WAIT),
    Cue.DROPPED: (Update.DROP, None, None),
}


class Sense(NamedTuple):
    cues: frozenset[Cue]
    update: Update | None
    went_wrong: bool
    not_done: bool  # what the clause names was denied, skipped or forgotten
    misfired: bool  # a thing did not do what it should: "the deploy didn't start"
    only_declines: bool  # "I won't", "I don't want to": it gives up no more than the very thing that it names
    hedged: bool
    theirs: bool  # someone other than the speaker acts
    impersonal: bool  # a thing does: "the parser must…"


@lru_cache(maxsize=1 << 14)
def make_sense(cues: tuple[Cue, ...]) -> Sense:
    present = frozenset(cues)
    before_the_act = takewhile(lambda cue: cue not in _UPDATES and cue is not Cue.CHASED, cues)
    actors = [cue for cue in before_the_act if cue in _ACTORS] or [Cue.SELF]
    first_not = next((index for index, cue in enumerate(cues) if cue in (Cue.NOT, Cue.NOT_YET)), len(cues))
    plain, denied = cues[:first_not], cues[first_not:]
    denies_outcome = Cue.FINE in denied or Cue.TROUBLE in denied
    impersonal, update = actors[-1] in (Cue.THING, Cue.ANAPHOR), _update(cues, present)
    if impersonal and Cue.WEAK_PROMISE in denied and update is Update.DROP:
        update = None  # "It won't be easy"
    if update in (Update.PLAN, Update.PROMISE) and _has_no_end(cues):
        update = None
    last_actor = next((cue for cue in reversed(plain) if cue in _ACTORS), None)
    if last_actor is Cue.THING and update is Update.NOT_DONE and Cue.NOT_YET in present:
        update = Update.WAIT  # "The contractor still hasn't sent the estimate"
    misfired = last_actor is Cue.THING and denied[:2] == (Cue.NOT, Cue.PAST) and not denies_outcome
    return Sense(
        cues=present,
        update=update,
        went_wrong=Cue.TROUBLE in plain or misfired or Cue.FINE in denied,
        not_done=Cue.OMITTED in plain or (bool(denied) and not denies_outcome),
        misfired=misfired,
        only_declines=update is Update.DROP and present.isdisjoint(_GIVING_UP),
        hedged=Cue.HEDGE in present,
        theirs=actors[0] in (Cue.OTHER, Cue.YOU) or (actors[-1] is Cue.YOU and update in OPENING),
        impersonal=impersonal,
    )


def _has_no_end(cues: tuple[Cue, ...]) -> bool:
    """ "I have to admit" and "I want to stay positive", but not "I plan to build a shed to keep tools in"."""
    intended = {after for before, after in pairwise(cue for cue in cues if cue is not Cue.PAST) if before in _UPDATES}
    return Cue.IDLE in intended or (Cue.LASTING in intended and Cue.TIME not in cues)


def _update(cues: tuple[Cue, ...], present: frozenset[Cue]) -> Update | None:
    """The first cue that updates a loop decides: "I gave up on my plan to", but "I plan to give up"."""
    denial = _PLAIN
    for index, cue in enumerate(cues):
        rest = cues[index + 1 :]
        if cue is Cue.HEDGE:
            return None
        if cue is Cue.CEASED or (cue is Cue.REFUSAL and Cue.PAST in rest):  # 不……了
            return Update.DROP
        if cue in _DENIALS:
            denial = max(denial, _DENIALS[cue])
        elif cue in _UPDATES and not (Cue.DROPPED in rest and (denial or Cue.PAST in rest)):  # not "It got cancelled"
            return _UPDATES[cue][denial]
    if denial == _AFTER_NOT and Cue.AFTER_ALL in present and Cue.PAST not in present:
        return Update.DROP
    if denial:
        return Update.NOT_DONE
    if Cue.PROGRESS in present:
        return Update.PROGRESS
    return Update.HAPPEN if Cue.PAST in present else None
