"""A fact and its quotes in Markdown: the body of an entry and of a skill."""

from collections.abc import Iterator

from memory_pipeline.exports.escaping import inline, quotation
from memory_pipeline.exports.redaction import Redactor
from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.facts import Fact, FactVersion

_MOST_QUOTES = 20  # the latest


def quoted(redactor: Redactor, version: FactVersion, fact: Fact) -> Iterator[str]:
    yield inline(redactor.wording(fact))
    details = [("Reason", fact.reason), *(("Rejected", each) for each in fact.alternatives)]
    if lines := [f"- {name}: {inline(words)}" for name, words in details if words]:
        yield "\n".join(lines)
    yield "## Quotes"
    quotes = redactor.quotes(version)
    if len(quotes) > _MOST_QUOTES:
        yield f"The latest {_MOST_QUOTES} of {len(quotes):,}. `memory-pipeline why {fact.id}` has them all."
    for quote in quotes[-_MOST_QUOTES:]:
        message = quote.message
        said = f"{message.said_at:%Y-%m-%d}" if message.dated else "undated"
        yield quotation(quote.text)
        yield f"— {inline(speaker_of(message))}, {said}, message {inline(message.id)}"


def speaker_of(message: Message) -> str:
    """Anyone but a person is labelled with their source, whatever name they go by."""
    if message.role is Source.USER:
        return message.speaker or "user"
    return f"{message.speaker} ({message.role})" if message.speaker else str(message.role)
