"""Where a sentence turns from telling to asking, and the forms that plainly assert nothing."""

import re
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from memory_pipeline.stages.extraction.authorship import Range, Utterance
from memory_pipeline.stages.extraction.cues import Cue, captured
from memory_pipeline.stages.extraction.words import has_content, skip_lead_in
from memory_pipeline.text.clauses import split_clauses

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


def parts_of(utterance: Utterance, sentence: Range) -> list[Part]:
    """The sentence as one part, or as a question or request with the statements before and after it."""
    offset = sentence[0]
    text = utterance.masked[offset : sentence[1]]
    parts = []
    for start, body, end, mood in _split(text, utterance.lead_in(sentence)):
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
    gaps = _clause_gaps(text, body)
    for (head_end, start), (end, _) in pairwise([*gaps, (len(text), len(text))]):
        opening = skip_lead_in(text, start) if start > body else start
        if _QUESTIONS.match(text, opening) or (not text.isascii() and _QUESTION_WORDS.search(text[opening:end])):
            return len(text[:head_end].rstrip(", ")), opening, Mood.QUESTION
        if _APPEALS.match(text, opening):
            return len(text[:head_end].rstrip(", ")), opening, Mood.REQUEST
    return (*gaps[-1], Mood.QUESTION) if _QUESTION_MARK.search(text) else None


def _clause_gaps(text: str, body: int) -> list[Range]:
    """The gap before each clause, and before a question or request that no mark sets off."""
    marked = [(before.end, clause.start) for before, clause in pairwise(split_clauses(text, body))]
    bare = [captured(gap) for gap in _BARE_TURNS.finditer(text) if gap.start() > body]
    return sorted([(body, body), *marked, *bare])
