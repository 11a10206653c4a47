"""The formats that can be imported. A format is a module, or any object, with the two functions of `Format`."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Protocol

from memory_pipeline import progress
from memory_pipeline.errors import BadInput
from memory_pipeline.importers.entries import Parsed
from memory_pipeline.importers.files import SourceFile

ENTRY_POINT_GROUP = "memory_pipeline.formats"
# The first that recognises a file reads it, so the particular come before the general.
_AGENTS = ("claude-code", "codex", "openclaw", "openclaw-database", "gemini-cli", "cursor")
_CHATS = ("telegram", "slack", "discord", "messenger", "wechat", "whatsapp")
_APPS = ("chatgpt", "claude-ai", "claude-artifacts", *_AGENTS, *_CHATS, "mem0", "parquet")
NOTES = ("markdown", "text")
GENERAL = ("openai-messages", "jsonl", "csv", "agent-notes", *NOTES)


class Format(Protocol):
    """It is offered files of text, or only the others if it has `BINARY = True`."""

    def recognises(self, file: SourceFile) -> bool:
        """Decide from `file.head` or `file.keys`, without reading the whole file."""

    def read(self, file: SourceFile) -> Iterator[Parsed]:
        """Yield `Rejected` for a damaged record, and go on. Raise BadInput if the whole file can't be used."""


@cache
def formats() -> dict[str, Format]:
    """By name. Installed formats come first, so that one can take over from ours."""
    found: dict[str, Format] = {}
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            found[entry_point.name] = entry_point.load()
        except Exception as error:  # someone else's broken package must not stop every import
            progress.notice(f"The format {entry_point.name!r} can't be loaded ({error!r}). Reinstall or remove it.")
    for name in ("export", *_APPS, *GENERAL):
        found.setdefault(name, import_module(f"{__name__}.{name.replace('-', '_')}"))
    return found


def recognise(file: SourceFile, chosen: str | None = None) -> str | None:
    """The format that reads the file. One that the caller has `chosen` is not asked."""
    names = [name for name, format in formats().items() if getattr(format, "BINARY", False) == (not file.encoding)]
    if chosen:
        return chosen if chosen in names else None
    return next((name for name in names if formats()[name].recognises(file)), None)


def check_name(name: str) -> None:
    if name not in formats():
        raise BadInput(f"{name!r} is no known format. {known_formats()}.")


def known_formats() -> str:
    return f"The known formats are {', '.join(sorted(formats()))}"
