"""The rules that a proposed claim must pass, whichever extractor proposed it. A refusal always has a reason."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import cast

from memory_pipeline.judges.labels import Use
from memory_pipeline.judges.words import judge_by_words
from memory_pipeline.schema.claims import Claim, Quarantined, TrustedSource
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import TRUSTED_SOURCES, Kind, Origin, Source, Stance
from memory_pipeline.schema.evidence import OWNER, Message
from memory_pipeline.stages.extraction import conditions, decisions
from memory_pipeline.stages.extraction.authorship import QUOTED, Range, Utterance
from memory_pipeline.stages.extraction.cues import Cue, fold
from memory_pipeline.stages.extraction.mood import Mood, parts_of
from memory_pipeline.stages.extraction.names import name_at
from memory_pipeline.stages.extraction.subjects import other_subject
from memory_pipeline.stages.extraction.words import content_words
from memory_pipeline.text import languages
from memory_pipeline.text.clauses import split_clauses

_NEGATIONS = Cue("admission", "negations")
_ATTRIBUTIONS = Cue("admission", "attributions")
_REQUESTS = Cue("admission", "requests")
_GOVERNING = (_NEGATIONS, conditions.QUALIFIERS, _ATTRIBUTIONS)

_OWN_ORIGINS = (None, Origin.RELAYED, Origin.CONFIRMED)
_SECOND_HAND_ORIGINS = (Origin.AGENT_NOTE, Origin.IMPORTED_MEMORY)
_SUPPLIED_CONDITION = re.compile(r"\[([^\[\]]+)\]$")
_STEM_LETTERS = 4
_BEYOND_DOUBT = 0.7  # a language model has read more than the word judge, which overrules it only when sure


class Refusal(StrEnum):
    """Why a claim is in quarantine."""

    UNTRUSTED_SOURCE = "untrusted_source"
    SPAN_OUT_OF_RANGE = "span_out_of_range"
    NOT_OWN_WORDS = "not_own_words"
    QUESTION = "question"
    REQUEST = "request"
    HYPOTHETICAL = "hypothetical"
    VENTING = "venting"
    NUMBER_NOT_IN_QUOTE = "number_not_in_quote"
    MEASUREMENT_WITHOUT_SETTING = "measurement_without_setting"


_UNASSERTED = {Use.REQUEST: Refusal.REQUEST, Use.HYPOTHETICAL: Refusal.HYPOTHETICAL, Use.VENTING: Refusal.VENTING}


@dataclass(frozen=True, slots=True)
class Candidate:
    """A span that an extractor would keep. Admission decides its final bounds, subject and conditions."""

    start: int
    end: int
    kind: Kind
    _: KW_ONLY
    subject: str | None = None
    statement: str | None = None
    stance: Stance = Stance.ASSERTED
    topic: str | None = None
    object: str | None = None
    worth: float | None = None
    extractor: str = "local"
    known_from: datetime | None = None


def can_back_a_fact(message: Message, trusted_origins: Sequence[str] = ()) -> bool:
    """Whether a message's role, and the way that it came, let it be evidence."""
    if message.role not in TRUSTED_SOURCES or message.origin in _SECOND_HAND_ORIGINS:
        return False
    return message.origin in _OWN_ORIGINS or any(fnmatchcase(message.origin or "", glob) for glob in trusted_origins)


def admit(message: Message, candidate: Candidate, trusted_origins: Sequence[str] = ()) -> Claim | Quarantined:
    """Judge any span of a message. It is widened where that repairs it, and otherwise quarantined."""
    if not can_back_a_fact(message, trusted_origins):
        return _refuse(message, candidate, Refusal.UNTRUSTED_SOURCE)
    if not 0 <= candidate.start < candidate.end <= len(message.text):
        return _refuse(message, candidate, Refusal.SPAN_OUT_OF_RANGE)
    utterance = Utterance(message.text)
    span = _asserted_clauses(utterance, candidate)
    if isinstance(span, Refusal):
        return _refuse(message, candidate, span)
    return admit_asserted(message, utterance, candidate, span)


