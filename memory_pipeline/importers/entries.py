"""What a format's reader yields. Readers only describe a file; `Intake` cleans, numbers, counts and logs."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.evidence import Message
from memory_pipeline.store.home import Home


@dataclass(slots=True, kw_only=True)
class Said:
    """One message as the file has it."""

    text: str
    place: str | None = None  # its line or record
    role: Source = Source.USER
    time: datetime | None = None  # without a zone if the file names none
    id: str | None = None  # kept as it is; other text under the same id is rejected
    key: str | None = None  # the app's own name for the message; other text under the same key is an edit
    space: str | None = None
    project: str | None = None
    conversation: str | None = None
    speaker: str | None = None
    origin: str | None = None
    private: bool = False
    tags: tuple[str, ...] = ()
    metadata: dict[str, Any] | None = None
    unlabelled_because: str | None = None  # why the row's tags or metadata were left off
    abandoned: bool = False  # on a branch that an edit, a regeneration or a rewind left behind
    identity: str | None = None  # stands for `conversation` and `speaker` in the id, if exports may name them anew
    title: str | None = None  # the conversation's, and
    folder: str | None = None  # the agent's working directory: only `importing.exclude` reads these two
    formerly: "Said | None" = None  # how release 1 read the record, if otherwise, so that such a home is mended
    copied: bool = False  # from another session, so it is logged only if the log lacks the original


@dataclass(frozen=True, slots=True)
class Reverted:
    """A message of another file, which this file takes back. That file may be imported earlier or later."""

    said: Said


@dataclass(frozen=True, slots=True)
class Restored:
    """A message from another log, which is taken as it is."""

    message: Message
    place: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """A record that is sound, but nobody's words. `reason` is a fixed phrase, such as "system message"."""

    reason: str


@dataclass(frozen=True, slots=True)
class Rejected:
    """A record that can't be read. `reason` gives the remedy, and quotes nothing from the file: it may be logged."""

    place: str | None
    reason: str


@dataclass(frozen=True, slots=True)
class Note:
    """Something for the summary. It is shown once, however often it is yielded."""

    text: str


@dataclass(frozen=True, slots=True)
class Owner:
    """The file says that this speaker is the person who exported it."""

    name: str


@dataclass(frozen=True, slots=True)
class Write:
    """Anything else that a format puts in the log. It runs after the messages before it, and not in a dry run."""

    apply: Callable[[Home], None]


NEW_GROUP = Skipped("start of a list")  # between readers only: it never reaches the intake
OWN_OUTPUT = Skipped("memory-pipeline's own output")
Parsed = Said | Reverted | Restored | Skipped | Rejected | Note | Owner | Write
Entry = Parsed  # the name that installed formats may import
