"""Commands that run the pipeline and look after a home."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from memory_pipeline.cli.base import HOME, command
from memory_pipeline.cli.output import Output, share_in_words
from memory_pipeline.memory import Memory

if TYPE_CHECKING:
    from memory_pipeline.build.maintenance.backfill import Backfill
    from memory_pipeline.build.maintenance.verify import Verification
    from memory_pipeline.memory.status import HomeStatus
    from memory_pipeline.orchestration.runs.reports import RunReport

_SHOWN = 30
_HELD = "No run starts by itself until you use `memory-pipeline run`. Mend the cause first."


@command("run", HOME)
@click.option("--space", hidden=True)
@click.option("--accept-volume", is_flag=True, help="Publish even if nearly all of a space's facts would go.")
def run(memory: Memory, out: Output, **flags: Any) -> None:
    """Import the inbox, consolidate what is new, pass the gates and publish."""
    report = memory.consolidate(**flags)
    out.result(report, lambda: _show_run(out, report))


@command("status", HOME)
@click.option("--space", metavar="NAME", help="Count this space alone. Default: the whole home.")
@click.option("--check", is_flag=True, help="Exit with 1 if a failure stands, or publishing is overdue.")
def status(memory: Memory, out: Output, space: str | None, check: bool) -> None:
    """Show what is logged, what is published, what waits, and the last run."""
    found = memory.status(space=space)
    out.result(found, lambda: _show_status(out, found))
    if check and found.problems:
        raise click.exceptions.Exit(1)


@command("backfill", HOME)
@click.argument("stage")
@click.option("--from", "first_month", metavar="MONTH", help="The first month, as 2026-03. Default: the earliest.")
@click.option("--to", "last_month", metavar="MONTH", help="The last month. Default: the latest.")
@click.option("--dry-run", is_flag=True, help="Only print the plan, and why each part is stale.")
@click.option("--preview", is_flag=True, help="Show the facts that would change, and publish nothing.")
def backfill(memory: Memory, out: Output, stage: str, **flags: Any) -> None:
    """Restate STAGE and all that depends on it.

    STAGE is a table, such as evidence, claims, topics, search_index or facts.
    """
    done = memory.backfill(stage, **flags)
    out.result(done, lambda: _show_backfill(out, done, dry_run=flags["dry_run"], preview=flags["preview"]))


@command("rollback", HOME)
def rollback(memory: Memory, out: Output) -> None:
    """Return readers to the snapshot before the last. What was forgotten stays forgotten."""
    found = memory.rollback()
    out.result(found, lambda: _show_rollback(out, found))


@command("verify", HOME)
def verify(memory: Memory, out: Output) -> None:
    """Rebuild from the log in a scratch folder, and compare with what is published."""
    found = memory.verify()
    out.result(found, lambda: _show_verification(out, found))
    if not found.ok:
        raise click.exceptions.Exit(1)


@command("backup", HOME)
@click.argument("folder")
def backup(memory: Memory, out: Output, folder: str) -> None:
    """Copy the log and the configuration into a new FOLDER, while the home is in use."""
    copy = memory.backup(folder)
    lines = [f"Copied {', '.join(copy.files)} to {copy.path}.", "To restore it, use that folder as the home, and run."]
    if copy.key_left_out:
        lines.append(f"Left out: {copy.key_left_out}, the key to the private messages. Keep a copy of it elsewhere.")
    out.result(copy, lambda: out.line("\n".join(lines)))


@command("recover", HOME)
def recover(memory: Memory, out: Output) -> None:
    """Copy messages out of the last snapshot into a log that is missing, empty or older."""
    found = memory.recover()
    lines = ["The log lacks nothing that derived data holds."]
    if found.messages or found.rulings:
        lines = [
            f"Recovered {found.messages:,} messages and {found.rulings:,} rulings. Now use `memory-pipeline run`.",
            "Only a backup has private messages, tombstones, a model's replies, and what came after the last run.",
        ]
    out.result(found, lambda: out.line("\n".join(lines)))


def _show_run(out: Output, report: RunReport) -> None:
    rows = (
        [
            name,
            f"{stage.seconds:.1f}",
            stage.counts.get("rows"),
            _counts({k: v for k, v in stage.counts.items() if k not in ("rows", "parts_redone")}),
        ]
        for name, stage in report.stages.items()
    )
    out.table(["Stage", "Seconds", "Rows", "Counts"], rows, "No stage ran.")
    for gate, offences in report.gates.items():
        out.line(f"{gate}: {f'failed on {offences} rows' if offences else 'passed'}", "red" if offences else "green")
    for warning in report.warnings:
        out.line(f"volume: {warning}", "yellow")


def _show_status(out: Output, status: HomeStatus) -> None:
    log, waiting = status.log, status.waiting
    extras = {"private": log.private, "forgotten": log.forgotten, "dated in the future": log.dated_in_the_future}
    lines = {
        "Home": status.home,
        "Log": f"{log.messages:,} messages; " + _counts({"spaces": log.spaces, "decisions": log.decisions} | extras),
        "Published": "nothing yet",
    }
    if published := status.published:
        held = f"{published.messages:,} messages, {published.quarantined:,} claims in quarantine"
        lines["Published"] = f"{published.published_at:%Y-%m-%d %H:%M %Z}: {held}"
        if published.rolled_back:
            lines["Rolled back"] = _HELD
        lines["Facts"] = _counts(published.facts_by_status) or "none"
        lines["By kind"] = _counts(published.facts_by_kind) or "none"
    waits = [_counts({"messages": waiting.messages, "decisions": waiting.decisions})]
    waits += [f"stages: {', '.join(waiting.stages)}"] * bool(waiting.stages)
    waits += ["vectors"] * waiting.vectors + ["a purge"] * waiting.purge
    lines["Waiting"] = "; ".join(filter(None, waits)) or "nothing"
    if queue := status.model_queue:
        notes = [f"{queue.waiting:,} messages wait, {queue.given_up:,} given up", queue.problem]
        if queue.waiting_pairs or queue.given_up_pairs:
            notes.insert(1, f"{queue.waiting_pairs:,} pairs wait, {queue.given_up_pairs:,} given up")
        notes += [f"paused until {queue.paused_until:%Y-%m-%d %H:%M %Z}"] if queue.paused_until else []
        notes += [f"over budget: {queue.over_budget}"] if queue.over_budget else []
        lines["Model"] = "; ".join(filter(None, notes))
    if status.rated_right.total:
        lines["Rated right"] = share_in_words(status.rated_right)
    run = status.last_run
    lines["Last run"] = f"{run.started_at:%Y-%m-%d %H:%M %Z}, {run.outcome}" if run else "none"
    for name, text in lines.items():
        out.marked((f"{name:<13}", "bold"), (text, None))
    if run:
        out.line()
        _show_run(out, run)
    for problem in status.problems:
        out.line(problem, "red")


def _show_rollback(out: Output, status: HomeStatus) -> None:
    if published := status.published:
        facts = sum(published.facts_by_status.values())
        out.line(f"Readers now have the snapshot of {published.published_at:%Y-%m-%d %H:%M %Z}, with {facts:,} facts.")
    out.line(_HELD)


def _show_backfill(out: Output, done: Backfill, *, dry_run: bool, preview: bool) -> None:
    rows = ([step.stage, _months(step.months), step.spaces, step.reason] for step in done.plan)
    out.table(["Stage", "Months", "Spaces", "Why"], rows, "There is nothing to restate.")
    if cost := done.estimate:
        money = "" if cost.money is None else f", costing {cost.money:.4f}"
        out.line(f"The model: about {cost.calls:,} calls and {cost.input_tokens + cost.output_tokens:,} tokens{money}.")
    if dry_run:
        return
    tally = Counter(change.change for change in done.changes)
    out.line(f"\nFacts: {tally['added']} added, {tally['removed']} removed, {tally['changed']} changed.")
    if done.changes:
        out.table(
            ["Change", "Space", "Id", "Topic", "Quote"],
            ([c.change, c.space, c.id, c.topic, c.quote] for c in done.changes[:_SHOWN]),
        )
    if len(done.changes) > _SHOWN:
        out.line(f"and {len(done.changes) - _SHOWN} more: --json lists all.")
    for offence in done.offences[:_SHOWN]:
        out.line(f"Would be refused by {offence}", "red")
    if preview:
        out.line("This was a preview: nothing was published.")


def _show_verification(out: Output, found: Verification) -> None:
    out.line(f"Rebuilt: {_counts(found.rows) or 'no rows'}.")
    if found.ok:
        out.line("The gates pass, and the rebuild equals what is published.", "green")
        return
    rows = [[o.table, o.space, o.id, f"{o.gate}: {o.reason}"] for o in found.offences]
    rows += [[d.table, d.space, d.id, f"this form of the row is only in: {d.found_in}"] for d in found.differences]
    out.table(["Table", "Space", "Id", "Problem"], rows[:_SHOWN])
    out.line(f"Problems: {len(rows)}. `memory-pipeline backfill evidence` publishes a rebuild.", "red")


def _counts(counts: dict[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items() if count)


def _months(months: list[str]) -> str:
    return (", ".join(months) or "all") if len(months) <= 3 else f"{months[0]} to {months[-1]} ({len(months)})"
