"""What belongs in a brief, under which heading, the most needed first."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from operator import attrgetter
from statistics import median

from memory_pipeline.read import reflection
from memory_pipeline.read.agent_notes import agent_notes
from memory_pipeline.read.brief.entries import Entry, Heading, Need
from memory_pipeline.read.facts.assumptions import assumptions
from memory_pipeline.read.facts.lookup import freshness_after
from memory_pipeline.read.facts.wording import Note, word_speaker
from memory_pipeline.read.recall.prompt import word_message
from memory_pipeline.read.review_queue import unconfirmed_imports
from memory_pipeline.read.view import View
from memory_pipeline.schema.answers import BriefLine, Section
from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.schema.enums import Freshness, Kind, Source, Stance, Status
from memory_pipeline.schema.evidence import OWNER, Message, local_time
from memory_pipeline.schema.facts import Fact
from memory_pipeline.schema.reflection import OPEN_STATES, Loop, LoopState, Pattern
from memory_pipeline.stages.sensitivity import is_sensitive
from memory_pipeline.text import languages

LATELY = timedelta(days=30)
_LOOP_STALE_DAYS = 60
_WORTH_OF_A_TURN = 0.1  # A topic's second line goes after another's first, unless it is worth this much more.
_WORTH_LOST_IF_VAGUE = 0.1
_SLIGHT_BELOW_USUAL, _FEWEST_TO_COMPARE = 0.2, 20  # The judges' scores are compared within a space.
_PROJECT_LINES_A_TURN = 5  # A project's conventions are all needed, unlike a hundred likes of food.
_RULE_TOPICS = "communication", "conventions"
_SECTION_OF_KIND = {Kind.DECISION: Section.DECISIONS, Kind.LESSON: Section.LESSONS}


class Gatherer:
    def __init__(self, view: View) -> None:
        self._view = view
        self._versions = {version.id: version for version in view.versions()}
        noted = [view.lookup.fact_and_notes(version) for version in self._versions.values()]
        self._facts = {fact.id: fact for fact, _ in noted}
        self._notes = {fact.id: notes for fact, notes in noted}
        scores = list(map(self._judged, self._facts.values()))
        self._least_worth = median(scores) - _SLIGHT_BELOW_USUAL if len(scores) >= _FEWEST_TO_COMPARE else 0
        self._loops = reflection.loops(view)
        self._assumed = assumptions(view)
        self.spoken = max(languages.LANGUAGES, key=Counter(fact.language for fact, _ in noted).__getitem__)
        self._words = languages.load(self.spoken, "brief")
        self._of_several_projects = len({fact.project for fact, _ in noted} - {None}) > 1

    def entries(self) -> list[Entry]:
        view = self._view
        notes = [note for note in agent_notes(view) if note.id not in self._assumed]
        return [
            *self._unread_decisions(),
            *self._holding(),
            *self._open_loops(),
            *(self._message(Section.NOTES, note) for note in reversed(notes)),
            *self._changes(),
            *self._patterns(),
            *(self._message(Section.IMPORTED, message) for message in reversed(unconfirmed_imports(view))),
        ]

    def _holding(self) -> Iterator[Entry]:
        followed = {(id, loop.quote) for loop in self._loops for id in loop.evidence_ids}
        holding = [self._facts[id] for id, version in self._versions.items() if self._view.lookup.holds(version)]
        # One sentence can back several facts. It is shown once, as the one that has most to warn of.
        shown: dict[tuple[str, str], Fact] = {}
        for fact in self._most_needed_first(holding):
            first = shown.setdefault(said := (fact.evidence_ids[0], fact.quote), fact)
            if fact.maybe_superseded_by and not first.maybe_superseded_by and not first.pinned:
                shown[said] = fact
        for fact in shown.values():
            decided = any(id in self._assumed for id in fact.evidence_ids)
            is_loop = fact.kind is Kind.PLAN and any((id, fact.quote) in followed for id in fact.evidence_ids)
            if fact.pinned:
                yield self._fact(Section.PROFILE, fact)
            elif decided or not is_loop:
                yield self._fact(Section.DECISIONS if decided else _SECTION_OF_KIND.get(fact.kind, Section.FACTS), fact)

    def _unread_decisions(self) -> Iterator[Entry]:
        """Messages that name what they assume, and back no fact."""
        for id in reversed(self._assumed):
            if (message := self._view.message(id)) and not self._view.lookup.backed_by(id):
                yield self._message(Section.DECISIONS, message)

    def _open_loops(self) -> Iterator[Entry]:
        lately_first = sorted(self._loops, key=attrgetter("last_mentioned_at", "id"), reverse=True)
        for loop in sorted(lately_first, key=lambda loop: loop.state is LoopState.WAITING):
            if loop.state in OPEN_STATES:
                yield self._reflected(Section.LOOPS, loop, loop.last_mentioned_at, _LOOP_STALE_DAYS)

    def _patterns(self) -> Iterator[Entry]:
        days = self._view.vocabulary.topic(OTHER_TOPIC).stale_after_days
        for pattern in reflection.patterns(self._view):
            yield self._reflected(Section.PATTERNS, pattern, pattern.known_from, days)

    def _changes(self) -> Iterator[Entry]:
        lately = (fact for fact in self._facts.values() if self._view.known_at - fact.known_from <= LATELY)
        ended = [fact for fact in lately if fact.status is Status.SUPERSEDED and fact.superseded_by]
        for fact in sorted(ended, key=attrgetter("known_from", "id"), reverse=True):
            yield self._fact(Section.CHANGES, fact)

    def _most_needed_first(self, facts: list[Fact]) -> list[Fact]:
        """What a person vouched for, then the user's own, then by worth, with the topics taking turns."""
        worth = {fact.id: self._worth(fact) for fact in facts}
        facts = sorted(facts, key=lambda fact: (worth[fact.id], fact.observed_at, fact.id), reverse=True)
        before: Counter[object] = Counter()
        ranks = {}
        for fact in facts:
            need, is_work = self._need(fact), fact.project is not None
            peers = (need, fact.subject, fact.topic, fact.project)
            turn = before[peers] // (_PROJECT_LINES_A_TURN if is_work else 1)
            before[peers] += 1
            is_aside = fact.draft or (fact.subject != OWNER and not is_work)
            ranks[fact.id] = (need, not self._is_vouched_for(fact), is_aside, _WORTH_OF_A_TURN * turn - worth[fact.id])
        return sorted(facts, key=lambda fact: ranks[fact.id])

    def _judged(self, fact: Fact) -> float:
        """The judges' score, and more for what came up again or replaced something."""
        judged = self._view.worth(self._versions[fact.id].claim_id)
        return 1 - (0 if judged is None else 1 - judged) / (fact.occasions + len(fact.replaces))

    def _worth(self, fact: Fact) -> float:
        # "It was so peaceful there" only touches its topic, unlike "I play the clarinet".
        is_vague = fact.kind not in _SECTION_OF_KIND and not fact.project and not fact.object and fact.occasions == 1
        return round(self._judged(fact) - _WORTH_LOST_IF_VAGUE * is_vague, 2)

    def _is_vouched_for(self, fact: Fact) -> bool:
        return fact.verified or any(id in self._assumed for id in fact.evidence_ids)

    def _is_event(self, fact: Fact) -> bool:
        """One that brought a change says how things stand now."""
        return fact.kind in (Kind.EVENT, Kind.PLAN) and not fact.replaces

    def _need(self, fact: Fact) -> Need:
        if fact.pinned:
            return Need.PINNED
        if self._is_vouched_for(fact):
            return Need.STANDING
        if self._judged(fact) < self._least_worth and not self._view.lookup.followed_by(fact.id):
            return Need.SLIGHT
        if self._is_event(fact) or fact.status is Status.SUPERSEDED:
            return Need.RECENT if self._view.known_at - fact.known_from <= LATELY else Need.FADED
        return Need.FADED if fact.freshness is Freshness.STALE else Need.STANDING

    def _is_rule(self, fact: Fact) -> bool:
        """How the user wants work done, in words that they typed or confirmed themselves, and that nothing contests."""
        version, is_work = self._versions[fact.id], not self._view.vocabulary.topic(fact.topic).personal
        if fact.kind is Kind.PREFERENCE:
            is_instruction = fact.topic in _RULE_TOPICS or (is_work and fact.topic != OTHER_TOPIC) or bool(fact.project)
        else:
            is_instruction = fact.topic in _RULE_TOPICS and fact.kind in (Kind.FACT, Kind.DECISION)
        if not is_instruction or fact.source is not Source.USER or fact.subject != OWNER:
            return False
        stands = fact.status is Status.ACTIVE and not fact.maybe_superseded_by and version.stance is not Stance.DRAFT
        is_first_hand = fact.verified or not (fact.relayed or fact.inferred or fact.proposal)
        return stands and is_first_hand and self._is_owners(fact)

    def _is_owners(self, fact: Fact) -> bool:
        if fact.source is not Source.USER or not fact.speaker:
            return fact.source is Source.USER
        version = self._versions[fact.id]
        message = self._view.across_projects.message(version.evidence_ids[version.claim_ids.index(version.claim_id)])
        return message is not None and message.author == OWNER

    def _heading(self, section: Section, fact: Fact) -> Heading:
        if section in (Section.FACTS, Section.DECISIONS) and self._is_rule(fact):
            return Heading.RULES
        return Heading.EVENTS if section is Section.FACTS and self._is_event(fact) else Heading(section)

    def _fact(self, section: Section, fact: Fact) -> Entry:
        words, version, heading = self._words, self._versions[fact.id], self._heading(section, fact)
        added = [words["reason"].format(reason=fact.reason)] if fact.reason and fact.reason not in fact.quote else []
        added += [words["rejected"].format(alternative=each) for each in fact.alternatives if each not in fact.quote]
        added += [warning for id in fact.evidence_ids for warning in self._warnings(id)]
        project = [words["project"].format(project=fact.project)] if fact.project and not self._view.project else []
        day = local_time(fact.observed_at, version.utc_offset_minutes).date().isoformat()

        person = fact.subject if heading in (Heading.FACTS, Heading.EVENTS) and fact.subject != OWNER else None
        group = [person, fact.topic.replace("_", " ") if heading is Heading.FACTS else None]
        if project and self._of_several_projects:
            group.insert(0, words["in_project"].format(project=fact.project))
        text = words["quote"].format(quote=fact.quote)
        if not self._is_owners(fact):
            text = words["spoken"].format(speaker=word_speaker(version), quote=text)
        if notes := [note.text for note in self._notes[fact.id] if _is_news(note, fact, day, person)]:
            text = words["noted"].format(text=text, notes=words["separator"].join(notes))
        later = self._facts.get(fact.maybe_superseded_by or fact.superseded_by or "")
        wording = " ".join([fact.wording, *added, *project])
        return Entry(
            line=BriefLine(
                section=section, id=fact.id, wording=wording, observed_at=fact.observed_at, freshness=fact.freshness
            ),
            heading=heading,
            sensitive=fact.sensitive and not fact.pinned,
            short_id=self._view.across_projects.lookup.short_id(fact.id),
            day=day,
            text=" ".join([text, *added]),
            need=self._need(fact),
            group=", ".join(filter(None, group)),
            later=(later.id, words["quote"].format(quote=later.quote)) if later else None,
        )

    def _message(self, section: Section, message: Message) -> Entry:
        vocabulary, warnings = self._view.vocabulary, self._warnings(message.id)
        said = word_message(message, (0, len(message.text)), [], self.spoken)
        age, days = self._view.known_at - message.observed_at, vocabulary.topic(OTHER_TOPIC).stale_after_days
        line = BriefLine(
            section=section,
            id=message.id,
            wording=" ".join([said, *warnings]),
            observed_at=message.observed_at,
            freshness=freshness_after(age, days),
        )
        is_labelled = section is not Section.DECISIONS and message.dated  # by its heading
        project = message.project if message.project and not self._view.project else None
        return Entry(
            line=line,
            heading=Heading(section),
            sensitive=is_sensitive(message.text, vocabulary),
            short_id=message.id,
            day=message.said_at.date().isoformat(),
            text=self._words["quote"].format(quote=message.text.strip()) if is_labelled else line.wording,
            need=Need.FADED if line.freshness is Freshness.STALE and not warnings else Need.STANDING,
            group=self._words["in_project"].format(project=project) if project else "",
        )

    def _reflected(self, section: Section, row: Loop | Pattern, last: datetime, stale_after_days: int | None) -> Entry:
        day = last.date().isoformat()
        wording = (
            row.wording if day in row.wording else f"{row.wording} {self._words['last_mentioned'].format(day=day)}"
        )
        freshness = freshness_after(self._view.known_at - last, stale_after_days)
        return Entry(
            line=BriefLine(section=section, id=row.id, wording=wording, observed_at=last, freshness=freshness),
            heading=Heading(section),
            sensitive=row.sensitive,
            short_id=row.id,
            day=day,
            text=row.wording,
        )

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


def _is_news(note: Note, fact: Fact, day: str, person: str | None) -> bool:
    """Whether a note says more than the opening, the titles above the line, and the quote itself."""
    match note.key:
        case "said_once":
            return fact.verified
        case "about":
            return person is None
        case "condition":
            return any(
                note.text.endswith(each) and each not in fact.quote and day not in each for each in fact.conditions
            )
    return note.key != "pinned"
