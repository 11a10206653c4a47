"""Turns receipts into claims. It makes no call, so a rebuild costs nothing and gives the same rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum

from memory_pipeline.config import Config
from memory_pipeline.llm.batches import is_for_the_model
from memory_pipeline.llm.prompt import EXAMPLE_CLAIMS, EXAMPLE_LINES
from memory_pipeline.llm.quotes import Quotable
from memory_pipeline.llm.reply import Proposal, parse_reply
from memory_pipeline.llm.small_talk import is_addressed, is_small_talk
from memory_pipeline.schema.claims import OTHER_TOPIC, Assignment, Claim, Extraction, Quarantined
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Kind, Source, Stance
from memory_pipeline.schema.evidence import Message
from memory_pipeline.stages import topics
from memory_pipeline.stages.extraction.cues import fold
from memory_pipeline.stages.extraction.words import content_words
from memory_pipeline.stages.quarantine import Candidate, admit
from memory_pipeline.stages.vocabulary import load_vocabulary
from memory_pipeline.store.home import Home
from memory_pipeline.store.receipts import Receipt, newest_receipts
from memory_pipeline.text import languages

VERSION = 2
_LONGEST_REFUSED_QUOTE = 500
_EXAMPLE = Quotable("\n".join(line["text"] for line in EXAMPLE_LINES))
_EXAMPLE_FIELDS = {field for _, quote, _, _, *named in EXAMPLE_CLAIMS for field in (quote, *named)}
_KINDS = {kind.value: kind for kind in Kind}


class Misquote(StrEnum):
    """Why a proposal is refused, besides the reasons of admission."""

    MALFORMED = "malformed_proposal"
    LINE_OUT_OF_RANGE = "line_out_of_range"
    ASSISTANT_WORDS = "assistant_words"
    CONTEXT_QUOTED = "context_quoted"
    PROMPT_EXAMPLE = "prompt_example"
    TRANSLATED = "translated"
    NOT_FOUND = "quote_not_found"
    SMALL_TALK = "small_talk"


def fingerprint(config: Config) -> str:
    """The model and the prompt are not part of it: changing them changes nothing until there are new receipts."""
    if config.extraction.extractor != "openai":
        return "local"
    return derive_id("", VERSION, topics.fingerprint(load_vocabulary()))


def overlay(home: Home, messages: Sequence[Message], local: Extraction) -> Extraction:
    """The local extraction of some messages of one space, with what the model adds to it."""
    if home.config.extraction.extractor != "openai" or not (rows := list(replay(home, messages))):
        return local
    quarantined = {row.id: row for row in [*rows, *local.quarantined] if isinstance(row, Quarantined)}
    claims = merge(local.claims, [row for row in rows if isinstance(row, Claim)])
    return Extraction(claims, list(quarantined.values()))


def replay(home: Home, messages: Sequence[Message]) -> Iterator[Claim | Quarantined]:
    """What became of each proposal that these messages' newest receipts make for them."""
    if not messages:
        return
    config, space = home.config, messages[0].space
    given = {message.id: message for message in messages if is_for_the_model(message, config)}
    with home.log.transaction(write=False):
        newest = newest_receipts(home.log, space, given)
        receipts = dict.fromkeys(newest.values())
        seen = home.log.messages_by_id(space, {id for receipt in receipts for id in receipt.lines}) | given
    for receipt in receipts:
        reading = _Reading(receipt, seen, config.importing.trusted_origins)
        for proposal in parse_reply(receipt.reply).proposals:
            row = reading.judge(proposal)
            if newest.get(row.evidence_id) is receipt:
                yield row


def merge(local: Sequence[Claim], proposed: Sequence[Claim]) -> list[Claim]:
    """A model adds claims, and files those that the parser couldn't, but never undoes what the parser understood.

    A local claim that stands keeps its `known_from`, which is earlier than the end of the model's batch.
    """
    touched = {claim.evidence_id for claim in proposed}
    filings = defaultdict(list)
    for filing in topics.assign_topics([claim for claim in local if claim.evidence_id in touched], load_vocabulary()):
        filings[filing.claim_id].append(filing)
    kept: dict[str, list[Claim]] = defaultdict(list)
    for claim in local:
        kept[claim.evidence_id].append(claim)
    for claim in proposed:
        others = kept[claim.evidence_id]
        overlapping = [other for other in others if other.start < claim.end and claim.start < other.end]
        if all(_improves_on(claim, other, filings[other.id]) for other in overlapping):
            others[:] = [*(other for other in others if other not in overlapping), claim]
    return [claim for claims in kept.values() for claim in sorted(claims, key=lambda claim: claim.start)]


def _improves_on(claim: Claim, other: Claim, filings: Sequence[Assignment]) -> bool:
    """Whether a model's claim says all that the other does, and gives it the topic or the object that it lacks."""
    if other.stance in (Stance.SLIGHT, Stance.ANSWER):
        return True
    if claim.proposed_topic is None or other.proposed_topic or any(filing.object for filing in filings):
        return False
    covers = claim.start <= other.start and other.end <= claim.end
    agrees = (claim.subject, claim.stance) == (other.subject, other.stance) and other.kind in (claim.kind, Kind.FACT)
    adds = claim.proposed_object is not None or all(filing.topic == OTHER_TOPIC for filing in filings)
    return covers and agrees and adds


