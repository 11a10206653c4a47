"""Where a sentence turns from telling to asking, and the forms that plainly assert nothing."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from memory_pipeline.stages.extraction.authorship import Passage, Range
from memory_pipeline.stages.extraction.cues import Cue, captured
from memory_pipeline.stages.extraction.words import has_content, skip_lead_in
from memory_pipeline.text.sentences import CLAUSE_BREAK

_QUESTIONS = Cue("mood", "questions")
_QUESTION_WORDS = Cue("mood", "question_words")
_QUESTION_TAGS = Cue("mood", "question_tags")
_APPEALS = Cue("mood", "appeals")
_BARE_TURNS = Cue("mood", "bare_turns")
_DEPENDENT = Cue("mood", "dependent_clauses")
_INVERTED_CONDITIONS = Cue("mood", "inverted_conditions")
_FIRST_PERSON = Cue("claims", "first_person")
_ASIDES = Cue("mood", "asides")
_UNREAL = Cue("mood", "unreal")

_QUESTION_MARK = re.compile(r"[?？][^\w\"]{0,12}$")


class Mood(StrEnum):
    STATEMENT = "statement"  # or an order: only a judge can tell those apart
    QUESTION = "question"
    REQUEST = "request"
    HYPOTHETICAL = "hypothetical"


class Part(NamedTuple):
    """A sentence, or the clauses of it that share a mood. `body` is where it starts after its lead-in."""

    start: int
    body: int
    end: int
    mood: Mood

    @property
    def asserts(self) -> bool:
        return self.mood is Mood.STATEMENT


def parts_of(passage: Passage, sentence: Range) -> list[Part]:
    """The sentence as one part, or as a question or request with the statements before and after it."""
    offset = sentence[0]
    text = passage.masked[offset : sentence[1]]
    parts = []
    for start, body, end, mood in _split(text, passage.lead_in(sentence)):
        is_unreal = mood is Mood.STATEMENT and _UNREAL.search(text[body:end])
        parts.append(Part(offset + start, offset + body, offset + end, Mood.HYPOTHETICAL if is_unreal else mood))
    return parts


def _split(text: str, body: int) -> list[Part]:
    is_dependent = bool(_DEPENDENT.match(text, body))
    turn = _find_turn(text, body)
    if turn is None or _INVERTED_CONDITIONS.match(text, body):
        return [Part(0, body, len(text), Mood.STATEMENT)]
    head_end, turn_start, mood = turn
    is_only_please = mood is Mood.REQUEST and not has_content(text[turn_start:])
    if head_end <= body or is_dependent or is_only_please or _QUESTION_TAGS.match(text, turn_start):
        parts = [Part(0, body, len(text), mood)]
    else:
        parts = [Part(0, body, head_end, Mood.STATEMENT), Part(turn_start, turn_start, len(text), mood)]
    aside = _FIRST_PERSON.search(text, turn_start + 1) and _ASIDES.search(text, turn_start + 1)
    if aside and not is_dependent and not _UNREAL.search(text[body:]):
        start, end = captured(aside)[0], len(text.rstrip("?？"))
        if _find_turn(text[start:end], 0) is None:
            parts[-1:] = [parts[-1]._replace(end=start), Part(start, start, end, Mood.STATEMENT)]
    return parts


def _find_turn(text: str, body: int) -> tuple[int, int, Mood] | None:
    """Where a sentence turns to asking: the end of what came before, the start of the asking, and its mood."""
    head_end = start = body
    for head_end, start in _clause_gaps(text, body):
        opening = skip_lead_in(text, start) if start > body else start
        if _QUESTIONS.match(text, opening) or (not text.isascii() and _has_question_word(text, opening)):
            return len(text[:head_end].rstrip(", ")), opening, Mood.QUESTION
        if _APPEALS.match(text, opening):
            return len(text[:head_end].rstrip(", ")), opening, Mood.REQUEST
    return (head_end, start, Mood.QUESTION) if _QUESTION_MARK.search(text) else None


def _clause_gaps(text: str, body: int) -> Iterator[Range]:
    """The gap before each clause. Most askings open their sentence, so the later gaps are sought only if needed."""
    yield body, body
    marked = [gap.span() for gap in CLAUSE_BREAK.finditer(text, body)]
    yield from sorted(marked + [captured(gap) for gap in _BARE_TURNS.finditer(text) if gap.start() > body])


def _has_question_word(text: str, start: int) -> bool:
    gaps = (CLAUSE_BREAK.search(text, start), _BARE_TURNS.search(text, start + 1))
    return bool(_QUESTION_WORDS.search(text[start : min((gap.start() for gap in gaps if gap), default=len(text))]))
