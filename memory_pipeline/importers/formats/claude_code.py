"""A Claude Code session. Most of its `user` records were not typed by anyone."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from memory_pipeline.importers.entries import Parsed, Said
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.records import each_record, message_key
from memory_pipeline.importers.parsing.rows import text_of, texts_of
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.importers.transcripts.projects import Workplace
from memory_pipeline.importers.transcripts.turns import (
    INJECTED,
    NOT_A_MESSAGE,
    SUB_AGENT,
    ToolCalls,
    scripted,
    typed_part,
    without_injected,
)
from memory_pipeline.schema.enums import Source

_BOOKKEEPING = re.compile(r'"type":\s?"(?:file-history-snapshot|queue-operation|permission-mode|(?:custom|ai)-title)"')
_HARNESS_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage", "planContent")
_HARNESS_OPENINGS = (
    "[Request interrupted by user",
    "[SYSTEM NOTIFICATION",
    "[Subagent hand-back]",
    "Another Claude session sent a message",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
    "Base directory for this skill:",
    "Implement the following plan:\n",
    "Unknown slash command:",
    "Unknown skill:",
)
_PROGRAMS = ("sdk", "mcp", "claude-code-github-action")
_OBSERVER = re.compile(r"[/\\](?:\.claude-mem|observer-sessions)(?:[/\\]|$)")
_PLACEHOLDER = re.compile(r"\[(?:Image|Pasted text)(?: #\d|:)[^\[\]\n]{0,500}\] ?|</?user-memory-input>")
_COMMAND = re.compile(r"/[a-z][\w:-]*")


class _Parentage(NamedTuple):
    id: str
    parent: str | None
    is_turn: bool
    is_prompt: bool


def recognises(file: SourceFile) -> bool:
    keys = file.keys
    has_turns = {"parentuuid", "type"} <= keys or {"sessionid", "uuid", "type", "message", "role"} <= keys
    return has_turns or "leafuuid" in keys or bool(keys and _BOOKKEEPING.search(file.head))


def read(file: SourceFile) -> Iterator[Parsed]:
    abandoned = _rewound([link for link in each_record(json_records(file), _link) if isinstance(link, _Parentage)])
    calls, workplace = ToolCalls(), Workplace(file.options)

    def read_record(record: dict[str, Any], place: str) -> Iterator[Parsed]:
        kind = str(record.get("type")).lower()
        if record.get("isSidechain") or file.path.name.startswith("agent-"):
            yield SUB_AGENT
            return
        if kind not in ("user", "assistant") and not _queued_prompt(record):
            yield NOT_A_MESSAGE
            return
        session = record.get("sessionId") or file.path.stem
        said = Said(
            text="",
            place=place,
            time=time_or_none(record.get("timestamp")),
            key=message_key(session, record.get("uuid")),
            project=workplace.project(record.get("cwd")),
            conversation=session,
            folder=record.get("cwd"),
            abandoned=record.get("uuid") in abandoned,
        )
        yield from _assistant(record, said, calls) if kind == "assistant" else _user(record, said, calls)

    return each_record(json_records(file), read_record)


def _assistant(record: dict[str, Any], said: Said, calls: ToolCalls) -> Iterator[Parsed]:
    message = record["message"]
    for call in _blocks(message["content"], "tool_use"):
        calls.called(call.get("id"), call.get("name"), call.get("input"))
    if any(map(record.get, _HARNESS_FLAGS)) or message.get("model") == "<synthetic>":
        yield INJECTED
    elif text := text_of(message["content"]).strip():
        yield replace(said, text=text, role=Source.ASSISTANT)
    else:
        yield NOT_A_MESSAGE


def _user(record: dict[str, Any], said: Said, calls: ToolCalls) -> Iterator[Parsed]:
    results = _blocks(_content(record), "tool_result")
    for block in results:
        call, text = block.get("tool_use_id"), without_injected(text_of(block.get("content")))
        yield calls.result(call, replace(said, text=text, key=said.key and f"{said.key}/{call}"))
    if (text := _typed(record)) and text not in calls.scheduled:
        yield scripted(replace(said, text=text)) if _is_scripted(record) else replace(said, text=text)
    elif not results:
        yield INJECTED


def _typed(record: dict[str, Any]) -> str:
    if any(map(record.get, _HARNESS_FLAGS)) or not _is_human(record):
        return ""
    texts = (_PLACEHOLDER.sub("", typed_part(text)).strip() for text in texts_of(_content(record)))
    return "\n\n".join(t for t in texts if t and not t.startswith(_HARNESS_OPENINGS) and not _COMMAND.fullmatch(t))


def _content(record: dict[str, Any]) -> Any:
    return _queued_prompt(record) or record["message"]["content"]


def _queued_prompt(record: dict[str, Any]) -> Any:
    """What the person typed while the agent was at work."""
    queued = record.get("attachment") or {}
    is_prompt = queued.get("type") == "queued_command" and queued.get("commandMode") == "prompt"
    return queued.get("prompt") if is_prompt and _is_human(queued) and not queued.get("isMeta") else None


def _is_human(record: dict[str, Any]) -> bool:
    return (record.get("origin") or {}).get("kind", "human") == "human" and record.get("promptSource") != "system"


def _is_scripted(record: dict[str, Any]) -> bool:
    """Claude's desktop and editor apps send what people type through the SDK too, under their own entry points."""
    entry_point, source = str(record.get("entrypoint") or "cli"), record.get("promptSource")
    if _OBSERVER.search(str(record.get("cwd"))):
        return True
    if record.get("turnOrigin") == "human" or source == "typed" or record.get("origin"):  # only a human's gets here
        return False
    is_unattended = entry_point == "cli" and (source == "sdk" or record.get("turnOrigin"))
    return bool(is_unattended) or entry_point.startswith(_PROGRAMS) or record.get("turnOrigin") == "scheduled"


def _blocks(content: object, kind: str) -> list[dict[str, Any]]:
    return [b for b in content if isinstance(b, dict) and b.get("type") == kind] if isinstance(content, list) else []


def _link(record: dict[str, Any], place: str) -> Iterator[_Parentage]:
    if record.get("uuid") and not record.get("isSidechain"):
        parent = record.get("parentUuid") or record.get("logicalParentUuid")
        kind = str(record.get("type")).lower()
        is_prompt = kind == "user" and bool(_typed(record))
        yield _Parentage(str(record["uuid"]), str(parent) if parent else None, kind in ("user", "assistant"), is_prompt)


def _rewound(links: list[_Parentage]) -> set[str]:
    """The records under a prompt that another prompt took the place of.

    Parallel tool calls, hooks and shell commands fork the chain too, so being off the last path proves nothing.
    """
    links = list({link.id: link for link in links}.values())
    last_turn: dict[str | None, str | None] = {}
    rivals = defaultdict(list)
    for link in links:
        follows = last_turn.get(link.parent, link.parent)
        last_turn[link.id] = link.id if link.is_turn or follows is None else follows
        if link.is_prompt and follows:
            rivals[follows].append(link.id)
    latest_prompt: dict[str | None, int] = defaultdict(int)
    for number, link in reversed(list(enumerate(links, 1))):
        latest_prompt[link.id] = max(latest_prompt[link.id], number * link.is_prompt)
        latest_prompt[link.parent] = max(latest_prompt[link.parent], latest_prompt[link.id])
    abandoned = {id for ids in rivals.values() for id in sorted(ids, key=latest_prompt.__getitem__)[:-1]}
    for link in links:
        if link.parent in abandoned:
            abandoned.add(link.id)
    return abandoned
