"""The `export` command."""

from typing import Any

import click

from memory_pipeline.cli.base import command
from memory_pipeline.cli.output import Output
from memory_pipeline.exports import FORMATS, Export
from memory_pipeline.memory import Memory

_FILES_SHOWN = 20
_COUNTED = {"markdown": "fact", "html": "fact", "skills": "skill", "jsonl": "message", "parquet": "fact"}


@command("export")
@click.argument("format", type=click.Choice(FORMATS, case_sensitive=False))
@click.argument("path")
@click.option("--sensitive", is_flag=True, help="Include health, money and intimate life. jsonl and parquet do.")
def export(memory: Memory, out: Output, format: str, path: str, **flags: Any) -> None:
    """Write one space as notes for Obsidian, a log to import again, a page to browse, skills, or Parquet tables."""
    written = memory.export(format, path, **flags)
    out.result(written, lambda: _show(out, written))


def _show(out: Output, written: Export) -> None:
    count = written.messages if written.format == "jsonl" else written.facts
    out.line(f"Exported {count:,} {_COUNTED[written.format]}{'s' * (count != 1)} to {written.path}", "bold")
    if written.format == "skills" and not count:
        out.line("A lesson becomes a skill once it is confirmed, or stated on three separate days.")
    notes = {
        "Left out as sensitive: {:,}. --sensitive includes them.": written.sensitive_omitted,
        "Private messages left out: {:,}.": written.private_omitted,
        "Messages that no run has read yet: {:,}. `memory-pipeline run` draws facts from them.": written.unconsolidated,
        "Outdated files removed: {:,}.": len(written.removed),
        "Edited since the last export, and left alone: {:,}. Delete one to have it written anew.": len(written.kept),
    }
    for note, number in notes.items():
        if number:
            out.line(note.format(number))
    for name in written.kept[:_FILES_SHOWN]:
        out.line(f"  {name}")
