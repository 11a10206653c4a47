"""An OpenClaw session. The gateway wraps what people send, and sends turns of its own in the same role."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from memory_pipeline.importers.entries import Owner, Parsed, Rejected, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.filters.own_output import without_own_output
from memory_pipeline.importers.parsing.json_stream import Record, json_records
from memory_pipeline.importers.parsing.records import each_record, message_key
from memory_pipeline.importers.parsing.rows import text_of
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.importers.transcripts.injected_recall import split_recall
from memory_pipeline.importers.transcripts.openclaw_envelope import HEARTBEAT_REPLY, reply_text, unwrap, without_stamp
from memory_pipeline.importers.transcripts.turns import INJECTED, NOT_A_MESSAGE, ToolCalls, scripted
from memory_pipeline.schema.enums import Origin, Source

_BACKGROUND_RUN = re.compile(r'"(?:runId|sessionKey)":\s?"(?:agent:[^:"]*:)?(?:dreaming|active-memory)[-:]')
_DREAM = "Write a dream diary entry"
_HEADER = re.compile(r'"type":\s?"session"')


def recognises(file: SourceFile) -> bool:
    return {"parentid", "type", "message", "role"} <= file.keys or bool(file.keys and _HEADER.search(file.head[:500]))


def read(file: SourceFile) -> Iterator[Parsed]:
    return read_session(file.path.name.partition(".")[0], json_records(file), file.head)


def read_session(name: str, records: Iterable[Record | Rejected], sample: str) -> Iterator[Parsed]:
    """`sample` is some of the session's JSON. The record that marks a background run may follow the run's prompt."""
    session = _Session(name, is_scripted=name.startswith("dreaming-") or bool(_BACKGROUND_RUN.search(sample)))
    yield from each_record(records, session.read)
    yield from session.unanswered
    if len(session.senders) == 1 and not session.is_group:  # a private chat with one's own agent
        yield Owner(*session.senders)


class _Session:
    def __init__(self, name: str, *, is_scripted: bool) -> None:
        self._is_scripted = is_scripted
        self._recalled: set[str] = set()
        self.senders: set[str] = set()
        self.is_group = False
        self.unanswered: list[Said] = []
        self._name = name
        self._calls = ToolCalls()
        self._seen: set[int] = set()

    def read(self, record: dict[str, Any], place: str) -> Iterator[Parsed]:
        if record.get("type") == "session":
            self._name = record.get("id") or self._name
        if record.get("type") != "message":
            yield NOT_A_MESSAGE
            return
        message = record["message"]
        role, content = message["role"].lower(), message.get("content")
        time = time_or_none(record.get("timestamp")) or time_or_none(message.get("timestamp"))
        key = message_key(self._name, record.get("id"))
        said = Said(text=text_of(content), place=place, time=time, key=key, conversation=self._name)
        if self._is_copy(message, said):
            yield Skipped("second record of a turn")
            return
        # The heartbeat's prompt can be set to any words, so only the reply gives it away.
        was_heartbeat = role == "assistant" and said.text.strip() == HEARTBEAT_REPLY
        yield from (INJECTED if was_heartbeat and not earlier.speaker else earlier for earlier in self.unanswered)
        self.unanswered = []
        if role == "toolresult":
            yield self._calls.result(message.get("toolCallId"), said, message.get("toolName"))
        elif role == "assistant":
            for block in content if isinstance(content, list) else ():
                if block.get("type") == "toolCall":
                    self._calls.called(block.get("id"), block.get("name"), block.get("arguments"))
            text = "" if message.get("model") == "delivery-mirror" else reply_text(said.text)
            yield replace(said, text=text, role=Source.ASSISTANT) if text else NOT_A_MESSAGE
        else:
            from_outside = (message.get("provenance") or {}).get("kind", "external_user") == "external_user"
            said.speaker = (message.get("__openclaw") or message).get("senderName")
            self.unanswered = list(self._typed(said)) if role == "user" and from_outside else []
            if not self.unanswered:
                yield INJECTED

    def _is_copy(self, message: dict[str, Any], said: Said) -> bool:
        """To shorten an old tool result, the gateway appends every later turn again, under new ids."""
        if not (said.text and message.get("timestamp")):
            return False
        turn = hash((message["role"], message["timestamp"], message.get("toolCallId"), said.text))
        is_copy = turn in self._seen
        self._seen.add(turn)
        return is_copy

    def _typed(self, turn: Said) -> Iterator[Said]:
        for number, inbound in enumerate(unwrap(turn.text, turn.speaker)):
            self.is_group |= inbound.in_group
            self.senders.update([inbound.sender] if inbound.sender else [])
            said = replace(turn, text=inbound.text, speaker=inbound.sender, key=turn.key and f"{turn.key}/{number}")
            if turn.time and turn.time.tzinfo and inbound.zone:
                said.time = turn.time.astimezone(inbound.zone)
            if inbound.forwarded:
                yield replace(said, role=Source.EXTERNAL, origin=Origin.FORWARD, speaker=None)
            elif self._is_scripted or said.text.startswith(_DREAM):
                yield scripted(said)
            else:
                yield from self._without_recall(said)

    def _without_recall(self, said: Said) -> Iterator[Said]:
        recalled, typed = split_recall(without_own_output(said.text))
        if recalled and recalled not in self._recalled:
            self._recalled.add(recalled)
            key = said.key and f"{said.key}/recalled"
            yield replace(said, text=recalled, key=key, role=Source.EXTERNAL, origin="injected-recall", speaker=None)
        yield replace(said, text=without_stamp(typed), formerly=said) if recalled else said
