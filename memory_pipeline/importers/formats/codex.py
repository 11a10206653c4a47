"""A Codex rollout. It records most turns twice, as the model saw them and as the screen showed them."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from memory_pipeline.importers.entries import Parsed, Reverted, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.records import each_record
from memory_pipeline.importers.parsing.rows import text_of, texts_of
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.importers.transcripts.codex_history import Copies, reverted_rollouts
from memory_pipeline.importers.transcripts.projects import Workplace
from memory_pipeline.importers.transcripts.turns import (
    INJECTED,
    NOT_A_MESSAGE,
    SUB_AGENT,
    ToolCalls,
    scripted,
    typed_part,
)
from memory_pipeline.schema.enums import Source

_RECORD = re.compile(r'"type":\s?"(?:session_meta|response_item|event_msg)"')
_EVENTS = {"user_message": Source.USER, "agent_message": Source.ASSISTANT}
_ITEMS = {"UserMessage": Source.USER, "AgentMessage": Source.ASSISTANT}  # what newer versions have instead of those
_ROLES = {"user": Source.USER, "assistant": Source.ASSISTANT}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_call")
_ROLLBACK = "thread_rolled_back"
_REQUEST = re.compile(r"^#{1,2} My request(?: for Codex)?:", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\[Image #\d+\] ?|</image>")
_HARNESS_OPENINGS = (
    "# AGENTS.md instructions",
    "# Context from my IDE setup",
    "# Files mentioned by the user",
    "Another language model started to solve this problem",
    "You were originally given instructions from a user",
    "Warning: apply_patch was requested",
    "Warning: The maximum number of unified exec",
    "PLEASE IMPLEMENT THIS PLAN:",
    "Warning: Your account was flagged",
    "Automation: ",
)
_IMPORTED_NON_PROSE = ("[external_agent_", "[Request interrupted", "This session is being continued", "Caveat: ")
_TWINS_APART = 8


def recognises(file: SourceFile) -> bool:
    if "payload" in file.keys:
        return bool(_RECORD.search(file.head))
    # Early files have a bare header, and then bare items.
    header = file.head.lstrip().partition("\n")[0]
    is_header = bool(file.keys) and '"timestamp"' in header and '"role"' not in header
    return is_header and ('"instructions"' in header or "record_type" in file.keys or '"input_text"' in file.head)


def read(file: SourceFile) -> Iterator[Parsed]:
    undone: set[int] = set()
    if any(_ROLLBACK in line for _, line in file.raw_lines()):
        survey = _Rollout(file, set())
        for _ in each_record(json_records(file), survey.read):
            pass
        undone = survey.undone
    yield from each_record(json_records(file), _Rollout(file, undone).read)
    for earlier, cut in reverted_rollouts(file):
        rollout = _Rollout(earlier, set())
        for entry in each_record(json_records(earlier), rollout.read):
            if isinstance(entry, Said) and rollout.ordinal >= cut:
                yield Reverted(entry)


class _Rollout:
    def __init__(self, file: SourceFile, undone: set[int]) -> None:
        self.undone = undone  # the numbers of the turns that were rolled back
        self.ordinal = -1  # of the last record, in its session
        self._copies = Copies()
        self._is_scripted = False
        self._folder: str | None = None
        self._turns: list[int] = []
        self._turn = 0
        self._session: str | None = None
        self._started: datetime | None = None
        self._is_sub_agent = False
        self._workplace, self._project = Workplace(file.options), file.options.project
        self._calls = ToolCalls()
        self._latest: list[tuple[Source, str, set[str]]] = []  # role, words, and the kinds of record that held them

    def read(self, record: dict[str, Any], place: str) -> Iterator[Parsed]:
        item = record.get("payload") or record
        self.ordinal = int(record.get("ordinal", self.ordinal + 1))
        self._copies.follow(record, item)
        for entry in self._read(record, item, place):
            yield self._attributed(entry) if isinstance(entry, Said) else entry

    def _attributed(self, said: Said) -> Said:
        said.folder = self._folder
        is_prompt = said.role is Source.USER
        if not self._copies.is_copy or said.abandoned:
            return scripted(said) if is_prompt and self._is_scripted else said
        # A copy without a time is never logged, so what no person typed goes without one.
        is_typed = is_prompt and not self._is_scripted and not said.text.startswith(_IMPORTED_NON_PROSE)
        return replace(said, time=self._copies.said_at if is_typed else None, copied=True, formerly=said)

    def _read(self, record: dict[str, Any], item: dict[str, Any], place: str) -> Iterator[Parsed]:
        outer, kind = record.get("type"), str(item.get("type"))
        time = time_or_none(record.get("timestamp")) or self._started
        said = Said(text="", place=place, time=time, project=self._project, conversation=self._session)
        said.abandoned = self._turn in self.undone
        if self._is_sub_agent:
            yield SUB_AGENT
        elif outer == "event_msg" and kind in _EVENTS:
            yield self._message(replace(said, role=_EVENTS[kind]), item["message"], kind)
        elif kind == "item_completed" and (role := _ITEMS.get(item["item"].get("type"))):
            texts = [block.get("text") for block in item["item"]["content"]]
            yield self._message(replace(said, role=role), texts, kind)
        elif kind == "message":
            role = _ROLES.get(item["role"].lower())
            yield self._message(replace(said, role=role), _unlabelled_or_typed(item), kind) if role else INJECTED
        elif kind.endswith("_call_output") or kind == "tool_result":
            said.text = _output(item.get("output", item.get("result")))
            yield self._calls.result(item.get("call_id"), said, item.get("name"))
        else:
            self._note(record, item)
            yield NOT_A_MESSAGE

    def _note(self, record: dict[str, Any], item: dict[str, Any]) -> None:
        outer, kind = record.get("type"), item.get("type")
        if outer in ("session_meta", None) and "id" in item and self._session is None:
            self._session, self._started = item["id"], time_or_none(record.get("timestamp"))
            self._is_sub_agent = "subagent" in (item.get("source") or "")
            self._is_scripted = _is_scripted(item)
        if outer in ("session_meta", "turn_context", None):
            self._folder = item.get("cwd") or self._folder
            self._project = self._workplace.project(item.get("cwd"), (item.get("git") or {}).get("repository_url"))
        elif kind in _CALLS:
            tool = item.get("name") or (item.get("function") or {}).get("name") or "shell"
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            self._calls.called(item.get("call_id"), tool, arguments, item.get("namespace"))
        elif kind == _ROLLBACK and (count := int(item["num_turns"])) > 0:
            self.undone.update(self._turns[-count:])
            del self._turns[-count:]
            self._latest.clear()

    def _message(self, said: Said, content: object, kind: str) -> Parsed:
        said.text = _typed(content) if said.role is Source.USER else text_of(content).strip()
        if not said.text:
            return INJECTED
        words = "".join(said.text.split())
        for role, earlier, kinds in self._latest:
            if (role, earlier) == (said.role, words) and kind not in kinds:
                kinds.add(kind)
                return Skipped("second record of a turn")
        same_side = [other for other in self._latest[-_TWINS_APART:] if other[0] is said.role]
        self._latest = [*same_side, (said.role, words, {kind})]
        if said.role is Source.USER:
            self._turn += 1
            self._turns.append(self._turn)
            said.abandoned = self._turn in self.undone
        return said


def _is_scripted(header: dict[str, Any]) -> bool:
    source = header.get("source")
    is_internal = isinstance(source, dict) and "internal" in source
    return (
        is_internal
        or source in ("exec", "mcp")
        or str(header.get("originator")).startswith(("codex_exec", "codex_sdk"))
    )


def _unlabelled_or_typed(message: dict[str, Any]) -> object:
    """Newer versions label each block of a user turn with its source, such as `user.text` or `compaction.summary`."""
    blocks = message["content"]
    labels = (message.get("internal_chat_message_metadata_passthrough") or {}).get("content_item_kinds") or ()
    if message["role"] != "user" or not isinstance(blocks, list) or len(labels) != len(blocks):
        return blocks
    return [block for block, label in zip(blocks, labels, strict=True) if label.startswith("user.") or "." not in label]


def _typed(content: object) -> str:
    requests = (_REQUEST.split(text, maxsplit=1)[-1].strip() for text in texts_of(content))
    texts = (text for text in map(typed_part, requests) if not text.startswith(_HARNESS_OPENINGS))
    return "\n\n".join(filter(None, (_PLACEHOLDER.sub("", text).strip() for text in texts)))


def _output(output: Any) -> str:
    """A result is text, blocks, or an object around its text, which some versions write as a JSON string."""
    if isinstance(output, str) and output.startswith('{"output":') and output.endswith("}"):
        output = json.loads(output, strict=False)
    if isinstance(output, dict):
        output = output.get("output") or output.get("stdout") or output.get("content")
    return text_of(output)
