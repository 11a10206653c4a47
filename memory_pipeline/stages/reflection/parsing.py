"""A sentence as clauses. It depends on the sentence alone, so it is read once."""

from functools import lru_cache
from typing import NamedTuple

from memory_pipeline.stages.reflection.clause_meaning import CLOSING, OPENING, Update
from memory_pipeline.stages.reflection.clause_words import Clause, Draft
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.lexicon import load_lexicon
from memory_pipeline.text.clauses import Joint

LONGEST_SENTENCE = 600  # characters; the rest is not read
_OF_THE_MAIN_CLAUSE = frozenset({Cue.PLAN, Cue.DUTY, Cue.WEAK_PROMISE, Cue.MUSING, Cue.STANDING})
_DECISIVE = OPENING | CLOSING
_UNDECIDED = frozenset({None, Update.NOT_DONE})


class ParsedSentence(NamedTuple):
    clauses: tuple[Clause, ...]  # those that name something
    cues: frozenset[Cue]
    went_wrong: bool
    weekday: int | None
    continues: bool  # it leans on the sentence before: "It broke checkout."


@lru_cache(maxsize=1 << 17)
def parse_sentence(sentence: str) -> ParsedSentence:
    clauses: list[Clause] = []
    draft, weekday = Draft(), None
    definitions = load_lexicon().read(sentence[:LONGEST_SENTENCE])
    for token, definition in definitions:
        if definition is None:
            draft.characters += token
            continue
        draft.end_characters()
        if definition.joint is Joint.TIME_PRECEDES:
            draft = _end_setting(draft, clauses)
            continue
        if definition.joint:
            clauses.append(draft.finish())
            draft = Draft()
        if definition.word is None and not definition.light:
            draft.add_cues(definition)
            weekday = weekday if definition.weekday is None else definition.weekday
        elif draft.phrase or not token.isdigit():  # a number counts only as part of a name: "ticket 42"
            draft.add_word(definition, token[0].isupper())
    draft.end_characters()
    clauses.append(draft.finish())
    named = _share_updates(clauses)
    first = definitions[0][1] if definitions else None
    cues = _union(tuple([clause.sense.cues for clause in clauses]))
    return ParsedSentence(
        named,
        cues,
        any(clause.sense.went_wrong for clause in clauses),
        weekday,
        not named or (first is not None and Cue.ANAPHOR in first.cues),
    )


def _end_setting(draft: Draft, clauses: list[Clause]) -> Draft:
    """In 我得在出差前报税 the duty belongs to the clause that follows the setting."""
    if not (draft.phrase or draft.phrases):
        return draft
    following = Draft()
    if not _OF_THE_MAIN_CLAUSE.isdisjoint(draft.cues):
        following.cues, draft.cues = [cue for cue in draft.cues if cue is not Cue.THING], []
    draft.cues.append(Cue.SETTING)
    clauses.append(draft.finish())
    return following


def _share_updates(clauses: list[Clause]) -> tuple[Clause, ...]:
    """Drop the clauses that name nothing, and hand their updates to their neighbours."""
    named: list[Clause] = []
    hedged = ahead = False
    waiting: Update | None = None
    for clause, following in zip(clauses, [*clauses[1:], clauses[-1]], strict=True):
        update, sense = clause.update, clause.sense
        if Cue.UNABLE in sense.cues and Cue.UNTIL in following.sense.cues and Cue.PAST not in sense.cues:
            update = Update.BLOCK
        # "If I get the offer, I'll move" and "I'll write it and get it done" close nothing.
        if hedged or (ahead and update in CLOSING and Cue.PAST not in sense.cues):
            update = None
        hedged |= sense.hedged
        ahead |= update in OPENING
        if clause.words:
            if named and named[-1].update in _UNDECIDED and update in CLOSING and _points_back(clause):
                named[-1] = named[-1]._replace(update=update)
            if waiting and not update:  # "Todo: rotate the keys"
                update, sense = waiting, sense._replace(impersonal=False)
            named.append(clause._replace(update=update, sense=sense))
            waiting = None
        elif update in (None, Update.HAPPEN) or (sense.theirs and update is not Update.ARRIVE):
            continue
        elif not named:
            waiting = None if sense.impersonal and update in OPENING else update
        elif named[-1].update not in _DECISIVE or update is Update.DROP:
            named[-1] = named[-1]._replace(update=update)
        elif update in (Update.WAIT, Update.BLOCK):  # "I sent it to Acme and am waiting"
            named.append(named[-1]._replace(update=update, sense=sense))
    return tuple(named)


def _points_back(clause: Clause) -> bool:
    """Its object is that of the clause before: "The guitar is too hard, I've stopped learning it"."""
    if not clause.phrases:
        return Cue.ANAPHOR in clause.sense.cues and not clause.sense.only_declines
    return all(len(word.surface) == 1 for word in clause.words)  # Chinese leaves it out: 吉他太难，不练了


@lru_cache(maxsize=1 << 14)
def _union(cues: tuple[frozenset[Cue], ...]) -> frozenset[Cue]:
    return frozenset().union(*cues)
