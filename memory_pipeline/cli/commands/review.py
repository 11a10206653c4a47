"""Commands for a person's word."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from memory_pipeline.cli.base import SPACE, command
from memory_pipeline.cli.output import Output, share_in_words
from memory_pipeline.errors import BadInput
from memory_pipeline.memory import Memory

if TYPE_CHECKING:
    from memory_pipeline.read.review_queue import ReviewItem

_HEADINGS = {
    "profile_change": "This would change your profile",
    "dispute": "These two disagree",
    "doubt": "The newer one may replace the older",
    "quarantined": "This was held back",
    "imported": "Another system remembered this",
}
_QUESTIONS = {
    "profile_change": "Is the newer one right?",
    "dispute": "Is the newer one right?",
    "doubt": "Does it? With no, both stand.",
}


@command("review")
@click.option("--imported", is_flag=True, help="Also the memories that were imported from another system.")
@click.option("--list", "only_list", is_flag=True, help="Only list, even on a terminal.")
@click.option("--sample", "size", type=click.IntRange(min=1), metavar="N", help="Rate N random facts instead.")
def review(memory: Memory, out: Output, imported: bool, only_list: bool, size: int | None, **scope: Any) -> None:
    """List disputes, doubts, quarantined claims and changes to the profile, and on a terminal walk through them."""
    only_list = only_list or out.as_json
    if size:
        _rate_sample(memory, out, size, scope["space"], scope["project"], only_list=only_list)
    elif only_list or scope["known_at"] or not (sys.stdin.isatty() and sys.stdout.isatty()):
        items = memory.review(imported=imported, **scope)
        out.result(items, lambda: _list(out, items))
    else:
        _walk(memory, out, imported, scope["space"], scope["project"])


@command("confirm", SPACE)
@click.argument("id")
@click.option("--pin/--unpin", default=None, help="Put it in the profile, which only a person changes, or take it out.")
@click.option("--condition", metavar="TEXT", help="What a quarantined number depends on.")
def confirm(memory: Memory, out: Output, id: str, **flags: Any) -> None:
    """Verify a fact and settle its dispute, accept a doubt, or adopt a quarantined claim or an imported memory."""
    confirmed = memory.confirm(id, **flags)
    adopted = f"Stored as your own words, in message {confirmed}. It is a verified fact now."
    out.result({"confirmed": confirmed}, lambda: out.line(f"Confirmed {id}." if confirmed == id else adopted))


@command("dismiss", SPACE)
@click.argument("id")
def dismiss(memory: Memory, out: Output, id: str, space: str | None) -> None:
    """Turn down an item of `review`, or a link that `why` shows: then both facts stand. The messages stay."""
    memory.dismiss(id, space=space)
    out.result({"dismissed": id}, lambda: out.line(f"Dismissed {id}."))


@command("rate", SPACE)
@click.argument("id")
@click.argument("verdict", type=click.Choice(["right", "wrong"]))
def rate(memory: Memory, out: Output, id: str, verdict: str, space: str | None) -> None:
    """Say whether a fact from `review --sample` is right."""
    memory.rate(id, verdict == "right", space=space)
    out.result({"rated": id, "right": verdict == "right"}, lambda: out.line(f"Rated {id} as {verdict}."))


@command("people")
@click.option("--merge", nargs=2, metavar="NAME INTO", help="Say that NAME is the person INTO.")
@click.option("--split", metavar="NAME", help="Say that NAME is a person of its own.")
def people(memory: Memory, out: Output, merge: tuple[str, str] | None, split: str | None, **scope: Any) -> None:
    """List whom the facts are about, with their other names, or merge or split names."""
    if merge and split is not None:
        raise click.UsageError("Use either --merge or --split.")
    if merge:
        memory.merge_person(*merge, space=scope["space"])
    elif split is not None:
        memory.split_person(split, space=scope["space"])
    found = memory.people(**scope)
    rows = ([person.name, person.facts, ", ".join(person.other_names)] for person in found)
    out.result(found, lambda: out.table(["Name", "Facts", "Also called"], rows, "No fact is about anyone yet."))


def _list(out: Output, items: list[ReviewItem]) -> None:
    rows = ([item.id, item.kind, item.quote, _why_listed(item)] for item in items)
    out.table(["Id", "Kind", "Quote", "Why"], rows, "Nothing waits for review.")
    if items:
        out.line("\n`memory-pipeline confirm ID` accepts one, and `memory-pipeline dismiss ID` turns it down.", "dim")


def _why_listed(item: ReviewItem) -> str | None:
    bearing = "may replace" if item.kind == "doubt" else "against"
    return f"{bearing} {item.against.id}: {item.against.quote}" if item.against else item.reason


def _walk(memory: Memory, out: Output, imported: bool, space: str | None, project: str | None) -> None:
    """The list is read anew after each answer, which may settle other items too."""
    passed: set[str] = set()
    while items := [i for i in memory.review(imported=imported, space=space, project=project) if i.id not in passed]:
        item = items[0]
        passed.add(item.id)
        out.line(f"\n{_HEADINGS[item.kind]} ({len(items)} left):", "bold")
        if item.against:
            out.line(f"  before  {item.against.wording}")
        out.line(f'  {"now     " if item.against else ""}"{item.quote}"' + (f" ({item.reason})" if item.reason else ""))
        answer = _choose(_QUESTIONS.get(item.kind, "Keep it as your own words?"))
        if answer == "q":
            return
        try:
            if answer == "y":
                needs_setting = item.reason == "measurement_without_setting"
                condition = _ask("Under what conditions? ") if needs_setting else None
                memory.confirm(item.id, condition=condition, space=space)
            elif answer == "n":
                memory.dismiss(item.id, space=space)
        except BadInput as error:
            out.notice(str(error))
    out.line("Nothing more waits for review.")


def _rate_sample(
    memory: Memory, out: Output, size: int, space: str | None, project: str | None, *, only_list: bool
) -> None:
    facts = memory.sample(size, space=space, project=project)
    if only_list or not facts:
        rows = ([fact.id, fact.topic, fact.wording] for fact in facts)
        out.result(facts, lambda: out.table(["Id", "Topic", "Fact"], rows, "No fact is left to rate."))
        return
    for number, fact in enumerate(facts, 1):
        out.line(f"\n{number} of {len(facts)}, {fact.id} ({fact.topic}): {fact.wording}")
        if (answer := _choose("Is it right?")) == "q":
            break
        if answer != "s":
            memory.rate(fact.id, answer == "y", space=space)
    out.line(f"\nRated right: {share_in_words(memory.status(space=space).rated_right)}.")
    out.line("A rating changes no fact. `memory-pipeline retract ID REASON` withdraws a wrong one.", "dim")


def _choose(question: str) -> str:
    """`y`, `n`, `s` or `q`. The end of the input quits."""
    while (answer := _ask(f"{question} [y]es, [n]o, [s]kip, [q]uit: ")) is not None:
        if answer.lower() in ("y", "yes", "n", "no", "s", "skip", "q", "quit"):
            return answer[0].lower()
    return "q"


def _ask(prompt: str) -> str | None:
    click.echo(prompt, nl=False, err=True)
    return line.strip() if (line := sys.stdin.readline()) else None
