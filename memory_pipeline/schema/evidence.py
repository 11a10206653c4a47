"""What the log holds: messages and people's rulings."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Any, NamedTuple

from memory_pipeline.schema.columns import column
from memory_pipeline.schema.enums import Action, Source

DEFAULT_SPACE = "default"
OWNER = "user"  # the subject of "I" when the space's owner speaks


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """One message, verbatim."""

    space: str = column("The person or tenant that it belongs to.", "log.space")
    id: str = column("Unique in its space.", "log.id")
    text: str = column("The words, unchanged but for masked credentials.", "log.text")
    observed_at: datetime = column("When it was said.", "log.observed_at")
    recorded_at: datetime = column("When it reached the log.", "log.recorded_at")
    role: Source = column("Which of the six sources said it.", "log.role", default=Source.USER)
    speaker: str | None = column("The speaker's name, if the source gave one.", "log.speaker", default=None)
    author: str = column('Whom "I" means: `user` for the owner, else the speaker.', "log.speaker", default=OWNER)
    project: str | None = column("The project that it was said in.", "log.project", default=None)
    conversation: str | None = column("The conversation that it belongs to.", "log.conversation", default=None)
    utc_offset_minutes: int = column("The speaker's time zone.", "log.utc_offset_minutes", default=0)
    dated: bool = column("False if it came with no time, and was observed at import.", "log.dated", default=True)
    origin: str | None = column(
        "How it came, if indirectly: relayed, attachment, tool:NAME.", "log.origin", default=None
    )
    file: str | None = column("The file that it was imported from.", "log.file", default=None)
    place: str | None = column("Its line or record in that file.", "log.place", default=None)
    position: int = column("Its place in the log, which orders equal times.", "log.position", default=0)
    private: bool = column("Always false here: private messages stay in the log.", "log.private", default=False)
    tags: tuple[str, ...] = column("The caller's own labels.", "log.tags", default=())
    metadata: dict[str, Any] = column("The caller's own JSON object.", "log.metadata", default_factory=dict, hash=False)

    @property
    def said_at(self) -> datetime:
        """`observed_at` on the speaker's own clock."""
        return local_time(self.observed_at, self.utc_offset_minutes)


class Span(NamedTuple):
    evidence_id: str
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.evidence_id == other.evidence_id and self.start < other.end and other.start < self.end


@dataclass(frozen=True, slots=True, kw_only=True)
class Ruling:
    """A person's word about some evidence. It names spans, not rows, so it survives a rebuild with other rules."""

    space: str
    action: Action
    observed_at: datetime
    spans: tuple[Span, ...] = ()
    note: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    position: int = 0


def local_time(moment: datetime, utc_offset_minutes: int) -> datetime:
    return moment.astimezone(timezone(timedelta(minutes=utc_offset_minutes)))
