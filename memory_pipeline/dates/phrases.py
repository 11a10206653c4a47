"""Joins neighbouring pieces into phrases and ranges, and drops those that their sentence shows to be no date."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from memory_pipeline.dates.grammar import Grammar, Piece
from memory_pipeline.dates.resolution import FUTURE, PAST, Slots, fit_together, recurs

_REACH = 160  # characters of a sentence that are read on each side of a phrase; the bound keeps the time linear
_LEAD = 30


class Phrase(NamedTuple):
    start: int
    end: int
    slots: Slots
    until: Slots | None  # the other end of a range
    tense: int
    needs_tense: bool


@dataclass
class _Run:
    pieces: list[Piece]
    slots: Slots

    @property
    def start(self) -> int:
        return self.pieces[0].start

    @property
    def end(self) -> int:
        return self.pieces[-1].end

    @property
    def needs(self) -> str | None:
        """What its form asks of the sentence. Pieces that fit together vouch for each other."""
        return self.pieces[0].form.rule.get("needs") if len(self.pieces) == 1 else None


def read_phrases(text: str, grammar: Grammar) -> Iterator[Phrase]:
    folded = grammar.fold(text)
    text = folded.lower
    runs = _join(grammar.pieces(folded), text, grammar)
    index, dated = 0, False
    while index < len(runs):
        first = runs[index]
        is_range = index + 1 < len(runs) and _is_range(first, runs[index + 1], text, grammar)
        ends = runs[index : index + 1 + is_range]
        index += len(ends)
        if first.needs == "no_story" and dated:
            continue
        if any(_stands(run, text) for run in ends) and (phrase := _in_sentence(ends, text, grammar)):
            dated = True
            yield phrase


def _join(pieces: Iterable[Piece], text: str, grammar: Grammar) -> list[_Run]:
    runs: list[_Run] = []
    for piece in pieces:
        if runs and _continues(runs[-1], piece, text, grammar):
            runs[-1].pieces.append(piece)
            runs[-1].slots |= piece.slots
        else:
            runs.append(_Run([piece], dict(piece.slots)))
    return runs


def _continues(run: _Run, piece: Piece, text: str, grammar: Grammar) -> bool:
    if piece.form.rule.get("binds") == "next":
        return False
    gap = "tight_joiner" if run.pieces[-1].form.rule.get("binds") == "next" else "joiner"
    return (
        grammar.context(gap).fullmatch(text, run.end, piece.start) is not None
        and run.slots.keys().isdisjoint(piece.slots)
        and fit_together(run.slots | piece.slots)
    )


def _is_range(first: _Run, last: _Run, text: str, grammar: Grammar) -> bool:
    before = text[max(first.start - 2 * _LEAD, 0) : first.start]
    if grammar.context("through").fullmatch(text, first.end, last.start):
        return not grammar.context("rescheduled").search(before)
    return bool(
        grammar.context("and").fullmatch(text, first.end, last.start) and grammar.context("between").search(before)
    )


def _stands(run: _Run, text: str) -> bool:
    """A word such as "May", "2019" or "the 3rd" is a date only with a neighbour, or after the right word."""
    rules = [piece.form.rule for piece in run.pieces]
    if len(rules) > 1:
        return not all(rule.get("needs") == "neighbour" for rule in rules)
    if after := run.pieces[0].form.after:
        return after.search(text, max(run.start - _LEAD, 0), run.start) is not None
    return rules[0].get("needs") != "neighbour"


def _in_sentence(ends: list[_Run], text: str, grammar: Grammar) -> Phrase | None:
    first, start, end = ends[0], ends[0].start, ends[-1].end
    stop = grammar.context("stop")
    before = stop.split(text[max(start - _REACH, 0) : start])[-1]
    after = stop.split(text[end : end + _REACH], maxsplit=1)[0]
    needs = first.needs if len(ends) == 1 else None
    if needs == "ongoing" and (before + after).strip() and not grammar.context("ongoing").search(f"{before} {after}"):
        return None
    if needs == "prospect" and (_tense(before, after, grammar) == PAST or _is_habit(before, after, grammar)):
        return None
    if needs == "no_story" and _tense(before, after, grammar) != FUTURE:
        return None
    is_open = all(recurs(run.slots) for run in ends)
    if is_open and "day" not in first.slots and _is_habit(before, after, grammar):
        return None
    tense = _tense(before, after, grammar) if is_open or "which" in first.slots else 0
    return Phrase(
        start, end, first.slots, ends[1].slots if len(ends) > 1 else None, tense, needs == "tense" and is_open
    )


def _is_habit(before: str, after: str, grammar: Grammar) -> bool:
    clause, habit = grammar.context("clause"), grammar.context("habit")
    if grammar.context("past_lead").search(before):  # "every day since March"
        return False
    return bool(habit.search(clause.split(before)[-1]) or habit.search(clause.split(after)[0]))


def _tense(before: str, after: str, grammar: Grammar) -> int:
    """A word that leads into the phrase ("since", "due") decides. Or else the nearest verb before it, or after."""
    for name, tense in (("past_lead", PAST), ("future_lead", FUTURE)):
        if grammar.context(name).search(before):
            return tense
    for words, nearest in ((before, max), (after, min)):
        cues = [
            (cue.end(), tense)
            for name, tense in (("past", PAST), ("future", FUTURE))
            for cue in grammar.context(name).finditer(words)
        ]
        if cues:
            return nearest(cues)[1]
    return 0
