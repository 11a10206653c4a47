"""What a gate reads."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.schema.frames import to_frame
from memory_pipeline.schema.tables import TABLES
from memory_pipeline.stages.vocabulary import Vocabulary

REFLECTIONS = ("patterns", "associations", "loops", "forecasts")


class Tables(Mapping[str, pl.DataFrame]):
    """By table, all the stored rows of some spaces. Small spaces come together, as a query costs more than their rows.

    Every join is on `space` too, so an id from another space is simply not found.
    """

    vocabulary: Vocabulary
    trusted_origins: Sequence[str]
    checked: Collection[str] = TABLES  # the tables under judgement. The others are only looked up, and may be stale.

    @property
    @abstractmethod
    def rulings(self) -> Sequence[Ruling]: ...


def rows_of(tables: Tables, name: str) -> pl.LazyFrame:
    """A table's rows if it is being checked, with its name in the column `table`."""
    rows = tables[name] if name in tables.checked else to_frame(TABLES[name], [])
    return rows.lazy().with_columns(table=pl.lit(name))


def with_message(rows: pl.LazyFrame, tables: Tables, *columns: str | pl.Expr) -> pl.LazyFrame:
    """Add these columns of the message `evidence_id`. They are null if the row's space has no such message."""
    messages = tables["evidence"].lazy().select("space", *columns, evidence_id="id")
    return rows.join(messages, on=["space", "evidence_id"], how="left")


def with_claim(rows: pl.LazyFrame, tables: Tables, *columns: str) -> pl.LazyFrame:
    """Add these columns of the claim `claim_id`, each as `NAME_of_claim`. They are null if there is none."""
    named = pl.col(columns).name.suffix("_of_claim")
    claims = tables["claims"].lazy().select("space", named, claim_id="id")
    return rows.join(claims, on=["space", "claim_id"], how="left")
