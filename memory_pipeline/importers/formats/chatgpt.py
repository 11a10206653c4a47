"""ChatGPT's data export: conversations whose messages form a tree."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from memory_pipeline.importers.entries import Parsed, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.records import branches, each_record, message_key
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.schema.enums import Source

_ROLES = {"user": Source.USER, "assistant": Source.ASSISTANT}
_INSTRUCTIONS = {"about_user_message": "user_profile", "about_model_message": "user_instructions"}
_CITATION = re.compile("\ue200[^\ue200\ue201]*+\ue201|[\ue203\ue204\ue206]")


def recognises(file: SourceFile) -> bool:
    return "mapping" in file.keys and not file.keys.isdisjoint({"current_node", "parent", "children"})


def read(file: SourceFile) -> Iterator[Parsed]:
    instructions: dict[tuple[str, str], Said] = {}
    records = json_records(file, "mapping", under=("conversations",))
    yield from each_record(records, partial(_conversation, instructions))
    yield from instructions.values()


def _conversation(instructions: dict[tuple[str, str], Said], chat: dict[str, Any], place: str) -> Iterator[Parsed]:
    nodes = chat["mapping"]
    name = chat.get("id") or chat.get("conversation_id") or str(chat.get("create_time"))
    time = started = time_or_none(chat.get("create_time"))

    def read_node(visit: tuple[str, bool], place: str) -> Iterator[Parsed]:
        nonlocal time
        node, abandoned = visit
        if not (message := nodes[node].get("message")):
            return
        own_time = time_or_none(message.get("create_time") or None)
        time = time if abandoned else own_time or time  # an undated message is as late as the one before it
        if parts := _custom_instructions(message):
            for field, text in parts.items():
                said = Said(text=text, place=place, time=started, key=field, conversation="custom-instructions")
                instructions[field, text] = min(instructions.get((field, text), said), said, key=_age)
        elif reason := _reason_to_skip(message):
            yield Skipped(reason)
        else:
            yield Said(
                text=_text(message["content"]),
                place=place,
                role=_ROLES[message["author"]["role"].lower()],
                time=own_time or time,
                key=message_key(name, message.get("id") or node),
                conversation=name,
                title=chat.get("title"),
                abandoned=abandoned,
            )

    parents = {id: node.get("parent") if isinstance(node, dict) else None for id, node in nodes.items()}
    visits = branches(parents, chat.get("current_node") or _newest(nodes))
    yield from each_record(((f"{place}, message {visit[0][:36]}", visit) for visit in visits), read_node)


def _newest(nodes: dict[str, Any]) -> str | None:
    return max(reversed(nodes), key=lambda id: (nodes[id].get("message") or {}).get("create_time") or 0, default=None)


def _age(said: Said) -> float:
    return said.time.timestamp() if isinstance(said.time, datetime) else float("inf")


def _reason_to_skip(message: dict[str, Any]) -> str | None:
    role, metadata = message["author"]["role"].lower(), message.get("metadata") or {}
    if role == "tool" or (message.get("recipient") or "all") != "all":
        return "tool call or output"
    if role not in _ROLES or metadata.get("is_visually_hidden_from_conversation"):
        return "system message"
    return None if message["content"].get("content_type", "text") in ("text", "multimodal_text") else "not a message"


def _text(content: dict[str, Any]) -> str:
    parts = content.get("parts") or []
    spoken = (
        p.get("text") if isinstance(p, dict) and p.get("content_type") == "audio_transcription" else p for p in parts
    )
    return _CITATION.sub("", "\n".join(part for part in spoken if isinstance(part, str) and part.strip()))


def _custom_instructions(message: dict[str, Any]) -> dict[str, str]:
    """The person's own part of each field, without the boilerplate around it."""
    plain = (message.get("metadata") or {}).get("user_context_message_data") or {}
    wrapped = message.get("content") or {}
    parts = {field: plain.get(field) or _fenced(wrapped.get(other) or "") for field, other in _INSTRUCTIONS.items()}
    return {field: text.strip() for field, text in parts.items() if text.strip()}


def _fenced(text: str) -> str:
    return text.partition("```")[2].rpartition("```")[0] if "```" in text else text
