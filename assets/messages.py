"""The monthly stages. Each row belongs to one message, so a run derives only the rows of new messages."""

from collections.abc import Iterable
from functools import partial

import polars as pl

from memory_pipeline import judges
from memory_pipeline.build.derive.extractor import extract, own_version
from memory_pipeline.build.derive.stage_inputs import Batch
from memory_pipeline.build.stage import stage
from memory_pipeline.llm import replay
from memory_pipeline.schema.claims import Assignment, Claim, Extraction, Quarantined
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.frames import from_frame
from memory_pipeline.stages import claims as claim_stage
from memory_pipeline.stages import search_index as search_stage
from memory_pipeline.stages import topics as topic_stage
from memory_pipeline.stages.vocabulary import load_vocabulary


@stage(reads=["log"], group="sources", tally="'role_' || role")
def evidence(batch: Batch) -> Iterable[Message]:
    """One row per message, verbatim, with who said it and when."""
    return batch.logged_messages()


@stage(
    reads=["evidence", "receipts"],
    group="extraction",
    logic=lambda home: (claim_stage.fingerprint(), judges.fingerprint(home.config)),
    settings=lambda home: (
        sorted(home.config.importing.trusted_origins),
        replay.fingerprint(home.config),
        own_version(home),
    ),
    tally="'kept_' || kind",
)
def claims(batch: Batch) -> Iterable[Claim]:
    """One row per span of a message that is worth remembering and passed admission, with its conditions."""
    extraction = _extract(batch)
    batch.refusals[batch.slices] = extraction.quarantined
    return extraction.claims


@stage(reads=["evidence", "claims"], group="memory", tally="'quarantined_' || reason")
def quarantine(batch: Batch) -> Iterable[Quarantined]:
    """One row per proposed claim that failed admission, with the rule that it broke."""
    return batch.refusals.pop(batch.slices) if batch.slices in batch.refusals else _extract(batch).quarantined


@stage(
    reads=["claims"],
    group="extraction",
    logic=lambda home: topic_stage.fingerprint(load_vocabulary(home.topics_file)),
    settings=lambda home: load_vocabulary(home.topics_file).fingerprint,
    tally="if(topic = 'other', 'other', 'in_vocabulary')",
)
def topics(batch: Batch) -> Iterable[Assignment]:
    """One row per thing that a claim says about a topic of the vocabulary, with its object and period."""
    return topic_stage.assign_topics(
        from_frame(Claim, batch.read("claims")), batch.vocabulary, judges.Judges.of(batch.home)
    )


@stage(
    reads=["evidence"],
    group="memory",
    logic=lambda home: search_stage.fingerprint(home.config.embedding),
    settings=lambda home: home.config.embedding.model,
)
def search_index(batch: Batch) -> pl.DataFrame:
    """One row per passage of a message, with its search terms. Its vectors are stored by the hash of their text."""
    return search_stage.index_messages(from_frame(Message, batch.evidence))


def _extract(batch: Batch) -> Extraction:
    home, found = batch.home, Extraction([], [])
    trusted = home.config.importing.trusted_origins
    local = partial(claim_stage.extract_claims, trusted_origins=trusted, judges=judges.Judges.of(home))
    for messages in batch.messages_by_month():
        month = replay.overlay(home, messages, extract(home, messages, local))
        ruled = claim_stage.ruled_claims(messages, month.claims, home.log.rulings(messages[0].space), trusted)
        found.claims.extend([*month.claims, *ruled])
        found.quarantined.extend(month.quarantined)
    return found
