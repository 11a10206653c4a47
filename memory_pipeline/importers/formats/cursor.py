"""A Cursor agent's transcript, as JSON Lines or as text. It has no ids, and only a prompt may carry a time."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from memory_pipeline.importers.entries import Parsed, Said
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.fields import SYSTEM, role_of
from memory_pipeline.importers.parsing.json_stream import Record, json_records
from memory_pipeline.importers.parsing.notes import labelled_turns
from memory_pipeline.importers.parsing.records import each_record
from memory_pipeline.importers.parsing.rows import text_of
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.importers.transcripts.projects import Workplace
from memory_pipeline.importers.transcripts.turns import INJECTED, NOT_A_MESSAGE, SUB_AGENT, typed_part
from memory_pipeline.schema.enums import Source

_FOLDER = "agent-transcripts"
_RECORD = re.compile(r'"role":\s*"(?:user|assistant)",\s*"message":\s*\{\s*"content"')
_LABEL = re.compile(r"(user|assistant|A):\s*$")
_QUERY = re.compile(r"<user_query>((?:(?!<user_query>).)*)</user_query>", re.DOTALL)
_TIME = re.compile(r"<timestamp>([^<>]{1,80})</timestamp>")
_NOT_PROSE = re.compile(r"^\[(?:Tool call|Tool result|Thinking)\].*(?:\n .*)*|\[REDACTED\]", re.MULTILINE)


def recognises(file: SourceFile) -> bool:
    if not file.keys:
        return file.suffix == ".txt" and file.head.startswith("user:\n") and "<user_query>" in file.head
    is_marked = "<user_query>" in file.head or _FOLDER in file.path.parts
    return bool(_RECORD.search(file.head[:200])) or (is_marked and {"role", "message", "content"} <= file.keys)


def read(file: SourceFile) -> Iterator[Parsed]:
    if "subagents" in file.path.parts[-3:]:
        yield SUB_AGENT
        return
    folder = _working_folder(file)
    project = Workplace(file.options).project(folder)
    time: datetime | None = None

    def read_record(record: dict[str, Any], place: str) -> Iterator[Parsed]:
        nonlocal time
        if "message" not in record or (named := role_of(record["role"])) == SYSTEM:
            yield NOT_A_MESSAGE
            return
        role, text = Source(str(named)), text_of(record["message"]["content"])
        if role is Source.USER:
            time = ((stamp := _TIME.search(text)) and time_or_none(stamp[1])) or time
            text = _typed(_TIME.sub("", text))
        elif role is not Source.ASSISTANT:
            text = ""
        if text := _NOT_PROSE.sub("", text).strip():
            yield Said(
                text=text,
                place=place,
                role=role,
                time=time,
                conversation=file.path.stem,
                project=project,
                folder=folder,
            )
        else:
            yield INJECTED if role is Source.USER else NOT_A_MESSAGE

    yield from each_record(json_records(file) if file.keys else _text_records(file), read_record)


def _typed(turn: str) -> str:
    """Cursor wraps what was typed, and puts files and rules in other tags before it."""
    if queries := _QUERY.findall(turn):
        return typed_part(queries[-1])
    return "" if turn.lstrip().startswith("<") else typed_part(turn)


def _text_records(file: SourceFile) -> Iterator[Record]:
    for number, label, text in labelled_turns(file.lines(), _LABEL):
        yield f"line {number}", {"role": "user" if label == "user" else "assistant", "message": {"content": text}}


def _working_folder(file: SourceFile) -> str | None:
    """Cursor names a project's folder after its path, with a dash for each slash. The disk tells which were dashes."""
    parts = file.path.parts
    place = parts.index(_FOLDER) if _FOLDER in parts else 0
    if place < 2 or parts[place - 2] != "projects":
        return None
    folder, name = "", ""
    for word in parts[place - 1].split("-"):
        name = f"{name}-{word}" if name else word
        if os.path.isdir(f"{folder}/{name}"):  # noqa: PTH112  (it never raises)
            folder, name = f"{folder}/{name}", ""
    return "/" + parts[place - 1].replace("-", "/") if name else folder
