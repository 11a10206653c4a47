"""Facts as they are stored, on two time axes, and as a read returns them."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from memory_pipeline.schema.columns import column
from memory_pipeline.schema.enums import Freshness, Kind, Precision, Source, Stance, Status, Timing

_CONFIDENCE = {Source.USER: 0.8, Source.TOOL: 0.7, Source.EXTERNAL: 0.6}  # in one occasion
_INDIRECT_CONFIDENCE = 0.6  # the most for what is inferred or relayed
_DOUBT_LEFT_BY_A_REPEAT = 0.6


@dataclass(frozen=True, slots=True, kw_only=True)
class FactVersion:
    """What the memory believed about one fact, from `known_from` until `known_to`."""

    space: str = column("The space of its evidence.", "claims.space")
    id: str = column("The same in all of a fact's versions.", "claims.id", "topics.topic")
    group_id: str = column(
        "The statements that can meet share a group.", "claims.subject", "topics.topic", "topics.object"
    )
    group_digest: str = column(
        "A digest of its group and those linked to it: unchanged ones are not derived again.", "claims.id"
    )
    subject: str = column("Whom it is about.", "claims.subject")
    topic: str = column("A key of the vocabulary.", "topics.topic")
    object: str | None = column("What it is about.", "topics.object")
    negated: bool = column("Whether it says no to the object.", "topics.negated")
    project: str | None = column("Its project; null on a personal topic.", "evidence.project")
    kind: Kind = column("What sort of thing is claimed.", "claims.kind")
    stance: Stance = column("Asserted, a draft, or a yes to a proposal.", "claims.stance")
    timing: Timing = column("When it holds.", "topics.timing")
    source: Source = column("The role of the quoted message.", "claims.source")
    speaker: str | None = column("Who said the quote.", "evidence.speaker")
    claim_id: str = column("The claim that it quotes.", "claims.id")
    quote: str = column("That claim's words, character for character.", "claims.quote")
    statement: str = column("That claim's statement.", "claims.statement")
    language: str = column("The quote's language.", "claims.language")
    conditions: tuple[str, ...] = column("What the quote depends on.", "claims.conditions")
    reason: str | None = column("A decision's or lesson's reason, quoted.", "claims.reason")
    alternatives: tuple[str, ...] = column("What a decision rejected, quoted.", "claims.alternatives")
    proposal_id: str | None = column("The assistant's message that a yes or a bare answer replied to.", "evidence.id")
    inferred: bool = column("Whether the statement goes beyond the quote.", "claims.inferred")
    relayed: bool = column("Whether an agent passed the quote on.", "evidence.origin")
    utc_offset_minutes: int = column("The speaker's time zone.", "claims.utc_offset_minutes")
    claim_ids: tuple[str, ...] = column("Every claim that backs this version.", "claims.id")
    evidence_ids: tuple[str, ...] = column("The message of each of those claims.", "claims.evidence_id")
    evidence_known_from: tuple[datetime, ...] = column("When each of them joined the fact.", "claims.known_from")
    valid_from: datetime | None = column("When it began to hold; null if unknown.", "topics.period_start")
    valid_to: datetime | None = column("When it ceased to hold; null if unknown.", "topics.period_end")
    precision: Precision | None = column("How exactly `valid_from` is known.", "topics.precision")
    known_from: datetime = column("When the memory began to believe this version.", "claims.known_from")
    known_to: datetime | None = column("When it ceased to; null if it still does.", "claims.known_from")
    superseded_by: str | None = column("The fact that follows it.", "topics.change", "links.relation")
    maybe_superseded_by: str | None = column("A later fact that may replace it.", "links.relation")
    disputed_with: str | None = column("The fact that it conflicts with.", "topics.object")
    disputed_until: datetime | None = column(
        "When the dispute is archived; null if a person must end it.", "claims.known_from"
    )
    challenged_by: str | None = column("A fact that speaks against this pinned or confirmed one.", "topics.object")
    verified_at: datetime | None = column("When a person last confirmed it.")
    pinned: bool = column("Whether a person put it in the profile.")
    retracted: bool = column("Whether a person retracted it.")
    retraction_reason: str | None = column("The reason that they gave.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """A fact as known at one time. `status` is relative to `valid_at`, and `freshness` to `known_at`."""

    id: str
    space: str
    subject: str
    topic: str
    object: str | None
    project: str | None
    kind: Kind
    status: Status
    quote: str
    wording: str
    conditions: list[str]
    evidence_ids: list[str]
    freshness: Freshness
    confidence: float
    occasions: int
    source: Source
    speaker: str | None
    language: str
    observed_at: datetime  # when it was last said
    valid_from: datetime | None
    valid_to: datetime | None
    precision: Precision | None
    known_from: datetime
    known_to: datetime | None
    verified: bool
    pinned: bool
    sensitive: bool
    inferred: bool
    relayed: bool
    draft: bool
    reason: str | None
    alternatives: list[str]
    proposal: str | None  # the assistant's words that a yes or a bare answer replied to
    superseded_by: str | None
    disputed_with: str | None
    challenged_by: str | None
    retraction_reason: str | None
    maybe_superseded_by: str | None = None  # a later fact that may replace it; until a person says, both are active
    replaces: list[str] = field(default_factory=list)  # the facts that it superseded


@dataclass(frozen=True, slots=True, kw_only=True)
class StatusColumns:
    """All that a status depends on, so that facts can be counted without loading them."""

    kind: Kind
    timing: Timing
    valid_from: datetime | None
    valid_to: datetime | None
    superseded_by: str | None
    disputed_with: str | None
    disputed_until: datetime | None
    retracted: bool


def status_of(version: FactVersion | StatusColumns, known_at: datetime, valid_at: datetime) -> Status:
    if version.retracted:
        return Status.RETRACTED
    ended = version.valid_to is not None and version.valid_to <= valid_at
    if version.disputed_with and (version.disputed_until is None or known_at < version.disputed_until):
        return Status.DISPUTED
    if version.superseded_by:
        return Status.SUPERSEDED if ended or version.valid_from == version.valid_to else Status.ACTIVE
    is_past_state = version.timing is Timing.PAST and version.kind is not Kind.EVENT
    return Status.SUPERSEDED if ended and is_past_state else Status.ACTIVE


def confidence_of(version: FactVersion, occasions: int) -> float:
    if version.verified_at:
        return 1.0
    confidence = min(0.99, 1 - (1 - _CONFIDENCE[version.source]) * _DOUBT_LEFT_BY_A_REPEAT ** (occasions - 1))
    return round(min(confidence, _INDIRECT_CONFIDENCE) if version.inferred or version.relayed else confidence, 2)


def evidence_known_at(version: FactVersion, known_at: datetime) -> list[str]:
    joined = zip(version.evidence_ids, version.evidence_known_from, strict=True)
    return list(dict.fromkeys(id for id, since in joined if since <= known_at))


def as_known_at(version: FactVersion, known_at: datetime) -> FactVersion:
    """Without what happened to it later."""
    joined = [place for place, since in enumerate(version.evidence_known_from) if since <= known_at]
    return replace(
        version,
        claim_ids=tuple(version.claim_ids[place] for place in joined),
        evidence_ids=tuple(version.evidence_ids[place] for place in joined),
        evidence_known_from=tuple(version.evidence_known_from[place] for place in joined),
        known_to=version.known_to if version.known_to and version.known_to <= known_at else None,
    )
