"""Whom the facts are about."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from memory_pipeline.read.view import View
from memory_pipeline.stages.people import name_key


@dataclass(frozen=True, slots=True, kw_only=True)
class Person:
    name: str  # the subject of their facts: `user` for the owner
    other_names: list[str]
    facts: int  # those that hold


def people(view: View) -> list[Person]:
    """Those with the most facts first."""
    counts: Counter[str] = Counter()
    for version in view.versions():
        counts[version.subject] += view.lookup.holds(version)
    others = defaultdict(list)
    for key, (name, subject) in sorted(view.names.items()):
        if key != name_key(subject):
            others[subject].append(name)
    listed = (Person(name=name, other_names=others[name], facts=count) for name, count in counts.items())
    return sorted(listed, key=lambda person: (-person.facts, person.name))
