"""The rules of what a read may see. `View` and `LogView` apply them, and nothing else does."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.labels import Filter


@dataclass(frozen=True, slots=True, kw_only=True)
class Scope:
    space: str
    project: str | None  # None for every project
    known_at: datetime
    valid_at: datetime
    filter: Filter | None = None  # the reader takes all other messages out of the space, as if they were forgotten

    def has_project(self, project: str | None) -> bool:
        """What belongs to no project is seen from all of them."""
        return self.project is None or project in (None, self.project)

    def sees(self, message: Message) -> bool:
        is_inside = self.filter is None or self.filter.takes(message)
        return is_inside and message.observed_at <= self.known_at and self.has_project(message.project)

    @property
    def project_filter(self) -> pl.Expr:
        """`has_project`, for a frame."""
        return pl.lit(True) if self.project is None else (pl.col("project") == self.project).fill_null(True)
