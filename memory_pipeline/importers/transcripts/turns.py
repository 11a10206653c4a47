"""What the readers of agents' transcripts share: telling prose from what a harness adds, and tool results."""

import re
from dataclasses import replace

from memory_pipeline.importers.entries import OWN_OUTPUT, Said, Skipped
from memory_pipeline.importers.filters.own_output import is_own_call
from memory_pipeline.schema.enums import Origin, Source

INJECTED = Skipped("written by the agent's harness")
NOT_A_MESSAGE = Skipped("not a message")
SUB_AGENT = Skipped("a sub-agent's conversation")

_TAG = re.compile(r"<(/?)([A-Za-z][\w-]{2,60})(?:\s[^<>]{0,500})?>")
# Harnesses keep inventing tags, but they build the names from few words. People's own tags rarely use them.
_HARNESS_TAG = re.compile(
    r"(?:ide|bash|command|local-command|system|subagent|teammate|codex|openclaw|external|user[-_]shell)[-_].*"
    r"|.*[-_](?:hook|hooks|context|notification|reminder|instructions|message|memory|memories|aborted|plugins?|mode)"
    r"|INSTRUCTIONS|skill|tick|heartbeat|image|user_action|scheduled-task|persisted-output|pasted[-_]content"
)
_ONE_BLOCK = re.compile(r"<(?!user[-_])([a-z]+(?:[-_][a-z]+)+)(?:\s[^<>]{0,500})?>.*</\1>|<<[\w-]+>>", re.DOTALL)
_SCHEDULING_TOOLS = {"ScheduleWakeup", "CronCreate"}
_SUB_AGENT_TOOLS = {"Task", "Agent", "TaskOutput", "wait_agent", "sessions_spawn", "sessions_send"}


def without_injected(text: str) -> str:
    """The text without a harness's tagged blocks. One that opens the text and never closes takes all of it."""
    tags = [tag for tag in _TAG.finditer(text) if _HARNESS_TAG.fullmatch(tag[2])]
    last_closing = {tag[2]: tag.start() for tag in tags if tag[1]}
    kept, position, inside = [], 0, None
    for tag in tags:
        if inside:
            if tag[1] and tag[2] == inside:
                position, inside = tag.end(), None
        elif not tag[1] and last_closing.get(tag[2], -1) > tag.start():
            kept.append(text[position : tag.start()])
            inside = tag[2]
        elif tag is tags[0] and not text[: tag.start()].strip():
            if tag[2] != "image":  # Codex puts an image's two tags in blocks of their own
                return ""
            position = tag.end()
    return "\n".join(part.strip() for part in [*kept, text[position:]] if part.strip())


def typed_part(text: str) -> str:
    """Of a turn in the user's role. People put words around their tags, so one block alone is a harness's too."""
    rest = without_injected(text)
    return "" if _ONE_BLOCK.fullmatch(rest) else rest


def scripted(said: Said) -> Said:
    """A prompt that a program sent in the user's role."""
    return replace(said, role=Source.EXTERNAL, origin=Origin.SCRIPTED, formerly=said)


class ToolCalls:
    """Remembers each call until its result comes, since a result doesn't say what made it."""

    def __init__(self) -> None:
        self.scheduled: set[str] = set()  # prompts that the agent wrote, which will come back in the user's role
        self._open: dict[str, tuple[str, bool]] = {}

    def called(self, id: object, tool: object, arguments: object, server: object = None) -> None:
        self._open[str(id)] = str(tool), is_own_call(f"{server} {tool}", arguments)
        if str(tool) in _SCHEDULING_TOOLS and isinstance(arguments, dict):
            self.scheduled.add(str(arguments.get("prompt")).strip())

    def result(self, id: object, said: Said, tool: str | None = None) -> Said | Skipped:
        tool, is_own = self._open.pop(str(id), (tool or "unknown", is_own_call(tool or "", "")))
        if is_own:
            return OWN_OUTPUT
        if tool in _SUB_AGENT_TOOLS:  # a model wrote it, so no setting may make it trusted
            return replace(said, role=Source.ASSISTANT, origin=Origin.AGENT_NOTE)
        return replace(said, role=Source.TOOL, origin=f"tool:{tool}")
