"""Takes off what OpenClaw's gateway wraps around a message."""

import re
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any, NamedTuple

import orjson

from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.importers.transcripts.turns import typed_part

HEARTBEAT_REPLY = "HEARTBEAT_OK"
_SILENT_REPLIES = (HEARTBEAT_REPLY, "NO_REPLY", "ANNOUNCE_SKIP", "REPLY_SKIP")
_REPLY_MARKUP = re.compile(r"\[\[ ?(?:reply_to|audio_as_voice)[^\[\]]*\]\]|</?final>")

_QUEUE = "[Queued messages while agent was busy]"
_QUEUED = re.compile(r"^(?:---\n)?Queued #\d+(?: \(from ([^\n]{1,100})\))?\n", re.MULTILINE)
# Older versions label each block of context as untrusted, and newer ones end its label with a mark.
_MARK = "⟦openclaw:ctx⟧"
_LABEL = rf"^[^\n(]{{1,80}}\(untrusted[^\n)]{{0,60}}\):|^[^\n\[][^\n]{{0,160}}{_MARK}"
_METADATA = re.compile(
    rf"(?P<label>(?:Conversation info|Sender)[^\n:]{{0,40}}:[^\n]{{0,40}}|{_LABEL})"
    r"\n```(?:json)?\n(?P<json>(?:(?!```)[^\n]*+\n)*+)```",
    re.MULTILINE,
)
_PROSE_CONTEXT = re.compile(rf"(?:{_LABEL})\n(?:[^\n]++\n?)*+", re.MULTILINE)
_INTERNAL = re.compile(r"<<<BEGIN_OPENCLAW(?s:.*?)(?:<<<END_OPENCLAW\w*>>>|\Z)")
_PLUGIN_LABEL = re.compile(r"^(?:Untrusted context \(metadata[^\n]*|Context:)\n(?=<\w+_plugin>)", re.MULTILINE)
_CURRENT = "[Current message - respond to this]"
_APPENDIX = re.compile(
    r"^(?:Untrusted context \(metadata|<<<EXTERNAL_UNTRUSTED|\[Bootstrap truncation warning\]"
    r"|<file name=|\[Replying to [^\n\]:]{1,100}(?:id:[^\n\]]{1,100})?\]$|\[Quoting )",
    re.MULTILINE,
)
_NOTICE = re.compile(
    r"^(?:System(?: \(untrusted\))?: |\[System: |\[media attached|To send an image back, |\[message_id: |\[from: "
    r"|Note: The previous agent run was aborted|Delivery: (?=[^\n]*`message` tool))[^\n]*+\n?"
    r"|<media:\w+>(?: \(\d+ \w+\))?",
    re.MULTILINE,
)
_STAMP = re.compile(r"\[(?P<channel>[^\[\]\n]{0,200}?)(?P<time>\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\[\]\n]{0,20})\] *")
_CHANNEL_SENDER = re.compile(r"([^\n:()]{1,60}) \([@+]?[\w.-]{3,40}\): ")
_QUOTED_REPLY = re.compile(r'(?:Current message:\n)?\[Replying to: "(?s:.*?)"\]\s*(?:#\w+: )?')
_MEDIA_LABEL = re.compile(r"^(?:\[(?:Audio|Image|Video)\]|User text:|Transcript:)\s*", re.MULTILINE)
_FORWARD = re.compile(r"\[Forwarded from [^\n]{0,200}\]\s*")
_CLOCK_LINE = re.compile(r"^Current time: [^\n]{0,80}\([\w/+-]+\)", re.MULTILINE)  # only scheduled turns carry one
_COMMAND = re.compile(r"/[a-z_]+(?:@\w+)?(?: \S+)?")
_MACHINE_OPENINGS = (
    "[cron:",
    "Read HEARTBEAT.md",
    "[OpenClaw ",
    "OpenClaw runtime context",
    "A new session was started",
    "[System Message]",
    "[Subagent ",
    "[Inter-session message]",
    "[Internal task completion",
    "[Startup context",
    "[Queued announce messages",
    "Pre-compaction memory flush",
    "An async command ",
    "A scheduled reminder has been triggered",
    'A background task "',
    'A subagent task "',
    "Agent-to-agent announce step",
    "Continue where you left off. The previous model",
    "You are running a boot check",
    "GatewayRestart:",
)


