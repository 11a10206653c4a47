"""Commands that put messages in."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memory_pipeline.cli.base import SPACE, command
from memory_pipeline.cli.labels import labels
from memory_pipeline.cli.output import Output
from memory_pipeline.errors import BadInput
from memory_pipeline.memory import Memory
from memory_pipeline.schema.enums import Source

if TYPE_CHECKING:
    from memory_pipeline.importers.report import IngestReport

_PROBLEMS_SHOWN = 20
_COUNTS_SHOWN = 8
_SAMPLE_WIDTH = 160


@command("ingest", SPACE)
@click.argument("path")
@click.option("--project", metavar="NAME", help="The project of messages that name none.")
@click.option("--owner", metavar="NAME", help="Which speaker is you. It applies to the space's earlier messages too.")
@click.option("--timezone", metavar="ZONE", help="For times that name none, such as Europe/Paris.")
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy"], case_sensitive=False), help="If the file doesn't settle it."
)
@click.option("--format", metavar="NAME", help="Read every file as this format, whatever it looks like.")
@click.option("--encoding", metavar="NAME", help="The files' encoding, such as cp1250. Default: detected.")
@click.option("--field", metavar="FIELD=COLUMN", multiple=True, help="Where a field is, as in speaker=who. Repeatable.")
@click.option("--private", is_flag=True, help="Encrypt the messages, and derive nothing from them.")
@click.option("--dry-run", is_flag=True, help="Only show what would be added.")
def ingest(memory: Memory, out: Output, path: str, field: tuple[str, ...], **flags: Any) -> None:
    """Import a file, a zip or a folder as it was exported, or - for standard input. A second import adds nothing."""
    if not all("=" in pair for pair in field):
        raise click.UsageError("Write --field as FIELD=COLUMN, such as --field speaker=who.")
    with _on_disk(path) as source:
        report = memory.ingest(source, fields=dict(pair.split("=", 1) for pair in field), **flags)
    out.result(report, lambda: _show(out, report))
    if report.rejected and not (report.added or report.duplicates):
        raise click.exceptions.Exit(1)


@command("remember", SPACE)
@click.argument("text")
@click.option("--id", metavar="ID", help="The message's id. Default: one derived from its text and time.")
@click.option("--project", metavar="NAME", help="The project that it was said in.")
@click.option("--conversation", metavar="ID", help="The conversation that it belongs to.")
@click.option(
    "--role",
    type=click.Choice([source.value for source in Source], case_sensitive=False),
    default=Source.USER.value,
    help="Its source. Default: user.",
)
@click.option("--speaker", metavar="NAME", help="Who said it, if not the space's owner.")
@click.option("--time", metavar="TIME", help="When it was said. Default: now.")
@click.option("--private", is_flag=True, help="Encrypt it, and derive nothing from it.")
@click.option("--relayed", is_flag=True, help="An agent is passing the words on.")
@click.option("--assumes", metavar="FACT_ID", multiple=True, help="A fact that this decision rests on. Repeatable.")
@click.option("--replaces", metavar="FACT_ID", help="A fact that these words put out of date.")
@labels
def remember(memory: Memory, out: Output, text: str, **flags: Any) -> None:
    """Store one message, or - for standard input, and print its id."""
    id = memory.remember(_standard_input() if text == "-" else text, **flags)
    out.result({"id": id}, lambda: out.line(id))


@contextmanager
def _on_disk(path: str) -> Iterator[str | Path]:
    """Readers go through a file more than once, which a pipe doesn't allow."""
    if path not in ("-", "/dev/stdin"):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "stdin")
        with copy.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        yield copy


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise BadInput("Standard input is not UTF-8. Convert it, or save it to a file for `ingest`.") from None


def _show(out: Output, report: IngestReport) -> None:
    verb = "Would add" if report.dry_run else "Added"
    out.line(
        f"{verb} {report.added:,} message{'s' * (report.added != 1)}: {report.duplicates:,} already there, "
        f"{report.skipped:,} skipped, {report.rejected:,} rejected.",
        "bold",
    )
    spaces = report.spaces if set(report.spaces) != {"default"} else {}
    details = {"Files": report.formats, "Roles": report.roles, "Spaces": spaces, "Skipped": report.skipped_because}
    for label, counts in details.items():
        if counts:
            out.line(f"  {label + ':':9}{_listed(counts)}")
    for problem in report.problems[:_PROBLEMS_SHOWN]:
        out.line(f"{problem}.", "red")
    if report.rejected > _PROBLEMS_SHOWN:
        out.line(f"And {report.rejected - _PROBLEMS_SHOWN:,} more. --json lists the first {len(report.problems):,}.")
    for note in report.notes:
        out.line(note, "yellow")
    if report.samples:
        out.line()
        rows = [(m.said_at if m.dated else "undated", m.role, m.speaker, _start_of(m.text)) for m in report.samples]
        out.table(["Said", "Role", "Speaker", "Text"], rows)
    elif report.added and not report.dry_run:
        out.line("`memory-pipeline recall` finds them now, and `memory-pipeline run` draws facts from them.", "dim")


def _listed(counts: Mapping[str, int]) -> str:
    shown = sorted(counts.items(), key=lambda item: -item[1])[:_COUNTS_SHOWN]
    more = f", and {len(counts) - len(shown):,} more" if len(counts) > len(shown) else ""
    return ", ".join(f"{name} ({count:,})" for name, count in shown) + more


def _start_of(text: str) -> str:
    return " ".join(text[:_SAMPLE_WIDTH].split()) + "…" * (len(text) > _SAMPLE_WIDTH)
