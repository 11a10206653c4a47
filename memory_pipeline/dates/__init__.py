"""Dates in running text, in English and Chinese.

`grammar` finds the pieces that the language files describe, `phrases` joins neighbours ("Friday" + "next week"),
and `placing` puts each phrase on the calendar.
"""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from memory_pipeline.dates.arithmetic import Stretch
from memory_pipeline.dates.grammar import load_grammar
from memory_pipeline.dates.phrases import Phrase, read_phrases
from memory_pipeline.dates.resolution import FUTURE, PAST, is_relative, place, place_range
from memory_pipeline.errors import BadArgument
from memory_pipeline.schema.enums import Precision
from memory_pipeline.schema.times import Time
from memory_pipeline.text import languages

__all__ = ["Period", "fingerprint", "resolve"]

_LOGIC_VERSION = 2
_LEANS = {"past": PAST, "future": FUTURE}


@dataclass(frozen=True, slots=True)
class Period:
    """The days from `start` until `end` (exclusive), as named by `text[text_start:text_end]`."""

    start: date
    end: date
    precision: Precision
    text_start: int
    text_end: int
    relative: bool  # whether it depends on when it was said


def resolve(text: str, said_at: Time, *, prefer: Literal["past", "future"] | None = None) -> list[Period]:
    """The periods that `text` names, in its order, on the calendar of `said_at`'s own time zone.

    `prefer` settles which Friday or which March a bare name means. Without it, the sentence's tense does.
    """
    periods, today = [], _day_of(said_at)
    for phrase in read_phrases(text, load_grammar()):
        lean = _LEANS[prefer] if prefer else phrase.tense
        if stretch := _place(phrase, today, lean):
            relative = is_relative(phrase.slots, phrase.until)
            periods.append(Period(stretch.start, stretch.end, stretch.precision, phrase.start, phrase.end, relative))
    return periods


def fingerprint() -> str:
    """Changes whenever `resolve` may give another answer."""
    return f"{_LOGIC_VERSION}-{languages.fingerprint('dates')}"


def _day_of(said_at: Time) -> date:
    try:
        moment = datetime.fromisoformat(said_at.strip()) if isinstance(said_at, str) else said_at
        return date(moment.year, moment.month, moment.day)
    except (ValueError, AttributeError):
        raise BadArgument(f"said_at: {said_at!r} is no time. Write it as 2026-03-09T14:30+01:00.") from None


def _place(phrase: Phrase, today: date, lean: int) -> Stretch | None:
    if phrase.needs_tense and not lean:
        return None
    try:
        if phrase.until:
            return place_range(phrase.slots, phrase.until, today, lean)
        return place(phrase.slots, today, lean)
    except (ValueError, OverflowError):  # 30 February, or beyond the years 1 to 9999
        return None
