"""Calendar arithmetic. Whatever names a day that doesn't exist raises ValueError or OverflowError."""

from calendar import monthrange
from datetime import date, timedelta
from enum import IntEnum
from typing import NamedTuple

from memory_pipeline.schema.enums import Precision


class Unit(IntEnum):
    DAY = 0
    WEEK = 1
    MONTH = 2
    QUARTER = 3
    YEAR = 4
    DECADE = 5


DAYS = {Unit.DAY: 1, Unit.WEEK: 7}
MONTHS = {Unit.MONTH: 1, Unit.QUARTER: 3, Unit.YEAR: 12, Unit.DECADE: 120}
_PRECISIONS = (Precision.DAY, Precision.WEEK, Precision.MONTH, Precision.SEASON, Precision.YEAR, Precision.YEAR)


class Stretch(NamedTuple):
    start: date
    end: date  # exclusive
    unit: Unit

    @property
    def precision(self) -> Precision:
        return _PRECISIONS[self.unit]

    def distance(self, day: date) -> int:
        """Days from `day` to this stretch: negative if it is over, 0 if it holds the day."""
        if self.end <= day:
            return (self.end - day).days - 1
        return max((self.start - day).days, 0)


def move(day: date, *, months: int = 0, days: int = 0) -> date:
    """A month after 31 January is the last day of February."""
    if months:
        year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
        day = date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
    return day + timedelta(days)


def advance(day: date, unit: Unit, count: int) -> date:
    return move(day, months=MONTHS.get(unit, 0) * count, days=DAYS.get(unit, 0) * count)


def starting(day: date, unit: Unit, count: int = 1) -> Stretch:
    return Stretch(day, advance(day, unit, count), unit)


def around(day: date, unit: Unit, shift: int = 0) -> Stretch:
    """The calendar unit that holds `day`, or the one `shift` units on. Weeks start on Monday."""
    if unit in MONTHS:
        first = move(day.replace(day=1), months=-((day.year * 12 + day.month - 1) % MONTHS[unit]))
    else:
        first = move(day, days=-(day.weekday() % DAYS[unit]))
    return starting(advance(first, unit, shift), unit)


def nth(frame: Stretch, unit: Unit, number: int) -> Stretch:
    """The frame's `number`th unit, counted from 1. -1 is the last."""
    start = advance(frame.end, unit, number) if number < 0 else advance(frame.start, unit, number - 1)
    if not frame.start <= start < frame.end:
        raise ValueError("outside the frame")
    return Stretch(start, min(advance(start, unit, 1), frame.end), unit)


def share(frame: Stretch, number: int, shares: int) -> Stretch:
    """The `number`th of so many equal shares: whole months of a year, ten days of a month."""
    days = (frame.end - frame.start).days
    months = round(days / 30.44)
    if months >= shares and months % shares == 0:
        unit, size = Unit.MONTH, months // shares
    else:
        unit, size = Unit.DAY, (30 if months == 1 else days) // shares
    if not size:
        return frame
    start = advance(frame.start, unit, size * (number - 1))
    return Stretch(start, frame.end if number == shares else advance(start, unit, size), frame.unit)
