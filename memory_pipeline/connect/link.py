"""What an agent's settings need to know of one home and space: the commands to start, and a folder to watch."""

import re
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memory_pipeline.connect.files import Edit, Merge, Settings, part
from memory_pipeline.schema.evidence import DEFAULT_SPACE
from memory_pipeline.store.home import Home

NAME = "memory-pipeline"  # The importers know our tools' results by this name.
WORKING_FOLDER = "."  # as a project: the one that the server is started in
START_SECONDS = 20
END_SECONDS = 3  # the most that Codex allows


@dataclass(frozen=True, slots=True)
class Setup:
    edits: list[Edit]
    transcripts: list[Path]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Link:
    home: Home
    space: str

    def command(self, *words: str) -> list[str]:
        """With full paths, since an agent has its own PATH and working folder."""
        script = Path(sysconfig.get_path("scripts"), NAME)
        program = [str(script)] if script.is_file() else python_module("memory_pipeline")
        return [*program, *words, "--home", str(self.home.path), "--space", self.space]

    def add_server(self, settings: Settings, table: str, *flags: str) -> Settings:
        """Whatever else the person has set on our entry stays."""
        program, *arguments = self.command("mcp", *flags)
        entry: Settings = part(settings, f"{table}.{NAME}", {})
        entry.update(command=program, args=arguments)
        return entry

    def add_hooks(self, settings: Settings) -> None:
        """Claude Code and Codex share this format."""
        for event, word, seconds in ("SessionStart", "start", START_SECONDS), ("SessionEnd", "end", END_SECONDS):
            groups: list[Any] = part(settings, f"hooks.{event}", [])
            command = shell_fields(self.command("hook", word), sys.platform)
            if earlier := _our_hooks(groups, word):
                for hook in earlier:
                    hook.update(command)
            else:
                groups.append({"hooks": [{"type": "command", **command, "timeout": seconds}]})

    def watching(self, folders: Sequence[Path]) -> Merge:
        def change(settings: Settings) -> None:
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

        return Merge(self.home.config_file, "TOML", change)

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


def _our_hooks(groups: list[Any], word: str) -> list[Settings]:
    ours = re.compile(rf"memory[-_]pipeline\S* '?hook'? '?{word}\b")
    lists = [group["hooks"] for group in groups if isinstance(group, dict) and isinstance(group.get("hooks"), list)]
    return [
        hook for hooks in lists for hook in hooks if isinstance(hook, dict) and ours.search(str(hook.get("command")))
    ]
