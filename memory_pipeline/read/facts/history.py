"""Facts along the axis of knowledge: every version, and the difference between two times."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from memory_pipeline.errors import BadInput
from memory_pipeline.read.view import View
from memory_pipeline.schema.enums import Status
from memory_pipeline.schema.facts import Fact


@dataclass(frozen=True, slots=True)
class Changed:
    before: Fact
    after: Fact


@dataclass(frozen=True, slots=True, kw_only=True)
class Diff:
    since: datetime
    until: datetime
    learnt: list[Fact]
    changed: list[Changed]
    ended: list[Fact]  # retracted, or closed with nothing in its place; the wording says which


def history(view: View, topic: str | None, subject: str | None) -> list[Fact]:
    """Each version as it read at the last moment at which it was believed."""
    facts = []
    for version in view.versions(topic, subject, past=True):
        closed = version.known_to if version.known_to and version.known_to <= view.known_at else None
        then = view.at(closed - timedelta(microseconds=1)) if closed else view
        facts.append(replace(then.lookup.fact(version), known_to=closed))
    return sorted(facts, key=lambda fact: (fact.subject, fact.topic, fact.known_from, fact.observed_at, fact.id))


def diff(view: View, since: datetime) -> Diff:
    if since > view.known_at:
        raise BadInput(f"The diff would start on {since:%Y-%m-%d}, after it ends. Swap the two times.")
    earlier = view.at(since)
    known_before = {version.id for version in earlier.versions()}
    now = {fact.id: fact for fact in view.facts(history=True)}
    changed, ended, explained = [], [], set()
    for before in earlier.facts():
        after = now.get(before.id)
        if after is None or after.status is Status.ACTIVE or after.status is before.status:
            continue  # it stands, or has merged into a fact that says the same
        version = view.lookup.by_id(after.disputed_with if after.status is Status.DISPUTED else after.id)
        successor = view.lookup.current(version) if version else None
        if successor is None or successor.id == after.id or successor.id not in now:
            ended.append(after)
            continue
        explained.add(successor.id)
        if successor.negated and after.status is Status.SUPERSEDED:
            ended.append(after)
        else:
            changed.append(Changed(before, now[successor.id]))
    learnt = [fact for id, fact in now.items() if id not in known_before and id not in explained]
    return Diff(since=since, until=view.known_at, learnt=learnt, changed=changed, ended=ended)
