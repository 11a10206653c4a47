"""Conversations as a chat API takes them: one `{"messages": [...]}` a line, with neither times nor ids."""

from collections.abc import Iterator
from typing import Any

from memory_pipeline.importers.entries import NEW_GROUP, Parsed, Rejected, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.rows import read_rows
from memory_pipeline.importers.storing.messages import Repeats, digest
from memory_pipeline.schema.enums import Source


def recognises(file: SourceFile) -> bool:
    return {"messages", "role", "content"} <= file.keys


def read(file: SourceFile) -> Iterator[Parsed]:
    openings = Repeats()
    conversation = None

    def rows() -> Iterator[tuple[str, Any] | Rejected]:
        return json_records(file, under=("messages",), mark_groups=True)

    for entry in read_rows(rows, file.options):
        if entry is NEW_GROUP:
            conversation = None
        elif not isinstance(entry, Said):
            yield entry
        elif entry.role is Source.TOOL:
            yield Skipped("tool output")
        else:
            if conversation is None:
                # Named after its first words, which stay the same when it grows or moves in the file.
                opening = digest(entry.role, "" if file.options.private or entry.private else entry.text)
                conversation = f"chat-{opening.hex()[:12]}-{openings.count(opening) + 1}"
            for reading in filter(None, (entry, entry.formerly)):
                reading.conversation = reading.conversation or conversation
            yield entry
