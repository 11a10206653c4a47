"""Patterns, associations, loops, forecasts and their ledger, and reconcile."""

from collections.abc import Sequence
from typing import Any

import click

from memory_pipeline.cli.base import SPACE, command
from memory_pipeline.cli.output import Output
from memory_pipeline.memory import Memory
from memory_pipeline.schema.ledger import Backtest, Ledger, LedgerEntry, Score
from memory_pipeline.schema.reflection import OPEN_STATES, Forecast, LoopState, Reflection

_UNSEEN = click.option("--unseen", is_flag=True, help="No person will see it: for an agent's or a script's own use.")
_CITED = 5
_PLANS_SHOWN = 10


@command("patterns")
def patterns(memory: Memory, out: Output, **scope: Any) -> None:
    """List what recurred over three or more distinct episodes."""
    _list(out, memory.patterns(**scope), "Nothing has recurred three times.")


@command("associations")
def associations(memory: Memory, out: Output, **scope: Any) -> None:
    """List pairs of episodes, a month or more apart, that may be related."""
    _list(out, memory.associations(**scope), "No two episodes look related.")


@command("loops")
@click.option(
    "--state",
    "states",
    multiple=True,
    type=click.Choice(["open", *(state.value for state in LoopState)]),
    help="Only loops in this state; `open` is waiting, due or blocked. Repeatable.",
)
def loops(memory: Memory, out: Output, states: tuple[str, ...], **scope: Any) -> None:
    """List plans, deadlines and waits, and where each stands."""
    wanted = {*states, *(OPEN_STATES if "open" in states else ())} or set(LoopState)
    found = [loop for loop in memory.loops(**scope) if loop.state in wanted]
    rows = ((loop.id, loop.state, loop.wording) for loop in found)
    out.result(found, lambda: out.table(["id", "state", "loop"], rows, empty="No loops."))


@command("close-loop", scope=SPACE)
@click.argument("loop_id")
@click.option("--state", type=click.Choice(["resolved", "abandoned"]), default="resolved", show_default=True)
@click.option("--note", metavar="TEXT", help="How it ended.")
def close_loop(memory: Memory, out: Output, loop_id: str, state: str, note: str | None, **scope: Any) -> None:
    """Say that a loop is resolved or abandoned."""
    loop = memory.close_loop(loop_id, state, note, **scope)
    out.result(loop, lambda: out.line(loop.wording))


@command("forecasts")
@_UNSEEN
def forecasts(memory: Memory, out: Output, unseen: bool, **scope: Any) -> None:
    """Say how earlier plans fared that stood where each open plan stands. Each forecast goes into the ledger."""
    found = memory.forecasts(seen=not unseen, **scope)
    out.result(found, lambda: _show_forecasts(out, found))


@command("log-forecast", scope=SPACE)
@click.argument("text")
@click.option("--probability", type=click.FloatRange(0, 1), help="That it comes true.")
@click.option("--due", metavar="TIME", help="When it can be settled.")
@click.option("--evidence", "evidence_ids", metavar="ID", multiple=True, help="A message that it rests on. Repeatable.")
@click.option("--project", metavar="NAME", help="The project that it is about.")
@_UNSEEN
def log_forecast(memory: Memory, out: Output, text: str, probability: float | None, unseen: bool, **flags: Any) -> None:
    """Put a forecast of your own into the ledger. It never backs a fact."""
    entry = memory.log_forecast(text, probability, seen=not unseen, **flags)
    out.result(entry, lambda: out.line(entry.id))


@command("settle-forecast", scope=SPACE)
@click.argument("forecast_id")
@click.argument("came_true", type=click.BOOL)
def settle_forecast(memory: Memory, out: Output, forecast_id: str, came_true: bool, **scope: Any) -> None:
    """Say whether a forecast came true: yes or no. A computed forecast came true if its plan slipped."""
    entry = memory.settle_forecast(forecast_id, came_true, **scope)
    out.result(entry, lambda: out.line(f"{entry.id}: {_outcome(entry)}"))