class Inbound(NamedTuple):
    text: str
    sender: str | None
    in_group: bool
    forwarded: bool
    zone: tzinfo | None


def unwrap(turn: str, sender: str | None = None) -> Iterator[Inbound]:
    """The messages that people sent in a user turn: none, one, or several that were queued."""
    _, is_queue, queue = turn.partition(_QUEUE)
    pieces = _QUEUED.split(queue)[1:] if is_queue else []
    for named, piece in zip(pieces[::2], pieces[1::2], strict=True) if pieces else [(None, queue or turn)]:
        inbound = _unwrap_one(piece, named or sender)
        is_machine = inbound.text.startswith(_MACHINE_OPENINGS) or _CLOCK_LINE.search(inbound.text)
        if inbound.text and not is_machine and not _COMMAND.fullmatch(inbound.text):
            yield inbound


def without_stamp(text: str) -> str:
    return _without(_STAMP, text)


def reply_text(turn: str) -> str:
    text = _REPLY_MARKUP.sub("", turn).strip()
    return "" if text in _SILENT_REPLIES else text


def _unwrap_one(text: str, sender: str | None) -> Inbound:
    blocks = list(_METADATA.finditer(text))
    about = _about(blocks)
    in_group = bool(about.get("is_group_chat") or about.get("group_subject")) or _CURRENT in text
    opening = _STAMP.match(text)
    text = "" if about.get("is_bot") else _without_context(text, has_metadata=bool(about))
    stamp = _STAMP.match(text) or opening
    text = _without(_STAMP, text)
    sender = next((str(about[key]) for key in ("name", "sender", "username") if about.get(key)), sender)
    if (stamp and " id:-" in stamp["channel"]) or in_group:
        in_group = True
        if named := _CHANNEL_SENDER.match(text):
            sender, text = sender or named[1], text[named.end() :]
    for name in filter(None, (sender, about.get("sender_id"), about.get("id"))):
        text = text.removeprefix(f"{name}: ")
    text = _without(_QUOTED_REPLY, text)
    forwarded = bool(_FORWARD.match(text)) or any(block["label"].startswith("Forwarded") for block in blocks)
    text = _APPENDIX.split(_without(_FORWARD, text), maxsplit=1)[0]
    if text.startswith(("[Audio]", "[Image]", "[Video]")):  # a transcript is dictation; a description is a model's
        text = _NOTICE.sub("", _MEDIA_LABEL.sub("", text.partition("\nDescription:")[0]))
        text = _without(_STAMP, text.strip())
    local = time_or_none(stamp["time"] if stamp else about.get("timestamp"))
    is_client = sender and sender.startswith(("openclaw-", "gateway-client"))
    return Inbound(text.strip(), None if is_client else sender, in_group, forwarded, local.tzinfo if local else None)


def _about(blocks: list[re.Match[str]]) -> dict[str, Any]:
    """What the metadata says of the chat and the sender, who is a name in some versions and an object in others."""
    about: dict[str, Any] = {}
    for block in blocks:
        if block["label"].startswith(("Conversation info", "Sender")):
            about |= _fields(block["json"])
    sender = about.get("sender")
    if isinstance(sender, dict):
        about |= sender | {"sender": sender.get("username") or sender.get("e164") or sender.get("id")}
    return about


def _without_context(text: str, *, has_metadata: bool) -> str:
    text = _PLUGIN_LABEL.sub("", _INTERNAL.sub("", text)).strip()
    first = _METADATA.search(text) if has_metadata else None
    if first and not _without(_STAMP, text).startswith(_MACHINE_OPENINGS):
        text = text[first.start() :]  # what comes before is the gateway's, though it may echo the message
    text = _METADATA.sub("", text).rpartition(_CURRENT)[2].partition(f"\nContext: {_MARK}")[0]
    return _NOTICE.sub("", typed_part(_PROSE_CONTEXT.sub("", text))).strip()


def _without(opening: re.Pattern[str], text: str) -> str:
    return text[found.end() :] if (found := opening.match(text)) else text


def _fields(text: str) -> dict[str, Any]:
    try:
        fields = orjson.loads(text)
    except orjson.JSONDecodeError:
        return {}
    return fields if isinstance(fields, dict) else {}
