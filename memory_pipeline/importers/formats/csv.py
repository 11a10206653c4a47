"""A table with a text column. Its other columns are read like the fields of evidence as JSON Lines."""

from collections.abc import Iterator
from functools import partial

from memory_pipeline.importers.entries import Parsed
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.fields import field_keys
from memory_pipeline.importers.parsing.rows import read_rows
from memory_pipeline.importers.parsing.tables import find_header, table_rows


def recognises(file: SourceFile) -> bool:
    header = None if file.suffix in (".md", ".markdown") else find_header(file, partial(_known_columns, file))
    if file.suffix in (".csv", ".tsv"):
        return header is not None
    return header is not None and header.line == 1 and _known_columns(file, header.names) > 1


def read(file: SourceFile) -> Iterator[Parsed]:
    header = find_header(file, partial(_known_columns, file))
    return read_rows(lambda: table_rows(file, header), file.options)


def _known_columns(file: SourceFile, names: list[str]) -> int:
    fields = field_keys(tuple(names), tuple(file.options.fields.items()))
    return len(set(fields.values())) if "text" in fields else 0
