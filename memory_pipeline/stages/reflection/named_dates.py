"""The days that a remark names: when something happened, or by when it should."""

from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from memory_pipeline.dates import Period, resolve
from memory_pipeline.stages.reflection.clause_meaning import Update
from memory_pipeline.stages.reflection.clause_words import Clause
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.input_sentences import Remark
from memory_pipeline.stages.reflection.parsing import LONGEST_SENTENCE

Lean = Literal["past", "future"]
DAY = timedelta(days=1)
_SEASON = timedelta(days=93)
_FURTHEST = timedelta(days=3653)  # a date further off is a figure of speech


class Days(NamedTuple):
    start: date
    end: date  # exclusive

    def overlaps(self, other: "Days") -> bool:
        return self.start < other.end and other.start < self.end

    def spell(self) -> str:
        """No more exactly than it was told: "last year" is not 1 January."""
        length, last = self.end - self.start, (self.end - DAY).isoformat()
        return last if length == DAY else last[:7] if length <= _SEASON else last[:4]


class Deadline(NamedTuple):
    start: datetime
    end: datetime  # exclusive


def happened_on(remark: Remark) -> Days | None:
    """The first period that it names, unless that is still to come."""
    today = remark.day
    for days in _named(remark, "past"):
        if days.start <= today:
            return Days(days.start, min(days.end, today + DAY))
    return None


def named_deadline(remark: Remark, clause: Clause) -> Deadline | None:
    """The last period that it names and that is not over: "moved from the 3rd to the 10th"."""
    named = _resolved(remark, "future") if clause.update is Update.POSTPONE else _named(remark, "future")
    for days in reversed(named):
        if timedelta(0) < days.end - remark.day < _FURTHEST:
            offset = timedelta(minutes=remark.utc_offset_minutes)
            return Deadline(
                *(datetime.combine(day, time.min, UTC) - offset for day in (max(days.start, remark.day), days.end))
            )
    return None


def _named(remark: Remark, lean: Lean) -> list[Days]:
    """The topics stage has read a claim's dates already. They serve if they lie on the side that is asked for."""
    if remark.correction and (corrected := _resolved(remark.correction, lean)):
        return corrected
    stored = [
        Days(remark.day_of(s.period_start), remark.day_of(s.period_end - timedelta.resolution) + DAY)
        for s in remark.statements
        if s.period_start and s.period_end
    ]
    if stored and all(d.start <= remark.day if lean == "past" else d.end > remark.day for d in stored):
        return stored
    return _resolved(remark, lean)


def _resolved(remark: Remark, lean: Lean) -> list[Days]:
    periods = _periods(remark.quote, remark.day, lean) if Cue.TIME in remark.parsed.cues else []
    return [Days(period.start, period.end) for period in periods if remark.dated or not period.relative]


@lru_cache(maxsize=1 << 15)
def _periods(quote: str, today: date, lean: Lean) -> list[Period]:
    return resolve(quote[:LONGEST_SENTENCE], datetime.combine(today, time(12), UTC), prefer=lean)
