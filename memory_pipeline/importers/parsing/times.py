"""Reads a time as files spell it. The result has a zone only if the file named one."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cache
from itertools import pairwise
from math import isnan
from numbers import Real
from typing import Any

from memory_pipeline.errors import BadInput
from memory_pipeline.schema.times import EPOCH
from memory_pipeline.text import languages

DATE_ORDERS = ("dmy", "mdy")
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_QUARTER_HOUR = timedelta(minutes=15)
_LONGEST = 80
_UNREADABLE = "the time can't be read. Write it like 2026-03-01T09:00:00+08:00"

_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:e\+?\d+)?", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,4}) ?[./年-] ?(\d{1,2}) ?[./月-] ?(\d{1,4})(?![\d:])[日号.]?")
_CLOCK = re.compile(r"(?<![\d+])(\d{1,2})(?:[:.：时点h]| h )(\d\d)分?(?:[:.：]?(\d\d)秒?(?:[.,](\d{1,9}))?)?")
_ZONE = re.compile(r"(?:utc|gmt)? ?([+-])(\d\d?):?(\d\d)?(?!\d)(?: \([^()]*\))?|(?<![a-z])(?:z|utc|gmt)\b")
_NAMED_DATE = re.compile(
    r"(?:(?P<before>\d\d?)(?:st|nd|rd|th)?[ .-]*(?:of )?)?(?P<month>[a-z]{3,9})[ .,-]*"
    r"(?(before)|(?P<after>\d\d?)(?:st|nd|rd|th)?[ ,-]+)(?P<year>\d{4}|\d\d)(?![\d:])"
)


class AmbiguousDates(BadInput):
    """Nothing says whether the day or the month comes first. No record of such a file can be trusted."""


class DateOrder:
    """Whether a file puts the day or the month first. Its times are surveyed once, when a date first needs it."""

    def __init__(
        self, given: str | None = None, survey: Callable[[], Iterable[object]] = tuple, *, chronological: bool = False
    ) -> None:
        self._given, self._survey, self._chronological = given, survey, chronological
        self._settled: str | None = None

    def day_and_month(self, first: int, second: int) -> tuple[int, int]:
        if first == second or max(first, second) > 12:
            return max(first, second), min(first, second)
        self._settled = self._settled or self._settle()
        if not self._settled:
            raise AmbiguousDates(
                f"the date {first:02}/{second:02} may have the day or the month first, and the other dates don't "
                "settle it. Say which with --date-order dmy or --date-order mdy (`date_order=`)"
            )
        return (first, second) if self._settled == "dmy" else (second, first)

    def _settle(self) -> str | None:
        dates: list[tuple[int, int, int]] = []
        for value in self._survey():
            found = isinstance(value, str) and _NUMERIC_DATE.search(_normalised(value[:_LONGEST]))
            if found and len(found[1]) <= 2:
                first, second, year = map(int, found.groups())
                if min(first, second) <= 12 < max(first, second) <= 31:
                    return "dmy" if first > 12 else "mdy"
                if self._chronological and (year, first, second) not in dates[-1:]:
                    dates.append((year, first, second))
        if self._given:
            return self._given
        month_first = all(a <= b for a, b in pairwise(dates))
        day_first = all(a <= b for a, b in pairwise((year, month, day) for year, day, month in dates))
        return None if month_first == day_first else "dmy" if day_first else "mdy"


def parse_time(value: object, order: DateOrder | None = None) -> datetime | None:
    """None for no value. Raises ValueError, with a remedy and without the value, for one that is no time."""
    if value is None or isinstance(value, datetime):
        return value
    try:
        if isinstance(value, str):
            return _from_text(value.strip(), order)
        if isinstance(value, date):
            return datetime.combine(value, datetime.min.time())
        if isinstance(value, Real) and not isinstance(value, bool):
            if isnan(number := float(value)):  # a data frame's empty cell
                return None
            if 1900 <= number <= 2200 or 190001 <= number <= 220012:  # a year or a month alone, and not 1970
                raise ValueError
            return _from_digits(f"{number:.0f}") if 19000101 <= number <= 22001231 else _from_epoch(number)
    except AmbiguousDates:
        raise
    except (ValueError, OverflowError):
        pass
    raise ValueError(_UNREADABLE)


def time_or_none(value: object, order: DateOrder | None = None) -> datetime | None:
    """If a time is damaged, its message is still worth keeping, as undated. An `order` that can't tell still raises."""
    try:
        return parse_time(value, order)
    except ValueError as error:
        if order and isinstance(error, AmbiguousDates):
            raise
        return None


