"""What an agent's settings need to know of one home and space: the commands to start, and a folder to watch."""

import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memory_pipeline.connect.file_edits import Change, Edit, Merge, Settings, drop, drop_items, find, part
from memory_pipeline.schema.evidence import DEFAULT_SPACE
from memory_pipeline.store.home import Home

NAME = "memory-pipeline"  # The importers know our tools' results by this name.
WORKING_FOLDER = "."  # as a project: the one that the server is started in
HOOK_SECONDS = {"start": 20, "prompt": 5, "end": 3}  # Codex allows no more for `end`.


@dataclass(frozen=True, slots=True)
class Setup:
    server: tuple[Merge, str]  # the file that names the MCP server, and the table in it
    others: list[Edit]
    transcripts: list[Path]
    notes: list[str]
    obstacles: Callable[[], list[str]] = list  # the agent's own settings that keep ours from working
    hook_flags: list[str] = field(default_factory=list)

    @property
    def edits(self) -> list[Edit]:
        return [self.server[0], *self.others]


@dataclass(frozen=True, slots=True)
class Launcher:
    home: Home
    space: str
    url: str | None = None  # of a server that holds the memory in the home's place

    @property
    def flags(self) -> list[str]:
        return [*(["--url", self.url] if self.url else []), "--home", str(self.home.path), "--space", self.space]

    def command(self, *words: str) -> list[str]:
        """With full paths, since an agent has its own PATH and working folder."""
        script = shutil.which(NAME, path=sysconfig.get_path("scripts"))
        program = [script] if script else python_module("memory_pipeline")
        return [*program, *words, *self.flags]

    def server(self, table: str, flags: Sequence[str], complete: Callable[[Settings], object]) -> Change:
        """Whatever else the person has set on our entry stays."""

        def add(settings: Settings) -> None:
            program, *arguments = self.command("mcp", *flags)
            entry: Settings = part(settings, f"{table}.{NAME}", {})
            entry.update(command=program, args=arguments)
            complete(entry)

        return Change(add, lambda settings: drop(settings, f"{table}.{NAME}"))

    def hook(self, event: str, word: str, *flags: str, timeout: int, grouped: bool = True) -> Change:
        """An event lists groups, each with its `hooks`. In Cursor it lists the hooks themselves."""
        path = f"hooks.{event}"
        ours = re.compile(rf"memory[-_]pipeline\S* '?hook'? '?{word}\b")

        def is_ours(hook: Any) -> bool:
            return bool(ours.search(str(find(hook, "command"))))

        def add(settings: Settings) -> None:
            entries: list[Any] = part(settings, path, [])
            command = shell_fields(self.command("hook", word, *flags), sys.platform)
            if flags:  # Only Claude Code has a choice of shells, and Codex passes over it.
                command.pop("shell", None)
            earlier = [hook for entry in entries for hook in _hooks_in(entry) if is_ours(hook)]
            for hook in earlier:
                hook.update(command)
            if not earlier:
                hook = {**command, "timeout": timeout}
                entries.append({"hooks": [{"type": "command", **hook}]} if grouped else hook)

        def remove(settings: Settings) -> None:
            drop_items(settings, path, lambda entry: all(map(is_ours, _hooks_in(entry))))
            for entry in entries if isinstance(entries := find(settings, path), list) else ():
                drop_items(entry, "hooks", is_ours)

        return Change(add, remove)

    def watching(self, folders: Sequence[Path]) -> Merge:
        """With a `url`, the transcripts go there instead."""

        def add(settings: Settings) -> None:
            watched: list[Any] = part(settings, "importing.watch", [])
            for folder in folders:
                places = [place for place, entry in enumerate(watched) if self._folder_of(entry) == folder.resolve()]
                if not places:
                    watched.append({"path": str(folder), "space": self.space})
                for place in places:
                    if isinstance(watched[place], dict):
                        if watched[place].get("space", DEFAULT_SPACE) != self.space:
                            watched[place]["space"] = self.space
                    elif self.space != DEFAULT_SPACE or self.home.config.require_space:
                        watched[place] = {"path": watched[place], "space": self.space}

        def remove(settings: Settings) -> None:
            ours = [folder.resolve() for folder in folders]
            drop_items(settings, "importing.watch", lambda entry: self._folder_of(entry) in ours)

        return Merge(self.home.config_file, "TOML", [Change(remove if self.url else add, remove)])

    def _folder_of(self, entry: str | Settings) -> Path:
        return (self.home.path / Path(entry if isinstance(entry, str) else entry["path"]).expanduser()).resolve()


def shell_fields(command: Sequence[str], platform: str) -> dict[str, str]:
    """A hook's command line. It always succeeds, so that an uninstalled program doesn't trouble the agent.

    On Windows, Codex runs hooks in PowerShell, and `shell` tells Claude Code to do so too.
    """
    if platform != "win32":
        return {"command": f"{shlex.join(command)} || true"}
    # PowerShell takes curly quotes for straight ones, and doubling either kind makes it literal.
    words = " ".join("'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" for word in command)
    return {"command": f"try {{ & {words} }} catch {{}}; exit 0", "shell": "powershell"}


def python_module(name: str) -> list[str]:
    """-P keeps the files of the agent's working folder from being imported in place of ours."""
    return [sys.executable, "-P", "-m", name]


def _hooks_in(entry: Any) -> list[Any]:
    hooks = find(entry, "hooks")
    return hooks if isinstance(hooks, list) and hooks else [entry]
