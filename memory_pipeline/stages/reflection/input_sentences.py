"""The sentences that reflection reads: every claim, and the short remarks that were too slight to be one.

"Done!" and "Ugh, the deploy again" say nothing worth keeping as a fact, yet they close a loop or tell an episode.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import wraps
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import polars as pl

from memory_pipeline.judges.labels import Trait
from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.enums import Kind, Origin, Source, Stance, Timing
from memory_pipeline.schema.evidence import Span
from memory_pipeline.schema.times import from_micros
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.lexicon import any_of
from memory_pipeline.stages.reflection.parsing import ParsedSentence, parse_sentence
from memory_pipeline.stages.reflection_input import Known
from memory_pipeline.text.sentences import sentence_spans

Result = TypeVar("Result")
SHORT_MESSAGE = 240  # characters; a longer message may hold pasted text, which only the extractor can tell
_ENDINGS = (Cue.FINISHED, Cue.REPLIED, Cue.ANSWERED, Cue.DROPPED, Cue.CEASED)
READ_IN_FULL = 2000  # the latest messages
WHERE_AND_WHEN = ("project", pl.col("observed_at").dt.epoch("us"), "utc_offset_minutes", "dated")
_EVENTFUL = frozenset({Kind.EVENT, Kind.PLAN, Kind.LESSON})
_EVENTFUL_TRAITS = frozenset({Trait.OPENS_LOOP, Trait.CLOSES_LOOP, Trait.WENT_BADLY, Trait.WENT_WELL})
_SETBACKS = (Cue.BLOCKED, Cue.POSTPONED, Cue.TROUBLE, Cue.OMITTED, Cue.CORRECTS)
_TELLING = (Cue.PLAN, Cue.DUTY, Cue.WAIT, Cue.PENDING, Cue.TODAY, Cue.AGAIN, *_SETBACKS, *_ENDINGS)
_ONE_QUESTION = r"^[^.!。！\n]*[?？]\s*$"
_CORRECTS_WITHIN = timedelta(hours=1)
_MINUTE = timedelta(minutes=1)
_NOT_TOLD = re.compile(r"[?？\"“”`>]|[吗呢么]\W{0,3}$")  # a question, a quotation or code


@dataclass(slots=True)
class Remark:
    evidence_id: str
    start: int
    end: int
    quote: str
    parsed: ParsedSentence
    subject: str
    project: str | None
    observed_at: datetime
    known_from: datetime
    utc_offset_minutes: int
    dated: bool
    statements: Sequence[Statement] = ()
    reported: bool = False  # the extractor takes it to be about someone other than its speaker
    correction: "Remark | None" = None  # the next message, if that only says "Sorry, I meant Friday"
    day: date = field(init=False)  # when it was said

    def __post_init__(self) -> None:
        self.day = self.day_of(self.observed_at)

    @property
    def span(self) -> Span:
        return Span(self.evidence_id, self.start, self.end)

    @property
    def went_wrong(self) -> bool:
        """By the judges if they name an outcome, and otherwise by its words."""
        if self.shows(Trait.WENT_BADLY):
            return True
        return self.parsed.went_wrong and not self.shows(Trait.WENT_WELL)

    def shows(self, *traits: Trait) -> bool:
        """Whether the judges found one of these traits. They are stored for claims alone."""
        return any(trait in statement.traits for statement in self.statements for trait in traits)

    def day_of(self, moment: datetime) -> date:
        """The day on the speaker's calendar."""
        return local_day(moment, self.utc_offset_minutes)


def local_day(moment: datetime, utc_offset_minutes: int) -> date:
    return (moment + _MINUTE * utc_offset_minutes).date()


def once_per_known(derive: Callable[[Known], Result]) -> Callable[[Known], Result]:
    """The features share their groundwork for as long as its input lives."""
    results: WeakKeyDictionary[Known, Result] = WeakKeyDictionary()

    @wraps(derive)
    def shared(known: Known) -> Result:
        if known not in results:
            results[known] = derive(known)
        return results[known]

    return shared


@once_per_known
def read_remarks(known: Known) -> list[Remark]:
    """In the order said."""
    claimed = _by_message(known)
    remarks: list[Remark] = []
    for id, previous_id, text, author, *where_and_when in _messages_to_read(known, claimed):
        told = _from_claims(claimed[id], author) if id in claimed else []
        if text and (len(told) != 1 or len(told[0].quote) < len(text)):
            told = _join_sequels(text, [*told, *_unclaimed(id, text, told, author, *where_and_when)])
        for remark in told:
            if remarks and remarks[-1].evidence_id == previous_id and _only_corrects(remark, remarks[-1]):
                remarks[-1].correction, remarks[-1].known_from = remark, max(remark.known_from, remarks[-1].known_from)
            elif remark.parsed.clauses and not _is_draft(remark.statements):
                remarks.append(remark)
    return remarks


