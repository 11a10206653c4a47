"""Telegram Desktop's `result.json`: one chat, or an account with all its chats."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from memory_pipeline.importers.entries import Owner, Parsed, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.json_stream import Cursor, Damage, report_damage
from memory_pipeline.importers.parsing.records import each_record
from memory_pipeline.importers.parsing.times import on_wall_clock, time_or_none
from memory_pipeline.schema.enums import Origin, Source

_ONE_TO_ONE = ("personal_chat", "bot_chat")


def recognises(file: SourceFile) -> bool:
    keys = file.keys
    has_messages = "messages" in keys and not keys.isdisjoint({"date_unixtime", "from_id", "actor_id", "text_entities"})
    is_early = {"messages", "type", "date", "from", "text"} <= keys
    has_messages |= keys == {"name", "type", "id", "messages"}  # a chat that was cleared
    return has_messages or is_early or {"personal_information", "about"} <= keys or {"chats", "list"} <= keys


def read(file: SourceFile) -> Iterator[Parsed]:
    account: dict[str, Any] = {"names": {}}
    with file.text() as text:
        cursor = Cursor(text)
        try:
            while cursor.start():
                yield from _walk(cursor, account, depth=0)
        except Damage as damage:
            yield from report_damage(file, cursor, damage)
    if name := account["names"].get(account.get("user_id")):
        yield Owner(str(name))


def _walk(cursor: Cursor, account: dict[str, Any], depth: int) -> Iterator[Parsed]:
    """Reads the object or the list of objects at the cursor. One chat can be too big to take whole."""
    if cursor.peek() == "[":
        for _ in cursor.elements():
            yield from _object(cursor, account, depth)
    else:
        yield from _object(cursor, account, depth)


def _object(cursor: Cursor, account: dict[str, Any], depth: int) -> Iterator[Parsed]:
    chat: dict[str, Any] = {}
    for key in cursor.members():
        if key == "messages" and cursor.peek() == "[":
            yield from each_record(cursor.records("text"), partial(_message, chat))
        elif key in ("chats", "left_chats", "list") and depth < 2 and cursor.peek() in "[{":
            yield from _walk(cursor, account, depth + 1)
        elif key == "personal_information":
            person = cursor.value()
            account["user_id"] = _number(person.get("user_id")) if isinstance(person, dict) else None
        elif key in ("id", "name", "type"):
            chat[key] = cursor.value()
        else:
            cursor.value()
    account["names"].update(chat.get("senders", {}))
    yield from _exporter(chat)


def _message(chat: dict[str, Any], message: dict[str, Any], place: str) -> Iterator[Parsed]:
    pieces = message.get("text") or _rich_text(message.get("rich_message"))
    pieces = pieces if isinstance(pieces, list) else [pieces]
    is_command = bool(pieces) and isinstance(pieces[0], dict) and pieces[0].get("type") == "bot_command"
    if message.get("type", "message").strip().lower() != "message" or is_command:
        yield Skipped("command" if is_command else "system message")
        return
    kind, sender = chat.get("type") or "", _number(message.get("from_id"))
    conversation = f"telegram-{chat.get('id') or chat.get('name') or 'chat'}"
    instant, written = time_or_none(message.get("date_unixtime")), message.get("date")
    said = Said(
        text="".join(piece.get("text") or "" if isinstance(piece, dict) else piece for piece in pieces),
        place=place,
        time=on_wall_clock(instant, written) if instant else time_or_none(written),
        key=message.get("id") and f"{conversation}/{message['id']}",
        conversation=conversation,
        title=chat.get("name"),
        speaker=message.get("from") or f"user{sender or ''}",
    )
    is_the_other = kind in _ONE_TO_ONE and sender == _number(chat.get("id"))
    if "forwarded_from" in message or message.get("via_bot"):
        said.role, said.origin = Source.EXTERNAL, Origin.FORWARD
        said.speaker = message.get("forwarded_from") or message.get("via_bot")
    elif kind.endswith("_channel"):
        said.role, said.origin = Source.EXTERNAL, "channel"
    elif kind == "bot_chat" and is_the_other:
        said.role = Source.ASSISTANT
    if sender and said.origin is None:
        chat.setdefault("senders", {})[sender] = said.speaker
    yield said


def _rich_text(node: object) -> str:
    """The words of a tree of blocks, each block on a line. Within a `text`, the pieces run on."""
    if isinstance(node, list):
        return "\n".join(filter(None, map(_rich_text, node)))
    if not isinstance(node, dict) or node.get("type") == "thinking":
        return ""
    inner = (_rich_text(node.get(key)) for key in ("blocks", "items", "rows", "cells"))
    parts = (_run_of_text(node.get("title")), _run_of_text(node.get("text")), *inner, _run_of_text(node.get("caption")))
    words = "\n".join(filter(None, parts))
    return "> " + words.replace("\n", "\n> ") if words and node.get("type") == "quote" else words


def _run_of_text(node: object) -> str:
    if isinstance(node, list):
        return "".join(map(_run_of_text, node))
    if isinstance(node, dict):
        return _run_of_text(node.get("text") or [value for value in node.values() if isinstance(value, list)])
    return node if isinstance(node, str) else ""


def _exporter(chat: dict[str, Any]) -> Iterator[Owner]:
    """One chat's export doesn't name the account, but a private chat has the id of the other person in it."""
    senders, other = chat.get("senders", {}), _number(chat.get("id"))
    if chat.get("type") == "saved_messages":
        ids = list(senders)
    elif chat.get("type") in _ONE_TO_ONE and other in senders:
        ids = [id for id in senders if id != other]
    else:
        ids = []
    if len(ids) == 1:
        yield Owner(str(senders[ids[0]]))


def _number(id: object) -> str | None:
    return None if id is None else str(id).removeprefix("user").removesuffix(".0")
