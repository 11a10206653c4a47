"""What mem0's `get_all` returns, from the library or the hosted platform."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from memory_pipeline.importers.entries import Note, Parsed, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.fields import field_keys, role_of
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.records import each_record
from memory_pipeline.importers.parsing.times import DateOrder, time_or_none
from memory_pipeline.schema.enums import Origin, Source

_LIBRARY_PAGE = 20
_PARAPHRASES = Note(
    "mem0's memories are a model's paraphrases. They are searchable but unconfirmed: none backs a fact until you "
    "confirm it. Each `user_id` became a space."
)
_PARTIAL = Note("This looks like one page of mem0's memories. Export the next pages too, or raise `get_all`'s limit.")


def recognises(file: SourceFile) -> bool:
    is_bare = "id" in file.keys and "text" not in field_keys(tuple(sorted(file.keys)))
    return "memory" in file.keys and (is_bare or bool(file.keys & {"user_id", "agent_id", "hash", "created_at"}))


def read(file: SourceFile) -> Iterator[Parsed]:
    yield _PARAPHRASES
    records = partial(json_records, file, "memory", under=("results", "memories"))
    items = (record[1] for record in records() if isinstance(record, tuple) and isinstance(record[1], dict))
    order = DateOrder(file.options.date_order, lambda: (item.get("created_at") for item in items))
    count = 0
    for entry in each_record(records(), partial(_memory, file, order)):
        count += 1
        yield entry
    if count == _LIBRARY_PAGE or re.search(r'"next":\s*"', file.head):
        yield _PARTIAL


def _memory(file: SourceFile, order: DateOrder, record: dict[str, Any], place: str) -> Iterator[Parsed]:
    item = {key.lower(): value for key, value in record.items()}
    expires = time_or_none(item.get("expiration_date"), order)
    if item.get("replaced_by"):
        yield Skipped("replaced by a later memory")
    elif expires and expires.date() < file.options.now.date():
        yield Skipped("expired memory")
    else:
        # Only what was stored with `infer=False` has a role, and is verbatim.
        verbatim = bool(item.get("role")) and role_of(item["role"]) == Source.USER
        yield Said(
            text=item["memory"],
            place=place,
            role=Source.USER if verbatim else Source.ASSISTANT,
            origin=None if verbatim else Origin.IMPORTED_MEMORY,
            speaker=item.get("actor_id") if verbatim and item.get("actor_id") != item.get("user_id") else None,
            time=time_or_none(item.get("updated_at"), order) or time_or_none(item.get("created_at"), order),
            key=item.get("id") and f"mem0/{item['id']}",
            space=item.get("user_id"),
            conversation=item.get("run_id") or item.get("session_id"),
        )
