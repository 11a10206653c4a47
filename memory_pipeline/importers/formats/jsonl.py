"""Evidence as JSON Lines, or as a JSON array of the same objects."""

from collections.abc import Iterator

from memory_pipeline.importers.entries import Parsed
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.fields import field_keys
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.rows import read_rows

_WRAPPERS = ("messages", "evidence", "data", "items", "records", "rows", "results")


def recognises(file: SourceFile) -> bool:
    return "text" in field_keys(tuple(sorted(file.keys)), tuple(file.options.fields.items()))


def read(file: SourceFile) -> Iterator[Parsed]:
    return read_rows(lambda: json_records(file, under=_WRAPPERS), file.options)
