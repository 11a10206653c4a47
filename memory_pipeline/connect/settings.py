"""`connect` and `disconnect`: an agent's settings for one home and space, shown, written or taken out."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memory_pipeline.connect.agents import AGENTS
from memory_pipeline.connect.file_edits import Edit, OwnFile, find, new_text, replace_file
from memory_pipeline.connect.launch_commands import NAME, Launcher, Setup
from memory_pipeline.connect.remote_tokens import drop_token
from memory_pipeline.errors import BadInput
from memory_pipeline.schema.evidence import DEFAULT_SPACE
from memory_pipeline.store.home import Home


@dataclass(frozen=True, slots=True)
class SettingsFile:
    path: Path
    settings: str  # our part alone, in the file's syntax: the rest of an agent's settings may hold keys
    outcome: Literal["shown", "created", "updated", "unchanged", "deleted"]
    backup: Path | None = None


@dataclass(frozen=True, slots=True)
class Connection:
    agent: str
    files: list[SettingsFile]
    notes: list[str]  # what is left for the person to do or to know


@dataclass(frozen=True, slots=True)
class Installed:
    """Our MCP server, as an agent's settings have it now."""

    command: list[str]

    def flag(self, name: str) -> str | None:
        return self.command[self.command.index(name) + 1] if name in self.command[:-1] else None


def connect(home: Home, agent: str, space: str, *, write: bool, url: str | None = None) -> Connection:
    launcher = Launcher(home, space, url)
    setup = setup_of(agent, launcher)
    edits = [*setup.edits, launcher.watching(setup.transcripts)]
    when = f"sent to {url} too, when the next one ends" if url else "imported too, by the next run"
    notes = [*setup.notes, f"The agent's earlier conversations are {when}."]
    if not write:
        shown = [SettingsFile(edit.path, edit.shown(), "shown") for edit in edits]
        return Connection(agent, [file for file in shown if file.settings], notes)
    texts = [new_text(edit) for edit in edits]  # One file that can't take its change stops all of them.
    return Connection(agent, list(map(_write, edits, texts)), notes)


def disconnect(home: Home, agent: str, *, write: bool) -> Connection:
    launcher = Launcher(home, DEFAULT_SPACE)
    setup = setup_of(agent, launcher)
    edits = [*setup.edits, launcher.watching(setup.transcripts)]
    texts = [new_text(edit, reverted=True) for edit in edits]
    notes = ["What was imported stays in the memory. `forget` erases it."] if any(t is not None for t in texts) else []
    if (server := installed(setup)) and (other := server.flag("--home")) and Path(other) != home.path:
        notes.append(f"It was connected to {other}, which still watches its transcripts. Repeat this with that --home.")
    if not write:
        changing = [edit for edit, text in zip(edits, texts, strict=True) if text is not None]
        return Connection(agent, [SettingsFile(edit.path, edit.shown(), "shown") for edit in changing], notes)
    files = list(map(_write, edits, texts))
    url, space = (server.flag("--url"), server.flag("--space")) if server else (None, None)
    if url and space and not any(agents_of(Launcher(home, space, url))):
        drop_token(home.path, url, space)
    return Connection(agent, files, notes)


def agents_of(launcher: Launcher) -> Iterator[Setup]:
    """The agents that are connected to this server and space."""
    for setup in (agent(launcher) for agent in AGENTS.values()):
        with suppress(BadInput):  # One agent's damaged settings hold up no other.
            server = installed(setup)
            if server and (server.flag("--url"), server.flag("--space")) == (launcher.url, launcher.space):
                yield setup


def setup_of(agent: str, launcher: Launcher) -> Setup:
    if agent not in AGENTS:
        raise BadInput(f"{agent!r} is no known agent. Name one of {', '.join(AGENTS)}.")
    return AGENTS[agent](launcher)


def installed(setup: Setup) -> Installed | None:
    file, table = setup.server
    if not isinstance(entry := find(file.current(), f"{table}.{NAME}"), dict):
        return None
    arguments = entry.get("args")
    return Installed(
        [str(word) for word in (entry.get("command"), *(arguments if isinstance(arguments, list) else ()))]
    )


def _write(edit: Edit, text: str | None) -> SettingsFile:
    if text is None:
        return SettingsFile(edit.path, edit.shown(), "unchanged")
    if isinstance(edit, OwnFile) and not text:
        edit.path.unlink()
        with suppress(OSError):  # It holds other files.
            edit.path.parent.rmdir()
        return SettingsFile(edit.path, edit.shown(), "deleted")
    backup = replace_file(edit.path, text)
    return SettingsFile(edit.path, edit.shown(), "updated" if backup else "created", backup)
