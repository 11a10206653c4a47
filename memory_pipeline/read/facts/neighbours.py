"""Finds the few statements and rulings that one fact depends on, so that a ruling costs the same in any space."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.enums import Action, Stance
from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.stages.facts import group_of, linked_groups
from memory_pipeline.stages.facts.ruling_targets import Rulings
from memory_pipeline.stages.vocabulary import Vocabulary


class Neighbours:
    """For one snapshot of a space. It takes in each ruling once."""

    def __init__(self, statements: Sequence[Statement], vocabulary: Vocabulary) -> None:
        self.nbytes = 200 * len(statements)
        self._statements = statements
        self._places = {(said.claim_id, said.part): place for place, said in enumerate(statements)}
        self._of_message: defaultdict[str, list[int]] = defaultdict(list)
        for place, said in enumerate(statements):
            self._of_message[said.evidence_id].append(place)
        self._vocabulary = vocabulary
        self._linked: dict[int, list[int]] | None = None
        self._rulings: defaultdict[str, list[Ruling]] = defaultdict(list)
        self._taken_in = 0
        self._lock = threading.Lock()

    def in_messages(self, ids: Iterable[str]) -> list[Statement]:
        return [self._statements[place] for id in ids for place in self._of_message.get(id, ())]

    def is_alone(self, said: Statement) -> bool:
        """Whether it is a fact by itself, whatever is ruled on others."""
        return said.stance is not Stance.SLIGHT and self._group_sizes[group_of(said, self._vocabulary)] == 1

    @cached_property
    def _group_sizes(self) -> Counter[str]:
        return Counter(group_of(said, self._vocabulary) for said in self._statements)

    def around(self, seeds: Iterable[Statement], rulings: Sequence[Ruling]) -> tuple[list[Statement], list[Ruling]]:
        """All that must be derived together with the seeds, in the order said, and the rulings on it."""
        with self._lock:
            for ruling in rulings[self._taken_in :]:
                for id in {span.evidence_id for span in ruling.spans}:
                    self._rulings[id].append(ruling)
            self._taken_in = max(self._taken_in, len(rulings))
            linked = self._linked = self._linked or self._link()
            last = rulings[-1].position if rulings else 0
            reached: set[int] = set()
            found: dict[int, Ruling] = {}
            waiting = [self._places[said.claim_id, said.part] for said in seeds]
            while waiting:
                if (first := waiting.pop()) in reached:
                    continue
                reached.update(linked[first])
                for id in {self._statements[place].evidence_id for place in linked[first]}:
                    for ruling in self._rulings.get(id, ()):
                        if ruling.position <= last:
                            found[ruling.position] = ruling
                            if ruling.action is Action.LINK:
                                waiting += [
                                    p for span in ruling.spans for p in self._of_message.get(span.evidence_id, ())
                                ]
        return [self._statements[place] for place in sorted(reached)], [found[position] for position in sorted(found)]

    def _link(self) -> dict[int, list[int]]:
        """Slight statements are included, because a ruling can make any of them stand."""
        standing = (replace(s, stance=Stance.ASSERTED) if s.stance is Stance.SLIGHT else s for s in self._statements)
        linked = {}
        for members in linked_groups(standing, Rulings([]), self._vocabulary):
            places = [self._places[said.claim_id, said.part] for _, said in members]
            linked.update(dict.fromkeys(places, places))
        return linked
