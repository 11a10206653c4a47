"""An agent's working notes, and those of them that contradict each other or a current fact."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from memory_pipeline.schema.claims import OTHER_TOPIC, Assignment, Statement
from memory_pipeline.schema.enums import Origin, Timing
from memory_pipeline.schema.evidence import OWNER, Message
from memory_pipeline.schema.frames import from_frame
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.input_sentences import Remark, read_standing_claims
from memory_pipeline.stages.reflection.lexicon import in_first_person
from memory_pipeline.stages.reflection.parsing import parse_sentence
from memory_pipeline.stages.reflection_input import Known
from memory_pipeline.stages.topics import file_under_topics
from memory_pipeline.text.sentences import sentence_spans

AGENT = "agent"
_COMPARED = 20  # the latest sentences on one matter
_LIST_MARKS = "-*+#> \t"


class _Position(NamedTuple):
    """What a sentence says on one matter."""

    matter: object
    remark: Remark
    answer: object
    negated: bool


def read_notes(known: Known) -> list[Remark]:
    """Each sentence of the notes. They are no evidence, so they never reach a stored row."""
    notes = []
    for m in from_frame(Message, known.messages.filter(pl.col("origin") == Origin.AGENT_NOTE.value)):
        for start, end in sentence_spans(m.text):
            quote = m.text[start:end].lstrip(_LIST_MARKS)
            whence = (AGENT, m.project, m.observed_at, m.observed_at, m.utc_offset_minutes, m.dated)
            if (parsed := parse_sentence(in_first_person(quote))).clauses and not quote.endswith(("?", "？")):
                notes.append(Remark(m.id, end - len(quote), end, quote, parsed, *whence))
    return notes


def find_contradictions(known: Known, notes: Sequence[Remark]) -> Iterator[tuple[Remark, list[Remark]]]:
    """Each note that is at odds with something, with the facts and the earlier notes that it is at odds with."""
    if not notes:
        return
    held: dict[object, list[_Position]] = defaultdict(list)
    for remark in read_standing_claims(known):
        if remark.subject == OWNER:
            for position in _positions(known, remark, remark.statements):
                held[position.matter].append(position)
    filed = defaultdict(list)
    for assignment in file_under_topics({in_first_person(note.quote) for note in notes}, known.vocabulary):
        filed[assignment.claim_id].append(assignment)
    for note in notes:
        positions = list(_positions(known, note, filed[in_first_person(note.quote)]))
        others = {
            earlier.remark.span: earlier.remark
            for position in positions
            for earlier in held[position.matter][-_COMPARED:]
            if _conflict(position, earlier)
        }
        if others:
            yield note, list(others.values())
        for position in positions:
            held[position.matter].append(position)


def _positions(known: Known, remark: Remark, parts: Sequence[Assignment | Statement]) -> Iterator[_Position]:
    """By its topics, and by its bare words, which also works for what no topic knows."""
    for part in parts:
        if part.object and part.timing is Timing.PRESENT and part.topic != OTHER_TOPIC:
            yield _Position((part.topic, part.object), remark, part.value, part.negated)
            if known.vocabulary.topic(part.topic).single_valued and not part.negated:
                yield _Position(part.topic, remark, part.object, False)
    parsed = remark.parsed
    if Cue.PAST not in parsed.cues and Cue.HEDGE not in parsed.cues:
        terms = {word.term for clause in parsed.clauses for word in clause.words}
        numbers = frozenset(term for term in terms if term.isdigit())
        negated = sum(clause.sense.not_done for clause in parsed.clauses) == 1
        yield _Position((frozenset(terms - numbers), parsed.weekday), remark, numbers or None, negated)


def _conflict(new: _Position, earlier: _Position) -> bool:
    projects = {new.remark.project, earlier.remark.project} - {None}
    if len(projects) > 1:
        return False
    if new.answer == earlier.answer or None in (new.answer, earlier.answer):
        return new.negated != earlier.negated
    return not (new.negated or earlier.negated)
