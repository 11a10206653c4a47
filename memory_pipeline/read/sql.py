"""One SELECT over a view's tables, in a DuckDB of its own that holds only those rows and can reach no file."""

import re
from contextlib import closing

import duckdb
import polars as pl

from memory_pipeline.errors import BadInput
from memory_pipeline.read.tables import ROW_TYPES, empty_table, table
from memory_pipeline.read.view import View

LONGEST_QUERY = 100_000
_NOT_IN_POLARS = re.compile(r"\b(INTERVAL|UNION|VARIANT|BIT|BIGNUM|GEOMETRY|TIME WITH TIME ZONE)\b")
_QUOTE = '"'
_SEALED = """
SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET python_enable_replacements = false;
SET temp_directory = ''; SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;
SET enable_external_access = false; SET lock_configuration = true
"""


def query(view: View, sql: str) -> pl.DataFrame:
    if len(sql) > LONGEST_QUERY:
        raise BadInput(f"The query is over {LONGEST_QUERY:,} characters. Shorten it.")
    with closing(duckdb.connect(":memory:")) as database:
        database.execute(_SEALED)
        try:
            statements = database.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise BadInput("Give one SELECT, DESCRIBE or SHOW statement. The tables can only be read.")
            # Only the tables that it names are loaded. A query that names none may still list them.
            named = ROW_TYPES.keys() & set(re.findall(r"\w+", sql.lower()))
            for name in named or ROW_TYPES:
                database.register(name, (table(view, name) if named else empty_table(name)).to_arrow())
            return _as_frame(database.sql(sql))
        except duckdb.PermissionException:
            raise BadInput(f"A query can't reach files. It can read {', '.join(ROW_TYPES)}.") from None
        except duckdb.CatalogException as error:
            raise BadInput(f"The query failed: {error}\nThe tables are {', '.join(ROW_TYPES)}.") from None
        except duckdb.Error as error:
            raise BadInput(f"The query failed: {error}") from None


def _as_frame(result: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    """Polars has no type for an interval, and a few others: those come as text."""
    columns = [
        f'#{place}{"::TEXT" * bool(_NOT_IN_POLARS.search(str(kind)))} AS "{name.replace(_QUOTE, 2 * _QUOTE)}"'
        for place, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1)
    ]
    frame: pl.DataFrame = result.project(", ".join(columns)).pl()
    return frame
