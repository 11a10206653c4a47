"""Plain text: one message a paragraph."""

from collections.abc import Iterator

from memory_pipeline.importers.entries import Parsed, Said
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.notes import Turns, day_of, paragraphs
from memory_pipeline.importers.parsing.times import DateOrder


def recognises(file: SourceFile) -> bool:
    return file.suffix in (".txt", ".text") or (not file.suffix and file.is_named and not file.keys)


def read(file: SourceFile) -> Iterator[Parsed]:
    time, turns = day_of(file.path, DateOrder(file.options.date_order)), Turns(file.head)
    for paragraph in paragraphs(file.lines(), markdown=False, turns=turns):
        role, text = turns.read(paragraph.text)
        place = f"line {paragraph.line}"
        yield Said(text=text, place=place, role=role, time=time, conversation=file.path.stem, identity="note")
