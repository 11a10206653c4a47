"""A table's column schema and column lineage for Dagster, read from the dataclass of its rows."""

from dataclasses import fields
from functools import cache

import dagster as dg

from memory_pipeline.schema.frames import ColumnType, column_types
from memory_pipeline.schema.tables import TABLES


@cache
def column_schema(row_type: type) -> dg.TableSchema:
    kinds = column_types(row_type)
    return dg.TableSchema(
        [
            dg.TableColumn(
                field.name,
                _type_name(kinds[field.name]),
                field.metadata.get("description"),
                dg.TableColumnConstraints(nullable=kinds[field.name].nullable),
            )
            for field in fields(row_type)
        ]
    )


def column_lineage(key: dg.AssetKey) -> dg.TableColumnLineage:
    """The sources are under the same key prefix as the table."""
    *prefix, table = key.path
    sources = {field.name: field.metadata.get("sources", ()) for field in fields(TABLES[table])}
    return dg.TableColumnLineage(
        {
            name: [dg.TableColumnDep(dg.AssetKey([*prefix, parent]), column) for parent, column in map(_split, named)]
            for name, named in sources.items()
            if named
        }
    )


def _split(source: str) -> tuple[str, str]:
    table, _, column = source.partition(".")
    return table, column


def _type_name(kind: ColumnType) -> str:
    return "enum" if kind.members else kind.dtype.base_type().__name__.lower()
