"""Signals to an order: the weighted sum, then the few rules that no weight can promise."""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field

import numpy as np

from memory_pipeline.read.recall.fact_statuses import MessageStatuses
from memory_pipeline.read.recall.index import Flags, Rows, Scores
from memory_pipeline.read.recall.query_expansion import SEEDS, follow
from memory_pipeline.read.recall.signals import WEIGHTS, Signals

# So that one session can't take every place, each of its hits after the first costs more than the one before.
CROWDING = {1: -0.1, 8: -0.6}  # by the hit after which it starts
SPARE_CANDIDATES, LEADING = 30, 3
SAME_PERSON_AGAIN = -0.7  # for each earlier hit about them, where a question names several
UNRELATED_BELOW_COSINE = 0.15
UNRELATED_BELOW_TOPIC = 0.18
_LONGEST_CHAIN = 50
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
        self.values: dict[str, Scores] = {}
        self._total = self._scores = np.zeros(len(self._corpus), np.float32)
        self.related: Flags = (
            (signals.words + signals.period + signals.kind > 0)
            | (signals.cosines >= UNRELATED_BELOW_COSINE)
            | (signals.topic >= UNRELATED_BELOW_TOPIC)
        )
        self._add(signals.all())
        self._add(follow(signals, self._scores, self._top(SEEDS, self.related & signals.answers)))
        self.related |= self.values["same_person"] > 0

    def best(self, count: int, among: Flags | None = None) -> list[Ranked]:
        return list(
            map(self._ranked, self._top(count, self.related if among is None else self.related & among).tolist())
        )

    def hits(self, statuses: MessageStatuses, count: int) -> list[Ranked]:
        """The best `count` messages of the project, and any of other projects that rank among them."""
        ranked = self._note_first(
            self._answer_first(self._each_person(self._spread(self.best(count + SPARE_CANDIDATES))))
        )
        kept = []
        for each in self._current_first(statuses, ranked, count):
            kept.append(each)
            if not (count := count - self._corpus.in_project.item(each.place)):
                break
        return sorted(kept, key=lambda each: statuses.is_void(each.id))

    def parts(self, ranked: Ranked) -> dict[str, float]:
        """Each signal's and each rule's part of the score."""
        parts = {name: round(WEIGHTS[name] * each.item(ranked.place), _DECIMALS) for name, each in self.values.items()}
        return {name: part for name, part in (parts | ranked.rules).items() if part}

    def _add(self, values: dict[str, Scores]) -> None:
        self.values |= values
        for name, each in values.items():
            self._total += each * np.float32(WEIGHTS[name])
        self._scores = np.round(self._total, _DECIMALS)

    def _top(self, count: int, among: Flags) -> Rows:
        """By score. Of equal messages the later comes first, and then the lower id."""
        places = np.flatnonzero(among)
        if len(places) > count:
            scores = self._scores[places]
            places = places[scores >= np.partition(scores, -count)[-count]]
        ids = [self._corpus.id(place) for place in places.tolist()]
        order = sorted(
            zip(
                (-self._scores[places]).tolist(),
                (-self._corpus.traits.second[places]).tolist(),
                ids,
                places.tolist(),
                strict=True,
            )
        )
        return np.array([place for *_, place in order[:count]], np.intp)

    def _current_first(self, statuses: MessageStatuses, ranked: list[Ranked], count: int) -> Iterator[Ranked]:
        """Further down, a mere doubt takes no place from another hit: the doubted fact quotes what came later."""
        question, found, given = self.signals.question, {each.id: each for each in ranked}, set[str]()
        among_hits = {each.id for each in ranked[:count]}
        for number, each in enumerate(ranked):
            wanted = None if number < LEADING or len(ranked) < count else among_hits
            group = self._with_later(statuses, each, found, given, wanted)
            yield from reversed(group) if question.asks_past or question.periods else group

    def _ranked(self, place: int) -> Ranked:
        return Ranked(place, self._corpus.id(place), round(self._scores.item(place), _DECIMALS))

    def _spread(self, ranked: list[Ranked]) -> list[Ranked]:
        taken: Counter[int] = Counter()
        spread = []
        for each in ranked:
            session = self._corpus.sessions.number.item(each.place)
            taken[session] += 1
            cost = sum(step * max(taken[session] - free, 0) for free, step in CROWDING.items())
            spread.append(each.adjusted("crowding", cost) if cost else each)
        return sorted(spread, key=lambda each: -each.score)

    def _each_person(self, ranked: list[Ranked]) -> list[Ranked]:
        """A question that compares or counts people needs something of every one of them."""
        if len(people := self.signals.about_people) < 2:
            return ranked
        taken, spread = [0] * len(people), []
        for each in ranked:
            own = [number for number, about in enumerate(people) if about[each.place]]
            again = min((taken[number] for number in own), default=max(taken))
            spread.append(each.adjusted("each_person", SAME_PERSON_AGAIN * again))
            for number in own:
                taken[number] += 1
        return sorted(spread, key=lambda each: -each.score)

    def _answer_first(self, ranked: list[Ranked]) -> list[Ranked]:
        """A guess tends to echo the question's words, but what a person said of the matter leads it."""
        if not ranked or self.signals.answers[ranked[0].place]:
            return ranked
        leader = self.best(1, self.signals.answers)
        if not leader:
            return ranked
        return [_lifted(leader[0], "leads_a_guess", ranked[0]), *(each for each in ranked if each.id != leader[0].id)]

    def _note_first(self, ranked: list[Ranked]) -> list[Ranked]:
        """An agent's note has no fact and no conversation to lift it, so it leads if nothing else is worded as near."""
        signals = self.signals
        if not ranked or not signals.traits.noted.any():
            return ranked
        likeness = (signals.own_words + signals.meaning) * signals.answers
        nearest = likeness == likeness.max()
        if (
            (nearest & ~signals.traits.noted).any()
            or not (notes := self.best(1, nearest))
            or notes[0].id == ranked[0].id
        ):
            return ranked
        return [_lifted(notes[0], "note", ranked[0]), *(each for each in ranked if each.id != notes[0].id)]

    def _with_later(
        self,
        statuses: MessageStatuses,
        each: Ranked,
        found: Mapping[str, Ranked],
        given: set[str],
        wanted: Set[str] | None,
    ) -> list[Ranked]:
        """What holds now, or may, and then the statement that it replaced, however differently it was worded."""
        if each.id in given:
            return []
        given.add(each.id)
        group, status = [each], statuses[each.id]
        for ids in (status.replaced_by, *((id,) for id in status.doubted_by if wanted is None or id in wanted)):
            places = {id: self._corpus.place_of_row.item(self._corpus.stored.row_of[id]) for id in ids}
            seen = [id for id, place in places.items() if place >= 0]
            if seen and given.isdisjoint(seen) and len(given) < _LONGEST_CHAIN + len(found):
                later = _lifted(found.get(seen[-1]) or self._ranked(places[seen[-1]]), "replaces", each)
                group[:0] = self._with_later(statuses, later, found, given, wanted)
        return group


def _lifted(ranked: Ranked, rule: str, to: Ranked) -> Ranked:
    return ranked.adjusted(rule, to.score - ranked.score)
