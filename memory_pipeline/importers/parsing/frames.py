"""Reads the rows of a Polars, Arrow or pandas frame, a batch at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from memory_pipeline import progress
from memory_pipeline.errors import BadInput
from memory_pipeline.importers.entries import Parsed, Rejected
from memory_pipeline.importers.options import Options
from memory_pipeline.importers.parsing.fields import field_keys
from memory_pipeline.importers.parsing.rows import Rows, read_rows
from memory_pipeline.schema.frame_source import Frame

ROWS_A_BATCH = 5_000
_TEXT = (pa.string(), pa.large_string(), pa.string_view())
_UNREADABLE = "a value can't be read. Check its time, and that its text is UTF-8"


def read_frame(frame: Frame, options: Options) -> Iterator[Parsed]:
    try:
        table = pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError):
        raise BadInput("The frame can't be read as a table. Give each of its columns one type.") from None
    if not (columns := columns_to_read(table.schema, options)):
        raise BadInput("The frame has no `text` column. Add one, or name it with `fields={'text': NAME}`.")
    chosen = table.select(columns)
    return read_rows(lambda: batch_rows(chosen.to_batches(ROWS_A_BATCH), table.num_rows), options)


def columns_to_read(schema: pa.Schema, options: Options) -> list[int]:
    """The places of a message's fields, and of other text, which may name a speaker. There are none without `text`."""
    fields = field_keys(tuple(schema.names), tuple(options.fields.items()))
    return [
        place
        for place, column in enumerate(schema if "text" in fields else ())
        if column.name in fields.values() or column.type in _TEXT or pa.types.is_dictionary(column.type)
    ]


def batch_rows(batches: Iterable[pa.RecordBatch], total: int) -> Rows:
    number = 0
    for batch in batches:
        for row in _as_dicts(_with_plain_types(batch)):
            number += 1
            place = f"row {number}"
            yield Rejected(place, _UNREADABLE) if row is None else (place, row)
        progress.advance("Reading", number, total)


def _with_plain_types(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Python's times hold no nanoseconds, and older writers store text as bytes."""

    def plain(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_timestamp(kind) and kind.unit == "ns":
            return pa.timestamp("us", kind.tz)
        is_bytes = pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_binary_view(kind)
        return pa.large_string() if is_bytes else kind

    return pa.record_batch(
        [column.cast(plain(column.type), safe=False) for column in batch.columns], batch.schema.names
    )


def _as_dicts(batch: pa.RecordBatch) -> list[dict[str, Any] | None]:
    """None for a row that Python can't hold, which costs no other row."""
    try:
        return list(batch.to_pylist(maps_as_pydicts="lossy"))
    except (ValueError, OverflowError, pa.ArrowException):
        half = batch.num_rows // 2
        return [*_as_dicts(batch[:half]), *_as_dicts(batch[half:])] if half else [None]
