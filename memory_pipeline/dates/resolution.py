"""From what a phrase says to days on the calendar.

A phrase is a set of slots. An anchor gives a frame ("2019", "next month", "two years ago"), and names narrow it from
coarse to fine ("March", "the second week", "Friday"). Names without an anchor recur, so one occurrence is chosen.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from memory_pipeline.dates.arithmetic import Stretch, Unit, advance, around, move, nth, share, starting

Slots = dict[str, int]
PAST, FUTURE = -1, 1
_THIS, _COMING = 0, 2  # the other values of `which` are PAST ("last") and FUTURE ("next")
_SATURDAY = 5
_TO_WEEKEND = 2  # `widen` is otherwise 1, to the week
_YEARS_AHEAD = 10  # how far ahead a two-digit year may lie
_ANCHORS = ("year", "decade", "shift", "direction", "reach")


def _weekday(frame: Stretch, weekday: int) -> Stretch:
    if frame.unit is Unit.DAY:  # the date outranks the weekday that is given for it
        return frame
    return starting(move(frame.start, days=(weekday - frame.start.weekday()) % 7), Unit.DAY)


def _half(frame: Stretch, number: int) -> Stretch:
    return share(frame, number, 2)._replace(unit=min(frame.unit, Unit.QUARTER))


def _until_day(frame: Stretch, day: int) -> Stretch:
    month = around(frame.start, Unit.MONTH, shift=int(day < frame.start.day))
    return frame._replace(end=nth(month, Unit.DAY, day).end)


class _Name(NamedTuple):
    unit: Unit
    within: tuple[Unit, ...]  # the frames that it can narrow; it recurs with the first
    narrow: Callable[[Stretch, int], Stretch]


_LONG = (Unit.MONTH, Unit.QUARTER, Unit.YEAR)
_NAMES = {
    "quarter": _Name(Unit.QUARTER, (Unit.YEAR,), lambda frame, n: nth(frame, Unit.QUARTER, n)),
    "season": _Name(Unit.QUARTER, (Unit.YEAR,), lambda frame, n: starting(frame.start.replace(month=n), Unit.QUARTER)),
    "month": _Name(Unit.MONTH, (Unit.YEAR,), lambda frame, n: nth(frame, Unit.MONTH, n)),
    "half": _Name(Unit.QUARTER, (Unit.YEAR, Unit.MONTH), _half),
    "week": _Name(Unit.WEEK, _LONG, lambda frame, n: nth(frame, Unit.WEEK, n)),
    "nth_day": _Name(Unit.DAY, (*_LONG, Unit.WEEK), lambda frame, n: nth(frame, Unit.DAY, n)),
    "day": _Name(Unit.DAY, (Unit.MONTH,), lambda frame, n: nth(frame, Unit.DAY, n)),
    "last_day": _Name(Unit.DAY, (Unit.DAY,), _until_day),
    "weekend": _Name(Unit.DAY, (Unit.WEEK,), lambda frame, _: starting(_weekday(frame, _SATURDAY).start, Unit.DAY, 2)),
    "weekday": _Name(Unit.DAY, (Unit.WEEK, Unit.DAY), _weekday),
}


def _names(slots: Slots) -> list[str]:
    return [name for name in _NAMES if name in slots]


def _anchor_unit(slots: Slots) -> Unit | None:
    if "year" in slots:
        return Unit.YEAR
    if "decade" in slots:
        return Unit.DECADE
    if "shift" in slots:
        return Unit(slots["unit"])
    return Unit(slots["grain"]) if "direction" in slots or "reach" in slots else None


def recurs(slots: Slots) -> bool:
    """Whether it names something that comes round again, and doesn't say which one."""
    return _anchor_unit(slots) is None and "which" not in slots


def is_relative(*ends: Slots | None) -> bool:
    said = {slot for slots in ends for slot in slots or ()}
    return said.isdisjoint(("year", "decade")) or not said.isdisjoint(("shift", "direction", "reach"))


def fit_together(slots: Slots) -> bool:
    """Whether the slots name one period: at most one anchor, and each name within the one before it."""
    names = _names(slots)
    if sum(anchor in slots for anchor in _ANCHORS) > 1 or (names and "reach" in slots):
        return False
    frame = _anchor_unit(slots)
    for name in names:
        if frame is not None and frame not in _NAMES[name].within:
            return False
        frame = _NAMES[name].unit
    return True


