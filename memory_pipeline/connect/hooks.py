"""What an agent's hook at the start of a conversation is told, and what it answers."""

import json
from collections.abc import Callable
from pathlib import Path

from memory_pipeline.importers.transcripts.projects import project_of
from memory_pipeline.store.home import Home

BRIEF_TOKENS = 2000
LONGEST_OUTPUT = 10_000  # Claude Code and Codex cut a hook's output at this many characters.


def project_in(home: Home, folder: str | None) -> str | None:
    """The project that the importers will give a transcript from this folder."""
    return project_of(folder, home.config.importing.project_aliases) if folder else None


def working_folder(event: bytes) -> str | None:
    """The event's `cwd`, which is null for an agent that works in no folder. Without one, the process's own."""
    try:
        folder = json.loads(event)["cwd"]
    except (ValueError, LookupError, TypeError):
        return str(Path.cwd())
    return folder if isinstance(folder, str) else None


def fitted(brief: Callable[[int], str]) -> str:
    """The longest brief that reaches the model whole. `brief` takes a budget."""
    budget = BRIEF_TOKENS
    while len(text := brief(budget)) >= LONGEST_OUTPUT:
        budget = budget * 3 // 4
    return text
