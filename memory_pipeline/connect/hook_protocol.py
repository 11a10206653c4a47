"""What an agent tells a hook, and how it wants the answer. The hook on every prompt loads this, so it stays light."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from memory_pipeline.importers.transcripts.projects import project_of

if TYPE_CHECKING:
    from memory_pipeline.store.home import Home

BRIEF_TOKENS = 2000
LONGEST_OUTPUT = 10_000  # Claude Code and Codex cut a hook's output at this many characters.


class Event(NamedTuple):
    folder: str | None  # None for an agent that works in no folder
    conversation: str
    source: str  # why a conversation starts: startup, resume, compact or clear
    prompt: str

    @classmethod
    def read(cls) -> Self:
        """From standard input. Whatever is missing or malformed counts as not told."""
        try:
            told = {} if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
        except (ValueError, RecursionError):
            told = {}
        told = told if isinstance(told, dict) else {}
        roots = told.get("workspace_roots")  # Cursor's
        if isinstance(roots, list):
            folder = next(iter(roots), None)
        else:
            folder = told["cwd"] if "cwd" in told else str(Path.cwd())
        conversation = told.get("session_id") or told.get("conversation_id")
        return cls(_text(folder) or None, _text(conversation), _text(told.get("source")), _text(told.get("prompt")))


def answer(agent: str | None, hook: str, context: str) -> None:
    """Print text for the agent's model. Most agents take it as it is."""
    if not context:
        return
    if agent == "gemini-cli":
        event = "SessionStart" if hook == "start" else "BeforeAgent"
        context = json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
    elif agent == "cursor":
        context = json.dumps({"additional_context": context} | ({"continue": True} if hook == "prompt" else {}))
    sys.stdout.buffer.write(f"{context}\n".encode())  # UTF-8, whatever the agent's locale
    sys.stdout.buffer.flush()


def project_in(home: "Home", folder: str | None) -> str | None:
    """The project that the importers will give a transcript from this folder."""
    return project_of(folder, home.config.importing.project_aliases) if folder else None


def fitted(brief: Callable[[int], str]) -> str:
    """The longest brief that reaches the model whole. `brief` takes a budget."""
    budget = BRIEF_TOKENS
    while len(text := brief(budget)) >= LONGEST_OUTPUT:
        budget = budget * 3 // 4
    return text


def _text(value: Any) -> str:
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