def on_wall_clock(instant: datetime, written: object) -> datetime:
    """The instant in the zone where clocks showed what is `written`, for files that give both."""
    for order in DATE_ORDERS if instant.tzinfo else ():
        if (wall := time_or_none(written, DateOrder(order))) and not wall.tzinfo:
            quarters = round((wall.replace(tzinfo=UTC) - instant) / _QUARTER_HOUR)
            if abs(quarters) <= 14 * 4:
                return instant.astimezone(timezone(quarters * _QUARTER_HOUR))
    return instant


def _from_epoch(number: float) -> datetime:
    """Seconds, or milli-, micro- or nanoseconds: only one of them gives a year that people live in."""
    micros_each = next((each for each in (1e6, 1e3, 1) if abs(number) * each < 1e17), 1e-3)
    return EPOCH + timedelta(microseconds=round(number * micros_each))


def _from_text(text: str, order: DateOrder | None) -> datetime | None:
    if not text:
        return None
    if len(text) > _LONGEST:
        raise ValueError
    if _NUMBER.fullmatch(text):
        return _from_digits(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_spelling(_normalised(text), order or DateOrder())


def _from_digits(text: str) -> datetime:
    if text.isdigit() and len(text) in (8, 12, 14) and text.startswith(("19", "20", "21")):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    number = float(text.replace(",", "."))
    if 20_000 < number < 110_000:  # a spreadsheet's count of days
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if 0 < number < 10_000 or 190001 <= number <= 220012:  # a bare year or month, or no time at all
        raise ValueError
    return _from_epoch(number)


def _from_spelling(text: str, order: DateOrder) -> datetime:
    months = _words()["months"]
    found = _NUMERIC_DATE.search(text) or next((m for m in _NAMED_DATE.finditer(text) if m["month"] in months), None)
    if not found:
        raise ValueError
    # The clock comes first, so that what is no time at all is not called an ambiguous date.
    clock = _time_of_day(f"{text[: found.start()]} {text[found.end() :]}")
    if found.re is _NAMED_DATE:
        year, month, day = int(found["year"]), months[found["month"]], int(found["before"] or found["after"])
    elif len(found[1]) > 2:
        year, month, day = map(int, found.groups())
    else:
        year, (day, month) = int(found[3]), order.day_and_month(int(found[1]), int(found[2]))
    return datetime.combine(date(_common_era(year), month, day), clock)


def _common_era(year: int) -> int:
    if year < 100:
        return year + (2000 if year < 70 else 1900)
    return year - 543 if 2540 < year < 2650 else year  # Thai phones count Buddhist years


def _time_of_day(text: str) -> time:
    """The time that the text beside a date gives. Anything left unexplained is an error, not ignored."""
    hour = minute = second = micros = 0
    if clock := _CLOCK.search(text) or re.search(r"(\d\d?)()()()(?= ?[ap]\.? ?m)", text):
        hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
        micros = int((clock[4] or "").ljust(6, "0")[:6])
        text = f"{text[: clock.start()]} {text[clock.end() :]}"
    zone = None
    if named := _ZONE.search(text):
        offset = timedelta(hours=int(named[2] or 0), minutes=int(named[3] or 0))
        zone = timezone(-offset if named[1] == "-" else offset)
        text = text.replace(named[0], " ")
    words = _words()
    rest = "".join(word for word in re.split(r"[\s,，،.()-]+", text) if word not in words["fillers"])
    if rest in words["zones"]:
        zone = timezone(timedelta(hours=words["zones"][rest]))
    elif rest in words["day_periods"]:
        # A period names the hour that it starts at: 12 at night is 0, and 1 at noon is 13.
        start = words["day_periods"][rest]
        hour = hour if hour > 12 else (start + (hour - start) % 12) % 24
    elif rest:
        raise ValueError
    return time(hour, minute, second, micros, tzinfo=zone)


def _normalised(text: str) -> str:
    return " ".join(re.sub("[\u200e\u200f\u202a-\u202e\u061c]", "", text).lower().split())


@cache
def _words() -> dict[str, Any]:
    merged: dict[str, Any] = {"months": {}, "day_periods": {}, "zones": {}, "fillers": set()}
    for code in languages.LANGUAGES:
        for name, words in languages.load(code, "importing")["times"].items():
            merged[name].update(words)
    return merged
