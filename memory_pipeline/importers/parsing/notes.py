"""Splits a note into paragraphs, and finds the day that each was written."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import chain, islice
from pathlib import PurePath
from typing import Literal, NamedTuple

from memory_pipeline.importers import limits
from memory_pipeline.importers.filters.own_output import CLOSING, OPENING
from memory_pipeline.importers.parsing.times import DateOrder, time_or_none
from memory_pipeline.schema.enums import Source
from memory_pipeline.text import languages

Lines = Iterable[tuple[int, str]]
Kind = Literal["prose", "heading", "quote", "code"]

_FRONT_MATTER_LINES = 300
_PROPERTY = re.compile(r"([\w -]{1,40}):\s*[\"']?([^\"']*)")
_FENCE = re.compile(r"\s*+(?:> ?)*+(`{3,}+(?!.*`)|~{3,}+)")
_HEADING = re.compile(r" {0,3}#{1,6}(?:\s|$)")
_RULE = re.compile(r"\s*+([-*_=])(?:\s*+\1){2,}+\s*+")
_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-_./年](\d\d?)[-_./月](\d\d?)(?!\d)|(\d\d)(\d\d)(?=\D|$|\d{4}))")
_NUMBER = re.compile(r"[\d._-]{1,7}|\d+(?:[.,e]\d+)?")  # of a note, a section or a version, and no date
_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)\b")


class Paragraph(NamedTuple):
    line: int
    kind: Kind
    text: str


class Turns:
    """Follows who speaks in a chat with a model that was saved as text. In any other note, it is always the person."""

    def __init__(self, head: str) -> None:
        self.is_chat = all(label.search(head) for label in _labels().values())
        self._role = Source.USER

    def starts(self, line: str) -> bool:
        return self.is_chat and any(label.match(line) for label in _labels().values())

    def read(self, text: str) -> tuple[Source, str]:
        """Who said a paragraph, and its text without the label."""
        for role, label in _labels().items() if self.is_chat else ():
            if found := label.match(text):
                self._role, text = role, text[found.end() :].strip()
                break
        return self._role, text


def front_matter(lines: Lines) -> tuple[dict[str, str], Lines]:
    """The top-level properties between `---` lines at the very top, and the lines after them."""
    rest = iter(lines)
    top = list(islice(rest, _FRONT_MATTER_LINES))
    filled = [index for index, (_, line) in enumerate(top) if line.strip("\ufeff \t")]
    rules = [index for index in filled if top[index][1].strip("\ufeff \t") in ("---", "...")]
    if len(rules) < 2 or rules[0] != filled[0] or not (filled[1] == rules[1] or ":" in top[filled[1]][1]):
        return {}, chain(top, rest)
    found = (_PROPERTY.match(line) for _, line in top[rules[0] : rules[1]])
    return {match[1].lower(): match[2].strip() for match in found if match}, chain(top[rules[1] + 1 :], rest)


def paragraphs(lines: Lines, *, markdown: bool, turns: Turns | None = None) -> Iterator[Paragraph]:
    """Blank lines part paragraphs, but not inside a code fence or a block of our own output."""
    held: list[str] = []
    start = size = 0
    kind: Kind = "prose"
    closing = None
    for number, raw in lines:
        line = raw.rstrip().lstrip("\ufeff")
        opened: object = None
        if closing:
            next_kind: Kind | None = kind
            closing = None if closing in line else closing
        elif OPENING.match(line.lstrip("> \t")) or (OPENING.search(line) and line.endswith(">")):
            next_kind, closing = kind if held else "prose", None if CLOSING in line else CLOSING
        elif markdown and (fence := _FENCE.match(line)):
            next_kind, closing, opened = "code", fence[1], True
        else:
            opened = turns and turns.starts(line)
            next_kind = _kind_of(line) if markdown else "prose" if line else None
        if held and (next_kind != kind or opened or kind == "heading" or size + len(line) > limits.MESSAGE_CHARACTERS):
            yield Paragraph(start, kind, "\n".join(held).strip())
            held, size = [], 0
        if next_kind:
            start, kind, size = start if held else number, next_kind, size + len(line) + 1
            held.append(line)
    if held:
        yield Paragraph(start, kind, "\n".join(held).strip())


def labelled_turns(lines: Lines, label: re.Pattern[str]) -> Iterator[tuple[int, str, str]]:
    """Each turn's first line number, its label's first group, and its text."""
    start, role, held = 0, "", ""
    for number, line in lines:
        if opening := label.match(line):
            if role:
                yield start, role, held
            start, role, held = number, opening[1], line[opening.end() :].rstrip()
        elif len(held) <= limits.MESSAGE_CHARACTERS:
            held += f"\n{line.rstrip()}"
    if role:
        yield start, role, held


def day_in(name: str) -> datetime | None:
    found = _DAY.search(name)
    return found and time_or_none("{}-{:0>2}-{:0>2}".format(*filter(None, found.groups())))


def day_of(path: PurePath, order: DateOrder) -> datetime | None:
    """The day in a note's name, in any spelling, or in folders such as 2026/03/01.md."""
    folders = "-".join([*path.parent.parts[-2:], path.stem])
    named = day_in(path.stem) or time_or_none(title_of(path.stem.replace("_", "-")), order)
    return named or (day_in(folders) if _DAY.fullmatch(folders) else None)


def title_of(heading: str) -> str:
    """What may be a date or a time in a heading or a name."""
    title = heading.lstrip("# [").rstrip("] ")[:80]
    return "" if _NUMBER.fullmatch(title) else title


def time_after(heading: str, time: datetime | None, order: DateOrder, *, may_change_day: bool) -> datetime | None:
    """A journal's heading may start another day, or give the hour within the day."""
    title = title_of(heading)
    if time and (clock := _CLOCK.fullmatch(title)):
        return time.replace(hour=int(clock[1]), minute=int(clock[2]), second=0, microsecond=0)
    return (may_change_day and time_or_none(title, order)) or time


@cache
def _labels() -> dict[Source, re.Pattern[str]]:
    tables = [languages.load(code, "importing")["turns"] for code in languages.LANGUAGES]
    names = {
        role: "|".join(name for table in tables for name in table[role]) for role in (Source.USER, Source.ASSISTANT)
    }
    return {
        role: re.compile(
            rf"^(?:#{{1,6}} (?:{words})[:：]?$|\**(?:{words})\**[:：]\**|_?\*\*(?:{words})(?: \([^()\n]*\))?\*\*_?$)",
            re.IGNORECASE | re.MULTILINE,
        )
        for role, words in names.items()
    }


def _kind_of(line: str) -> Kind | None:
    if not line or _RULE.fullmatch(line):
        return None
    return "heading" if _HEADING.match(line) else "quote" if line.lstrip().startswith(">") else "prose"
