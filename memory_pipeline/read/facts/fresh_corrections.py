"""What a person corrects or adopts is a fact at once: its few rows are derived here, by words alone, until a run."""

from collections.abc import Sequence

import polars as pl

from memory_pipeline.schema.claims import Assignment, Claim
from memory_pipeline.schema.enums import Origin
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.frames import to_frame
from memory_pipeline.stages.vocabulary import Vocabulary


def is_own_wording(message: Message) -> bool:
    return message.origin == Origin.CONFIRMED


def early_rows(messages: Sequence[Message], vocabulary: Vocabulary) -> dict[str, pl.DataFrame]:
    """By table, what a run would store of such messages. Most reads meet none, and never load these stages."""
    from memory_pipeline.stages.claims import extract_claims
    from memory_pipeline.stages.search_index import index_messages
    from memory_pipeline.stages.topics import assign_topics

    claims = extract_claims(messages).claims
    return {
        "evidence": to_frame(Message, messages),
        "claims": to_frame(Claim, claims),
        "topics": to_frame(Assignment, assign_topics(claims, vocabulary)),
        "search_index": index_messages(messages),
    }
