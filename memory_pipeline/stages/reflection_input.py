"""Everything that one space knew at one time: the only input of reflection, in a run and in a read alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.enums import Stance
from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.stages.statements import SAID_ORDER
from memory_pipeline.stages.vocabulary import Vocabulary


@dataclass(frozen=True, kw_only=True, eq=False)
class Known:
    space: str
    known_at: datetime
    statements: list[Statement]  # in the order said, without those that were retracted, overruled or corrected
    messages: pl.DataFrame  # `Message` rows of every role, in the order said
    rulings: list[Ruling]
    superseded: frozenset[str]  # the claims whose facts a later fact has replaced
    vocabulary: Vocabulary
    withdrawn: frozenset[str] = frozenset()  # the messages of the statements that were left out


def believed_at(known_at: datetime) -> pl.Expr:
    """Selects the one version of each fact that the memory believed then."""
    return (pl.col("known_from") <= known_at) & (pl.col("known_to") > known_at).fill_null(True)


def know(
    space: str,
    known_at: datetime,
    statements: Sequence[Statement],
    messages: pl.DataFrame,
    rulings: Sequence[Ruling],
    vocabulary: Vocabulary,
    facts: pl.DataFrame,
) -> Known:
    """The statements, messages and rulings are those known by `known_at`. The facts are every version."""
    replaced = pl.col("superseded_by").is_not_null() & (pl.col("disputed_until") <= known_at).fill_null(True)
    # The archiving of a dispute voids nothing, so time alone never changes what reflection reads.
    corrected = replaced & pl.col("disputed_until").is_null() & (pl.col("valid_from") == pl.col("valid_to"))
    never_held = pl.col("retracted") | corrected.fill_null(False)
    ended = (
        facts.filter(believed_at(known_at), replaced | never_held)
        .select("claim_ids", "topic", "evidence_ids", "evidence_known_from", void=never_held)
        .explode("claim_ids", "evidence_ids", "evidence_known_from")
        .filter(pl.col("evidence_known_from") <= known_at)
    )
    void = set(ended.filter("void").select("claim_ids", "topic").iter_rows())
    return Known(
        space=space,
        known_at=known_at,
        statements=[s for s in statements if s.stance is not Stance.SLIGHT and (s.claim_id, s.topic) not in void],
        messages=messages.sort(SAID_ORDER),
        rulings=list(rulings),
        superseded=frozenset(ended.filter(~pl.col("void"))["claim_ids"]),
        vocabulary=vocabulary,
        withdrawn=frozenset(ended.filter("void")["evidence_ids"]),
    )
