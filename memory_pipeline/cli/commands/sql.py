"""The `sql` command."""

import math
import sys
from datetime import date
from decimal import Decimal
from typing import Any

import click

from memory_pipeline.cli.base import command
from memory_pipeline.cli.output import Output
from memory_pipeline.memory import Memory

_ROWS_SHOWN = 200


@command("sql")
@click.argument("query")
def sql(memory: Memory, out: Output, query: str, **flags: Any) -> None:
    """Query one space's published tables, read-only, in DuckDB's SQL.

    "SHOW TABLES" lists them, and "DESCRIBE facts" gives a table's columns. A QUERY of - is read from standard input.
    """
    found = memory.sql(sys.stdin.buffer.read().decode("utf-8-sig", "replace") if query == "-" else query, **flags)
    rows = [_plain(row) for row in (found if out.as_json else found.head(_ROWS_SHOWN)).iter_rows(named=True)]

    def show() -> None:
        out.table(found.columns, (list(row.values()) for row in rows), "No rows.")
        if found.height > len(rows):
            out.line(f"and {found.height - len(rows):,} more: --json lists all.")

    out.result(rows, show)


def _plain(value: Any) -> Any:
    """A query can give types that JSON lacks."""
    match value:
        case dict():
            return {name: _plain(inner) for name, inner in value.items()}
        case list():
            return list(map(_plain, value))
        case Decimal():
            return int(value) if value == int(value) else float(value)
        case float():
            return value if math.isfinite(value) else None
        case bytes():
            return value.hex()
    return value if value is None or isinstance(value, str | int | date) else str(value)
