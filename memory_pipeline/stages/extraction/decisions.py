"""A decision's reason and rejected alternatives, and the yes that turns a proposal into one."""

import re

from memory_pipeline.schema.enums import Kind
from memory_pipeline.stages.extraction.conditions import is_measurement
from memory_pipeline.stages.extraction.cues import Cue, captured, fold
from memory_pipeline.stages.extraction.mood import Mood, parts_of
from memory_pipeline.stages.extraction.passage import Passage, Range
from memory_pipeline.text.sentences import CLAUSE_BREAK

_DECISIONS = Cue("claims", "decisions")
_REASONS = Cue("claims", "reasons")
_FOLLOWING_REASONS = Cue("claims", "following_reasons")
_APPRAISALS = Cue("claims", "appraisals")
_ALTERNATIVES = Cue("claims", "alternatives")
_ASSENTS = Cue("claims", "assents")
_RESERVATIONS = Cue("claims", "reservations")
_PROPOSALS = Cue("claims", "proposals")
_ERRANDS = Cue("claims", "errands")

_PAUSE = re.compile(rf"{CLAUSE_BREAK.pattern}|[.!] |[。！(（]|$")
_EDGES = " .!。！)）"
_LONGEST_ASSENT = 64
_LONGEST_AFTERTHOUGHT = 160
_PROPOSAL_CHARACTERS = 1500


def is_proposal(assistant_text: str) -> bool:
    """Whether an assistant's message opens or closes by putting something forward that a yes would adopt."""
    ends = (assistant_text[:_PROPOSAL_CHARACTERS], assistant_text[-_PROPOSAL_CHARACTERS:])
    return any(_PROPOSALS.search(_ERRANDS.remove(fold(end))) for end in ends)


def assent(passage: Passage) -> Range | None:
    """The opening sentences of a message, if they are a clear yes and nothing after takes it back."""
    opening = [(start, end) for start, end in passage.prose[:3] if end <= _LONGEST_ASSENT]
    for count, (_, end) in reversed(list(enumerate(opening, 1))):
        start = opening[0][0]
        if _ASSENTS.match(passage.masked[start:end]) and passage.sentences[:count] == opening[:count]:
            rest = passage.masked[end:]
            return None if len(rest) > _LONGEST_AFTERTHOUGHT or _RESERVATIONS.search(rest) else (start, end)
    return None


def extend_to_reason(passage: Passage, start: int, end: int, kind: Kind) -> int:
    """The end of the next sentence if that gives the reason ("We chose SQS. Kafka is too heavy."), else `end`."""
    following = passage.touching(start, end).stop
    if not passage.adjoin(following - 1, following) or passage.sentences[following - 1][1] != end:
        return end
    first, last = passage.sentences[following]
    sentence = passage.masked[first:last]
    explains = _FOLLOWING_REASONS.match(sentence) or (
        kind is Kind.DECISION and _is_appraisal(sentence) and not reason(passage, start, end, kind)
    )
    # A measurement without its setting would take the decision into quarantine with it.
    if not explains or is_measurement(passage.text[first:last]):
        return end
    return last if all(part.mood is Mood.STATEMENT for part in parts_of(passage, (first, last))) else end


def reason(passage: Passage, start: int, end: int, kind: Kind) -> str | None:
    if stated := _quoted(_REASONS, passage, start, end):
        return stated[0]
    if kind is not Kind.DECISION:
        return None
    for pause in _PAUSE.finditer(passage.masked, start, end):
        if _is_appraisal(passage.masked[start : pause.start()]):
            return passage.text[start : pause.start()].strip(_EDGES)
        start = pause.end()
    return None


def alternatives(passage: Passage, start: int, end: int) -> tuple[str, ...]:
    """What was turned down. A "not" inside the reason turns nothing down."""
    because = reason(passage, start, end, Kind.DECISION)
    masked = passage.masked[start:end]
    if because:
        at = passage.text.index(because, start) - start
        masked = masked[:at] + ";" * len(because) + masked[at + len(because) :]
    return tuple(_quoted(_ALTERNATIVES, passage, start, end, masked))


def _is_appraisal(clause: str) -> bool:
    return bool(_APPRAISALS.search(clause)) and not _DECISIONS.search(clause)


def _quoted(cue: Cue, passage: Passage, start: int, end: int, masked: str | None = None) -> list[str]:
    quote, matches = passage.text[start:end], cue.finditer(masked or passage.masked[start:end])
    return list(dict.fromkeys(filter(None, (quote[slice(*captured(match))].strip(_EDGES) for match in matches))))
