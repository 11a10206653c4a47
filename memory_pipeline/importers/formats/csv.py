"""A table with a text column. Its other columns are read like the fields of evidence as JSON Lines."""

from collections.abc import Iterator

from memory_pipeline.importers.entries import Parsed
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.rows import field_keys, read_rows
from memory_pipeline.importers.parsing.tables import find_header, table_rows


def recognises(file: SourceFile) -> bool:
    header = None if file.suffix in (".md", ".markdown") else find_header(file, _known_columns)
    if file.suffix in (".csv", ".tsv"):
        return header is not None
    return header is not None and header.line == 1 and _known_columns(header.names) > 1


def read(file: SourceFile) -> Iterator[Parsed]:
    header = find_header(file, _known_columns)
    return read_rows(lambda: table_rows(file, header), file.options.date_order)


def _known_columns(names: list[str]) -> int:
    fields = field_keys(tuple(names))
    return len(set(fields.values())) if "text" in fields else 0
