"""Claims, what was refused, and the topics that claims are filed under."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from memory_pipeline.schema.columns import column
from memory_pipeline.schema.enums import TRUSTED_SOURCES, Change, Kind, Precision, Relation, Source, Stance, Timing
from memory_pipeline.schema.evidence import Span, local_time

TrustedSource = Literal[Source.USER, Source.TOOL, Source.EXTERNAL]
OTHER_TOPIC = "other"


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """A span of one message that is worth remembering, and passed admission."""

    space: str = column("The message's space.", "evidence.space")
    id: str = column("Derived from the message and the span.", "evidence.id")
    evidence_id: str = column("The message that it quotes.", "evidence.id")
    source: TrustedSource = column("The message's role: only these three can back a fact.", "evidence.role")
    subject: str = column(
        "Whom it is about: `user`, a speaker, or a person reported.", "evidence.author", "evidence.text"
    )
    start: int = column("Where the quote starts in the message, in characters.", "evidence.text")
    end: int = column("Where the quote ends, exclusive.", "evidence.text")
    quote: str = column("The message's text from start to end.", "evidence.text")
    statement: str = column("What is claimed. It equals the quote unless a model wrote it.", "evidence.text")
    language: str = column("The quote's language.", "evidence.text")
    kind: Kind = column("What sort of thing is claimed.", "evidence.text")
    observed_at: datetime = column("When the message was said.", "evidence.observed_at")
    known_from: datetime = column(
        "When the extractor could know it: later for a model's batch.", "evidence.observed_at"
    )
    utc_offset_minutes: int = column("The speaker's time zone.", "evidence.utc_offset_minutes", default=0)
    dated: bool = column("False if the message had no time of its own.", "evidence.dated", default=True)
    stance: Stance = column(
        "Asserted, a draft, a bare yes or answer, or slight.", "evidence.text", default=Stance.ASSERTED
    )
    conditions: tuple[str, ...] = column(
        "Quoted qualifiers and settings, or the date said.", "evidence.text", default=()
    )
    reason: str | None = column("A decision's or lesson's reason, quoted.", "evidence.text", default=None)
    alternatives: tuple[str, ...] = column("What a decision rejected, quoted.", "evidence.text", default=())
    inferred: bool = column("Whether the statement goes beyond the quote.", "evidence.text", default=False)
    worth: float | None = column(
        "The judges' score for being worth keeping, from 0 to 1.", "evidence.text", default=None
    )
    extractor: str = column("`local`, or the model that proposed it.", default="local")
    proposed_topic: str | None = column("The topic that a model proposed.", "evidence.text", default=None)
    proposed_object: str | None = column("The object that a model proposed.", "evidence.text", default=None)

    def __post_init__(self) -> None:
        if self.source not in TRUSTED_SOURCES:
            raise ValueError(f"a message from {self.source} can't back a claim")

    @property
    def said_at(self) -> datetime:
        return local_time(self.observed_at, self.utc_offset_minutes)


@dataclass(frozen=True, slots=True, kw_only=True)
class Quarantined:
    """A proposed claim that failed admission, and why."""

    space: str = column("The message's space.", "evidence.space")
    id: str = column("Derived from the message, the span and the reason.", "evidence.id")
    evidence_id: str = column("The message that it was proposed for.", "evidence.id")
    reason: str = column("A fixed code for the rule that it broke.", "evidence.text")
    quote: str = column("The words that were proposed.", "evidence.text")
    known_from: datetime = column("When the extractor could know it.", "evidence.observed_at")
    start: int | None = column("Where the quote starts, if the message holds it.", "evidence.text", default=None)
    end: int | None = column("Where the quote ends, exclusive.", "evidence.text", default=None)
    extractor: str = column("`local`, or the model that proposed it.", default="local")


class Extraction(NamedTuple):
    claims: list[Claim]
    quarantined: list[Quarantined]


@dataclass(frozen=True, slots=True, kw_only=True)
class Assignment:
    """One thing that a claim says about one topic. Every claim has at least one, a compound sentence more."""

    space: str = column("The claim's space.", "claims.space")
    claim_id: str = column("The claim.", "claims.id")
    evidence_id: str = column("The claim's message.", "claims.evidence_id")
    part: int = column("Its number within the claim, from 0.", "claims.quote", default=0)
    topic: str = column("A key of the vocabulary, or `other`.", "claims.quote", "claims.proposed_topic")
    object: str | None = column("What it is about, normalised; null unless clear.", "claims.quote", default=None)
    value: str | None = column("The object's count, port or version, where one is clear.", "claims.quote", default=None)
    negated: bool = column("Whether it says no to the object. True for an ending.", "claims.quote", default=False)
    timing: Timing = column("When it holds.", "claims.quote", "claims.kind", default=Timing.PRESENT)
    change: Change = column("The change that it signals.", "claims.quote", default=Change.NONE)
    period_start: datetime | None = column(
        "The start of the period that it names: when it began, happened or is due.",
        "claims.quote",
        "claims.observed_at",
        default=None,
    )
    period_end: datetime | None = column("That period's end, exclusive.", "claims.quote", default=None)
    precision: Precision | None = column("How exactly the period is named.", "claims.quote", default=None)
    topic_score: float | None = column("The judges' score for the topic, from 0 to 1.", "claims.quote", default=None)
    traits: tuple[str, ...] = column(
        "What else the judges find: `change`, `sensitive`, `went_badly`, `opens_loop` and so on.",
        "claims.quote",
        default=(),
    )
    meaning: bytes = column("A short int8 vector, by which links are sought.", "claims.quote", default=b"")


@dataclass(frozen=True, slots=True, kw_only=True)
class ClaimLink:
    """A later claim repeats an earlier one, replaces it, or may."""

    space: str = column("The space of both claims.", "claims.space")
    id: str = column("Derived from the two claims.", "claims.id")
    earlier_id: str = column("The earlier claim.", "claims.id", "topics.meaning")
    earlier_part: int = column("Which of the things that it says.", "topics.part")
    earlier_evidence_id: str = column("Its message.", "claims.evidence_id")
    later_id: str = column("The later claim.", "claims.id", "topics.meaning")
    later_part: int = column("Which of the things that it says.", "topics.part")
    later_evidence_id: str = column("Its message.", "claims.evidence_id")
    relation: Relation = column("How the later claim bears on the earlier.", "claims.quote")
    score: float = column("How sure the judge was, from 0 to 1.", "claims.quote")
    judged_by: str = column("`judge`, or the language model that was asked.")
    known_from: datetime = column("When the later claim became known.", "claims.known_from")
    search_digest: int = column(
        "A digest of the claims up to the later one: these are not searched again.", "claims.id"
    )


class Part(NamedTuple):
    """One of the things that a claim says, as it was read before any link."""

    number: int
    topic: str
    object: str | None


class Replaced(NamedTuple):
    """An earlier statement that a link says is replaced, or may be."""

    claim_id: str
    part: int
    is_sure: bool


@dataclass(slots=True, kw_only=True)
class Statement:
    """An assignment joined to its claim and message: what the fact engine and reflection read."""

    space: str
    claim_id: str
    evidence_id: str
    part: int
    project: str | None
    conversation: str | None
    speaker: str | None
    origin: str | None
    source: Source
    subject: str
    start: int
    end: int
    quote: str
    statement: str
    language: str
    kind: Kind
    stance: Stance
    conditions: tuple[str, ...]
    reason: str | None
    alternatives: tuple[str, ...]
    inferred: bool
    observed_at: datetime
    known_from: datetime
    utc_offset_minutes: int
    dated: bool
    topic: str
    object: str | None
    value: str | None
    negated: bool
    timing: Timing
    change: Change
    period_start: datetime | None
    period_end: datetime | None
    precision: Precision | None
    traits: tuple[str, ...] = ()
    proposal_id: str | None = None  # the assistant's message that a yes or a bare answer replied to
    repeats: str | None = None  # the earlier words that it says again
    replaces: tuple[Replaced, ...] = ()
    parts: tuple[Part, ...] = ()  # all that its claim says, itself included
    digest: int = 0  # of the other fields

    @property
    def span(self) -> Span:
        return Span(self.evidence_id, self.start, self.end)

    @property
    def said_at(self) -> datetime:
        return local_time(self.observed_at, self.utc_offset_minutes)