def admit_asserted(message: Message, utterance: Utterance, candidate: Candidate, span: Range) -> Claim | Quarantined:
    """Judge a span that is already known to be whole clauses which the author asserts."""
    start, end = _with_what_governs(utterance, span)
    if (start, end) != span and message.text[end - 1] in "?？":
        return _refuse(message, candidate, Refusal.QUESTION)
    if candidate.kind in (Kind.DECISION, Kind.LESSON):
        end = decisions.extend_to_reason(utterance, start, end, candidate.kind)
    quote = message.text[start:end]
    if candidate.statement and not conditions.numbers(candidate.statement) <= conditions.numbers(quote):
        return _refuse(message, candidate, Refusal.NUMBER_NOT_IN_QUOTE)
    found = conditions.qualifiers(quote)
    if conditions.is_measurement(quote):
        found += conditions.settings(quote)
        if not found:
            (start, end), found = _with_adjacent_setting(utterance, (start, end))
        if not found:
            return _refuse(message, candidate, Refusal.MEASUREMENT_WITHOUT_SETTING)
    return _claim(message, utterance, candidate, (start, end), found)


def admit_confirmed(message: Message, utterance: Utterance, candidate: Candidate) -> Claim | Quarantined:
    """A person adopted these words in review, so only a missing setting can hold them back."""
    quote = message.text[candidate.start : candidate.end]
    supplied = _SUPPLIED_CONDITION.search(quote)
    said = quote[: supplied.start()] if supplied else quote
    found = conditions.qualifiers(said) + ([supplied[1]] if supplied else [])
    if conditions.is_measurement(quote) and not (found := found + conditions.settings(said)):
        return _refuse(message, candidate, Refusal.MEASUREMENT_WITHOUT_SETTING)
    return _claim(message, utterance, candidate, (candidate.start, candidate.end), found)


def _asserted_clauses(utterance: Utterance, candidate: Candidate) -> Range | Refusal:
    """The whole clauses that a candidate touches, if the author asserts them."""
    touched = utterance.touching(candidate.start, candidate.end)
    if not touched or not all(utterance.adjoin(index, index + 1) for index in touched[:-1]):
        return Refusal.NOT_OWN_WORDS
    parts = [part for index in touched for part in parts_of(utterance, utterance.sentences[index])]
    parts = [part for part in parts if part.start < candidate.end and candidate.start < part.end]
    if not parts:
        return Refusal.NOT_OWN_WORDS
    # A model that quotes "I'm vegan, can you help?" means its statement.
    while len(parts) > 1 and not parts[-1].asserts:
        parts.pop()
    while len(parts) > 1 and not parts[0].asserts:
        parts.pop(0)
    first, last = parts[0].start, parts[-1].end
    judgement = judge_by_words(utterance.text[first:last])
    unasserted = [part.mood for part in parts if not part.asserts]
    if unasserted and (unasserted[0] is Mood.HYPOTHETICAL or judgement.likeliest() is not Use.PREFERENCE):
        return Refusal(unasserted[0].value)
    if set(utterance.masked[candidate.start : candidate.end]) <= {QUOTED, *'" .。'}:
        return (first, last) if other_subject(utterance, first, last) else Refusal.NOT_OWN_WORDS
    if refusal := next((why for use, why in _UNASSERTED.items() if judgement.use(use) > _BEYOND_DOUBT), None):
        return refusal
    is_indivisible = (
        unasserted or judgement.likeliest() is Use.PREFERENCE or conditions.is_measurement(utterance.text[first:last])
    )
    if is_indivisible or other_subject(utterance, first, last):
        return first, last
    clauses = split_clauses(utterance.masked, first, last)
    start = max((clause.start for clause in clauses if clause.start <= candidate.start), default=first)
    return start, min((clause.end for clause in clauses if clause.end >= candidate.end), default=last)


def _with_what_governs(utterance: Utterance, span: Range) -> Range:
    """Widen a span over any negation, qualifier or attribution that it leaves behind in its sentence."""
    start, end = span
    touched = utterance.touching(start, end)
    first, last = utterance.sentences[touched[0]][0], utterance.sentences[touched[-1]][1]
    if (first, last) == span:
        return span
    sentence = utterance.folded[first:last]
    request = _REQUESTS.search(sentence, end - first)
    scope_end = first + request.start() if request else last
    markers = [first + marker.start() for cue in _GOVERNING for marker in cue.finditer(sentence)]
    if any(marker < start or end <= marker < scope_end for marker in markers):
        return first, last
    return span