def place(slots: Slots, today: date, lean: int) -> Stretch | None:
    """`lean` is PAST, FUTURE or 0: the side of today on which a recurring name is looked for."""
    frame = _frame(slots, today)
    stretch = _narrow(frame, slots) if frame else _occurrence(slots, today, lean)
    if stretch is None:
        return None
    if "side" in slots and not stretch.distance(today):  # "earlier this year"
        tomorrow = move(today, days=1)
        return stretch._replace(end=tomorrow) if slots["side"] == PAST else stretch._replace(start=today)
    if "widen" in slots and stretch.unit is Unit.DAY:  # "the week of 3 March", "the weekend of 4 July"
        week = around(stretch.start, Unit.WEEK)
        return _NAMES["weekend"].narrow(week, 1) if slots["widen"] == _TO_WEEKEND else week
    if sign := slots.get("offset"):  # "two weeks before 13 May"
        edge = stretch.start if sign == PAST else move(stretch.end, days=-1)
        return around(_moved(edge, slots, sign), max(Unit.DAY, min(stretch.unit, Unit(slots["grain"]))))
    return stretch


def place_range(first: Slots, last: Slots, today: date, lean: int) -> Stretch | None:
    """An end borrows what only the other says: "from 3 May to 9 June 2020", "去年三月到五月"."""
    if _anchor_unit(first) is None and _anchor_unit(last) is not None:
        end = place(last, today, lean)
        start = place(_borrow(first, last), today, lean)
        if end and start and start.start >= end.end:
            start = place(first, end.start, PAST)
    else:
        start = place(_borrow(first, last), today, lean)
        end = place(last, start.start, FUTURE) if start and recurs(last) else place(last, today, lean)
    if not start or not end or start.start >= end.end:
        return None
    return Stretch(start.start, end.end, min(start.unit, end.unit))


def _borrow(slots: Slots, other: Slots) -> Slots:
    names = _names(slots)
    if not names or not recurs(slots):
        return slots
    finer = list(_NAMES)[list(_NAMES).index(names[0]) :]
    borrowed = {slot: value for slot, value in other.items() if slot not in (*finer, "part")} | slots
    return borrowed if fit_together(borrowed) else slots


def _moved(day: date, slots: Slots, sign: int) -> date:
    return move(day, months=sign * slots["months"], days=sign * slots["days"])


def _full_year(year: int, today: date) -> int:
    latest = today.year + _YEARS_AHEAD
    return year if year >= 100 else latest - (latest - year) % 100


def _frame(slots: Slots, today: date) -> Stretch | None:
    unit = _anchor_unit(slots)
    if unit is None:
        return None
    if "shift" in slots:
        return around(today, unit, slots["shift"])
    if "reach" in slots:  # "the last three weeks", "for two years"
        first, last = sorted((today, _moved(today, slots, slots["reach"])))
        return Stretch(first, move(last, days=1), unit)
    if "direction" in slots:
        frame, slack = around(_moved(today, slots, slots["direction"]), unit), slots["slack"]
        return Stretch(advance(frame.start, unit, -slack), advance(frame.end, unit, slack), unit)
    return starting(date(_full_year(slots.get("year", slots.get("decade", 0)), today), 1, 1), unit)


def _narrow(frame: Stretch, slots: Slots) -> Stretch:
    for name in _names(slots):
        frame = _NAMES[name].narrow(frame, slots[name])
    return share(frame, slots["part"], 3) if "part" in slots else frame


def _occurrence(slots: Slots, today: date, lean: int) -> Stretch | None:
    names = _names(slots)
    if not names:
        return None
    cycle = _NAMES[names[0]].within[0]
    turns = slots.get("times", 4 if "day" in slots else 1)  # far enough for a 29 February, or a Friday the 22nd
    found: dict[int, Stretch] = {}
    for shift in range(-turns - ("season" in slots), turns + 1):  # a winter begins in the year before
        with suppress(ValueError, OverflowError):
            found[shift] = _narrow(around(today, cycle, shift), slots)
    options = list(found.values())
    if "day" in slots and "weekday" in slots:
        agreeing = [s for s in options if s.start.weekday() == slots["weekday"] and abs(s.distance(today)) < 366]
        if agreeing:
            return _nearest(agreeing, today)

    which = slots.get("which")
    if which == FUTURE and cycle is Unit.WEEK:
        return found.get(1)
    if which in (PAST, FUTURE, _COMING):
        beyond = [s for s in options if s.distance(today) * which > 0]
        skipped = slots.get("times", 1) - 1  # "two Fridays ago"
        return _nearest(beyond[: len(beyond) - skipped] if which == PAST else beyond[skipped:], today)
    if names == ["weekday"] and which is None:  # said on a Monday, "on Monday" is seldom today
        return _nearest([s for s in options if s.distance(today) * (lean or FUTURE) > 0], today)
    leaning = _nearest([s for s in options if s.distance(today) * lean >= 0], today)
    if which == _THIS or (not lean and cycle is Unit.WEEK):
        # This week's or year's, unless it is going on or the tense points at a nearer one.
        rival = [leaning] if leaning and (lean or not leaning.distance(today)) else []
        return _nearest([found[0], *rival] if 0 in found else rival, today)
    return leaning


def _nearest(options: list[Stretch], today: date) -> Stretch | None:
    return min(options, key=lambda stretch: abs(stretch.distance(today)), default=None)
