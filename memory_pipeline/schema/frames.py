"""Rows to Polars frames and back. A row's annotations are its columns' types."""

import functools
import json
from collections.abc import Callable, Iterable
from dataclasses import MISSING, fields
from datetime import date, datetime
from enum import Enum
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

import polars as pl
import pyarrow as pa

from memory_pipeline.schema.times import EPOCH, TICK

Row = TypeVar("Row")
Result = TypeVar("Result")
TIME = pl.Datetime("us", "UTC")
_SCALARS: dict[type, pl.DataType] = {
    str: pl.String(),
    bytes: pl.Binary(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
    datetime: TIME,
    date: pl.Date(),
}


class ColumnType(NamedTuple):
    dtype: pl.DataType
    nullable: bool
    members: tuple[Enum, ...] = ()
    container: Callable[[Any], Any] | None = None


def _by_row_type(function: Callable[[type], Result]) -> Callable[[type], Result]:
    """`functools.cache`, whose own signature doesn't take a class for hashable."""
    return functools.cache(function)


def _from_json(text: str) -> Any:
    return json.loads(text) if text != "{}" else {}


def _column_type(hint: Any) -> ColumnType:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        (inner,) = (argument for argument in arguments if argument is not NoneType)
        return _column_type(inner)._replace(nullable=True)
    if origin in (tuple, list):
        return ColumnType(pl.List(_column_type(arguments[0]).dtype), False, container=origin)
    if origin is dict:
        return ColumnType(pl.String(), False, container=_from_json)
    if origin is Literal:
        return ColumnType(pl.String(), False, arguments)
    if issubclass(hint, tuple):
        return ColumnType(
            pl.Struct({name: _column_type(each).dtype for name, each in get_type_hints(hint).items()}), False
        )
    if issubclass(hint, Enum):
        return ColumnType(pl.String(), False, tuple(hint))
    return ColumnType(_SCALARS[hint], False)


@_by_row_type
def column_types(row_type: type) -> dict[str, ColumnType]:
    hints = get_type_hints(row_type)
    return {field.name: _column_type(hints[field.name]) for field in fields(row_type)}


def _series(name: str, values: list[Any], kind: ColumnType) -> pl.Series:
    # Polars converts datetimes and nested lists one object at a time; flat integers and strings are far quicker.
    if isinstance(kind.dtype, pl.List):
        flat = _series(name, [item for value in values for item in value], ColumnType(kind.dtype.inner, False))  # type: ignore[arg-type]
        lengths = pl.Series([len(value) for value in values], dtype=pl.Int64)
        offsets = pl.concat([pl.Series([0], dtype=pl.Int64), lengths.cum_sum()])
        return pl.Series(name, pa.LargeListArray.from_arrays(offsets.to_arrow(), flat.to_arrow())).cast(kind.dtype)
    if kind.container is _from_json:
        return pl.Series(name, [json.dumps(v, ensure_ascii=False) if v else "{}" for v in values], dtype=kind.dtype)
    if kind.dtype == TIME:
        return pl.Series(name, [v and (v - EPOCH) // TICK for v in values], dtype=pl.Int64).cast(TIME)
    return pl.Series(name, values, dtype=kind.dtype)


def to_frame(row_type: type[Row], rows: Iterable[Row]) -> pl.DataFrame:
    kinds = column_types(row_type)
    if not (listed := list(rows)):
        return _empty(row_type).clone()
    return pl.DataFrame([_series(name, list(map(attrgetter(name), listed)), kind) for name, kind in kinds.items()])


@_by_row_type
def _empty(row_type: type) -> pl.DataFrame:
    return pl.DataFrame(schema={name: kind.dtype for name, kind in column_types(row_type).items()})


def _values(series: pl.Series, kind: ColumnType) -> list[Any]:
    if kind.dtype == TIME:
        return [None if v is None else EPOCH + TICK * v for v in series.cast(pl.Int64).to_list()]
    if kind.container and isinstance(kind.dtype, pl.List):
        lengths = series.list.len().fill_null(0)
        flat = series.filter(lengths > 0).explode().cast(kind.dtype.inner)
        items = _values(flat, ColumnType(kind.dtype.inner, False))  # type: ignore[arg-type]
        ends = lengths.cum_sum().to_list()
        return [kind.container(items[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    if kind.container:
        return list(map(kind.container, series.to_list()))
    if kind.members:
        members = {member.value: member for member in kind.members}
        return [members.get(value, value) for value in series.to_list()]
    return series.to_list()


def from_frame(row_type: type[Row], frame: pl.DataFrame) -> list[Row]:
    """The frame's rows. A column that the frame lacks takes its default."""
    kinds = {name: kind for name, kind in column_types(row_type).items() if name in frame.columns}
    columns = [_values(frame[name], kind) for name, kind in kinds.items()]
    return [row_type(**dict(zip(kinds, values, strict=True))) for values in zip(*columns, strict=True)]


def row_at(row_type: type[Row], frame: pl.DataFrame, index: int) -> Row:
    """One row of a frame that has today's columns: far quicker than `from_frame` on a slice."""
    values = frame.row(index, named=True)
    for name, convert in _converters(row_type):
        if values[name] is not None:
            values[name] = convert(values[name])
    return row_type(**values)


@_by_row_type
def _converters(row_type: type) -> list[tuple[str, Callable[[Any], Any]]]:
    return [
        (name, kind.container or type(kind.members[0]))
        for name, kind in column_types(row_type).items()
        if kind.container or kind.members
    ]


def conform(row_type: Any, frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with today's columns, so that a snapshot from before a schema change stays readable."""
    if frame.schema == _empty(row_type).schema:
        return frame
    defaults = {field.name: None if field.default is MISSING else field.default for field in fields(row_type)}
    added = [
        pl.lit("{}" if kind.container is _from_json else [] if kind.container else defaults[name], kind.dtype).alias(
            name
        )
        for name, kind in column_types(row_type).items()
        if name not in frame.columns
    ]
    return frame.with_columns(added).select(
        pl.col(name).cast(kind.dtype, strict=False) for name, kind in column_types(row_type).items()
    )
