"""The messages that one read may see, in the order of their conversations. Every statistic is taken from here."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from memory_pipeline.read.recall.index import Flags, Index, Rows, Scores, Traits
from memory_pipeline.read.recall.sessions import Sessions
from memory_pipeline.read.recall.spelling import slips
from memory_pipeline.read.view import View
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.frames import row_at, to_frame
from memory_pipeline.stages.search_index import index_messages
from memory_pipeline.text.kinds import Phrase

SATURATION = 1.2  # BM25's k1
LENGTH_DAMPING = 0.75  # BM25's b
SESSION_GAP_SECONDS = 6 * 3600  # A chat that goes on for years is many sessions.
_SECOND_BITS = 40
_LENGTH_BOUNDS = -2, 1


class TermMatch(NamedTuple):
    strengths: Scores  # by place: BM25 without the rarity, in the message's best passage
    occurrences: int
    rarity: float


class Corpus:
    """A message's place is its position here. The stored index and that of the tail are numbered as if joined."""

    def __init__(self, stored: Index, in_project: Flags, visible: Flags, tail: Index | None) -> None:
        self.stored, self.tail = stored, tail
        self.rows: Rows = stored.by_conversation[visible[stored.by_conversation]]
        conversation, traits = stored.conversation, stored.traits
        if tail:
            numbers, first_new = stored.conversation_numbers, len(stored.conversation_numbers)
            renumbered = np.array(
                [numbers.get(name, first_new + own) for name, own in tail.conversation_numbers.items()]
            )
            conversation = np.concatenate([conversation, renumbered[tail.conversation]])
            traits = Traits(*map(np.concatenate, zip(traits, tail.traits, strict=True)))  # type: ignore[arg-type]
            rows = np.concatenate([self.rows, len(stored) + tail.by_conversation])
            self.rows = rows[np.argsort((conversation[rows] << _SECOND_BITS) + traits.second[rows], kind="stable")]
        self.traits = Traits(*(trait[self.rows] for trait in traits))  # type: ignore[arg-type]
        self.conversation = conversation[self.rows]
        # Another project's message is here only for the personal facts that it backs. It is never a hit.
        self.in_project: Flags = np.append(in_project, np.ones(len(tail or ()), np.bool_))[self.rows]
        self.place_of_row: Rows = np.full(len(conversation), -1)
        self.place_of_row[self.rows] = np.arange(len(self.rows))

        opens = np.ones(len(self), np.bool_)
        opens[1:] = (np.diff(self.conversation) != 0) | (np.diff(self.traits.second) > SESSION_GAP_SECONDS)
        opens |= self.conversation == 0  # Messages without a conversation have nothing to do with each other.
        self.sessions = Sessions(opens, self.traits.voice)
        self._passages = int(self.traits.passages.sum())
        self.term_count = int(self.traits.term_count.sum())
        self._mean_length = max(self.term_count, 1) / max(self._passages, 1)
        self.nbytes = 140 * len(self) + (tail.nbytes if tail else 0)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def speakers(self) -> list[tuple[str, int]]:
        """Each name that spoke, with its voice."""
        seen = {
            speaker
            for index, places in self._parts()
            for speaker, rows in index.speakers.items()
            if places[rows[0]] >= 0 or places[rows].max() >= 0
        }
        return sorted(seen)

    @cached_property
    def relative_length(self) -> Scores:
        """The logarithm of a person's message's length, over that of a usual one."""
        lengths, by_person = self.traits.log_length, self.traits.by_person
        usual = np.float32(lengths[by_person].mean(dtype=float) if by_person.any() else 0)
        relative: Scores = np.clip(lengths - usual, *_LENGTH_BOUNDS) * by_person
        return relative

    @cached_property
    def is_prompt(self) -> Flags:
        """The messages that a run has read, of sessions in which one person writes: to an assistant, or a diary."""
        is_read = self.rows < len(self.stored)
        prompts: Flags = (
            self.traits.by_person & is_read & self.sessions.has_one(self.traits.voice, self.traits.by_person)
        )
        return prompts

    def match(self, term: str) -> TermMatch:
        strengths, occurrences = np.zeros(len(self), np.float32), 0
        for index, place_of_row in self._parts():
            passages, counts = index.postings(term)
            places = place_of_row[index.passage_rows[passages]]
            damping = 1 - LENGTH_DAMPING + LENGTH_DAMPING * index.passage_lengths[passages] / self._mean_length
            weights = (counts * (SATURATION + 1) / (counts + SATURATION * damping)).astype(np.float32)
            seen = places >= 0
            np.maximum.at(strengths, places[seen], weights[seen])
            occurrences += int(np.count_nonzero(seen))
        return TermMatch(strengths, occurrences, rarity(occurrences, self._passages))

    def holders(self, term: str) -> Rows:
        """The places of the messages that hold a term, in order."""
        places = np.concatenate(
            [of_row[index.passage_rows[index.postings(term).passages]] for index, of_row in self._parts()]
        )
        return np.unique(places[places >= 0])

    def respelt(self, term: str) -> str:
        """The term; or if no message holds it, the commonest that is one slip of the finger away."""
        if len(self.holders(term)):
            return term
        indexes = [index for index, _ in self._parts()]
        near = {slip: len(self.holders(slip)) for slip in slips(term) for index in indexes if index.has(slip)}
        return max([term, *near], key=lambda spelling: near.get(spelling, 0))

    def saying(self, phrases: Sequence[Phrase]) -> Flags:
        """The messages that hold any of these."""
        return self._among(lambda index: np.concatenate([index.saying(phrase) for phrase in phrases]))

    def speaking_of(self, name: str) -> Flags:
        return self._among(lambda index: index.speaking_of(name))

    def nearest(self, passage_cosines: Scores | None) -> Scores:
        """Each message's best cosine, from those of the stored passages; minus infinity if it has none."""
        by_row = np.full(len(self.place_of_row), -np.inf, np.float32)
        if passage_cosines is not None:
            np.maximum.at(by_row, self.stored.passage_rows, passage_cosines)
        return by_row[self.rows]

    def is_stored(self, place: int) -> bool:
        return bool(self.rows[place] < len(self.stored))

    def id(self, place: int) -> str:
        index, row = self._locate(place)
        return index.ids[row]

    def text(self, place: int) -> str:
        index, row = self._locate(place)
        return str(index.messages["text"][row])

    def message(self, place: int) -> Message:
        index, row = self._locate(place)
        return row_at(Message, index.messages, row)

    def best_passage(self, place: int, shares: Mapping[str, float], passage_cosines: Scores | None) -> tuple[int, int]:
        """Where the message's best passage starts and ends, given each term's share of the question."""
        index, row = self._locate(place)
        first, last = np.searchsorted(index.passage_rows, [row, row + 1]).tolist()
        merits = np.zeros(last - first)
        if len(merits) > 1:
            for term, share in shares.items():
                holding = index.postings(term).passages
                merits[holding[slice(*holding.searchsorted(np.array([first, last], holding.dtype)))] - first] += share
            if passage_cosines is not None and index is self.stored and self.traits.by_person[place]:
                merits += np.maximum(passage_cosines[first:last], 0)
        start, end = index.passages.row(first + int(merits.argmax()))
        return start, end

    def _locate(self, place: int) -> tuple[Index, int]:
        row = int(self.rows[place])
        return (self.tail, row - len(self.stored)) if self.tail and row >= len(self.stored) else (self.stored, row)

    def _parts(self) -> list[tuple[Index, Rows]]:
        """Each index, with the place of each of its rows."""
        parts = [(self.stored, self.place_of_row[: len(self.stored)])]
        return [*parts, (self.tail, self.place_of_row[len(self.stored) :])] if self.tail else parts

    def _among(self, rows_of: Callable[[Index], Rows]) -> Flags:
        flags = np.zeros(len(self) + 1, np.bool_)  # The last takes the rows without a place.
        for index, place_of_row in self._parts():
            flags[place_of_row[rows_of(index)]] = True
        return flags[:-1]