@command("ledger")
def ledger(memory: Memory, out: Output, **scope: Any) -> None:
    """List the forecasts that were shown or logged, how they were settled, and their Brier scores."""
    found = memory.ledger(**scope)
    out.result(found, lambda: _show_ledger(out, found))


@command("backtest")
def backtest(memory: Memory, out: Output, **scope: Any) -> None:
    """Forecast past deadlines again from what was known then. Fails if a forecast cites anything later."""
    found = memory.backtest(**scope)
    out.result(found, lambda: _show_backtest(out, found))
    if not found.passed:
        raise click.exceptions.Exit(1)


@command("reconcile")
def reconcile(memory: Memory, out: Output, **scope: Any) -> None:
    """Hold self-descriptions and an agent's notes against the record. It changes no fact."""
    found = memory.reconcile(**scope)
    rows = (
        (
            row.bearing.replace("_", " "),
            row.subject,
            row.wording,
            _cite(row.supporting_ids),
            _cite(row.contradicting_ids),
        )
        for row in found
    )
    empty = "No standing self-descriptions, and no notes at odds with anything."
    out.result(found, lambda: out.table(["record", "who", "said", "for", "against"], rows, empty=empty))


def _list(out: Output, found: Sequence[Reflection], empty: str) -> None:
    rows = ((row.id, row.wording, _cite(row.evidence_ids)) for row in found)
    out.result(found, lambda: out.table(["id", "finding", "evidence"], rows, empty=empty))


def _cite(ids: Sequence[str]) -> str:
    return " ".join(ids[:_CITED]) + (f" and {len(ids) - _CITED} more" if len(ids) > _CITED else "")


def _show_forecasts(out: Output, found: Sequence[Forecast]) -> None:
    for forecast in found:
        out.marked((f"{forecast.id}  ", "dim"), (forecast.wording, None))
        plans = list(zip(forecast.comparable_loop_ids, forecast.comparable_quotes, strict=True))
        if len(plans) > _PLANS_SHOWN:
            out.line(f"  the latest {_PLANS_SHOWN} of {len(plans)}:", "dim")
        for id, quote in plans[-_PLANS_SHOWN:]:
            out.line(f"  {'slipped' if id in forecast.slipped_loop_ids else 'on time'}  {' '.join(quote.split())}")
    if not found:
        out.line("No open plan has a deadline ahead.")


def _show_ledger(out: Output, found: Ledger) -> None:
    rows = (
        (
            e.id,
            e.predicted_at,
            _claim(e),
            "" if e.probability is None else f"{e.probability:.0%}",
            "yes" if e.seen else "no",
            _outcome(e),
        )
        for e in found.entries
    )
    out.table(["id", "made", "forecast", "chance", "seen", "outcome"], rows, empty="The ledger is empty.")
    if found.entries:
        out.line(f"Seen by a person: {_score(found.seen)}. Unseen: {_score(found.unseen)}.")


def _show_backtest(out: Output, found: Backtest) -> None:
    out.line(f"Deadlines with a known outcome: {found.deadlines}. Replayed: {found.replayed}, {_score(found.score)}.")
    out.line(f"Ledger entries checked: {found.ledger_entries}.")
    for leak in found.leaks:
        out.line(f"{leak.forecast_id} cites {leak.evidence_id}, which was observed after it was made.", style="red")
    out.line("No forecast looks ahead." if found.passed else "The backtest failed.")


def _claim(entry: LedgerEntry) -> str:
    return f"Will slip ({entry.slipped} of {entry.comparable} did): {entry.text}" if entry.loop_id else entry.text


def _outcome(entry: LedgerEntry) -> str:
    return {None: "not settled", True: "came true", False: "did not come true"}[entry.came_true]


def _score(score: Score) -> str:
    return "nothing to score" if score.brier is None else f"Brier score {score.brier:.3f} (n = {score.forecasts})"
