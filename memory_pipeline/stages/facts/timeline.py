"""What one group's statements add up to at one moment of knowledge: its facts, in order of valid time."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Action, Change, Origin, Precision, Stance, Timing
from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.stages.topics.places import regions_of

DISPUTE_PERIOD = timedelta(days=30)
_MODEL_YEAR = re.compile(r"^\d{4} ")
_NOT_WORDS = re.compile(r"[\W_]+")


@dataclass(eq=False)
class Testimony:
    """A statement, and what a person has said of it so far."""

    statement: Statement
    group: str
    order: int  # in which it was said
    confirmed_at: datetime | None = None
    pinned: bool = False
    dismissal: Ruling | None = None  # the retraction or overruling that takes it off the timeline
    belief: "Belief | None" = None  # where the timeline has put it
    displaces: "set[Testimony]" = field(default_factory=set)  # on a person's or an agent's word

    def obey(self, ruling: Ruling) -> None:
        if ruling.action is Action.CONFIRM:
            self.confirmed_at, self.dismissal = ruling.observed_at, None
            self.pinned = ruling.details.get("pin", self.pinned)
        elif ruling.action is Action.WITHDRAW:
            self.dismissal = self.dismissal or ruling
        elif ruling.action is Action.REINSTATE:
            if self.dismissal and self.dismissal.action is Action.WITHDRAW:
                self.dismissal = None
        else:
            self.confirmed_at, self.pinned, self.dismissal = None, False, ruling

    def is_said_to_replace(self, belief: "Belief") -> bool:
        return any(each.belief is belief for each in self.displaces)

    @property
    def at(self) -> datetime:
        """The latest time by which it is known to have held."""
        said = self.statement
        if said.period_end and said.change in (Change.CHANGE, Change.ENDING) and not self.displaces:
            return min(said.period_end, said.observed_at)
        return said.observed_at

    @property
    def rank(self) -> tuple[datetime, bool, int]:
        # "I quit my job and joined Globex" ends the old job, whichever half comes first.
        return self.at, self.statement.object is not None or bool(self.displaces), self.order

    @property
    def competes(self) -> bool:
        """Whether it can displace, or be displaced."""
        said = self.statement
        plain = said.timing is Timing.PRESENT and said.stance is Stance.ASSERTED and not said.inferred
        return plain and not self.dismissal and (said.object is not None or said.change is Change.ENDING)


@dataclass(eq=False)
class Belief:
    """Entries that agree: one fact."""

    first: Testimony  # the first said, which gives the fact its id
    lead: Testimony  # the one that it quotes
    valid_from: datetime | None
    valid_to: datetime | None
    precision: Precision | None
    entries: list[Testimony] = field(default_factory=list)
    confirmed_at: datetime | None = None
    pinned: bool = False
    successor: "Belief | None" = None
    rival: "Belief | None" = None
    disputed_until: datetime | None = None
    challenger: "Belief | None" = None
    doubter: "Belief | None" = None  # a later one that may replace it

    @classmethod
    def of(cls, entry: Testimony) -> "Belief":
        belief = cls(entry, entry, *_validity(entry.statement))
        belief.join(entry)
        return belief

    def join(self, entry: Testimony) -> None:
        self.entries.append(entry)
        entry.belief, self.doubter = self, None
        self.first = min(self.first, entry, key=lambda each: each.order)
        self.lead = min(self.lead, entry, key=_least_detail_last)
        self.pinned |= entry.pinned
        self.confirmed_at = max(filter(None, (self.confirmed_at, entry.confirmed_at)), default=None)

    @property
    def id(self) -> str:
        said = self.first.statement
        if said.origin == Origin.CONFIRMED:  # a fact at once, which keeps its id whichever topic a run then gives it
            return derive_id("f", said.space, said.claim_id, said.part, None)
        # Other rules may number a compound sentence's parts differently, and an id must never pass to another part.
        about = [part.object for part in said.parts if part.number == said.part and len(said.parts) > 1]
        return derive_id("f", said.space, said.claim_id, said.part, said.topic, *about)


class Timeline:
    """Takes the competing entries in order of `rank`, and the others in any order."""

    def __init__(self) -> None:
        self.sequence: list[Belief] = []
        self.aside: dict[object, Belief] = {}
        self.closed: list[Belief] = []
        self.last_rank: tuple[datetime, bool, int] | None = None

    @property
    def beliefs(self) -> list[Belief]:
        return [*self.closed, *self.sequence, *self.aside.values()]

    def add(self, entry: Testimony) -> list[Belief]:
        """Returns the beliefs that may have changed."""
        if not entry.competes:
            return [self._set_aside(entry)]
        self.last_rank = entry.rank
        if not self.sequence:
            self.sequence.append(Belief.of(entry))
            return self.sequence[:]
        current, said = self.sequence[-1], entry.statement
        held = current.lead.statement
        if entry.is_said_to_replace(current) and not is_protected(current, entry):
            return self._succeed(current, entry)
        same_object = _same_object(held, said)
        if (
            same_object
            and held.negated == said.negated
            and (None in (held.value, said.value) or held.value == said.value)
        ):
            current.join(entry)
            return [current, *(self._settle() if _signals_change(entry) else [])]
        if said.negated and not same_object and not held.negated:
            return [self._set_aside(entry)]  # "I don't live in Bern" says nothing of Lyon
        if is_protected(current, entry):
            challenger = self._set_aside(entry, key=(current.id, said.object, said.negated, said.value))
            challenger.rival, current.challenger = current, challenger
            return [current, challenger]
        if held.negated and not same_object and held.object is not None:
            # "I left Acme" stays true beside "I work at Globex".
            self.aside[current] = self.sequence.pop()
            self.sequence.append(Belief.of(entry))
            return self.sequence[-1:]
        return self._succeed(current, entry)

    def close(self, belief: Belief) -> None:
        """Something outside the group has replaced it, so the same words said again begin another fact."""
        if self.sequence and self.sequence[-1] is belief:
            self.closed += self.sequence
            self.sequence = []
        for key in [key for key, each in self.aside.items() if each is belief]:
            self.closed.append(self.aside.pop(key))

    def _succeed(self, current: Belief, entry: Testimony) -> list[Belief]:
        successor, last_held = Belief.of(entry), current.entries[-1].at
        signalled = _signals_change(entry) or current.lead.statement.object is None
        began_since = entry.statement.period_start is not None and entry.statement.period_start > last_held
        settled = signalled or began_since or entry.at - last_held > DISPUTE_PERIOD
        changed = self._settle() if signalled else []
        if entry.statement.change is Change.CORRECTION and entry.at - current.first.at <= DISPUTE_PERIOD:
            successor.valid_from, successor.precision = current.valid_from, current.precision  # it never held
        elif successor.valid_from is None or successor.valid_from < last_held:
            successor.valid_from = last_held
        current.valid_to, current.successor = successor.valid_from, successor
        if not settled:
            current.rival, successor.rival = successor, current
            began = max(entry.statement.known_from, current.entries[-1].statement.known_from)
            current.disputed_until = successor.disputed_until = _later_by(began, DISPUTE_PERIOD)
        self.sequence.append(successor)
        return [*changed, current, successor]

    def _settle(self) -> list[Belief]:
        """End the disputes that the current belief is caught up in."""
        settled: list[Belief] = []
        for belief in reversed(self.sequence):
            if not belief.rival or (settled and belief.rival is not settled[-1]):
                break
            belief.rival = belief.disputed_until = None
            settled.append(belief)
        return settled

    def _set_aside(self, entry: Testimony, key: object = None) -> Belief:
        said = entry.statement
        if entry.dismissal:
            key = id(entry.dismissal)
        key = key or (said.timing, said.stance, said.period_start, said.proposal_id, words_of(said))
        if key in self.aside and entry.is_said_to_replace(self.aside[key]) and not entry.dismissal:
            self.close(self.aside[key])
        if key in self.aside:
            self.aside[key].join(entry)
            return self.aside[key]
        belief = self.aside[key] = Belief.of(entry)
        then = next((b for b in reversed(self.sequence) if (b.valid_from or entry.at) <= entry.at), None)
        if entry.dismissal and entry.dismissal.action is Action.OVERRULE:
            belief.valid_to, belief.successor = belief.valid_from or entry.at, then
        elif (
            then
            and said.timing is Timing.PAST
            and not said.period_start
            and not _same_object(then.lead.statement, said)
        ):
            belief.valid_to = then.valid_from  # "I used to live in Paris" was before the present home
        return belief


def words_of(said: Statement) -> str:
    return plain_words(said.repeats or said.statement)


def plain_words(text: str) -> str:
    return _NOT_WORDS.sub(" ", text.casefold()).strip()


def _validity(said: Statement) -> tuple[datetime | None, datetime | None, Precision | None]:
    start, end, now = said.period_start, said.period_end, said.observed_at
    if said.timing is Timing.PAST:
        return (start, min(end or now, now), said.precision) if start and start < now else (None, now, None)
    if start and said.timing in (Timing.OCCASION, Timing.FUTURE):
        return start, end, said.precision
    if start and start <= now and said.timing is Timing.PRESENT:
        return start, None, said.precision
    return now, None, Precision.INSTANT


def _least_detail_last(entry: Testimony) -> tuple[bool, tuple[int, int], bool, bool, int]:
    said = entry.statement
    detail = -len(regions_of(said.object)), -len(said.object or "")
    return said.value is None, detail, not said.conditions, said.reason is None, entry.order


def _same_object(one: Statement, other: Statement) -> bool:
    """Berlin agrees with Germany, but York is not New York. An ending with no object is about whatever holds."""
    if other.object is None or one.object == other.object:
        return True
    if one.object is None:
        return other.negated
    if one.object in regions_of(other.object) or other.object in regions_of(one.object):
        return True
    if regions_of(one.object) and regions_of(other.object):
        return False
    shorter, longer = sorted((_MODEL_YEAR.sub("", plain_words(each)) for each in (one.object, other.object)), key=len)
    return f"{longer} ".startswith(f"{shorter} ") if shorter.isascii() else shorter in longer


def _signals_change(entry: Testimony) -> bool:
    return entry.statement.change is not Change.NONE or entry.confirmed_at is not None or bool(entry.displaces)


def is_protected(belief: Belief, entry: Testimony) -> bool:
    """Only a person changes a pinned fact, and what an agent relays never displaces a confirmed one."""
    if belief.confirmed_at is None or (entry.confirmed_at and entry.confirmed_at >= belief.confirmed_at):
        return False
    return belief.pinned or entry.statement.origin == Origin.RELAYED


def _later_by(moment: datetime, span: timedelta) -> datetime:
    return min(moment, datetime.max.replace(tzinfo=moment.tzinfo) - span) + span
