"""A decision's reason and rejected alternatives, and the yes that turns a proposal into one."""

from memory_pipeline.judges.words import judge_by_words
from memory_pipeline.schema.enums import Kind
from memory_pipeline.stages.extraction.authorship import Range, Utterance
from memory_pipeline.stages.extraction.conditions import is_measurement
from memory_pipeline.stages.extraction.cues import Cue, captured, fold
from memory_pipeline.stages.extraction.mood import parts_of
from memory_pipeline.stages.extraction.words import has_content
from memory_pipeline.text.clauses import MARKS, split_clauses
from memory_pipeline.text.sentences import sentence_spans

_DECISIONS = Cue("claims", "decisions")
_REASONS = Cue("claims", "reasons")
_FOLLOWING_REASONS = Cue("claims", "following_reasons")
_APPRAISALS = Cue("claims", "appraisals")
_ALTERNATIVES = Cue("claims", "alternatives")
_ASSENTS = Cue("claims", "assents")
_RESERVATIONS = Cue("claims", "reservations")
_PROPOSALS = Cue("claims", "proposals")
_OPEN_QUESTIONS = Cue("claims", "open_questions")
_ERRANDS = Cue("claims", "errands")

_EDGES = " .!。！)）"
_LONGEST_ASSENT = 64
_LONGEST_ANSWER_BYTES = 32
_LONGEST_AFTERTHOUGHT = 160
_PROPOSAL_CHARACTERS = 1500
_TOPIC_IS_CLEAR = 0.25


def is_proposal(assistant_text: str) -> bool:
    """Whether an assistant's message opens or closes by putting something forward that a yes would adopt."""
    ends = (assistant_text[:_PROPOSAL_CHARACTERS], assistant_text[-_PROPOSAL_CHARACTERS:])
    return any(_PROPOSALS.search(_ERRANDS.remove(fold(end))) for end in ends)


def topic_asked_about(assistant_text: str) -> str | None:
    """The topic, if an assistant's message closes with an open question about the person or their work."""
    ending = assistant_text.rstrip()[-_PROPOSAL_CHARACTERS:]
    if not ending.endswith(("?", "？")):
        return None
    question = ending[slice(*sentence_spans(ending)[-1])]
    judgement = judge_by_words(question)
    topic = judgement.likeliest_topics()[0]
    return topic if _OPEN_QUESTIONS.search(fold(question)) and judgement.topic(topic) >= _TOPIC_IS_CLEAR else None


def assent(utterance: Utterance) -> Range | None:
    """The opening sentences of a message, if they are a clear yes and nothing after takes it back."""
    opening = [(start, end) for start, end in utterance.prose[:3] if end <= _LONGEST_ASSENT]
    for count, (_, end) in reversed(list(enumerate(opening, 1))):
        start = opening[0][0]
        if _ASSENTS.match(utterance.masked[start:end]) and utterance.sentences[:count] == opening[:count]:
            rest = utterance.masked[end:]
            return None if len(rest) > _LONGEST_AFTERTHOUGHT or _RESERVATIONS.search(rest) else (start, end)
    return None


def bare_answer(utterance: Utterance) -> Range | None:
    """The message, if it is a few words that name something and could only be an answer: "Portland"."""
    if len(utterance.sentences) != 1 or len(utterance.text.encode(errors="replace")) > _LONGEST_ANSWER_BYTES:
        return None
    return (
        utterance.sentences[0] if has_content(utterance.folded[utterance.lead_in(utterance.sentences[0]) :]) else None
    )


def extend_to_reason(utterance: Utterance, start: int, end: int, kind: Kind) -> int:
    """The end of the next sentence if that gives the reason ("We chose SQS. Kafka is too heavy."), else `end`."""
    following = utterance.touching(start, end).stop
    if not utterance.adjoin(following - 1, following) or utterance.sentences[following - 1][1] != end:
        return end
    first, last = utterance.sentences[following]
    sentence = utterance.masked[first:last]
    explains = _FOLLOWING_REASONS.match(sentence) or (
        kind is Kind.DECISION and _is_appraisal(sentence) and not reason(utterance, start, end, kind)
    )
    # A measurement without its setting would take the decision into quarantine with it.
    if not explains or is_measurement(utterance.text[first:last]):
        return end
    return last if all(part.asserts for part in parts_of(utterance, (first, last))) else end


def reason(utterance: Utterance, start: int, end: int, kind: Kind) -> str | None:
    if stated := _quoted(_REASONS, utterance, start, end):
        return stated[0]
    if kind is not Kind.DECISION:
        return None
    for clause in split_clauses(utterance.masked, start, end, at=MARKS):
        if _is_appraisal(utterance.masked[clause.start : clause.end]):
            return utterance.text[clause.start : clause.end].strip(_EDGES)
    return None


def alternatives(utterance: Utterance, start: int, end: int) -> tuple[str, ...]:
    """What was turned down. A "not" inside the reason turns nothing down."""
    because = reason(utterance, start, end, Kind.DECISION)
    masked = utterance.masked[start:end]
    if because:
        at = utterance.text.index(because, start) - start
        masked = masked[:at] + ";" * len(because) + masked[at + len(because) :]
    return tuple(_quoted(_ALTERNATIVES, utterance, start, end, masked))


def _is_appraisal(clause: str) -> bool:
    return bool(_APPRAISALS.search(clause)) and not _DECISIONS.search(clause)


def _quoted(cue: Cue, utterance: Utterance, start: int, end: int, masked: str | None = None) -> list[str]:
    quote, matches = utterance.text[start:end], cue.finditer(masked or utterance.masked[start:end])
    return list(dict.fromkeys(filter(None, (quote[slice(*captured(match))].strip(_EDGES) for match in matches))))