def rarity(occurrences: int, total: int) -> float:
    """BM25's inverse document frequency."""
    return math.log1p((max(total - occurrences, 0) + 0.5) / (occurrences + 0.5))


def visible_corpus(view: View, private: bool) -> Corpus:
    stored = view.searchable()
    index = view.cache.get("search", lambda: Index(stored.messages, stored.passages))
    masks = stored.hits, stored.searched
    if private and (unsealed := view.private()):  # Not cached: decrypted words last no longer than the read.
        messages = sorted([*view.tail, *unsealed], key=lambda message: (message.observed_at, message.position))
        passages = pl.concat([_tail_passages(view), index_messages(unsealed)])
        return Corpus(index, *masks, Index(to_frame(Message, messages), passages))
    tail_key = tuple((message.position, message.author) for message in view.tail)
    tail = view.cache.latest(
        "search tail",
        tail_key,
        lambda: Index(to_frame(Message, view.tail), _tail_passages(view)) if view.tail else None,
    )
    return view.cache.latest("corpus", (np.packbits(masks).tobytes(), tail_key), lambda: Corpus(index, *masks, tail))


def _tail_passages(view: View) -> pl.DataFrame:
    """The tail grows a message at a time, so its passages are kept, and only new messages are cut."""
    kept = view.cache.get("tail passages", lambda: [index_messages([])])
    passages = kept[0]
    cut = set(passages["evidence_id"].to_list())
    if new := [message for message in view.tail if message.id not in cut]:
        kept[0] = passages = pl.concat([passages, index_messages(new)], rechunk=True)
    return passages
