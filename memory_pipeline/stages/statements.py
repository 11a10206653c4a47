"""Claims, their topics and their messages, joined into statements. Only here does a claim meet its neighbours."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import groupby
from operator import attrgetter
from zlib import crc32

import polars as pl

from memory_pipeline.schema.claims import OTHER_TOPIC, Part, Replaced, Statement
from memory_pipeline.schema.enums import Change, Origin, Relation, Source, Stance, Timing
from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.schema.frames import from_frame
from memory_pipeline.stages.extraction.cues import fold
from memory_pipeline.stages.extraction.decisions import is_proposal, topic_asked_about
from memory_pipeline.stages.extraction.words import content_words, skip_lead_in
from memory_pipeline.stages.people import with_identities
from memory_pipeline.stages.topics.corrections import may_replace
from memory_pipeline.stages.vocabulary import Vocabulary

# Positions differ with the order of importing, so they only order the messages of one conversation.
SAID_ORDER = ["observed_at", "conversation", "position"]
_CORRECTS_WITHIN_SECONDS = 3600
_BARE_CORRECTION_WORDS = 2  # the wrong value and the right one
_FILED_UNDER = ("topic", "object", "value", "negated", "timing", "period_start", "period_end", "precision")


def join_statements(
    evidence: pl.DataFrame,
    claims: pl.DataFrame,
    topics: pl.DataFrame,
    links: pl.DataFrame,
    vocabulary: Vocabulary,
    rulings: Sequence[Ruling] = (),
) -> list[Statement]:
    """One space's statements, in the order said."""
    messages = evidence.sort(SAID_ORDER).with_row_index("order")
    claims, links = with_identities(messages, claims, links, rulings)
    joined = (
        topics.drop("space", "evidence_id")
        .join(claims.rename({"id": "claim_id"}), on="claim_id")
        .join(
            messages.select("order", "project", "conversation", "speaker", "origin", evidence_id="id"), on="evidence_id"
        )
        .sort("order", "start", "claim_id", "part")
    )
    joined = joined.select(each.name for each in fields(Statement) if each.name in joined.columns)
    statements = from_frame(Statement, joined.with_columns(digest=joined.hash_rows().reinterpret(signed=True)))
    statements = _with_what_they_answer(statements, messages)
    return _with_links(_with_parts(_link_corrections(statements, vocabulary)), links, vocabulary)


def _with_parts(statements: list[Statement]) -> list[Statement]:
    """A ruling on a compound sentence finds its own part by comparing all of them."""
    for _, of_claim in groupby(statements, key=attrgetter("claim_id")):
        siblings = list(of_claim)
        parts = tuple(Part(said.part, said.topic, said.object) for said in siblings)
        for said in siblings:
            said.parts = parts
            if len(parts) > 1:
                said.digest ^= crc32(repr(parts).encode())
    return statements


def _with_links(statements: list[Statement], links: pl.DataFrame, vocabulary: Vocabulary) -> list[Statement]:
    """A repeat is filed with what it repeats, and a slight statement stands if it bears on one that does."""
    incoming = defaultdict(list)
    columns = ("later_id", "later_part", "earlier_id", "earlier_part", "relation")
    for later_id, later_part, *link in links.sort("id").select(columns).iter_rows():
        incoming[later_id, later_part].append(link)
    standing: dict[tuple[str, int], Statement] = {}
    matters: set[object] = set()  # what the parser found standing statements to be about
    linked = []
    for said in statements:
        for claim_id, part, relation in incoming.get((said.claim_id, said.part), ()):
            if earlier := standing.get((claim_id, part)):
                said = _linked(said, earlier, Relation(relation), vocabulary)
        topic = vocabulary.topic(said.topic)
        matter = (said.subject, said.topic, topic.personal or said.project, topic.single_valued or said.object)
        is_plain_change = said.change is not Change.NONE and said.timing is Timing.PRESENT
        if said.stance is Stance.SLIGHT and is_plain_change and matter in matters:
            said = replace(said, stance=Stance.ASSERTED, digest=~said.digest)
        if said.stance is not Stance.SLIGHT:
            standing[said.claim_id, said.part] = said
            matters.update([matter] if said.object else [])
        linked.append(said)
    return linked


