"""Which messages back facts, and on which topics, as arrays that ranking can use whole."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from memory_pipeline.read.scope import Scope
from memory_pipeline.schema.times import to_micros
from memory_pipeline.stages.vocabulary import Topic, Vocabulary

_PER_CLAIM = "claim_ids", "evidence_ids", "evidence_known_from"
_NEVER = np.iinfo(np.int64).max


class Backing(NamedTuple):
    """One entry for each believed fact and each of its messages."""

    rows: NDArray[np.intp]  # in the snapshot's messages
    topics: NDArray[np.intp]  # in `vocabulary`
    of_author: NDArray[np.bool_]  # whether the fact is about the one who spoke
    worth: NDArray[np.float32]
    vocabulary: list[Topic]


class BackingTable:
    def __init__(self, facts: pl.DataFrame, claims: pl.DataFrame, messages: pl.DataFrame) -> None:
        cited = (
            facts.filter(~pl.col("retracted"))
            .select("topic", "subject", "project", "known_from", "known_to", *_PER_CLAIM)
            .explode(_PER_CLAIM)
            .join(claims.select("worth", claim_ids="id"), on="claim_ids")
            .join(messages.select("author", evidence_ids="id").with_row_index("row"), on="evidence_ids")
        )
        self._topic_keys = cited["topic"].unique().sort().to_list()
        self._worth = cited["worth"].fill_null(1).cast(pl.Float32).to_numpy()
        self._projects = cited["project"]
        self._columns = cited.select(
            pl.col("row").cast(pl.Int64),
            pl.col("topic").cast(pl.Enum(self._topic_keys)).to_physical().cast(pl.Int64),
            pl.col("subject").eq_missing(pl.col("author")).cast(pl.Int64),
            pl.max_horizontal("known_from", "evidence_known_from").cast(pl.Int64),
            pl.col("known_to").cast(pl.Int64).fill_null(_NEVER),
        ).to_numpy(order="fortran")
        self.nbytes = 2 * self._columns.nbytes

    def within(self, scope: Scope, vocabulary: Vocabulary) -> Backing:
        (rows, topics, of_author, since, until), moment = self._columns.T, to_micros(scope.known_at)
        seen = (since <= moment) & (moment < until)
        if scope.project is not None:
            seen &= (self._projects == scope.project).fill_null(True).to_numpy()
        return Backing(
            rows[seen],
            topics[seen],
            of_author[seen] > 0,
            self._worth[seen],
            list(map(vocabulary.topic, self._topic_keys)),
        )
