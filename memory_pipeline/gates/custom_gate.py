"""A gate of the user's own: it is called like a built-in one, and the ids that it returns are traced to their rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

import polars as pl

from memory_pipeline.errors import Offence, RunFailed
from memory_pipeline.gates.offences import Breach, report
from memory_pipeline.gates.tables import Tables
from memory_pipeline.schema.tables import id_column

_REASON = "refused"
_LIKE_AN_ID = re.compile(r"[\w.:/-]{1,80}", re.ASCII)


class _Watched(Mapping[str, pl.DataFrame]):
    """The tables, with a note of which were read: the offending ids are looked for there."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.read: dict[str, pl.DataFrame] = {}

    def __getitem__(self, name: str) -> pl.DataFrame:
        self.read[name] = self._tables[name]
        return self.read[name].clone()

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)


def run_extra_gate(name: str, gate: Callable[[Mapping[str, pl.DataFrame]], object], tables: Tables) -> list[Offence]:
    watched = _Watched(tables)
    named = _as_frame(name, gate(watched))
    found: list[Breach] = []
    for table, rows in watched.read.items():
        keys = rows.select("space", id=id_column(table))
        refused = keys.join(named, on=named.columns, how="semi")
        found += [Breach(table, space, id, _REASON) for space, id in refused.iter_rows()]
        named = named.join(keys, on=named.columns, how="anti")
    # What is no row's id might be someone's words, and offences are stored with Dagster's records.
    found += [Breach("", "", id if _LIKE_AN_ID.fullmatch(id) else "(not an id)", _REASON) for id in named["id"]]
    return report(name, tables, found)


def _as_frame(name: str, returned: object) -> pl.DataFrame:
    if isinstance(returned, pl.LazyFrame):
        returned = returned.collect()
    if isinstance(returned, pl.DataFrame) and "id" in returned.columns:
        return returned.select(pl.col("^(space|id)$").cast(pl.String).fill_null(""))
    if isinstance(returned, Iterable) and not isinstance(returned, pl.DataFrame):
        ids = [returned] if isinstance(returned, str) else map(str, returned)
        return pl.DataFrame({"id": list(ids)}, {"id": pl.String})
    raise RunFailed(
        f"The gate `{name}` returned {type(returned).__name__}, so nothing was published. Have it return the offending "
        "ids, or a frame with an `id` column. An empty list passes."
    )
