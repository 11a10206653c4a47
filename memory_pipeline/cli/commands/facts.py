"""Commands that read facts and what is behind them."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from memory_pipeline.cli.base import SPACE, command
from memory_pipeline.cli.labels import filters
from memory_pipeline.cli.output import Output
from memory_pipeline.memory import Memory

if TYPE_CHECKING:
    from memory_pipeline.read.facts.history import Diff
    from memory_pipeline.read.facts.links import FactLink
    from memory_pipeline.read.why import Link, Why
    from memory_pipeline.schema.facts import Fact

_topic = click.option("--topic", metavar="KEY", help="Only this topic. `topics` lists the keys.")
_subject = click.option("--subject", metavar="NAME", help="Only facts about this person: `user` is the owner.")
_NO_FACTS = "No facts match. New messages become facts with `memory-pipeline run`."
_CONTEXT_CHARACTERS = 400
_BEARINGS = {  # as the earlier fact sees it, and as the later
    "same": ("said again as:", "said again as:"),
    "replaces": ("replaced by", "replaced"),
    "may_replace": ("may be replaced by", "may replace"),
}


@command("brief", served=True)
@click.option("--budget", type=click.IntRange(min=1), default=2000, show_default=True, help="The most tokens.")
@click.option("--sensitive", is_flag=True, help="Also health, money and intimate life.")
def brief(memory: Memory, out: Output, **flags: Any) -> None:
    """Print the handoff that an agent reads at its start."""
    found = memory.brief(**flags)
    out.result(found, lambda: out.line(found.prompt))


@command("facts", served=True)
@_topic
@_subject
@click.option("--history", is_flag=True, help="All that is known, whenever it held.")
@click.option("--valid-at", metavar="TIME", help="What held then. Default: --known-at.")
@filters
def facts(memory: Memory, out: Output, **flags: Any) -> None:
    """List the facts that hold."""
    found = memory.facts(**flags)
    rows = ([f.id, f.subject, f.topic, f.status, f.freshness, _day(f.observed_at), _said(f)] for f in found)
    out.result(
        found,
        lambda: out.table(["Id", "Subject", "Topic", "Status", "Freshness", "Last said", "Quote"], rows, _NO_FACTS),
    )


@command("evidence")
@filters
def evidence(memory: Memory, out: Output, **scope: Any) -> None:
    """List the messages, in the order said."""
    found = list(memory.evidence(**scope))
    rows = ([m.id, m.said_at, m.role, m.speaker, m.text] for m in found)
    out.result(found, lambda: out.table(["Id", "Said", "Role", "Speaker", "Text"], rows, "No messages."))


@command("quarantine")
def quarantine(memory: Memory, out: Output, **scope: Any) -> None:
    """List the claims that were held back, and why."""
    found = memory.quarantine(**scope)
    rows = ([held.id, held.evidence_id, held.reason, held.quote] for held in found)
    out.result(found, lambda: out.table(["Id", "Message", "Reason", "Quote"], rows, "Nothing is held back."))


@command("why", served=True)
@click.argument("id")
def why(memory: Memory, out: Output, id: str, **scope: Any) -> None:
    """Show the chain from a fact, or any other row, down to its messages."""
    found = memory.why(id, **scope)
    out.result(found, lambda: _show_why(out, found))


@command("history", served=True)
@click.argument("name", required=False)
@_topic
@_subject
def history(memory: Memory, out: Output, name: str | None, **flags: Any) -> None:
    """Show the versions of a topic or subject NAME: when each held, and when it was believed."""
    found = memory.history(**flags)
    if name:
        found = [fact for fact in found if name.casefold() in (fact.topic, fact.subject.casefold())]
    rows = (
        [f.id, f.topic, _span(f.valid_from, f.valid_to), _span(f.known_from, f.known_to), f.status, _said(f)]
        for f in found
    )
    out.result(found, lambda: out.table(["Id", "Topic", "Held", "Believed", "Status", "Quote"], rows, _NO_FACTS))


@command("diff", SPACE)
@click.option("--from", "since", metavar="TIME", required=True, help="A date means the end of that day.")
@click.option("--to", "until", metavar="TIME", help="Default: now.")
@click.option("--project", metavar="NAME", help="Only this project, what has no project, and personal facts.")
def diff(memory: Memory, out: Output, **flags: Any) -> None:
    """Show what was learnt, changed and ended between two times."""
    found = memory.diff(**flags)
    out.result(found, lambda: _show_diff(out, found))


def _show_diff(out: Output, diff: Diff) -> None:
    rows: list[Sequence[object]] = [["learnt", fact.id, fact.topic, _said(fact)] for fact in diff.learnt]
    for change in diff.changed:
        label = "disputed" if change.after.status == "disputed" else "changed"
        rows.append([label, change.after.id, change.after.topic, f"{change.before.quote} → {change.after.quote}"])
    rows += [["ended", fact.id, fact.topic, fact.wording] for fact in diff.ended]
    out.table(["Change", "Id", "Topic", "Fact"], rows, "Nothing changed.")


def _show_why(out: Output, why: Why) -> None:
    out.line(f"{why.kind} {why.id}", "bold")
    if why.kind != "message":
        out.line(why.wording)
    for fact in why.facts:
        held = f"held {_span(fact.valid_from, fact.valid_to)}, believed since {_day(fact.known_from)}"
        if fact.id == why.id:
            out.line(f"{fact.kind} on {fact.topic}, {fact.status}, confidence {fact.confidence}, {held}", "dim")
        elif why.kind != "fact":
            out.line(f"backs {fact.id} ({fact.topic}, {fact.status}): {fact.quote}")
    for each in why.links:
        _show_fact_link(out, why.id, each)
    for link in why.chain:
        _show_link(out, link)
    for ruling in why.decisions:
        by = "" if ruling.action == "link" else " by a person"  # the link itself says who
        note = f": {ruling.note}" if ruling.note else ""
        out.line(f"{_day(ruling.observed_at)}: {ruling.action}{by}{note}")


def _show_fact_link(out: Output, id: str, link: FactLink) -> None:
    is_later = link.later_id == id and link.relation != "same"
    other = f"{link.earlier_id}: {link.earlier_quote}" if is_later else f"{link.later_id}: {link.later_quote}"
    out.line(f"{_BEARINGS[link.relation][is_later]} {link.later_quote if link.relation == 'same' else other}")
    score = "" if link.score is None else f", score {link.score}"
    out.line(
        f"  link {link.id + ' ' if link.id else ''}of {_day(link.observed_at)}, by: {link.judged_by}{score}", "dim"
    )


def _show_link(out: Output, link: Link) -> None:
    message = link.message
    if link.claim_id:
        out.line(
            f"└ claim {link.claim_id}, characters {link.start}-{link.end}, by the {link.extractor} extractor", "dim"
        )
    if scores := link.scores:
        scored = {"worth": scores.worth} | {f"topic {key}": score for key, score in scores.topics.items()}
        shown = [f"{name} {score}" for name, score in scored.items() if score is not None]
        out.line(f"  judged: {', '.join([*shown, *scores.traits]) or 'no scores'}", "dim")
    whence = [
        message.role,
        message.speaker,
        message.origin,
        f"{message.said_at:%Y-%m-%d %H:%M %z}",
        message.file,
        message.place,
    ]
    out.line(f"  └ message {message.id}: {', '.join(filter(None, whence))}", "dim")
    if link.start is None or link.end is None:
        out.line(f"    {message.text}")
        return
    before, after = message.text[: link.start], message.text[link.end :]
    before = "…" * (len(before) > _CONTEXT_CHARACTERS) + before[-_CONTEXT_CHARACTERS:]
    after = after[:_CONTEXT_CHARACTERS] + "…" * (len(after) > _CONTEXT_CHARACTERS)
    out.marked((f"    {before}", None), (f"«{message.text[link.start : link.end]}»", "bold yellow"), (after, None))


def _said(fact: Fact) -> str:
    flags = {"draft": fact.draft, "relayed": fact.relayed, "inferred": fact.inferred, "verified": fact.verified}
    flags |= {"pinned": fact.pinned, "challenged: see review": bool(fact.challenged_by)}
    flags |= {f"may be replaced by {fact.maybe_superseded_by}": bool(fact.maybe_superseded_by)}
    notes = [*fact.conditions, *(name for name, is_set in flags.items() if is_set)]
    notes += [f"to the assistant's: {fact.proposal[-200:]}"] if fact.proposal else []
    return f"{fact.quote} [{'; '.join(notes)}]" if notes else fact.quote


def _day(moment: datetime | None) -> str:
    return moment.date().isoformat() if moment else ""


def _span(start: datetime | None, end: datetime | None) -> str:
    return f"{_day(start) or '?'} → {_day(end)}".strip()
