"""The Markdown that an agent keeps for itself, as in OpenClaw's workspace. Its "I" is the agent."""

import re
from collections.abc import Iterator

from memory_pipeline.importers.entries import Note, Parsed, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.formats import markdown
from memory_pipeline.importers.parsing.notes import day_in, labelled_turns
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.importers.transcripts.openclaw_envelope import reply_text, unwrap
from memory_pipeline.importers.transcripts.turns import INJECTED
from memory_pipeline.schema.enums import Origin, Source

_NOTES = {"MEMORY.md", "USER.md", "TOOLS.md", "DREAMS.md", "CLAUDE.md", "GEMINI.md"}
_PERSONA = {"SOUL.md", "IDENTITY.md", "AGENTS.md", "HEARTBEAT.md", "BOOT.md", "BOOTSTRAP.md", "SKILL.md"}
_TITLE = re.compile(r"\s*# ([A-Z]+\.md)\b")
_SESSION = re.compile(r"\s*# Session: (\d[^\n]{9,40})\n\s*- \*\*Session Key")
_TURN = re.compile(r"(user|assistant): ")
# What a template leaves behind: a hint in italic brackets, or a label with no value.
_PLACEHOLDER = re.compile(r"[_*]\([^\n]{0,300}?\)[_*]")
_EMPTY_FIELD = re.compile(r"^[-* ]{0,8}\*\*[^\n*]{1,60}\*\*:? *+$\n?", re.MULTILINE)
_WHOSE = Note("An agent's notes are searchable, and back no fact. If you wrote them yourself, use --format markdown.")


def recognises(file: SourceFile) -> bool:
    if file.suffix != ".md":
        return False
    if _name(file) in _NOTES | _PERSONA or _SESSION.match(file.head):
        return True
    if "memory" in (folder.name for folder in file.path.parents[:1]):
        return bool(day_in(file.path.stem)) or file.has_sibling("MEMORY.md") or file.has_sibling("../MEMORY.md")
    above = ("../" * depth for depth in range(4))
    return any(file.has_sibling(f"{up}SOUL.md") and file.has_sibling(f"{up}AGENTS.md") for up in above)


def read(file: SourceFile) -> Iterator[Parsed]:
    if _name(file) in _PERSONA:
        yield Skipped("an agent's persona or instructions")
        return
    yield _WHOSE
    session = _SESSION.match(file.head)
    for entry in _repeated_turns(file, session[1]) if session else markdown.read(file):
        if isinstance(entry, Said):
            entry.role, entry.origin = Source.ASSISTANT, Origin.AGENT_NOTE
            entry.text = _EMPTY_FIELD.sub("", _PLACEHOLDER.sub("", entry.text)).strip()
        yield entry


def _name(file: SourceFile) -> str:
    title = _TITLE.match(file.head)
    return title[1] if title else file.path.name


def _repeated_turns(file: SourceFile, ended: str) -> Iterator[Parsed]:
    """A copy of a session's last turns. As the person's words, they would count twice beside the transcript."""
    for number, role, turn in labelled_turns(file.lines(), _TURN):
        texts = [inbound.text for inbound in unwrap(turn)] if role == "user" else [reply_text(turn)]
        if not any(texts):
            yield INJECTED
        for text in filter(None, texts):
            yield Said(
                text=f"{role}: {text}", place=f"line {number}", time=time_or_none(ended), conversation=file.path.stem
            )