def _messages_to_read(known: Known, claimed: dict[str, list[Statement]]) -> Iterator[tuple[Any, ...]]:
    """Of older messages, only those that may tell an episode or move a loop. A long one comes without its text."""
    eventful = [id for id, statements in claimed.items() if any(map(_is_eventful, statements))]
    own_words = (
        (pl.col("role") == Source.USER.value)
        & (pl.col("origin") == Origin.RELAYED.value).fill_null(True)
        & (pl.col("text").str.len_chars() <= SHORT_MESSAGE)
        & ~pl.col("id").is_in(list(known.withdrawn))
    )
    previous = pl.col("id").shift().over("author", "conversation", "project")
    spoken = known.messages.filter((pl.col("role") == Source.USER.value) | pl.col("id").is_in(list(claimed)))
    messages = spoken.with_columns(previous=previous).filter(own_words | pl.col("id").is_in(list(claimed)))
    if messages.height > READ_IN_FULL:
        tells = pl.col("text").str.contains(any_of(_TELLING)) & ~pl.col("text").str.contains(_ONE_QUESTION)
        is_recent = pl.int_range(pl.len()) >= pl.len() - READ_IN_FULL
        messages = messages.filter(is_recent | pl.col("id").is_in(eventful) | tells)
    return messages.select("id", "previous", pl.when(own_words).then("text"), "author", *WHERE_AND_WHEN).iter_rows()


def _is_eventful(statement: Statement) -> bool:
    return statement.kind in _EVENTFUL or not _EVENTFUL_TRAITS.isdisjoint(statement.traits)


def _only_corrects(remark: Remark, previous: Remark) -> bool:
    parsed = remark.parsed
    is_bare = Cue.CORRECTS in parsed.cues and not any(clause.verb or clause.update for clause in parsed.clauses)
    is_prompt = remark.observed_at - previous.observed_at <= _CORRECTS_WITHIN
    return is_bare and is_prompt and (bool(parsed.clauses) or Cue.TIME in parsed.cues)


@once_per_known
def read_standing_claims(known: Known) -> list[Remark]:
    """Every asserted claim about its own speaker that nothing has replaced, however old."""
    claimed = _by_message(known)
    return [
        remark
        for id, author in known.messages.filter(pl.col("id").is_in(list(claimed))).select("id", "author").iter_rows()
        for remark in _from_claims([s for s in claimed[id] if _stands(known, s)], author)
        if not remark.reported
    ]


def _stands(known: Known, s: Statement) -> bool:
    holds = s.timing is Timing.PRESENT and s.stance is Stance.ASSERTED and s.claim_id not in known.superseded
    return holds and s.source is Source.USER


def _by_message(known: Known) -> dict[str, list[Statement]]:
    claimed = defaultdict(list)
    for statement in known.statements:
        claimed[statement.evidence_id].append(statement)
    return claimed


def _from_claims(statements: list[Statement], author: str) -> list[Remark]:
    remarks = []
    for _, (s, *others) in groupby(statements, attrgetter("claim_id")):
        whence = (author, s.project, s.observed_at, s.known_from, s.utc_offset_minutes, s.dated)
        parsed = parse_sentence(s.quote)
        remarks.append(
            Remark(s.evidence_id, s.start, s.end, s.quote, parsed, *whence, [s, *others], s.subject != author)
        )
    return remarks


def _is_draft(statements: Sequence[Statement]) -> bool:
    return bool(statements) and statements[0].stance is not Stance.ASSERTED and statements[0].kind is not Kind.PLAN


def _unclaimed(
    id: str, text: str, claims: list[Remark], author: str, project: str | None, micros: int, offset: int, dated: bool
) -> Iterator[Remark]:
    observed_at = from_micros(micros)
    for start, end in sentence_spans(text):
        quote = text[start:end]
        if any(claim.start < end and start < claim.end for claim in claims) or _NOT_TOLD.search(quote):
            continue
        parsed = parse_sentence(quote)
        yield Remark(id, start, end, quote, parsed, author, project, observed_at, observed_at, offset, dated)
        if Cue.HEDGE in parsed.cues:
            return  # what follows "Imagine…" is imagined too


def _join_sequels(text: str, remarks: Iterable[Remark]) -> list[Remark]:
    """ "I deployed tonight. It broke checkout." is one remark."""
    joined: list[Remark] = []
    for remark in sorted(remarks, key=lambda remark: remark.start):
        last = joined[-1] if joined else None
        if (
            last
            and _is_sequel(remark.parsed)
            and last.reported == remark.reported
            and not text[last.end : remark.start].strip()
        ):
            quote = text[last.start : max(last.end, remark.end)]
            joined[-1] = replace(
                last,
                end=last.start + len(quote),
                quote=quote,
                parsed=parse_sentence(quote),
                known_from=max(last.known_from, remark.known_from),
                statements=[*last.statements, *remark.statements],
            )
        else:
            joined.append(remark)
    return joined


def _is_sequel(parsed: ParsedSentence) -> bool:
    return parsed.continues and (
        parsed.went_wrong or not parsed.cues.isdisjoint((Cue.FINISHED, Cue.DROPPED, Cue.ANSWERED, Cue.DUTY))
    )
