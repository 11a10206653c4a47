"""A brief's headings, and what stands under them."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum

from memory_pipeline.schema.answers import BriefLine, Section


class Heading(StrEnum):
    """In the order printed. Rules and events are facts, decisions or lessons to a program that reads the lines."""

    PROFILE = Section.PROFILE
    RULES = "rules"
    FACTS = Section.FACTS
    DECISIONS = Section.DECISIONS
    LESSONS = Section.LESSONS
    LOOPS = Section.LOOPS
    NOTES = Section.NOTES
    CHANGES = Section.CHANGES
    PATTERNS = Section.PATTERNS
    EVENTS = "events"
    IMPORTED = Section.IMPORTED


class Need(IntEnum):
    """A tight budget is spent on one of these before the next gets any."""

    PINNED = 0
    STANDING = 1
    RECENT = 2
    FADED = 3
    SLIGHT = 4  # shown only where there is no budget


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    line: BriefLine
    heading: Heading
    sensitive: bool
    short_id: str
    day: str  # on which it was last said
    text: str  # without what the opening says of every line
    need: Need = Need.STANDING
    group: str = ""  # its person and topic
    later: tuple[str, str] | None = None  # the id and the quote, as `text` has it, of what replaced it or may have
