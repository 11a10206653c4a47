"""Replays linked groups in the order in which things became known, and keeps each state of each fact as a version."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple

from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.enums import Action, Origin, Precision
from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.stages.facts.linked_timelines import Authority, Replacement, Timelines
from memory_pipeline.stages.facts.ruling_targets import Rulings
from memory_pipeline.stages.facts.timeline import Belief, Testimony


class Group(NamedTuple):
    id: str
    project: str | None


class State(NamedTuple):
    """All of a belief that makes a new version when it changes. More evidence alone does not."""

    lead: Testimony
    dismissal: Ruling | None
    valid_from: datetime | None
    valid_to: datetime | None
    precision: Precision | None
    superseded_by: str | None
    maybe_superseded_by: str | None
    disputed_with: str | None
    disputed_until: datetime | None
    challenged_by: str | None
    verified_at: datetime | None
    pinned: bool

    @classmethod
    def of(cls, belief: Belief) -> "State":
        return cls(
            belief.lead,
            belief.lead.dismissal,
            belief.valid_from,
            belief.valid_to,
            belief.precision,
            belief.successor.id if belief.successor else None,
            belief.doubter.id if belief.doubter and not belief.successor else None,
            belief.rival.id if belief.rival else None,
            belief.disputed_until,
            belief.challenger.id if belief.challenger else None,
            belief.confirmed_at,
            belief.pinned,
        )


@dataclass
class Version:
    id: str
    state: State
    known_from: datetime
    known_to: datetime | None = None
    joined: dict[Testimony, datetime] = field(default_factory=dict)


def derive_versions(
    members: Sequence[tuple[Group, Statement]], digest: str, rulings: Rulings, as_of: datetime | None = None
) -> list[FactVersion]:
    """`members` are the statements of linked groups, in the order said. `as_of` may skip earlier versions."""
    entries = [Testimony(said, group.id, order) for order, (group, said) in enumerate(members)]
    events: list[tuple[datetime, Testimony | Replacement, Ruling | None]] = [
        *((entry.statement.known_from, entry, None) for entry in entries),
        *((r.observed_at, e, r) for e in entries for r in rulings.on(e.statement) if r.action is not Action.LINK),
        *((replacement.known_from, replacement, None) for replacement in _replacements(entries, rulings)),
    ]
    events.sort(key=itemgetter(0))
    # A ruling starts the timelines over, so all up to the last one can be learnt in one step.
    since = max((at for at, _, ruling in events if ruling and as_of and at <= as_of), default=None)

    history, timelines = History(), Timelines()
    known: list[Testimony] = []
    for now, happening in groupby(events, key=lambda event: max(event[0], since or event[0])):
        arrived, in_order = [], True
        for _, event, ruling in happening:
            if isinstance(event, Replacement):
                timelines.learn(event)
                in_order &= event.authority <= Authority.JUDGE
            elif ruling:
                event.obey(ruling)
                in_order = False
            else:
                arrived.append(event)
        known += arrived
        if in_order and all(map(timelines.follows_on, arrived)):
            arrived.sort(key=attrgetter("rank"))
            history.extend(now, [belief for entry in arrived for belief in timelines.add(entry)])
        else:
            timelines.start_over(known)
            history.restate(now, timelines.beliefs)
    return [_to_row(members[version.state.lead.order][0], digest, version) for version in history.versions]


def _replacements(entries: Sequence[Testimony], rulings: Rulings) -> Iterator[Replacement]:
    """Those of the links, and those that an agent or a person gave."""
    by_part = {(entry.statement.claim_id, entry.statement.part): entry for entry in entries}
    ruled: dict[int, tuple[Ruling, list[Testimony], list[Testimony]]] = {}
    for entry in entries:
        for claim_id, part, is_sure in entry.statement.replaces:
            if earlier := by_part.get((claim_id, part)):
                authority = Authority.JUDGE if is_sure else Authority.DOUBT
                yield Replacement(earlier, entry, authority, entry.statement.known_from)
        for ruling in rulings.on(entry.statement):
            if ruling.action is Action.LINK:
                _, old, new = ruled.setdefault(id(ruling), (ruling, [], []))
                (new if entry.statement.evidence_id in ruling.details["later"] else old).append(entry)
    for ruling, old, new in ruled.values():
        authority, holds = Authority[ruling.details["by"].upper()], ruling.details["replaces"]
        for earlier in old:
            # Of a compound sentence, the half on the same topic takes its place.
            on_topic = [entry for entry in new if holds and entry.statement.topic == earlier.statement.topic]
            for later in on_topic or new:
                yield Replacement(earlier, later, authority, ruling.observed_at, holds)


class History:
    def __init__(self) -> None:
        self.versions: list[Version] = []
        self._open: dict[str, Version] = {}
        self._ids: dict[Belief, str] = {}

    def extend(self, now: datetime, changed: list[Belief]) -> None:
        """Record beliefs that have lost no evidence."""
        for belief in dict.fromkeys(changed):
            id = belief.id
            if self._ids.get(belief, id) != id:
                self._open.pop(self._ids[belief]).known_to = now
            version = self._record(now, id, belief)
            if len(version.joined) < len(belief.entries):
                version.joined.update(dict.fromkeys(belief.entries[len(version.joined) :], now))

    def restate(self, now: datetime, beliefs: list[Belief]) -> None:
        """Record all that is believed, and close the versions that no longer are."""
        by_id = {belief.id: belief for belief in beliefs}
        for id, version in list(self._open.items()):
            if id not in by_id or not version.joined.keys() <= set(by_id[id].entries):
                self._open.pop(id).known_to = now
        self._ids.clear()
        for id, belief in by_id.items():
            version = self._record(now, id, belief)
            for entry in belief.entries:
                version.joined.setdefault(entry, now)

    def _record(self, now: datetime, id: str, belief: Belief) -> Version:
        self._ids[belief] = id
        state, version = State.of(belief), self._open.get(id)
        if version and version.state == state:
            return version
        if version:
            version.known_to = now
        self._open[id] = Version(id, state, now, joined=dict(version.joined) if version else {})
        self.versions.append(self._open[id])
        return self._open[id]


def _to_row(group: Group, digest: str, version: Version) -> FactVersion:
    state, said = version.state, version.state.lead.statement
    retraction = state.dismissal if state.dismissal and state.dismissal.action is not Action.OVERRULE else None
    return FactVersion(
        space=said.space,
        id=version.id,
        group_id=group.id,
        group_digest=digest,
        subject=said.subject,
        topic=said.topic,
        object=said.object,
        negated=said.negated,
        project=group.project,
        kind=said.kind,
        stance=said.stance,
        timing=said.timing,
        source=said.source,
        speaker=said.speaker,
        claim_id=said.claim_id,
        quote=said.quote,
        statement=said.statement,
        language=said.language,
        conditions=said.conditions,
        reason=said.reason,
        alternatives=said.alternatives,
        proposal_id=said.proposal_id,
        inferred=said.inferred,
        relayed=said.origin == Origin.RELAYED,
        utc_offset_minutes=said.utc_offset_minutes,
        claim_ids=tuple([entry.statement.claim_id for entry in version.joined]),
        evidence_ids=tuple([entry.statement.evidence_id for entry in version.joined]),
        evidence_known_from=tuple(version.joined.values()),
        valid_from=state.valid_from,
        valid_to=state.valid_to,
        precision=state.precision,
        known_from=version.known_from,
        known_to=version.known_to,
        superseded_by=state.superseded_by,
        maybe_superseded_by=state.maybe_superseded_by,
        disputed_with=state.disputed_with,
        disputed_until=state.disputed_until,
        challenged_by=state.challenged_by,
        verified_at=state.verified_at,
        pinned=state.pinned,
        retracted=retraction is not None,
        retraction_reason=retraction.note if retraction else None,
    )
