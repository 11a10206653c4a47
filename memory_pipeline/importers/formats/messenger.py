"""A Messenger or Instagram thread: from Meta's download as JSON, or from the download of encrypted chats."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from memory_pipeline.importers.entries import Owner, Parsed, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.records import each_record
from memory_pipeline.importers.parsing.rows import as_plain_row
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.schema.enums import Source

# What the app writes in a sender's name.
_NOTICE = (
    r"(?:You|{sender}) (?:sent (?:an attachment|an? (?:photo|video|link|sticker|voice message)|\d+ photos)"
    r"|(?:unsent|pinned|liked) a message|named the group .+|(?:added|removed) .+ (?:to|from) the group|left the group"
    r"|changed the (?:group photo|theme to .+)|set .{{0,60}}nickname .+|reacted .{{1,10}} to your message"
    r"|(?:started|joined|missed) (?:an?|the|your) (?:\w+ )?(?:call|chat).*)\.?"
    r"|(?:Reacted .{{1,10}} to your message|Liked a message|You are now connected on Messenger)\.?"
)


def recognises(file: SourceFile) -> bool:
    is_encrypted = {"participants", "threadname", "messages"} <= file.keys
    return is_encrypted or {"messages", "sender_name", "timestamp_ms"} <= file.keys


def read(file: SourceFile) -> Iterator[Parsed]:
    return each_record(json_records(file), partial(_thread, file))


def _thread(file: SourceFile, thread: dict[str, Any], place: str) -> Iterator[Parsed]:
    title = _decoded(thread.get("title") or thread.get("threadName") or "")
    name = (thread.get("thread_path") or "").rpartition("/")[2] or title or file.path.parent.name
    messages = [(f"message {number}", message) for number, message in enumerate(thread["messages"], 1)]
    is_newest_first = "threadName" not in thread
    yield from each_record(messages[::-1] if is_newest_first else messages, partial(_message, name, title))
    people = [_decoded(p["name"] if isinstance(p, dict) else p) for p in thread.get("participants") or ()]
    # A chat of two is named after the other person.
    if len(set(people)) == 2 and (other := re.sub(r"_\d+$", "", title)) in people:
        yield Owner(next(person for person in people if person != other))


def _message(thread: str, title: str, message: dict[str, Any], place: str) -> Iterator[Parsed]:
    sender = _decoded(message.get("sender_name") or message.get("senderName") or "contact")
    text = _decoded(message.get("content") or message.get("text") or "")
    is_gone = message.get("is_unsent") or message.get("isUnsent") or "call_duration" in message
    is_written = str(message.get("type", "text")).lower() in ("generic", "share", "text", "link", "media")
    names = "|".join(map(re.escape, {sender, sender.partition(" ")[0]}))
    if is_gone or not is_written or re.fullmatch(_NOTICE.format(sender=names), text.strip()):
        yield Skipped("system message or media")
        return
    yield Said(
        text=text,
        place=place,
        role=Source.ASSISTANT if sender == "Meta AI" else Source.USER,
        time=time_or_none(message.get("timestamp_ms") or message.get("timestamp")),
        conversation=f"messenger-{thread}",
        title=title,
        speaker=sender,
        identity=sender,
        formerly=as_plain_row(message),
    )


def _decoded(text: str) -> str:
    """Meta writes each byte of UTF-8 as a character of its own."""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode("utf-8")
    return text
