"""One identity for each person: "Ines" is the Ines Duarte who was mentioned before, unless there is another Ines.

A name is resolved from what was known when it was said, so a person keeps the name that they were first known by.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Action, Source
from memory_pipeline.schema.evidence import OWNER, Ruling
from memory_pipeline.stages.extraction.names import unaccented


class Naming(NamedTuple):
    name: str  # as a claim has it
    subject: str


def name_key(name: str) -> str:
    return " ".join(unaccented(name.casefold()).split())


def name_digest(space: str, name: str) -> str:
    """A ruling holds this and not the name, so `forget` leaves nothing of it."""
    return derive_id("", space, name_key(name))


def with_identities(
    messages: pl.DataFrame, claims: pl.DataFrame, links: pl.DataFrame, rulings: Sequence[Ruling]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The claims with each person under one name, and the links but for those between namesakes.

    `messages` has each one's `order`.
    """
    ruled = [ruling for ruling in rulings if ruling.action is Action.NAME]
    if not ruled and (claims["subject"] == OWNER).all():
        return claims, links
    said = claims.join(messages.select("order", "author", "conversation", evidence_id="id"), on="evidence_id")
    said = said.sort("known_from", "order", "start", "id")
    same_as = _same_as(ruled, [OWNER, *said["subject"].unique(maintain_order=True)])
    meant = dict(_mentions(messages, said.filter(pl.col("subject") != pl.col("author")), same_as))
    merged = {name: _follow(name, same_as) for name in {*claims["subject"].unique(), *meant.values()}}
    subject = (
        pl.col("id").replace_strict(meant, default=pl.col("subject"), return_dtype=pl.String)
        if meant
        else pl.col("subject")
    )
    first_word = pl.col("subject").str.to_lowercase().str.extract(r"\S+", 0)
    people = claims.select("id", first_word=first_word, person=subject.replace(merged) if merged else subject)
    ends = [people.select(pl.all().name.prefix(end)) for end in ("earlier_", "later_")]
    namesakes = (
        links.join(ends[0], on="earlier_id")
        .join(ends[1], on="later_id")
        .filter(pl.col("earlier_person") != pl.col("later_person"), earlier_first_word=pl.col("later_first_word"))
    )
    return claims.with_columns(subject=people["person"]), links.join(namesakes, on="id", how="anti")


def _same_as(rulings: Iterable[Ruling], names: Sequence[str]) -> dict[str, str | None]:
    """By a name's key, whom a person said that it is; None for its own. A later ruling undoes what it contradicts."""
    same_as: dict[str, str | None] = {}
    spelt: dict[str, str] = {}
    for ruling in rulings:
        spelt = spelt or {name_digest(ruling.space, name): name for name in reversed(names)}
        if name := spelt.get(ruling.details["name"]):
            same_as[name_key(name)] = None
            if other := spelt.get(ruling.details["same_as"]):
                if name_key(_follow(other, same_as)) == name_key(name):
                    same_as[name_key(other)] = None
                same_as[name_key(name)] = other
    return same_as


def _follow(name: str, same_as: dict[str, str | None]) -> str:
    while other := same_as.get(name_key(name)):
        name = other
    return name


def _mentions(
    messages: pl.DataFrame, mentions: pl.DataFrame, ruled: dict[str, str | None]
) -> Iterator[tuple[str, str]]:
    """Each claim about someone other than its speaker, and whom it means. Speakers are known from their first words."""
    speaking = messages.filter(pl.col("role") == Source.USER.value, pl.col("author") != OWNER)
    waiting = speaking.unique("author", keep="first", maintain_order=True).select("observed_at", "author").rows()[::-1]
    people = _People(ruled)
    for id, name, author, conversation, known_from in mentions.select(
        "id", "subject", "author", "conversation", "known_from"
    ).iter_rows():
        while waiting and waiting[-1][0] <= known_from:
            people.meet_speaker(waiting.pop()[1])
        yield id, people.mentioned(name, author, conversation)


class _People:
    """Those met so far. A name that a person ruled on is not guessed at again."""

    def __init__(self, ruled: dict[str, str | None]) -> None:
        self._ruled = ruled
        self._subjects: dict[str, str] = {}  # by key
        self._speakers: set[str] = set()
        self._full_names: dict[str, dict[str, None]] = defaultdict(dict)  # their keys, by the first word
        self._last: dict[tuple[str | None, str], str] = {}  # by conversation and first word, the full name's key

    def meet_speaker(self, name: str) -> None:
        key = name_key(name)
        self._speakers.add(key)
        self._subjects[key] = name
        if " " in key:
            self._full_names[key.partition(" ")[0]][key] = None

    def mentioned(self, name: str, author: str, conversation: str | None) -> str:
        key = name_key(name)
        first, is_full, _ = key.partition(" ")
        if not is_full:
            key = self._full_name_of(key, name_key(author), conversation) or key
            return self._subjects.setdefault(key, name)
        is_free = not self._full_names[first] and not (self._is_fixed(first) or key in self._ruled)
        self._full_names[first][key] = None
        self._last[conversation, first] = key
        return self._subjects.setdefault(key, self._subjects.get(first, name) if is_free else name)

    def _full_name_of(self, first: str, author: str, conversation: str | None) -> str | None:
        if self._is_fixed(first):
            return None
        possible = [key for key in self._full_names[first] if key != author and self._ruled.get(key, key)]
        if len(possible) == 1:
            return possible[0]
        recent = self._last.get((conversation, first)) if conversation else None
        return recent if recent in possible else None

    def _is_fixed(self, key: str) -> bool:
        return key in self._speakers or key in self._ruled
