"""Which statements meet, and which groups need deriving again."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Action, Change
from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.stages.facts.ruling_targets import Rulings
from memory_pipeline.stages.facts.timeline import words_of
from memory_pipeline.stages.facts.versions import Group, derive_versions
from memory_pipeline.stages.vocabulary import Vocabulary


def group_of(statement: Statement, vocabulary: Vocabulary) -> str:
    topic = vocabulary.topic(statement.topic)
    if topic.single_valued and (statement.object or statement.change is Change.ENDING):
        about = ""
    else:
        about = statement.object or f'"{words_of(statement)}"'  # without a link, it meets only its repetitions
    project = None if topic.personal else statement.project
    return derive_id("g", statement.space, statement.subject, statement.topic, project, about)


def derive_facts(
    statements: Iterable[Statement], rulings: Sequence[Ruling], vocabulary: Vocabulary
) -> list[FactVersion]:
    """Every version of every fact."""
    return refresh_facts(statements, rulings, vocabulary, {})[0]


def facts_at(
    statements: Iterable[Statement], rulings: Sequence[Ruling], vocabulary: Vocabulary, known_at: datetime
) -> list[FactVersion]:
    """The facts as known then. It skips the versions between rulings, each of which costs a pass over its groups."""
    ruled = Rulings(rulings)
    linked = linked_groups(statements, ruled, vocabulary)
    return [version for members in linked for version in derive_versions(members, "", ruled, as_of=known_at)]


def refresh_facts(
    statements: Iterable[Statement], rulings: Sequence[Ruling], vocabulary: Vocabulary, stored: Mapping[str, str]
) -> tuple[list[FactVersion], set[str]]:
    """The versions of the groups whose digest is not the stored one, and the stored groups that are out of date."""
    ruled = Rulings(rulings)
    versions, outdated = [], set(stored)
    for members in linked_groups(statements, ruled, vocabulary):
        inputs = [
            (said.digest, said.proposal_id, *[(r.action, r.observed_at, r.note, r.details) for r in ruled.on(said)])
            for _, said in members
        ]
        digest, groups = derive_id("", inputs), {group.id for group, _ in members}
        if all(stored.get(group) == digest for group in groups):
            outdated -= groups
        else:
            versions += derive_versions(members, digest, ruled)
    return versions, outdated


def linked_groups(
    statements: Iterable[Statement], rulings: Rulings, vocabulary: Vocabulary
) -> list[list[tuple[Group, Statement]]]:
    """The statements that must be derived together, each with its group, in the order said."""
    placed = [
        (Group(group_of(said, vocabulary), None if vocabulary.topic(said.topic).personal else said.project), said)
        for each in statements
        if (said := rulings.kept(each))
    ]
    leaders: dict[str, str] = {}

    def leader(group: str) -> str:
        while (above := leaders.get(group, group)) != group:
            leaders[group] = leaders.get(above, above)
            group = leaders[group]
        return group

    groups = {(said.claim_id, said.part): group.id for group, said in placed}
    by_ruling: dict[int, str] = {}
    for group, said in placed:
        linked = [groups.get((earlier.claim_id, earlier.part)) for earlier in said.replaces]
        linked += [by_ruling.setdefault(id(r), group.id) for r in rulings.on(said) if r.action is Action.LINK]
        for other in filter(None, linked):
            leaders[leader(other)] = leader(group.id)
    together = defaultdict(list)
    for group, said in placed:
        together[leader(group.id)].append((group, said))
    return list(together.values())
