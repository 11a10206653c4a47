"""Reads a row of the evidence contract: a dict, a JSON object or a line of a table."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any
from unicodedata import normalize

from memory_pipeline.importers.entries import Note, Parsed, Rejected, Said, Skipped
from memory_pipeline.importers.options import Options
from memory_pipeline.importers.parsing.fields import SYSTEM, Mapped, OtherKeys, field_keys, name_in, role_of
from memory_pipeline.importers.parsing.times import AmbiguousDates, DateOrder, parse_time
from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.labels import read_metadata, read_tags

Rows = Iterable[tuple[str, object] | Rejected]  # each with its place
_ROWS_SURVEYED = 500
_KEY_WIDTH = 40
_NAMES = ("id", "space", "project", "conversation", "speaker", "origin")
_NO = (None, False, "", "false", "no", "0")
_CLOCK_ONLY = re.compile(r"\D{0,3}\d\d?[:：]\d\d(?:[:：]\d\d(?:\.\d+)?)?\D{0,6}")


def read_rows(rows: Callable[[], Rows], options: Options, *, rereadable: bool = True) -> Iterator[Parsed]:
    mapped = tuple(options.fields.items())

    def times() -> Iterator[object]:
        for row in rows() if rereadable else ():
            if isinstance(row, tuple) and isinstance(row[1], Mapping):
                yield _time_of(fields_of(row[1], mapped))

    order, others = DateOrder(options.date_order, times), OtherKeys(mapped)
    for row in _surveyed(rows(), others):
        if isinstance(row, Rejected):
            yield row
            continue
        try:
            said = read_row(row[1], row[0], order, mapped)
        except AmbiguousDates as error:
            raise AmbiguousDates(f"{row[0]}: {error}") from None
        except ValueError as error:
            yield Rejected(row[0], str(error))
            continue
        if isinstance(said, Said) and isinstance(row[1], dict):
            said = others.apply(row[1], said)
            if mapped and isinstance(said, Said) and (unmapped := as_plain_row(row[1], order)):
                said.formerly = unmapped
        yield said
    if unused := others.unused():
        names = ", ".join(name[:_KEY_WIDTH] for name in unused)
        yield Note(
            f"Fields that were not used: {names}. If one says who spoke, pass --field speaker=NAME or role=NAME."
        )


def _surveyed(rows: Rows, others: OtherKeys) -> Iterator[tuple[str, object] | Rejected]:
    """Shows `others` each row some time before it is read. What came before a failure is still read."""
    held: list[tuple[str, object] | Rejected] = []
    try:
        for row in rows:
            if isinstance(row, tuple) and isinstance(row[1], dict | Mapping):
                others.survey(row[1])
                row = row[0], dict(row[1])  # a caller's generator may fill one dict again and again
            held.append(row)
            if len(held) == _ROWS_SURVEYED:
                full, held = held, []
                yield from full
    except Exception:
        yield from held
        raise
    yield from held


def as_plain_row(record: Mapping[Any, Any], order: DateOrder | None = None) -> Said | None:
    """A record as it reads to one who knows only the contract, which is how release 1 read every unknown layout."""
    with suppress(ValueError):
        if isinstance(said := read_row(record, None, order or DateOrder()), Said):
            return said
    return None


def read_row(row: object, place: str | None, order: DateOrder, mapped: Mapped = ()) -> Said | Skipped:
    """Raises ValueError, with the remedy, for a row that can't be used."""
    if isinstance(row, Skipped):
        return row
    if not isinstance(row, dict | Mapping):
        raise ValueError('it is not an object. Write a message like {"text": "..."}')
    fields = fields_of(row, mapped)
    if lacking := [key for name, key in mapped if key and name not in fields and name in ("speaker", "role")]:
        raise ValueError(f"it has no `{lacking[0]}`, which --field names. Correct the name, or add the field")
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
        raise ValueError(
            "it has no `text`. Add one, or pass --field text=NAME"
            if text is None
            else "its `text` is not a string. Quote it"
        )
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


def fields_of(row: Mapping[Any, Any], mapped: Mapped = ()) -> dict[str, Any]:
    """The row's values under the contract's names."""
    fields = {name: row[key] for name, key in field_keys(tuple(row), mapped).items()}
    if isinstance(fields.get("speaker"), dict):
        fields["speaker"] = name_in(fields["speaker"])
    return fields


def text_of(content: object, kinds: tuple[str, ...] = ("text", "input_text", "output_text")) -> str:
    """The words of a chat API's `content`: a string, or a list of strings and typed blocks."""
    return "\n\n".join(texts_of(content, kinds))


def texts_of(content: object, kinds: tuple[str, ...] = ("text", "input_text", "output_text")) -> list[str]:
    blocks = content if isinstance(content, list) else [content]
    texts = [b.get("text") if isinstance(b, dict) and _kind(b) in kinds else b for b in blocks]
    return [text for text in texts if isinstance(text, str) and text.strip()]


def _kind(block: dict[str, Any]) -> str:
    return normalize("NFKC", str(block.get("type", "text"))).strip(" .").lower()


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
        # A space's name is never mended, or two tenants might become one.
        return value if field == "space" and value.strip() else value.strip() or None
    if isinstance(value, bool | Mapping | list | tuple | set | bytes):
        raise ValueError(f"its `{field}` is not a string. Give it one")
    return None if value is None or value != value else str(value)  # NaN is an empty cell
