"""A plan, deadline or wait, with each mention of it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from memory_pipeline.schema.evidence import Ruling, Span
from memory_pipeline.schema.reflection import LoopState
from memory_pipeline.stages.reflection.clause_meaning import OPENING, Sense, Update
from memory_pipeline.stages.reflection.goals import Goal
from memory_pipeline.stages.reflection.input_sentences import Remark
from memory_pipeline.stages.reflection.named_dates import Deadline

FADES_AFTER = timedelta(days=90)
FADES_AFTER_DEADLINE = timedelta(days=30)
OPENS = OPENING | {Update.BLOCK}
_UNBLOCKS = frozenset({Update.PROGRESS, Update.HAPPEN})


class Mention(NamedTuple):
    """A mention, and where the plan stood after it."""

    remark: Remark
    update: Update | None
    due_at: datetime | None = None
    blocked: bool = False
    put_off: bool = False


@dataclass(slots=True, eq=False)
class Plan:
    id: str
    goal: Goal
    sense: Sense
    waits: bool  # it is for someone else to act
    firm: bool  # a passing "I'll…" is followed, but shown only if its end is reported
    mentions: list[Mention] = field(default_factory=list)
    ending: LoopState | None = None
    ruling: Ruling | None = None

    @property
    def opener(self) -> Remark:
        return self.mentions[0].remark

    @property
    def spans(self) -> tuple[Span, ...]:
        """Where it was opened or stated again."""
        return tuple(mention.remark.span for mention in self.mentions if mention.update in OPENS)

    @property
    def closed_at(self) -> datetime | None:
        if self.ending is None:
            return None
        return self.ruling.observed_at if self.ruling else self.mentions[-1].remark.observed_at

    def add_mention(self, remark: Remark, update: Update | None, deadline: Deadline | None) -> None:
        last = self.mentions[-1] if self.mentions else Mention(remark, None)
        due_at = None if update is Update.POSTPONE else last.due_at
        # "Next month" only restates "on the 12th".
        if deadline and not (due_at and deadline.start < due_at <= deadline.end):
            if due_at and deadline.end > due_at:
                update = Update.POSTPONE
            due_at = deadline.end
        blocked = update is Update.BLOCK or (last.blocked and update not in _UNBLOCKS)
        self.mentions.append(Mention(remark, update, due_at, blocked, last.put_off or update is Update.POSTPONE))


def has_faded(now: datetime, last_mentioned_at: datetime, due_at: datetime | None) -> bool:
    if due_at:
        return now - max(last_mentioned_at, due_at) > FADES_AFTER_DEADLINE
    return now - last_mentioned_at > FADES_AFTER
