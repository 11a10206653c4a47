"""The command that lists the vocabulary, and extends it."""

from __future__ import annotations

import re
import shlex
from typing import TYPE_CHECKING, Any

import click

from memory_pipeline.cli.base import command
from memory_pipeline.cli.output import Output
from memory_pipeline.memory import Memory

if TYPE_CHECKING:
    from memory_pipeline.read.facts.topics import TopicCount, TopicSuggestion


@command("topics")
@click.option("--suggest", is_flag=True, help="Suggest keys for what gathers in `other`.")
@click.option("--add", "key", metavar="KEY", help="Add a key to the home's vocabulary, or change one.")
@click.option("--words", metavar="A,B", multiple=True, help="With --add: words that lead to it. Default: the key.")
@click.option(
    "--example",
    "examples",
    metavar="TEXT",
    multiple=True,
    help="With --add: a sentence that belongs there. Repeatable.",
)
@click.option("--description", metavar="TEXT", help="With --add: what it holds.")
@click.option("--single-valued/--multi-valued", default=None, help="With --add: whether a new value replaces the old.")
@click.option("--personal/--per-project", default=None, help="With --add: whether it holds in every project.")
@click.option("--sensitive/--not-sensitive", default=None, help="With --add: whether it stays out of briefs.")
@click.option("--stale-after-days", type=int, metavar="N", help="With --add: when it is stale. Default: never.")
def topics(memory: Memory, out: Output, suggest: bool, key: str | None, words: tuple[str, ...], **flags: Any) -> None:
    """List the topics with their counts, suggest new ones, or add one."""
    scope = {name: flags.pop(name) for name in ("space", "project", "known_at")}
    if key is None and (words or any(value not in (None, ()) for value in flags.values())):
        raise click.UsageError("These options describe a topic: name it with --add KEY.")
    if key is not None and suggest:
        raise click.UsageError("Use either --suggest or --add.")

    if key is not None:
        listed = [word.strip() for text in words for word in re.split("[,，、]", text) if word.strip()]
        topic = memory.add_topic(key, words=listed, **flags)
        out.result(topic, lambda: out.line(f"Saved {topic.key}. `memory-pipeline run` files claims under it."))
    elif suggest:
        suggestions = memory.suggest_topics(**scope)
        out.result(suggestions, lambda: _show_suggestions(out, suggestions))
    else:
        counts = memory.topics(**scope)
        headers = ["Topic", "Facts", "Traits", "Stale after", "Holds"]
        out.result(counts, lambda: out.table(headers, map(_row, counts)))


def _row(topic: TopicCount) -> list[object]:
    traits = {"one value": topic.single_valued, "personal": topic.personal, "sensitive": topic.sensitive}
    return [
        topic.key,
        topic.facts,
        ", ".join(name for name, applies in traits.items() if applies),
        f"{topic.stale_after_days} days" if topic.stale_after_days else "never",
        topic.description or ", ".join(topic.words),
    ]


def _show_suggestions(out: Output, suggestions: list[TopicSuggestion]) -> None:
    rows = ([each.key, each.facts, ", ".join(each.words), each.examples[0]] for each in suggestions)
    out.table(["Key", "Facts", "Words", "Example"], rows, "No word gathers enough facts in `other`.")
    if suggestions:
        first = suggestions[0]
        arguments = shlex.join(["--add", first.key, "--words", ",".join(first.words)])
        out.line(f"\nTo add the first: memory-pipeline topics {arguments}", style="dim")
