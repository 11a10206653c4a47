"""The documents that Claude wrote, which its export keeps under `artifacts/`. Their "I" is nobody."""

from collections.abc import Iterator
from dataclasses import replace

from memory_pipeline.importers.entries import Parsed, Said
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.formats import markdown, text
from memory_pipeline.schema.enums import Source


def recognises(file: SourceFile) -> bool:
    if file.suffix not in (".md", ".markdown", ".txt") or "artifacts" not in file.path.parts[-5:]:
        return False
    return any(file.has_sibling("../" * depth + "artifact.json") for depth in range(3))


def read(file: SourceFile) -> Iterator[Parsed]:
    for entry in (text if file.suffix == ".txt" else markdown).read(file):
        yield (
            replace(entry, role=Source.ASSISTANT, origin="artifact", formerly=entry)
            if isinstance(entry, Said)
            else entry
        )
