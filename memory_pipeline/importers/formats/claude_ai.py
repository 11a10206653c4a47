"""Claude.ai's data export, or one conversation saved by a browser extension."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memory_pipeline.importers.entries import Note, Parsed, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.fields import role_of
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.notes import paragraphs
from memory_pipeline.importers.parsing.records import branches, each_record, message_key
from memory_pipeline.importers.parsing.rows import text_of
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.importers.transcripts.turns import ToolCalls
from memory_pipeline.schema.enums import Origin, Source

_UNSUPPORTED = "```\nThis block is not supported on your current device yet.\n```"
_MEMORIES = Note("Claude's own memories are a model's words. They are searchable, and back no fact.")


def recognises(file: SourceFile) -> bool:
    return not file.keys.isdisjoint({"chat_messages", "conversations_memory", "project_memories", "memory_files"})


def read(file: SourceFile) -> Iterator[Parsed]:
    if "chat_messages" not in file.keys:
        return each_record(json_records(file), _memories)
    return each_record(json_records(file, "chat_messages", under=("conversations",)), _conversation)


def _conversation(chat: dict[str, Any], place: str) -> Iterator[Parsed]:
    name = chat.get("uuid") or chat.get("name")
    messages = list(chat["chat_messages"])
    links = [message if isinstance(message, dict) else {} for message in messages]
    ids = [link.get("uuid") or str(number) for number, link in enumerate(links)]
    parents = {id: link.get("parent_message_uuid") for id, link in zip(ids, links, strict=True)}
    abandoned = dict(branches(parents, chat.get("current_leaf_message_uuid") or (ids[-1] if ids else None)))

    def read_message(number: int, place: str) -> Iterator[Parsed]:
        message = messages[number]
        time = time_or_none(message.get("created_at")) or time_or_none(chat.get("created_at"))
        key = message_key(name, ids[number])
        said = Said(text="", place=place, time=time, key=key, conversation=name, abandoned=abandoned[ids[number]])
        return _message(message, replace(said, title=chat.get("name")))

    yield from each_record(((f"{place}, message {number + 1}", number) for number in range(len(ids))), read_message)


def _message(message: dict[str, Any], said: Said) -> Iterator[Parsed]:
    role = role_of(message["sender"])
    if role not in (Source.USER, Source.ASSISTANT):
        yield Skipped("system message")
        return
    blocks, calls = message.get("content") or [], ToolCalls()
    for number, block in enumerate(blocks if isinstance(blocks, list) else ()):
        if block.get("type") == "tool_use":
            calls.called(block.get("id"), block.get("name"), block.get("input"), block.get("integration_name"))
        elif block.get("type") == "tool_result":
            result = replace(said, text=text_of(block.get("content")), key=f"{said.key}/result {number}")
            yield calls.result(block.get("tool_use_id"), result, block.get("name"))
    text = text_of(blocks, ("text", "voice_note"))
    if not text and (role == Source.USER or not blocks):  # beside blocks, an assistant's `text` holds its thinking too
        text = (message.get("text") or "").replace(_UNSUPPORTED, "")
    yield replace(said, text=text.strip(), role=Source(role))
    for number, attachment in enumerate(message.get("attachments") or ()):
        document = replace(said, text=attachment.get("extracted_content") or "", key=f"{said.key}/attachment {number}")
        yield replace(document, role=Source.EXTERNAL, origin=Origin.ATTACHMENT)


def _memories(account: dict[str, Any], place: str) -> Iterator[Parsed]:
    yield _MEMORIES
    summaries = [account.get("conversations_memory") or "", *(account.get("project_memories") or {}).values()]
    files = [(file["content"], time_or_none(file.get("updated_at"))) for file in account.get("memory_files") or ()]
    for summary, time in [*((summary, None) for summary in summaries), *files]:
        for paragraph in paragraphs(enumerate(summary.splitlines()), markdown=False):
            yield Said(
                text=paragraph.text,
                place=place,
                time=time,
                role=Source.ASSISTANT,
                origin=Origin.IMPORTED_MEMORY,
                conversation="claude-memories",
            )