def _linked(said: Statement, earlier: Statement, relation: Relation, vocabulary: Vocabulary) -> Statement:
    digest = said.digest ^ (earlier.digest >> (1 + list(Relation).index(relation)))
    said = replace(said, stance=Stance.ASSERTED, digest=digest)
    says_alike = (said.topic, said.object, said.negated) == (earlier.topic, earlier.object, earlier.negated)
    if relation is Relation.SAME:
        is_parsed = said.object and earlier.object and said.topic == earlier.topic
        if is_parsed and (vocabulary.topic(said.topic).single_valued or said.object == earlier.object):
            return said  # they meet anyway, and their objects say whether they agree
        if said.origin == Origin.CONFIRMED:
            return said  # merged, a person's own wording would not be shown
        same = {name: getattr(earlier, name) for name in _FILED_UNDER}
        return replace(said, **same, change=Change.NONE, repeats=earlier.repeats or earlier.statement)
    if relation is Relation.REPLACES and says_alike and None in (said.value, earlier.value):
        if said.object and vocabulary.topic(said.topic).single_valued:
            return said
        said = replace(said, object=None, value=None)  # or else the two would be taken to agree
    return replace(
        said, replaces=(*said.replaces, Replaced(earlier.claim_id, earlier.part, relation is Relation.REPLACES))
    )


def _with_what_they_answer(statements: list[Statement], messages: pl.DataFrame) -> list[Statement]:
    """A yes stands only after an assistant's proposal, and a bare answer after its question. Tool output is no turn."""
    replies = {said.evidence_id for said in statements if said.stance in (Stance.ASSENT, Stance.ANSWER)}
    if not replies:
        return statements
    turns = messages.filter(pl.col("role").is_in([Source.USER.value, Source.ASSISTANT.value]))
    before = pl.col("id", "role", "text").shift().over("conversation", "project").name.prefix("previous_")
    answered = turns.select("id", before).filter(
        pl.col("id").is_in(list(replies)), pl.col("previous_role") == Source.ASSISTANT.value
    )
    previous = {id: (previous_id, text) for id, previous_id, _, text in answered.iter_rows()}

    def placed(said: Statement) -> Statement | None:
        if said.stance not in (Stance.ASSENT, Stance.ANSWER):
            return said
        id, text = previous.get(said.evidence_id, (None, ""))
        if said.stance is Stance.ASSENT:
            return replace(said, proposal_id=id) if is_proposal(text) else None
        if topic := topic_asked_about(text):
            return replace(said, proposal_id=id, topic=topic, digest=said.digest ^ crc32(topic.encode()))
        return replace(said, stance=Stance.SLIGHT)

    return [*filter(None, map(placed, statements))]


def _link_corrections(statements: list[Statement], vocabulary: Vocabulary) -> list[Statement]:
    """ "Sorry, I meant York" is about whatever its speaker had just said."""
    linked = []
    last: dict[tuple[str | None, str | None, str], Statement] = {}
    for statement in statements:
        speaker = (statement.conversation, statement.project, statement.subject)
        if statement.stance is Stance.SLIGHT and statement.change is not Change.CORRECTION:
            linked.append(statement)
            continue
        if (previous := last.get(speaker)) and _corrects(statement, previous):
            if statement.negated:
                continue  # "Not Leeds, York": the next part gives the value
            statement = replace(
                statement,
                stance=previous.stance,
                topic=previous.topic,
                kind=previous.kind,
                timing=previous.timing,
                negated=previous.negated,
                known_from=max(statement.known_from, previous.known_from),
                digest=statement.digest ^ previous.digest,
            )
            if not vocabulary.topic(previous.topic).single_valued and previous.object != statement.object:
                # The two objects never meet, so the correction also says no to the first.
                denial = replace(statement, object=previous.object, negated=not previous.negated)
                linked.append(replace(denial, part=-1 - statement.part))
        linked.append(statement)
        last[speaker] = statement
    return linked


def _corrects(statement: Statement, previous: Statement) -> bool:
    if statement.change is not Change.CORRECTION or statement.topic != OTHER_TOPIC:
        return False
    if statement.object is None or previous.object is None:
        return False
    if statement.claim_id == previous.claim_id and previous.topic == OTHER_TOPIC:
        return False  # the first half of "Not Leeds, York" denied nothing that was said
    if (statement.observed_at - previous.observed_at).total_seconds() > _CORRECTS_WITHIN_SECONDS:
        return False
    if statement.negated:
        return statement.object == previous.object
    said = fold(statement.quote)
    if len([*content_words(said[skip_lead_in(said) :])]) > _BARE_CORRECTION_WORDS + statement.object.count(" ") + (
        not said.isascii()
    ):
        return False  # it names what it is about, which is for a link to find
    return may_replace(previous.topic, previous.object, statement.object)
