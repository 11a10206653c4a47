"""A Gemini CLI session: one JSON object, or in newer versions JSON Lines that amend and rewind earlier lines."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from memory_pipeline.importers.entries import Parsed, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.records import each_record, message_key
from memory_pipeline.importers.parsing.rows import as_plain_row, text_of
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.importers.transcripts.projects import Workplace
from memory_pipeline.importers.transcripts.turns import INJECTED, NOT_A_MESSAGE, SUB_AGENT, ToolCalls, typed_part
from memory_pipeline.schema.enums import Source

_SESSION = re.compile(r'"sessionId"\s*:\s*"([^"\\]{1,200})"')
_SUB_AGENT = re.compile(r'"kind"\s*:\s*"subagent"')
_REFERENCED_FILES = "--- Content from referenced files ---"
_HARNESS_OPENINGS = ("System: ", "This is the Gemini CLI.", "I ran the following shell command:", "<state_snapshot>")
_COMMAND = re.compile(r"/[a-z][\w:-]*(?: [\w-]+){0,2}")


def recognises(file: SourceFile) -> bool:
    return {"sessionid", "projecthash"} <= file.keys


def read(file: SourceFile) -> Iterator[Parsed]:
    if _SUB_AGENT.search(file.head):
        yield SUB_AGENT
        return
    history = _History()
    yield from each_record(json_records(file, "timestamp", under=("messages",)), history.read)
    name = _SESSION.search(file.head)
    folder = next((marker.head.strip() for marker in file.siblings("../.project_root")), None)
    session = Said(
        text="",
        conversation=name[1] if name else file.path.stem,
        project=Workplace(file.options).project(folder),
        folder=folder,
    )
    yield from each_record(history.messages.values(), partial(_message, session, history.rewound))


class _History:
    def __init__(self) -> None:
        self.messages: dict[str, tuple[str, dict[str, Any]]] = {}  # by id, the place and the last version of each
        self.rewound: set[str] = set()

    def read(self, record: dict[str, Any], place: str) -> Iterator[Skipped]:
        if "type" in record:
            id = str(record.get("id") or place)
            self.messages[id] = self.messages.get(id, (place,))[0], record | {"id": id}
            return
        if (first := record.get("$rewindTo")) in self.messages:
            ids = list(self.messages)
            self.rewound.update(ids[ids.index(first) :])
        if checkpoint := record.get("$set", {}).get("messages"):  # it repeats earlier turns, maybe under new ids
            known = {text_of(message.get("content")) for _, message in self.messages.values()}
            for message in checkpoint:
                if text_of(message.get("content")) not in known:
                    yield from self.read(message, place)
        yield NOT_A_MESSAGE


def _message(session: Said, rewound: set[str], record: dict[str, Any], place: str) -> Iterator[Parsed]:
    key, kind = message_key(session.conversation, record["id"]), str(record["type"]).lower()
    time = time_or_none(record.get("timestamp"))
    said = replace(session, place=place, time=time, key=key, abandoned=record["id"] in rewound)
    if kind == "user":
        shown = text_of(record.get("displayContent")) or text_of(record.get("content"))
        text = typed_part(shown.partition(_REFERENCED_FILES)[0])
        is_typed = text and not text.startswith(_HARNESS_OPENINGS) and not _COMMAND.fullmatch(text)
        yield replace(said, text=text, formerly=as_plain_row(record)) if is_typed else INJECTED
        return
    if kind in ("info", "error", "warning"):
        yield NOT_A_MESSAGE
        return
    content = record.get("content")
    parts = (
        [p for p in content if not (isinstance(p, dict) and p.get("thought"))] if isinstance(content, list) else content
    )
    if text := text_of(parts).strip():
        yield replace(said, text=text, role=Source.ASSISTANT, formerly=as_plain_row(record))
    calls = ToolCalls()
    for call in record.get("toolCalls") or ():
        calls.called(call.get("id"), call.get("name"), call.get("args"), call.get("displayName"))
        yield calls.result(call.get("id"), replace(said, text=_output(call), key=f"{key}/{call.get('id')}"))


def _output(call: dict[str, Any]) -> str:
    parts = result if isinstance(result := call.get("result"), list) else [result]
    responses = (part.get("functionResponse", {}).get("response", {}) for part in parts if isinstance(part, dict))
    return text_of([response.get("output") for response in responses])
