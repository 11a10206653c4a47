"""The topics of words that back no fact, such as an agent's note or another system's memory."""

from collections.abc import Iterable
from datetime import UTC, datetime

from memory_pipeline.schema.claims import Assignment, Claim
from memory_pipeline.schema.enums import Kind, Source
from memory_pipeline.schema.evidence import OWNER
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.text import languages

_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)


def file_under_topics(quotes: Iterable[str], vocabulary: Vocabulary) -> list[Assignment]:
    """What the topic rules make of sentences that are no claims. An assignment's `claim_id` is its sentence."""
    from memory_pipeline.stages.topics import assign_topics  # few reads need the grammar

    claims = (
        Claim(
            space="",
            id=quote,
            evidence_id="",
            source=Source.USER,
            subject=OWNER,
            start=0,
            end=len(quote),
            quote=quote,
            statement=quote,
            language=languages.detect(quote),
            kind=Kind.FACT,
            observed_at=_ANY_TIME,
            known_from=_ANY_TIME,
            dated=False,
        )
        for quote in quotes
    )
    return assign_topics(claims, vocabulary)


def is_sensitive(text: str, vocabulary: Vocabulary) -> bool:
    return any(vocabulary.topic(each.topic).sensitive for each in file_under_topics([text], vocabulary))
