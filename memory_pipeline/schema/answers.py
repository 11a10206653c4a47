"""What `recall` and `brief` return. A client of the server reads these without loading the engine."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from memory_pipeline.schema.enums import Freshness, Source
from memory_pipeline.schema.facts import Fact


class Verdict(StrEnum):
    FOUND = "found"
    UNSURE = "unsure"
    NONE = "none"


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """One message. `signals` holds each signal's part of `score`."""

    evidence_id: str
    text: str
    excerpt: str  # the passage that matches best: all of a short message
    role: Source
    speaker: str | None
    observed_at: datetime
    conversation: str | None
    project: str | None
    superseded: bool
    retracted: bool
    consolidated: bool
    private: bool
    tags: tuple[str, ...]
    metadata: dict[str, Any]
    score: float
    signals: dict[str, float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Recall:
    """`hits` and `facts` are best first. `omitted` counts the entries that `prompt` left out to fit its budget."""

    verdict: Verdict
    facts: list[Fact]
    hits: list[Hit]
    prompt: str
    omitted: int


class Section(StrEnum):
    PROFILE = "profile"
    FACTS = "facts"
    DECISIONS = "decisions"
    LESSONS = "lessons"
    LOOPS = "loops"
    PATTERNS = "patterns"
    CHANGES = "changes"
    IMPORTED = "imported"
    NOTES = "notes"


@dataclass(frozen=True, slots=True, kw_only=True)
class BriefLine:
    section: Section
    id: str  # for `why`
    wording: str
    observed_at: datetime
    freshness: Freshness


@dataclass(frozen=True, slots=True, kw_only=True)
class Brief:
    prompt: str
    lines: list[BriefLine]
    omitted: int  # lines that the budget had no room for
    sensitive_omitted: int
    unconsolidated: int  # messages that the next run will read
