"""The published tables as frames, each holding only what one view may see."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches

import polars as pl

from memory_pipeline.errors import BadArgument
from memory_pipeline.read import reflection
from memory_pipeline.read.view import View
from memory_pipeline.schema.fact_history import FactState
from memory_pipeline.schema.frames import to_frame
from memory_pipeline.schema.tables import TABLES

ROW_TYPES: dict[str, type] = TABLES | {"fact_history": FactState}
_COMPUTED: dict[str, Callable[[View], Sequence[object]]] = {
    "fact_history": View.fact_history,
    "patterns": reflection.patterns,
    "associations": reflection.associations,
    "loops": reflection.loops,
    "forecasts": reflection.forecasts,
}
_BOOKKEEPING = ("group_id", "group_digest", "search_digest")  # digests of rows that the view may not see


def table(view: View, name: str) -> pl.DataFrame:
    if name not in ROW_TYPES:
        close = "".join(f" Did you mean {each}?" for each in get_close_matches(name, ROW_TYPES, n=1))
        raise BadArgument(f"{name[:80]!r} is no table.{close} The tables are {', '.join(ROW_TYPES)}.")
    rows = to_frame(ROW_TYPES[name], _COMPUTED[name](view)) if name in _COMPUTED else view.stored_rows(name)
    return rows.drop(_BOOKKEEPING, strict=False)


def empty_table(name: str) -> pl.DataFrame:
    return to_frame(ROW_TYPES[name], []).drop(_BOOKKEEPING, strict=False)
