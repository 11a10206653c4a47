"""What an agent noted on purpose. It is an assistant's text and backs no fact, but is more than a turn of talk."""

import polars as pl

from memory_pipeline.read.view import View
from memory_pipeline.schema.enums import Origin, Source
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.frames import from_frame

IS_NOTE = (pl.col("role") == Source.ASSISTANT) & pl.col("origin").eq_missing(Origin.RELAYED.value)


def is_note(message: Message) -> bool:
    return message.role is Source.ASSISTANT and message.origin == Origin.RELAYED


def agent_notes(view: View) -> list[Message]:
    """In the order said."""
    notes = [*from_frame(Message, view.consolidated().filter(IS_NOTE)), *filter(is_note, view.tail)]
    return sorted(notes, key=lambda message: (message.observed_at, message.id))
