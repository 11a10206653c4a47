"""Messages to passages: what search needs to know of each message, apart from its vectors."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise

import polars as pl

from memory_pipeline import dates
from memory_pipeline.config import Embedding
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.frames import to_frame
from memory_pipeline.schema.search import Passage
from memory_pipeline.stages.passages import cut, sentences
from memory_pipeline.store.vectors import model_key
from memory_pipeline.text import languages
from memory_pipeline.text.terms import pattern, search_terms

LOGIC_VERSION = 3
PEOPLE = (Source.USER, Source.EXTERNAL)


def index_messages(messages: Sequence[Message]) -> pl.DataFrame:
    return to_frame(Passage, (passage for message in messages for passage in _passages(message)))


def fingerprint(embedding: Embedding) -> str:
    rules = [
        languages.load(name, "search")[section] for name in languages.LANGUAGES for section in ("terms", "message")
    ]
    return derive_id(
        "", LOGIC_VERSION, rules, languages.fingerprint("sentences", "verbs"), dates.fingerprint(), model_key(embedding)
    )


def embedded_texts(text: str, bounds: Sequence[int]) -> list[str]:
    """The texts that a passage's `text_hashes` stand for."""
    return [text[start:end].strip() or " " for start, end in pairwise(bounds)]


def texts_of(message: Message) -> list[str]:
    """All that is embedded of a message."""
    passages = cut(message.text, by_person=message.role in PEOPLE)
    return [text for _, _, bounds in passages for text in embedded_texts(message.text, bounds)]


def _passages(message: Message) -> Iterator[Passage]:
    by_person = message.role in PEOPLE
    for start, end, bounds in cut(message.text, by_person=by_person):
        text = message.text[start:end]
        periods = dates.resolve(text, message.said_at) if by_person and bounds else []
        placed = next((period for period in periods if message.dated or not period.relative), None)
        asks = pattern("message", "question").search(text) is not None
        yield Passage(
            space=message.space,
            id=derive_id("s", message.space, message.id, start),
            evidence_id=message.id,
            start=start,
            end=end,
            terms=" ".join(search_terms(text)),
            text_bounds=bounds,
            text_hashes=tuple(map(_text_hash, embedded_texts(message.text, bounds))),
            asks=asks,
            question_share=_question_share(text) if asks and by_person else 0.0,
            proper_name=by_person and pattern("message", "proper_name").search(text) is not None,
            relative_date=any(period.relative for period in periods),
            period_start=placed.start if placed else None,
            period_end=placed.end if placed else None,
        )


def _question_share(text: str) -> float:
    return round(sum(len(sentence) for sentence, asks in sentences(text) if asks) / len(text), 2)


def _text_hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest(), signed=True)
