"""Reads a row of the evidence contract: a dict, a JSON object or a line of a table."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize

from memory_pipeline.importers.entries import Parsed, Rejected, Said, Skipped
from memory_pipeline.importers.parsing.times import AmbiguousDates, DateOrder, parse_time
from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.labels import read_metadata, read_tags
from memory_pipeline.text import languages

Rows = Iterable[tuple[str, object] | Rejected]  # each with its place
SYSTEM = "system"
_NAMES = ("id", "space", "project", "conversation", "speaker", "origin")
_NO = (None, False, "", "false", "no", "0")
_CLOCK_ONLY = re.compile(r"\D{0,3}\d\d?[:：]\d\d(?:[:：]\d\d(?:\.\d+)?)?\D{0,6}")


def read_rows(rows: Callable[[], Rows], date_order: str | None, *, rereadable: bool = True) -> Iterator[Parsed]:
    def survey() -> Iterator[object]:
        for row in rows() if rereadable else ():
            if isinstance(row, tuple) and isinstance(row[1], Mapping):
                yield _time_of(fields_of(row[1]))

    order = DateOrder(date_order, survey)
    for row in rows():
        if isinstance(row, Rejected):
            yield row
            continue
        try:
            yield read_row(row[1], row[0], order)
        except AmbiguousDates as error:
            raise AmbiguousDates(f"{row[0]}: {error}") from None
        except ValueError as error:
            yield Rejected(row[0], str(error))


def read_row(row: object, place: str | None, order: DateOrder) -> Said | Skipped:
    """Raises ValueError, with the remedy, for a row that can't be used."""
    if isinstance(row, Skipped):
        return row
    if not isinstance(row, dict | Mapping):
        raise ValueError('it is not an object. Write a message like {"text": "..."}')
    fields = fields_of(row)
    role = role_of(fields["role"]) if "role" in fields else _implied_role(fields)
    if role is None:
        raise ValueError(f"its `role` is unknown. Use one of {', '.join(Source)}")
    if role == SYSTEM:
        return Skipped("system message")
    text = fields.get("text")
    if isinstance(text, list) and all(isinstance(part, dict | str) for part in text):
        text = text_of(text)
    if text is None and ("tool_calls" in fields or (role == Source.ASSISTANT and "text" in fields)):
        return Skipped("tool call" if "tool_calls" in fields else "empty message")
    # A chat API's result is not evidence that the caller vouches for.
    if role == Source.TOOL and ("call" in fields or str(fields.get("role")).lower() == "function"):
        fields["origin"] = f"tool:{fields.get('speaker') or 'unknown'}"
    if not isinstance(text, str):
        raise ValueError("it has no `text`. Add one" if text is None else "its `text` is not a string. Quote it")
    private = fields.get("private")
    return Said(
        text=text,
        place=place,
        role=Source(role),
        time=parse_time(_time_of(fields), order),
        private=(private.strip().lower() if isinstance(private, str) else private) not in _NO,
        **{name: _name(name, fields[name]) for name in _NAMES if name in fields},
        **_labels(fields),
    )


def fields_of(row: Mapping[Any, Any]) -> dict[str, Any]:
    """The row's values under the contract's names."""
    return {name: row[key] for name, key in field_keys(tuple(row)).items()}


@lru_cache(maxsize=256)
def field_keys(keys: tuple[object, ...]) -> dict[str, Any]:
    """Which of these keys or column headings holds each field."""
    spelt = {re.sub(r"[\s_-]", "", str(key)).lower(): key for key in reversed(keys)}
    found = {name: next((word for word in words if word in spelt), None) for name, words in _synonyms("fields").items()}
    return {name: spelt[word] for name, word in found.items() if word}


def role_of(value: object) -> str | None:
    """A source's name, `SYSTEM`, or None if the value is neither. No value means the user."""
    if not isinstance(value, str):
        return Source.USER if value is None else None
    return _roles().get(value) or _roles().get(normalize("NFKC", value).strip(" .\t").lower())


def text_of(content: object, kinds: tuple[str, ...] = ("text", "input_text", "output_text")) -> str:
    """The words of a chat API's `content`: a string, or a list of strings and typed blocks."""
    return "\n\n".join(texts_of(content, kinds))


def texts_of(content: object, kinds: tuple[str, ...] = ("text", "input_text", "output_text")) -> list[str]:
    blocks = content if isinstance(content, list) else [content]
    texts = [b.get("text") if isinstance(b, dict) and b.get("type", "text") in kinds else b for b in blocks]
    return [text for text in texts if isinstance(text, str) and text.strip()]


def _implied_role(fields: dict[str, Any]) -> str:
    """Some files give the role as the record's type, or in the place of a name."""
    for name in ("type", "speaker"):
        value = fields.get(name)
        if isinstance(value, str) and value not in ("", "Ai") and (role := role_of(value)):
            del fields[name]
            return role
    return Source.USER


def _labels(fields: dict[str, Any]) -> dict[str, Any]:
    """Other programs' files have fields of these names too, so one that doesn't fit costs no message."""
    labels: dict[str, Any] = {}
    for name, read in (("tags", read_tags), ("metadata", read_metadata)):
        value = fields.get(name)
        if isinstance(value, str):  # a table's cell: JSON, or else tags between commas
            cell, value = value, [tag for tag in value.split(",") if tag.strip()] or None
            with suppress(ValueError, RecursionError):
                value = json.loads(cell) if cell.lstrip().startswith(("[", "{")) else value
        try:
            if value is not None and value == value:
                labels[name] = read(value)
        except ValueError as error:
            labels["unlabelled_because"] = str(error)
    return labels


def _time_of(fields: dict[str, Any]) -> object:
    time, day = fields.get("time"), fields.get("day")
    if day and (not time or (isinstance(time, str) and _CLOCK_ONLY.fullmatch(time))):
        return f"{day} {time or ''}"
    return time


def _name(field: str, value: object) -> Any:
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, bool | Mapping | list | tuple | set | bytes):
        raise ValueError(f"its `{field}` is not a string. Give it one")
    return None if value is None or value != value else str(value)  # NaN is an empty cell


@cache
def _synonyms(table: str) -> dict[str, list[str]]:
    tables = [languages.load(code, "importing")[table] for code in languages.LANGUAGES]
    return {name: [word for table in tables for word in table.get(name, ())] for name in tables[0]}


@cache
def _roles() -> dict[str, str]:
    return {"": "user"} | {word: role for role, words in _synonyms("roles").items() for word in words}
