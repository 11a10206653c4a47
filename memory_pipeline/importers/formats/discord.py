"""Discord's data package, which holds only its owner's messages, or a channel from DiscordChatExporter as JSON."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC
from functools import partial
from typing import Any
from unicodedata import normalize

from memory_pipeline.importers.entries import Parsed, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.records import each_record
from memory_pipeline.importers.parsing.tables import find_header, table_rows
from memory_pipeline.importers.parsing.times import DateOrder, time_or_none
from memory_pipeline.schema.enums import Origin, Source

_PACKAGE_COLUMNS = {"id", "timestamp", "contents", "attachments"}
_CHANNEL = re.compile(r'"channel"\s*:\s*\{[^{}]*\}')
_WRITTEN = ("default", "reply", "0", "19", "20", "chatinputcommand")  # the last two are a bot's answer to a command


def recognises(file: SourceFile) -> bool:
    if file.suffix == ".csv":
        return find_header(file, _fits) is not None
    return _fits(list(file.keys)) or {"guild", "channel", "messages"} <= file.keys


def read(file: SourceFile) -> Iterator[Parsed]:
    if "guild" in file.keys:
        channel = found[0] if (found := _CHANNEL.search(file.head)) else ""
        id, name = (
            found[1] if (found := re.search(rf'"{key}"\s*:\s*"([^"]*)"', channel)) else None for key in ("id", "name")
        )
        chat = Said(text="", conversation=f"discord-{id or file.path.stem}", title=name)
        return each_record(json_records(file, "author", under=("messages",)), partial(_exported, chat))
    records = json_records(file) if file.keys else table_rows(file, find_header(file, _fits))
    return each_record(records, partial(_own, file, DateOrder(file.options.date_order)))


def _exported(chat: Said, message: dict[str, Any], place: str) -> Iterator[Parsed]:
    if normalize("NFKC", str(message.get("type", "default"))).strip(" .").lower() not in _WRITTEN:
        yield Skipped("system message")
        return
    author, time = message["author"], time_or_none(message.get("timestamp"))
    said = replace(chat, text=message.get("content") or "", place=place, time=time, key=f"discord/{message['id']}")
    if forwarded := message.get("forwardedMessage"):
        yield replace(said, text=forwarded.get("content") or "", role=Source.EXTERNAL, origin=Origin.FORWARD)
    else:
        role = Source.ASSISTANT if author.get("isBot") else Source.USER
        yield replace(said, role=role, speaker=author.get("nickname") or author["name"])


def _own(file: SourceFile, order: DateOrder, record: dict[str, Any], place: str) -> Iterator[Parsed]:
    message = {key.lower(): value for key, value in record.items()}
    time = time_or_none(message["timestamp"], order)
    yield Said(
        text=message["contents"] or "",
        place=place,
        time=time and time.replace(tzinfo=time.tzinfo or UTC),
        key=f"discord/{message['id']}",
        conversation=f"discord-{file.path.parent.name.removeprefix('c')}",
    )


def _fits(names: list[str]) -> bool:
    return {name.lower() for name in names} >= _PACKAGE_COLUMNS
