"""Finds what would still tell of a forgotten message, such as an assistant's "Noted: you live in Lyon."."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from memory_pipeline import progress
from memory_pipeline.errors import HomeError
from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.evidence import Message
from memory_pipeline.store.log import Log
from memory_pipeline.text.terms import is_unspaced, terms

SAMPLE_CHARACTERS = 200
_SAME_EXCHANGE = timedelta(minutes=10)  # The question before an answer may be the first to use its words.
_NAME = re.compile(r"(?<=[\w,;:] )[A-Z][^\W_]{2,}|[^\W_]*\d[^\W_]{3,}")  # capitalised in a sentence, or a number
_MESSAGES_A_STEP = 5_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Echo:
    evidence_id: str
    role: Source
    excerpt: str  # the start of its text

    @classmethod
    def of(cls, message: Message) -> Self:
        return cls(evidence_id=message.id, role=message.role, excerpt=message.text[:SAMPLE_CHARACTERS])


def find_echoes(log: Log, space: str, chosen: Sequence[Message]) -> list[Message]:
    """The messages of assistants, tools and the like that repeat the chosen ones. A person's own words are no echo.

    A direct reply is one if it shares half of a chosen message's words, or any word that was new with it. Any other
    message is one if it shares a name that was new, or at least two and half of the words that were.
    """
    if not chosen:
        return []
    gone = {message.id: message for message in chosen}
    kept, replied_to = _kept(log, space, gone)
    if all(message.role is Source.USER for message in kept):
        return []
    words = {id: _words(text) for id, text in _texts(log, space, chosen).items()}
    wanted = {word for each in words.values() for word in each}
    first_said: dict[str, datetime] = {}
    said_by_people: set[str] = set()
    candidates = []
    for done, message in enumerate(kept, 1):
        if done % _MESSAGES_A_STEP == 0:
            progress.advance("Looking for echoes", done, len(kept))
        shared = wanted.intersection(terms(message.text))
        if message.role is Source.USER:
            said_by_people |= shared
        elif shared:
            candidates.append((message, shared))
            for word in shared:
                first_said.setdefault(word, message.observed_at)

    new_in: defaultdict[str, list[str]] = defaultdict(list)  # by word, the chosen messages that it was new with
    for id, each in words.items():
        for word in each.keys() - said_by_people:
            if word not in first_said or gone[id].observed_at - first_said[word] <= _SAME_EXCHANGE:
                new_in[word].append(id)
    new_words = Counter(id for ids in new_in.values() for id in ids)

    def is_echo(message: Message, shared: set[str]) -> bool:
        repeated = Counter(id for word in shared for id in new_in.get(word, ()))
        if (id := replied_to.get(message.id)) and (
            repeated[id] or 2 * len(shared & words[id].keys()) >= max(2, len(words[id]))
        ):
            return True
        has_name = any(words[id][word] for word in shared for id in new_in.get(word, ()))
        return has_name or any(count > 1 and 2 * count >= new_words[id] for id, count in repeated.items())

    return [message for message, shared in candidates if is_echo(message, shared)]


def _kept(log: Log, space: str, gone: dict[str, Message]) -> tuple[list[Message], dict[str, str]]:
    """The other messages in the order said, and for those that follow a chosen one in its turn, that one's id."""
    kept = [message for message in log.messages(space) if message.id not in gone]
    last: dict[str | None, str | None] = {}
    replied_to = {}
    said = sorted([*kept, *gone.values()], key=lambda message: (message.observed_at, message.position))
    for message in said:
        if message.id in gone or message.role is Source.USER:
            last[message.conversation] = message.id if message.id in gone else None
        elif id := last.get(message.conversation):
            replied_to[message.id] = id
    return [message for message in said if message.id not in gone], replied_to


def _texts(log: Log, space: str, chosen: Iterable[Message]) -> dict[str, str]:
    """A private message's text is read if its key is there."""
    texts = {message.id: message.text for message in chosen}
    if not all(texts.values()):
        with suppress(HomeError):
            texts |= {message.id: message.text for message in log.private_messages(space) if message.id in texts}
    return texts


def _words(text: str) -> dict[str, bool]:
    """Its search terms, each with whether it is part of a name. One Chinese character says too little."""
    names = set(terms(" ".join(_NAME.findall(text))))
    return {term: term in names for term in terms(text) if len(term) > 1 or not is_unspaced(term)}
