"""Derives some groups of facts again from only what was known at a cut, and compares them with the stored rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from operator import attrgetter

import polars as pl

from memory_pipeline.gates.offences import Breach
from memory_pipeline.gates.tables import Tables
from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.enums import Change
from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.schema.frames import from_frame
from memory_pipeline.schema.times import END_OF_TIME
from memory_pipeline.stages.facts import derive_facts, linked_groups
from memory_pipeline.stages.facts.ruling_targets import Rulings
from memory_pipeline.stages.statements import join_statements
from memory_pipeline.stages.vocabulary import Vocabulary

REPLAYED_IN_FULL = 500  # statements; a larger space is sampled
SAMPLED_GROUPS = 100
SAMPLED_CLAIMS = 2000
CUTS = 4  # for each group, besides the present
_READ = ("evidence", "claims", "topics", "links", "facts")
_CUT_TO_SIZE = ("known_to", "claim_ids", "evidence_ids", "evidence_known_from")
_fixed_part = attrgetter(*(f.name for f in fields(FactVersion) if f.name not in (*_CUT_TO_SIZE, "group_digest")))


def replay(tables: Tables) -> Iterator[Breach]:
    if "facts" not in tables.checked:
        return
    spaces = _by_space(tables)
    sampled = {space for space, rows in spaces.items() if rows["topics"].height > REPLAYED_IN_FULL}
    for space in sampled:
        spaces[space]["facts"] = _sample(spaces[space]["facts"])
        spaces[space]["topics"] = _topics_for(spaces[space], tables.vocabulary)
    stored: dict[str, dict[str, list[FactVersion]]] = defaultdict(lambda: defaultdict(list))
    for version in from_frame(FactVersion, pl.concat(rows["facts"] for rows in spaces.values())) if spaces else ():
        stored[version.space][version.group_id].append(version)

    for space, rows in spaces.items():
        rulings = [ruling for ruling in tables.rulings if ruling.space == space]
        evidence, claims, topics, links, _ = (rows[name] for name in _READ)
        statements = join_statements(evidence, claims, topics, links, tables.vocabulary, rulings)
        ids, unmet = set(), stored[space]
        for members in linked_groups(statements, Rulings(rulings), tables.vocabulary):
            versions = [version for id in {group.id for group, _ in members} for version in unmet.pop(id, ())]
            if versions or space not in sampled:
                ids |= _differing([said for _, said in members], versions, rulings, tables.vocabulary)
        ids |= {version.id for versions in unmet.values() for version in versions}
        yield from (Breach("facts", space, id, "replay_differs") for id in ids)


def _by_space(tables: Tables) -> dict[str, dict[str, pl.DataFrame]]:
    """The tables of each space that has facts, or should have."""
    parts = {name: tables[name].partition_by("space", as_dict=True) for name in _READ}
    empty = {name: tables[name].clear() for name in _READ}
    return {
        str(key[0]): {name: parts[name].get(key, empty[name]) for name in _READ}
        for key in parts["topics"] | parts["facts"]
    }


def _sample(facts: pl.DataFrame) -> pl.DataFrame:
    """Linked groups share a digest. The few that grew last come first, since a small run derives only those.

    Then come those with several versions, in an order that is arbitrary and repeatable.
    """
    claims, grew_at = pl.col("claims"), pl.col("evidence_known_from").list.max()
    grew_last = (pl.col("grew_at").rank("max", descending=True) <= SAMPLED_GROUPS // 10).fill_null(False)
    groups = (
        facts.group_by("group_digest")
        .agg(changed=pl.len() > 1, claims=pl.col("claim_ids").list.len().sum(), grew_at=grew_at.max())
        .filter(claims <= SAMPLED_CLAIMS // 4)
        .sort(grew_last, "changed", "group_digest", descending=[True, True, False])
        .head(SAMPLED_GROUPS)
        .filter(claims.cum_sum() <= SAMPLED_CLAIMS)
    )
    return facts.join(groups, on="group_digest", how="semi")


def _topics_for(rows: Mapping[str, pl.DataFrame], vocabulary: Vocabulary) -> pl.DataFrame:
    """What these facts cite, what could have met it, and the conversations in which a correction borrows a topic."""
    single_valued = [key for key, topic in vocabulary.items() if topic.single_valued]
    about = pl.when(pl.col("topic").is_in(single_valued)).then(pl.lit("")).otherwise("object")
    meeting = pl.concat_str("subject", "topic", about, separator="\x1f")
    claims = rows["claims"].select("subject", claim_id="id")
    conversations = rows["evidence"].select("conversation", evidence_id="id")
    facts, topics = rows["facts"], rows["topics"]
    needed = (
        pl.col("claim_id").is_in(facts["claim_ids"].explode().implode())
        | meeting.is_in(facts.select(meeting).to_series().implode())
        | (pl.col("change") == Change.CORRECTION.value).any().over("conversation")
    )
    placed = topics.join(claims, on="claim_id").join(conversations, on="evidence_id")
    wanted = set(placed.filter(needed)["claim_id"])
    # A link may file a claim elsewhere, so each brings the earlier ones that it is linked to.
    links = rows["links"].select("later_id", "earlier_id").rows()
    while more := {earlier for later, earlier in links if later in wanted} - wanted:
        wanted |= more
    return topics.filter(pl.col("claim_id").is_in(list(wanted)))


def _differing(
    statements: Sequence[Statement],
    stored: Sequence[FactVersion],
    rulings: Sequence[Ruling],
    vocabulary: Vocabulary,
) -> set[str]:
    messages = {statement.evidence_id for statement in statements}
    rulings = [r for r in rulings if any(span.evidence_id in messages for span in r.spans)]
    earlier = sorted({s.known_from for s in statements} | {r.observed_at for r in rulings})[:-1]
    cuts = {earlier[step * len(earlier) // CUTS] for step in range(CUTS) if earlier}
    ids = set()
    for cut in (*cuts, END_OF_TIME):
        known = [statement for statement in statements if statement.known_from <= cut]
        replayed = derive_facts(known, [r for r in rulings if r.observed_at <= cut], vocabulary)
        expected, found = _as_known_at(replayed, END_OF_TIME), _as_known_at(stored, cut)
        ids |= {id for id, *_ in (expected - found) + (found - expected)}
    return ids


def _as_known_at(versions: Iterable[FactVersion], cut: datetime) -> Counter[tuple[str, object, object, object]]:
    """The versions without whatever happened to them after the cut."""
    return Counter(
        (
            version.id,
            _fixed_part(version),
            version.known_to if version.known_to and version.known_to <= cut else None,
            frozenset(
                evidence
                for evidence in zip(version.evidence_known_from, version.claim_ids, version.evidence_ids, strict=False)
                if evidence[0] <= cut
            ),
        )
        for version in versions
        if version.known_from <= cut
    )
