"""A Slack workspace's export: a folder for each channel, a file for each day, and the names in `users.json`."""

import html
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from memory_pipeline.importers.entries import Parsed, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.json_stream import json_records
from memory_pipeline.importers.parsing.records import each_record
from memory_pipeline.importers.parsing.rows import as_plain_row
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.schema.enums import Source

_STAMP = re.compile(r'"ts"\s*:\s*"\d{9,10}\.\d{6}"')
_WRITTEN = (None, "thread_broadcast", "reply_broadcast", "file_share", "me_message", "bot_message")
_MARKUP = re.compile(r"<([^<>|\n]{1,2000})(?:\|([^<>\n]{0,500}))?>")
_SLACKBOT = {"USLACKBOT": {"name": "Slackbot", "is_bot": True}}

Users = dict[str, dict[str, Any]]  # by id


def recognises(file: SourceFile) -> bool:
    has_messages = "text" in file.keys and not file.keys.isdisjoint({"user", "bot_id", "subtype"})
    return has_messages and bool(_STAMP.search(file.head))


def read(file: SourceFile) -> Iterator[Parsed]:
    records = json_records(file, "ts", under=("messages",))
    return each_record(records, partial(_message, file.path.parent.name, _users(file)))


def _message(channel: str, users: Users, message: dict[str, Any], place: str) -> Iterator[Parsed]:
    if message.get("subtype") not in _WRITTEN:
        yield Skipped("system message")
        return
    user = users.get(message.get("user") or "") or message.get("user_profile") or message.get("bot_profile") or {}
    is_bot = user.get("is_bot") or message.get("bot_id") or message.get("subtype") == "bot_message"
    yield Said(
        text=html.unescape(_MARKUP.sub(partial(_as_shown, users), message.get("text") or "")),
        place=place,
        role=Source.ASSISTANT if is_bot else Source.USER,
        time=time_or_none(message["ts"]),
        key=f"slack/{message['ts']}/{message.get('user')}",  # a channel can be renamed between exports
        conversation=f"slack-{channel}",
        title=channel,
        speaker=_name(user) or message.get("username") or message.get("user") or "contact",
        formerly=as_plain_row(message),
    )


def _as_shown(users: Users, markup: re.Match[str]) -> str:
    target, label = markup.groups()
    if target.startswith(("@", "#", "!")):
        name = label or _name(users.get(target[1:], {})) or target[1:]
        return ("#" if target[0] == "#" else "@") + name.lstrip("@")
    return str(target if not label else label if label in target else f"{label} ({target})")


def _name(user: dict[str, Any]) -> str | None:
    names = (user.get("profile") or {}) | user
    return next((str(names[key]) for key in ("real_name", "display_name", "name") if names.get(key)), None)


def _users(file: SourceFile) -> Users:
    users: Users = dict(_SLACKBOT)
    for name in ("../../../org_users.json", "../org_users.json", "../users.json"):
        for listing in file.siblings(name):
            if listing.path not in file.options.lookups:
                records = (record[1] for record in json_records(listing, "id") if isinstance(record, tuple))
                file.options.lookups[listing.path] = {str(r.get("id")): r for r in records if isinstance(r, dict)}
            users |= file.options.lookups[listing.path]
    return users
