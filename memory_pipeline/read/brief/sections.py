"""What belongs in a brief, section by section, the most needed first."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from operator import attrgetter
from typing import NamedTuple

from memory_pipeline.read import reflection
from memory_pipeline.read.assumptions import assumptions
from memory_pipeline.read.facts import freshness_after
from memory_pipeline.read.recall.prompt import word_message
from memory_pipeline.read.review import unconfirmed_imports
from memory_pipeline.read.view import View
from memory_pipeline.schema.answers import BriefLine, Section
from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.schema.enums import Freshness, Kind, Status
from memory_pipeline.schema.evidence import OWNER, Message
from memory_pipeline.schema.facts import Fact
from memory_pipeline.schema.reflection import OPEN_STATES, Loop, LoopState, Pattern
from memory_pipeline.stages.sensitivity import is_sensitive
from memory_pipeline.text import languages

LATELY = timedelta(days=30)
_LOOP_STALE_DAYS = 60
_TURNS_LOST_IF_VAGUE = 2


class Gathered(NamedTuple):
    spoken: str
    lines: list[BriefLine]
    withheld: int  # sensitive lines


Candidate = tuple[BriefLine, bool]  # and whether it is sensitive
_SECTION_OF_KIND = {Kind.DECISION: Section.DECISIONS, Kind.LESSON: Section.LESSONS}


def gather(view: View, *, sensitive: bool) -> Gathered:
    gatherer = _Gatherer(view)
    candidates = [
        *gatherer.unread_decisions(),
        *gatherer.facts(),
        *gatherer.loops(),
        *gatherer.patterns(),
        *gatherer.changes(),
        *gatherer.imported(),
    ]
    shown = [line for line, is_delicate in candidates if sensitive or not is_delicate]
    order = list(Section)
    return Gathered(
        gatherer.spoken, sorted(shown, key=lambda line: order.index(line.section)), len(candidates) - len(shown)
    )


def _is_vague(fact: Fact) -> bool:
    """A passing remark that only touches its topic: "It was so peaceful there", and not "I play the clarinet"."""
    is_plain = fact.kind not in _SECTION_OF_KIND and fact.project is None and not fact.verified
    return is_plain and fact.object is None and fact.occasions == 1


class _Gatherer:
    def __init__(self, view: View) -> None:
        self._view = view
        versions = view.versions()
        self._known = [view.lookup.fact(version) for version in versions]
        self._holding = {version.id for version in versions if view.lookup.holds(version)}
        self._loops = reflection.loops(view)
        self._assumed = assumptions(view)
        self.spoken = max(languages.LANGUAGES, key=Counter(fact.language for fact in self._known).__getitem__)
        self._words = languages.load(self.spoken, "brief")

    def facts(self) -> Iterator[Candidate]:
        followed = {(id, loop.quote) for loop in self._loops for id in loop.evidence_ids}
        seen = set()
        for fact in self._most_needed_first([fact for fact in self._known if fact.id in self._holding]):
            decided = any(id in self._assumed for id in fact.evidence_ids)
            is_loop = fact.kind is Kind.PLAN and any((id, fact.quote) in followed for id in fact.evidence_ids)
            # One sentence can back several facts, and is shown once.
            if (said := (fact.evidence_ids[0], fact.quote)) in seen or (is_loop and not fact.pinned and not decided):
                continue
            seen.add(said)
            section = Section.DECISIONS if decided else _SECTION_OF_KIND.get(fact.kind, Section.FACTS)
            yield self._fact(Section.PROFILE if fact.pinned else section, fact)

    def unread_decisions(self) -> Iterator[Candidate]:
        """Messages that name what they assume, and back no fact."""
        for id in reversed(self._assumed):
            if (message := self._view.message(id)) and not self._view.lookup.backed_by(id):
                yield self._message(Section.DECISIONS, message)

    def loops(self) -> Iterator[Candidate]:
        lately_first = sorted(self._loops, key=attrgetter("last_mentioned_at", "id"), reverse=True)
        for loop in sorted(lately_first, key=lambda loop: loop.state is LoopState.WAITING):
            if loop.state in OPEN_STATES:
                yield self._reflected(Section.LOOPS, loop, loop.last_mentioned_at, _LOOP_STALE_DAYS)

    def patterns(self) -> Iterator[Candidate]:
        days = self._view.vocabulary.topic(OTHER_TOPIC).stale_after_days
        for pattern in reflection.patterns(self._view):
            yield self._reflected(Section.PATTERNS, pattern, pattern.known_from, days)

    def changes(self) -> Iterator[Candidate]:
        lately = (fact for fact in self._known if self._view.known_at - fact.known_from <= LATELY)
        ended = [fact for fact in lately if fact.status is Status.SUPERSEDED and fact.superseded_by]
        for fact in sorted(ended, key=attrgetter("known_from", "id"), reverse=True):
            yield self._fact(Section.CHANGES, fact)

    def imported(self) -> Iterator[Candidate]:
        for message in reversed(unconfirmed_imports(self._view)):
            yield self._message(Section.IMPORTED, message)

    def _most_needed_first(self, facts: list[Fact]) -> list[Fact]:
        """Within a tier, every topic gets its first line before any gets a second."""
        facts = sorted(
            facts, key=lambda f: (f.verified, f.occasions, not _is_vague(f), f.observed_at, f.id), reverse=True
        )
        before: Counter[object] = Counter()
        ranks = {}
        for fact in facts:
            tier = self._tier(fact)
            peers = (tier, fact.subject, fact.topic, fact.project)
            # A project's conventions are all needed, unlike a hundred likes of food.
            is_work = self._view.project is not None and fact.project is not None
            turn = before[peers] // (5 if is_work else 1) + _TURNS_LOST_IF_VAGUE * _is_vague(fact)
            ranks[fact.id] = (tier, turn, not is_work)
            before[peers] += 1
        return sorted(facts, key=lambda fact: ranks[fact.id])

    def _tier(self, fact: Fact) -> int:
        if fact.verified or any(self._warnings(id) for id in fact.evidence_ids):
            return 0
        if fact.kind in (Kind.EVENT, Kind.PLAN):
            return 3 if self._view.known_at - fact.observed_at <= LATELY else 5
        if fact.freshness is Freshness.STALE:
            return 4
        is_loose = fact.topic == OTHER_TOPIC and fact.kind is Kind.FACT
        return 2 if is_loose or fact.draft or fact.subject != OWNER else 1

    def _fact(self, section: Section, fact: Fact) -> Candidate:
        notes = [fact.wording]
        if fact.reason and fact.reason not in fact.quote:
            notes.append(self._words["reason"].format(reason=fact.reason))
        notes += [
            self._words["rejected"].format(alternative=each) for each in fact.alternatives if each not in fact.quote
        ]
        if fact.project and self._view.project is None:
            notes.append(self._words["project"].format(project=fact.project))
        notes += [warning for id in fact.evidence_ids for warning in self._warnings(id)]
        line = BriefLine(
            section=section, id=fact.id, wording=" ".join(notes), observed_at=fact.observed_at, freshness=fact.freshness
        )
        return line, fact.sensitive and not fact.pinned

    def _message(self, section: Section, message: Message) -> Candidate:
        vocabulary = self._view.vocabulary
        said = word_message(message, (0, len(message.text)), [], self.spoken)
        age, days = self._view.known_at - message.observed_at, vocabulary.topic(OTHER_TOPIC).stale_after_days
        line = BriefLine(
            section=section,
            id=message.id,
            wording=" ".join([said, *self._warnings(message.id)]),
            observed_at=message.observed_at,
            freshness=freshness_after(age, days),
        )
        return line, is_sensitive(message.text, vocabulary)

    def _reflected(
        self, section: Section, row: Loop | Pattern, last: datetime, stale_after_days: int | None
    ) -> Candidate:
        dated = self._words["last_mentioned"].format(day=last.date().isoformat())
        wording = row.wording if last.date().isoformat() in row.wording else f"{row.wording} {dated}"
        freshness = freshness_after(self._view.known_at - last, stale_after_days)
        return BriefLine(
            section=section, id=row.id, wording=wording, observed_at=last, freshness=freshness
        ), row.sensitive

    def _warnings(self, evidence_id: str) -> list[str]:
        """For each assumption of a decision that no longer stands."""
        warnings = []
        for fact in self._assumed.get(evidence_id, ()):
            if fact is None:
                warnings.append(self._words["assumption_gone"])
            elif fact.status is not Status.ACTIVE or fact.freshness is Freshness.STALE:
                state = self._words["states"][fact.freshness if fact.status is Status.ACTIVE else fact.status]
                shown = not fact.sensitive and self._view.lookup.by_id(fact.id)
                what = f'"{fact.quote}" [{fact.id}]' if shown else f"[{fact.id}]"
                warnings.append(self._words["assumption_changed"].format(what=what, state=state))
        return warnings
