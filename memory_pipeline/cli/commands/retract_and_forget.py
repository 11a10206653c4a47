"""Commands that take something back."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from memory_pipeline.cli.base import SPACE, command
from memory_pipeline.cli.labels import filters
from memory_pipeline.cli.output import Output
from memory_pipeline.errors import BadInput
from memory_pipeline.memory import Memory

if TYPE_CHECKING:
    from memory_pipeline.build.forget.erase import Forgotten

_SHOWN = 20


@command("retract", SPACE)
@click.argument("id")
@click.argument("reason_given", metavar="[REASON]", required=False)
@click.option("--reason", metavar="TEXT", help="Why. It is kept with the tombstone.")
def retract(
    memory: Memory, out: Output, id: str, reason_given: str | None, reason: str | None, space: str | None
) -> None:
    """Withdraw a fact. What it had superseded stands again, and its messages stay."""
    if not (reason := reason or reason_given):
        raise click.UsageError("Say why, with --reason TEXT.")
    memory.retract(id, reason, space=space)
    out.result({"retracted": id}, lambda: out.line(f"Retracted {id}."))


@command("correct", SPACE)
@click.argument("id")
@click.argument("text")
def correct(memory: Memory, out: Output, id: str, text: str, space: str | None) -> None:
    """Put your own words in a fact's place. They are a verified fact at once, and the old one is superseded."""
    fact = memory.correct(id, text, space=space)
    out.result(fact, lambda: out.line(f"{fact.id} replaces {id}: {fact.quote}"))


@command("forget", SPACE)
@click.argument("ids", nargs=-1)
@filters
@click.option("--file", metavar="PATH", help="What was imported from this file or folder.")
@click.option("--before", metavar="TIME", help="What was said before this.")
@click.option("--matching", metavar="TEXT", help="The messages that hold this text, in any letter case.")
@click.option("--everything", is_flag=True, help="The whole space.")
@click.option("--echoes", is_flag=True, help="Also the replies and notes that repeat their words.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("-y", "--yes", is_flag=True, help="Don't ask first.")
def forget(
    memory: Memory,
    out: Output,
    ids: tuple[str, ...],
    space: str | None,
    echoes: bool,
    dry_run: bool,
    yes: bool,
    **criteria: Any,
) -> None:
    """Erase messages for good, with all that was derived from them. They must meet every criterion given."""
    if not ids and not any(criteria.values()):
        raise click.UsageError(
            "Say what to forget: IDS, --conversation, --speaker, --tag, --metadata, --file, --before, --matching "
            "or --everything."
        )
    if dry_run or not yes:
        plan = memory.forget(ids, space=space, echoes=echoes, dry_run=True, **criteria)
        if dry_run or not plan.evidence_ids:
            out.result(plan, lambda: out.line(_describe(plan)))
            return
        out.notice(_describe(plan))
        if not _agrees():
            raise BadInput("Nothing was forgotten. To go ahead without the question, add --yes.")
        ids, criteria, echoes = tuple(plan.evidence_ids), {}, False  # just what was shown, whatever has arrived since
        if plan.echoes and _agrees("Erase the echoes too?"):
            ids += tuple(echo.evidence_id for echo in plan.echoes)
    forgotten = memory.forget(ids, space=space, echoes=echoes, **criteria)
    out.result(forgotten, lambda: _show(out, forgotten))


@command("secrets", SPACE)
@click.option("--forget", "erase", is_flag=True, help="Erase these messages. In a terminal, that is offered anyway.")
@click.option("-y", "--yes", is_flag=True, help="With --forget, don't ask first.")
def secrets(memory: Memory, out: Output, space: str | None, erase: bool, yes: bool) -> None:
    """Find messages that hold a password, a key, or a card or id number, and offer to forget them."""
    found = memory.secrets(space=space)
    rows = [(secret.evidence_id, secret.observed_at, secret.excerpt) for secret in found]
    if not (found and erase and out.as_json):
        out.result(found, lambda: out.table(["Message", "Said", "Text"], rows, "No secret was found in this space."))
    if not found:
        return
    out.notice(f"Messages with a secret: {len(found):,}. Change those secrets too: an agent may have seen them.")
    if not erase and (out.as_json or not sys.stdin.isatty()):
        out.notice("`memory-pipeline secrets --forget` erases these messages.")
    elif (erase and yes) or _agrees():
        forgotten = memory.forget([secret.evidence_id for secret in found], space=space)
        out.result(forgotten, lambda: _show(out, forgotten))
    elif erase:
        raise BadInput("Nothing was forgotten. To go ahead without the question, add --yes.")


def _agrees(question: str = "Erase them for good?") -> bool:
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _describe(plan: Forgotten) -> str:
    if not plan.evidence_ids:
        return "No message matches."
    lines = [f"  {id}  {' '.join(text.split())}" for id, text in zip(plan.evidence_ids, plan.samples, strict=False)]
    more = len(plan.evidence_ids) - len(lines)
    lines += [f"  and {more} more"] * bool(more)
    lines += _echoes(plan, "Echoes, which repeat their words and go only if you say so or add --echoes")
    return "\n".join([f"Messages that would go: {len(plan.evidence_ids)}", *lines])


def _echoes(found: Forgotten, heading: str) -> list[str]:
    lines = [f"  {echo.evidence_id}  {echo.role}: {' '.join(echo.excerpt.split())}" for echo in found.echoes[:_SHOWN]]
    more = len(found.echoes) - len(lines)
    return [f"{heading}: {len(found.echoes)}", *lines, *[f"  and {more} more"] * bool(more)] if lines else []


def _show(out: Output, forgotten: Forgotten) -> None:
    out.line(f"Messages forgotten: {len(forgotten.evidence_ids)}.")
    if not forgotten.purged:
        out.line("They are hidden now. A run under way, or else the next command, purges them from the home's files.")
    for line in _echoes(forgotten, "Echoes that stay, and that `memory-pipeline forget ID` erases"):
        out.line(line)
    if forgotten.files:
        out.line("These files of yours may still hold the words, and were left alone:")
        for file in forgotten.files:
            out.line(f"  {file}")
