"""Signals to an order: the weighted sum, then the few rules that no weight can promise."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from memory_pipeline.read.recall.index import Flags, Scores
from memory_pipeline.read.recall.signals import WEIGHTS, Signals
from memory_pipeline.read.recall.statuses import MessageStatuses

# So that one session can't take every place, each of its hits after the first few costs more than the one before.
CROWDING, UNCROWDED = -0.15, 5
SPARE_CANDIDATES = 30
UNRELATED_BELOW_COSINE = 0.15
_DECIMALS = 4


@dataclass(frozen=True, slots=True)
class Ranked:
    place: int
    id: str
    score: float
    rules: dict[str, float] = field(default_factory=dict)  # what each rule added to the weighted sum

    def adjusted(self, rule: str, change: float) -> "Ranked":
        change = round(change, _DECIMALS)
        return Ranked(self.place, self.id, round(self.score + change, _DECIMALS), self.rules | {rule: change})


class Ranking:
    def __init__(self, signals: Signals) -> None:
        self.signals, self._corpus = signals, signals.corpus
        self.values = signals.all()
        total: Scores = np.zeros(len(self._corpus), np.float32)
        for name, values in self.values.items():
            total += values * np.float32(WEIGHTS[name])
        self._scores = np.round(total, _DECIMALS)
        related = (signals.words + signals.period + signals.kind > 0) | (signals.cosines >= UNRELATED_BELOW_COSINE)
        self.related: Flags = related

    def best(self, count: int, among: Flags | None = None) -> list[Ranked]:
        """By score. Of equal messages the later comes first, and then the lower id."""
        places = np.flatnonzero(self.related if among is None else self.related & among)
        if len(places) > count:
            scores = self._scores[places]
            places = places[scores >= np.partition(scores, -count)[-count]]
        seconds = dict(zip(places.tolist(), self._corpus.traits.second[places].tolist(), strict=True))
        return sorted(map(self._ranked, seconds), key=lambda each: (-each.score, -seconds[each.place], each.id))[:count]

    def hits(self, statuses: MessageStatuses, count: int) -> list[Ranked]:
        """The best `count` messages of the project, and any of other projects that rank among them."""
        ranked = self._answer_first(self._spread(self.best(count + SPARE_CANDIDATES)))
        kept = []
        for each in self._current_first(statuses, ranked):
            kept.append(each)
            if not (count := count - self._corpus.in_project.item(each.place)):
                break
        return sorted(kept, key=lambda each: statuses.is_void(each.id))

    def parts(self, ranked: Ranked) -> dict[str, float]:
        """Each signal's and each rule's part of the score."""
        parts = {name: round(WEIGHTS[name] * each.item(ranked.place), _DECIMALS) for name, each in self.values.items()}
        return {name: part for name, part in (parts | ranked.rules).items() if part}

    def _ranked(self, place: int) -> Ranked:
        return Ranked(place, self._corpus.id(place), round(self._scores.item(place), _DECIMALS))

    def _spread(self, ranked: list[Ranked]) -> list[Ranked]:
        taken: Counter[int] = Counter()
        spread = []
        for each in ranked:
            session = self._corpus.sessions.number.item(each.place)
            taken[session] += 1
            excess = taken[session] - UNCROWDED
            spread.append(each.adjusted("crowding", CROWDING * excess) if excess > 0 else each)
        return sorted(spread, key=lambda each: -each.score)

    def _answer_first(self, ranked: list[Ranked]) -> list[Ranked]:
        """A guess tends to echo the question's words, but what a person said of the matter leads it."""
        if not ranked or self.signals.answers[ranked[0].place]:
            return ranked
        leader = self.best(1, self.signals.answers)
        if not leader:
            return ranked
        return [_lifted(leader[0], "leads_a_guess", ranked[0]), *(each for each in ranked if each.id != leader[0].id)]

    def _current_first(self, statuses: MessageStatuses, ranked: list[Ranked]) -> Iterator[Ranked]:
        """What holds now goes just before the statement that it replaced, however differently it was worded."""
        question = self.signals.question
        given: set[str] = set()
        found = {each.id: each for each in ranked}
        for each in ranked:
            rows = {id: self._corpus.stored.row_of[id] for id in statuses[each.id].replaced_by}
            places = {id: self._corpus.place_of_row.item(row) for id, row in rows.items()}
            replaced = [id for id, place in places.items() if place >= 0]
            current = []
            if replaced and given.isdisjoint(replaced):
                current = [_lifted(found.get(replaced[-1]) or self._ranked(places[replaced[-1]]), "replaces", each)]
            for placed in [each, *current] if question.asks_past or question.periods else [*current, each]:
                if placed.id not in given:
                    given.add(placed.id)
                    yield placed


def _lifted(ranked: Ranked, rule: str, to: Ranked) -> Ranked:
    return ranked.adjusted(rule, to.score - ranked.score)