class _Reading:
    """One receipt, beside the messages that the model saw."""

    def __init__(self, receipt: Receipt, messages: Mapping[str, Message], trusted_origins: Sequence[str]) -> None:
        self._receipt, self._trusted_origins = receipt, trusted_origins
        self._lines = [messages[id] for id in receipt.lines]
        self._texts = {message.id: Quotable(message.text) for message in self._lines}
        self._members = [message for message in self._lines if message.id in receipt.members]
        self._known_from = max(message.observed_at for message in self._lines)

    def judge(self, proposal: Proposal) -> Claim | Quarantined:
        if proposal.quote is None or proposal.line is None:
            return self._refuse(proposal, Misquote.MALFORMED)
        if not 1 <= proposal.line <= len(self._lines):
            return self._refuse(proposal, Misquote.LINE_OUT_OF_RANGE)
        named = self._lines[proposal.line - 1]
        # Models miscount lines, so a quote that is in just one other line is taken to be from there.
        holders = self._holding(proposal.quote, [named]) or self._holding(proposal.quote, self._lines)
        if len(holders) != 1:
            return self._refuse(proposal, _why_missing(proposal.quote, named))
        message, (start, end) = holders[0]
        if reason := self._why_not_its_own(proposal, message):
            return self._refuse(proposal, reason)
        listeners = {line.speaker for line in self._lines if line.speaker and line.speaker != message.speaker}
        is_listener = proposal.subject in listeners and is_addressed(proposal.subject or "", message.text)
        # A statement that copies other words of the message explains nothing of the quote.
        copied = self._texts[message.id].find(proposal.statement) if proposal.statement else None
        statement = None if copied and (copied[1] <= start or end <= copied[0]) else proposal.statement
        candidate = Candidate(
            start,
            end,
            _KINDS.get(proposal.kind or "", Kind.FACT),
            subject=None if is_listener else proposal.subject,
            statement=statement,
            topic=None if proposal.topic == OTHER_TOPIC else proposal.topic,
            object=proposal.object if self._holding(proposal.object, [message]) else None,
            extractor=self._receipt.model,
            known_from=self._known_from,
        )
        row = admit(message, candidate, self._trusted_origins)
        if isinstance(row, Claim) and not statement and is_small_talk(row.quote, listeners):
            return self._refuse(proposal, Misquote.SMALL_TALK)
        return row

    def _why_not_its_own(self, proposal: Proposal, message: Message) -> Misquote | None:
        """Whether a proposal that does quote this message takes its substance from elsewhere."""
        if message.id not in self._receipt.members:
            return _taken_from(message)
        for words in filter(None, (proposal.object, proposal.subject, proposal.statement)):
            if words.casefold() not in message.text.casefold() and words in _EXAMPLE_FIELDS:
                return Misquote.PROMPT_EXAMPLE
        if proposal.statement is None:
            return None
        if languages.detect(proposal.statement) != languages.detect(proposal.quote or ""):
            return Misquote.TRANSLATED
        # "Lyon." may take "live" from the question before it. More than that, and the other speaker made the claim.
        added = {word for word in content_words(fold(proposal.statement)) if not self._holding(word, [message])}
        for line in self._lines:
            if line.author != message.author and sum(bool(self._holding(word, [line])) for word in added) > 1:
                return _taken_from(line)
        return None

    def _holding(self, words: str | None, lines: Sequence[Message]) -> list[tuple[Message, tuple[int, int]]]:
        return [(line, span) for line in lines if words and (span := self._texts[line.id].find(words))]

    def _refuse(self, proposal: Proposal, reason: Misquote) -> Quarantined:
        """The row belongs to the member that the proposal named, or to the one that its context leads up to."""
        onward = self._lines[proposal.line - 1 :] if proposal.line and proposal.line > 0 else []
        message = next((line for line in onward if line.id in self._receipt.members), self._members[0])
        quote = (proposal.quote or "")[:_LONGEST_REFUSED_QUOTE]
        return Quarantined(
            space=message.space,
            id=derive_id("q", message.space, message.id, quote, reason),
            evidence_id=message.id,
            reason=reason.value,
            quote=quote,
            known_from=self._known_from,
            extractor=self._receipt.model,
        )


def _taken_from(line: Message) -> Misquote:
    return Misquote.ASSISTANT_WORDS if line.role is Source.ASSISTANT else Misquote.CONTEXT_QUOTED


def _why_missing(quote: str, named: Message) -> Misquote:
    if _EXAMPLE.find(quote):
        return Misquote.PROMPT_EXAMPLE
    return Misquote.NOT_FOUND if languages.detect(quote) == languages.detect(named.text) else Misquote.TRANSLATED
