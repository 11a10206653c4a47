"""How `assets/` declares a stage: what it reads, how it derives its rows, and what makes them out of date."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from inspect import getdoc
from typing import Any, NamedTuple

import polars as pl

from memory_pipeline.schema.tables import MONTHLY_TABLES, TABLES
from memory_pipeline.store.home import Home
from memory_pipeline.store.tables import Tables

# SQL for the name under which a row is counted, or a function that counts the table as of a time.
Tally = str | Callable[[Tables, datetime], Mapping[str, int]]


class Revision(NamedTuple):
    """New rows for a space. They replace the stored rows that match a row of `outdated`, or without it all."""

    rows: Iterable[Any]
    outdated: pl.DataFrame | None = None
    bookmarks: Sequence[int] = ()  # how far the stage has come, which `Space.bookmarks` gives back the next time


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    description: str
    derive: Callable[[Any], Any]
    reads: tuple[str, ...]
    group: str
    logic: Callable[[Home], object]
    settings: Callable[[Home], object]
    tally: Tally

    @property
    def row_type(self) -> type:
        return TABLES[self.name]

    @property
    def monthly(self) -> bool:
        return self.name in MONTHLY_TABLES

    @property
    def upstream(self) -> tuple[str, ...]:
        """The stages among what it reads. The rest is in the log."""
        return tuple(name for name in self.reads if name in TABLES)


def stage(
    *,
    reads: Sequence[str],
    group: str,
    logic: Callable[[Home], object] = lambda home: 1,
    settings: Callable[[Home], object] = lambda home: None,
    tally: Tally = "NULL",
) -> Callable[[Callable[[Any], Any]], Stage]:
    """Declare the stage that fills the table of the function's name.

    The function of a monthly table takes a `Batch`, and returns its rows or a frame of them. Any other takes a `Space`,
    and returns all of its rows, or a `Revision`. The rows are derived again when `logic` or `settings` gives another
    value.
    """

    def declare(derive: Callable[[Any], Any]) -> Stage:
        return Stage(
            name=derive.__name__,
            description=getdoc(derive) or "",
            derive=derive,
            reads=tuple(reads),
            group=group,
            logic=logic,
            settings=settings,
            tally=tally,
        )

    return declare