def _with_adjacent_setting(utterance: Utterance, span: Range) -> tuple[Range, list[str]]:
    touched = utterance.touching(*span)
    for left, neighbour in ((touched[-1], touched[-1] + 1), (touched[0] - 1, touched[0] - 1)):
        if not utterance.adjoin(left, left + 1):
            continue
        first, last = utterance.sentences[neighbour]
        found = conditions.stated_settings(utterance.text[first:last])
        if found and all(part.asserts for part in parts_of(utterance, (first, last))):
            start, end = _with_what_governs(utterance, (min(first, span[0]), max(last, span[1])))
            return (start, end), conditions.qualifiers(utterance.text[start:end]) + found
    return span, []


def _claim(message: Message, utterance: Utterance, candidate: Candidate, span: Range, found: list[str]) -> Claim:
    start, end = span
    quote = message.text[start:end]
    statement = candidate.statement if candidate.statement and _is_faithful(candidate.statement, quote) else quote
    subject = _subject(message, utterance, candidate, span)
    if conditions.numbers(quote) and not (found and conditions.is_measurement(quote)):
        found = [*found, f"as of {message.said_at.date().isoformat()}"]
    reason, alternatives = _grounds(utterance, candidate.kind, span)
    return Claim(
        space=message.space,
        id=derive_id("c", message.space, message.id, start, end),
        evidence_id=message.id,
        source=cast(TrustedSource, message.role),
        subject=subject,
        start=start,
        end=end,
        quote=quote,
        statement=statement,
        language=languages.detect(quote),
        kind=candidate.kind,
        observed_at=message.observed_at,
        known_from=_known_from(message, candidate),
        utc_offset_minutes=message.utc_offset_minutes,
        dated=message.dated,
        stance=candidate.stance,
        conditions=tuple(dict.fromkeys(found)),
        reason=reason,
        alternatives=alternatives,
        inferred=statement != quote and _goes_beyond(statement, f"{quote} {subject} {OWNER}"),
        worth=candidate.worth,
        extractor=candidate.extractor,
        proposed_topic=candidate.topic,
        proposed_object=candidate.object,
    )


def _is_faithful(statement: str, quote: str) -> bool:
    """Whether a model's own wording keeps what governs the quote. If not, the quote itself is the statement."""
    said, quoted = fold(statement), fold(quote)
    return (
        all(bool(cue.search(said)) == bool(cue.search(quoted)) for cue in (_NEGATIONS, _ATTRIBUTIONS))
        and {word[0] for word in conditions.QUALIFIERS.finditer(quoted)}
        <= {word[0] for word in conditions.QUALIFIERS.finditer(said)}
        and not (conditions.is_measurement(quote) or conditions.is_measurement(statement))
    )


def _goes_beyond(statement: str, known: str) -> bool:
    known = fold(known)
    return any(word.removesuffix("s")[:_STEM_LETTERS] not in known for word in content_words(fold(statement)))


def _subject(message: Message, utterance: Utterance, candidate: Candidate, span: Range) -> str:
    if other := other_subject(utterance, *span):
        return other if fold(other) != OWNER else _author(message)
    named = candidate.subject
    if named and fold(named) != OWNER and (at := utterance.text.find(named, *span)) >= 0:
        return name_at(utterance.text, at, at + len(named)) or _author(message)
    return _author(message)


def _author(message: Message) -> str:
    """Whom "I" means. In a tool's output, an attachment or a forwarded message it is never the user."""
    if (message.role is Source.USER and message.origin in _OWN_ORIGINS) or message.origin == Origin.SCRIPTED:
        return message.author
    return message.author if message.author != OWNER else message.origin or message.role.value


def _grounds(utterance: Utterance, kind: Kind, span: Range) -> tuple[str | None, tuple[str, ...]]:
    if kind not in (Kind.DECISION, Kind.LESSON):
        return None, ()
    rejected = decisions.alternatives(utterance, *span) if kind is Kind.DECISION else ()
    return decisions.reason(utterance, *span, kind), rejected


def _known_from(message: Message, candidate: Candidate) -> datetime:
    return max(candidate.known_from or message.observed_at, message.observed_at)


def _refuse(message: Message, candidate: Candidate, reason: Refusal) -> Quarantined:
    placed = 0 <= candidate.start < candidate.end <= len(message.text)
    return Quarantined(
        space=message.space,
        id=derive_id("q", message.space, message.id, candidate.start, candidate.end, reason.value),
        evidence_id=message.id,
        reason=reason.value,
        quote=message.text[candidate.start : candidate.end] if placed else "",
        known_from=_known_from(message, candidate),
        start=candidate.start if placed else None,
        end=candidate.end if placed else None,
        extractor=candidate.extractor,
    )
