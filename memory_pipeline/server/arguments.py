"""A request's arguments, as a pydantic model that is read from the signature of the Python call."""

import inspect
import json
import os
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from functools import reduce
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from memory_pipeline.client.calls import BATCH_MESSAGES, MOST_HITS, PAGE_ITEMS, Call
from memory_pipeline.importers.limits import MESSAGE_CHARACTERS, NAME_CHARACTERS
from memory_pipeline.read.recall import LONGEST_QUERY
from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.labels import METADATA_CHARACTERS, MOST_TAGS, TAG_CHARACTERS

_LEFT_OUT = ("self", "space", "format")
_LONGEST_TEXT = 20_000
_Text = Annotated[str, Field(max_length=_LONGEST_TEXT)]
_Count = Annotated[int, Field(ge=1, le=10**9)]
# By name, where a server takes less than the Python call. Above all, it reads no file that a caller names.
_NARROWED: dict[str, Any] = {
    "source": Annotated[list[dict[str, Any]], Field(max_length=BATCH_MESSAGES)],
    "text": Annotated[str, Field(min_length=1, max_length=MESSAGE_CHARACTERS)],
    "query": Annotated[str, Field(min_length=1, max_length=LONGEST_QUERY)],
    "k": Annotated[int, Field(ge=1, le=MOST_HITS)],
    "role": Annotated[Source, Field(strict=False)],
}
_ON_THE_WIRE: dict[object, Any] = {
    str: _Text,
    datetime: _Text,
    date: _Text,
    os.PathLike: _Text,
    int: _Count,
    Iterable: Annotated[list[_Text], Field(max_length=100 * BATCH_MESSAGES)],
    Mapping: dict[str, Any],
}


def _json_object(text: str) -> Any:
    try:
        if isinstance(value := json.loads(text), dict):
            return value
    except (ValueError, RecursionError):
        pass
    raise ValueError('it is no JSON object. Write it like {"ticket": 12}')


_Name = Annotated[str, Field(max_length=NAME_CHARACTERS)]
_IN_A_QUERY = _ON_THE_WIRE | {
    **dict.fromkeys((str, datetime, date), _Name),
    Iterable: Annotated[list[Annotated[str, Field(max_length=TAG_CHARACTERS)]], Field(max_length=MOST_TAGS)],
    Mapping: Annotated[str, Field(max_length=METADATA_CHARACTERS, description="JSON."), AfterValidator(_json_object)],
}
_Cursor = Annotated[str, Field(max_length=10_000, pattern="^[A-Za-z0-9_-]*$")]
PAGING: dict[str, Any] = {
    "limit": (int, Field(default=100, ge=1, le=PAGE_ITEMS, description="The most items on a page.")),
    "cursor": (_Cursor | None, Field(default=None, description="The `next_cursor` of the page before.")),
}


def model_of(call: Call, **more: Any) -> type[BaseModel]:
    """An unknown name is refused: a misspelt filter must not widen a read, or a `forget`."""
    in_query = call.verb == "GET"
    fields: dict[str, Any] = {
        name: (_wire_type(parameter, in_query), _default(parameter))
        for name, parameter in call.signature.parameters.items()
        if name not in (*_LEFT_OUT, *call.path_parameters)
    }
    config = ConfigDict(extra="forbid", strict=not in_query)
    name = f"{call.name.title().replace('_', '')}Arguments"
    return create_model(name, __config__=config, **fields | (PAGING if call.order else {}) | more)


def _wire_type(parameter: inspect.Parameter, in_query: bool) -> Any:
    if parameter.name in _NARROWED:
        return _NARROWED[parameter.name]
    hint, table = parameter.annotation, _IN_A_QUERY if in_query else _ON_THE_WIRE
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    wire = reduce(or_, (table.get(get_origin(option) or option, option) for option in options))
    if in_query and set(options) == {int, NoneType}:  # a query has no null, so `budget=` stands for it
        return Annotated[wire, BeforeValidator(lambda value: None if value == "" else value)]
    return wire


def _default(parameter: inspect.Parameter) -> Any:
    if parameter.default == ():
        return Field(default_factory=list)
    return ... if parameter.default is parameter.empty else parameter.default
